"""Files and folders that only their owner can read, and memgui's own resources."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from memgui.errors import InvalidInputError
from memgui.util.progress import SILENT, Progress


def resource(name: str) -> Path:
    """The path of a file of `resources/`: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parent / "resources") / name


def is_same(path: Path, other: Path) -> bool:
    """Whether two paths lead to one file, or would once it is made.

    A spelling proves nothing: disks ignore case or accents, and links and mounts give a file more names.
    """
    identities = identity(path), identity(other)
    if any(identities):
        return identities[0] == identities[1]
    path, other = Path(os.path.realpath(path)), Path(os.path.realpath(other))
    is_root = path == path.parent or other == other.parent
    return not is_root and folded(path.name) == folded(other.name) and is_same(path.parent, other.parent)


def identity(path: str | Path) -> tuple[int, int] | str | None:
    """A value that is equal for all names of one file. None if the file is not there."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else folded(os.path.realpath(path))


def folded(name: str) -> str:
    """A name as a disk that ignores case and the form of accents compares it."""
    import unicodedata

    return unicodedata.normalize("NFC", name).casefold()


def private_folder(path: Path) -> Path:
    """Create the folder and its missing parents as 0700. Existing ones are left as they are."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def create_private(path: Path) -> BinaryIO:
    """Open a new 0600 file for writing. Fails if the name is taken."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def nameless(folder: Path) -> BinaryIO:
    """Open a temporary 0600 file with no name, so that not even a crash leaves it behind."""
    import tempfile

    return cast(BinaryIO, tempfile.TemporaryFile(dir=private_folder(folder)))


@contextmanager
def written_whole(path: Path, *, replace: bool = False) -> Iterator[BinaryIO]:
    """Write a 0600 file that appears complete or not at all."""
    if path.exists() and not replace:
        raise InvalidInputError(f"{path} exists already.")
    if not path.parent.is_dir():
        raise InvalidInputError(f"The folder {path.parent} does not exist.")
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with create_private(partial) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists() and not replace:  # it has appeared meanwhile
            raise InvalidInputError(f"{path} exists already.")
        partial.replace(path)
        sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def sync_folder(path: Path) -> None:
    """Make a rename in this folder survive a power cut. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if sys.platform == "darwin":  # where fsync leaves everything in the drive's own cache
                import fcntl

                with suppress(OSError):  # network drives have no such call
                    fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)


@contextmanager
def locked(path: Path, progress: Progress = SILENT, *, wait: bool = True) -> Iterator[bool]:
    """Hold a lock between processes, which a crash releases. Yields whether it was taken."""
    import filelock

    private_folder(path.parent)
    lock = filelock.FileLock(path, mode=0o600)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2 if wait else 0)
        except filelock.Timeout:
            if not wait:
                yield False
                return
            progress.report("Waiting for another job to finish")
    try:
        yield True
    finally:
        lock.release()
