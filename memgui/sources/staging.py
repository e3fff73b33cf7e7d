"""The one place that writes to an agent's files. A crash at any point leaves what `repair` can finish."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from difflib import unified_diff
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memgui import files
from memgui.errors import ConflictError, InvalidInputError, MemguiError
from memgui.formats.agents import FORMATS
from memgui.formats.entries import fingerprint
from memgui.formats.text import plain
from memgui.sources import reading, syncing
from memgui.sources.scanning import Written
from memgui.store import config, links
from memgui.store.database import Store
from memgui.store.file_versions import Content
from memgui.store.links import Link

_WRITING = "writing_back"
_LOCK_SECONDS = 5


class FileEdit(Struct, frozen=True):
    path: str
    before: Content
    after: Content

    def difference(self, context: int = 2) -> list[str]:
        """Lines that begin with "-", "+" or a space, in runs that each begin with "@@"."""
        old, new = (
            plain(one.text or "").removesuffix("\n").split("\n") if one.text else []
            for one in (self.before, self.after)
        )
        return list(unified_diff(old, new, n=context, lineterm=""))[2:]

    @property
    def fate(self) -> str:
        return "created" if self.before.text is None else "deleted" if self.after.text is None else "changed"


class _Staged(Struct, frozen=True):
    path: str
    temporary: str | None
    before: int
    encoding: str


class _Writing(Struct, frozen=True):
    link: int
    files: list[_Staged]
    written: Written
    ready: bool = False
    """Every new text is safely beside its file, so the write goes on even after a crash."""


def refuse_unless_person(store: Store) -> None:
    if not store.actor.is_person:
        raise InvalidInputError(
            "Only a person can do this to a linked source, in the window or the command line."
        )


def check(edit: FileEdit) -> None:
    """Raise what would stand in the way of this edit."""
    path = Path(edit.path)
    if edit.after.text is None and path.is_symlink():
        raise ConflictError(f"{path.name} is a symbolic link, which memgui does not delete")
    if edit.before.text is not None and not (edit.before.mode & 0o222 and os.access(path, os.W_OK)):
        raise ConflictError(f"{path.name} is read-only")
    try:
        (edit.after.text or "").encode(edit.after.encoding)
    except UnicodeError:
        raise ConflictError(
            f"{path.name} is in Windows-1252, which lacks one of the new characters"
        ) from None


def write(
    store: Store, link: Link, edits: list[FileEdit], states: dict[str, int], label: str | None = None
) -> None:
    """Change all of the files or none, then read them back. The caller holds `syncing.exclusive`."""
    refuse_unless_person(store)
    form = FORMATS[link.format]
    for edit in edits:
        if form.rewrite is None or not reading.belongs(form, Path(link.path), Path(edit.path)):
            raise InvalidInputError(f"memgui does not write to {edit.path}.")
        store.refuse_own_file(Path(edit.path))
        check(edit)
    _finish(store)
    staged = list(map(_planned, edits))
    written = Written({edit.path: fingerprint(edit.after.text) for edit in edits}, states, label)
    writing = _Writing(link.id, staged, written)
    config.save_local(store, _WRITING, writing)
    try:
        for edit, one in zip(edits, staged, strict=True):
            if one.temporary:
                _stage(Path(one.path), Path(one.temporary), edit.after)
        with _agents_locks(link, staged):
            config.save_local(store, _WRITING, replace(writing, ready=True))
            if changed := next((one for one in staged if not _is_as_planned(one)), None):
                raise ConflictError(
                    f"{changed.path} has just been changed by another program, so nothing was written."
                )
            for one in staged:
                try:
                    _put_in_place(one)
                except PermissionError:  # on Windows, an open file cannot be replaced
                    raise ConflictError(
                        f"{one.path} cannot be changed now. Another program may have it open."
                    ) from None
    except (MemguiError, OSError):
        if not any(_is_done(one, edit) for one, edit in zip(staged, edits, strict=True)):
            _discard(store, writing)
        raise
    syncing.sync_one(store, link.id, written=written)
    config.save_local(store, _WRITING, None)


def _planned(edit: FileEdit) -> _Staged:
    real = Path(edit.path).resolve()
    beside = str(real.with_name(f".memgui-{os.urandom(6).hex()}.partial"))
    temporary = None if edit.after.text is None else beside
    return _Staged(str(real), temporary, fingerprint(edit.before.text), edit.after.encoding)


def repair(store: Store) -> None:
    """Finish a write that a person had confirmed when memgui was stopped, or clear its traces."""
    if store.actor.is_person and config.read_local(store, _WRITING, _Writing) is not None:
        with syncing.exclusive(store, wait=False) as free, suppress(OSError, ConflictError):
            if free:
                _finish(store)


def _finish(store: Store) -> None:
    if (writing := config.read_local(store, _WRITING, _Writing)) is None:
        return
    with store.read() as tx:
        link = links.get(tx, writing.link)
    if link and writing.ready and not link.paused:
        with _agents_locks(link, writing.files):
            for one in writing.files:
                # What an agent has written since stays, and the user's change waits to be written again.
                staged = one.temporary is None or Path(one.temporary).exists()
                if staged and (_is_as_planned(one) or _is_padded(one)):
                    _put_in_place(one)
        syncing.sync_one(store, link.id, written=writing.written)
    _discard(store, writing)


def _discard(store: Store, writing: _Writing) -> None:
    for one in writing.files:
        if one.temporary:
            Path(one.temporary).unlink(missing_ok=True)
    config.save_local(store, _WRITING, None)


def _holds(path: str, text: int) -> bool:
    try:
        return fingerprint(reading.content(Path(path)).text) == text
    except (InvalidInputError, OSError, UnicodeError):
        return False


def _is_as_planned(one: _Staged) -> bool:
    return _holds(one.path, one.before)


def _is_padded(one: _Staged) -> bool:
    """Whether `_overwrite` was stopped before it had cut the file to its length."""
    if one.temporary is None or not Path(one.path).is_file():
        return False
    new, now = Path(one.temporary).read_bytes(), Path(one.path).read_bytes()
    return now == _padded(new, len(now), one.encoding)


def _is_done(one: _Staged, edit: FileEdit) -> bool:
    return _holds(one.path, fingerprint(edit.after.text))


def _stage(target: Path, temporary: Path, content: Content) -> None:
    files.private_folder(target.parent)
    with files.create_private(temporary) as stream:
        stream.write((content.text or "").encode(content.encoding))
        stream.flush()
        os.fsync(stream.fileno())
    if target.exists():
        if sys.platform != "win32":
            with suppress(PermissionError):
                os.chown(temporary, target.stat().st_uid, target.stat().st_gid)
        shutil.copystat(target, temporary)
        os.utime(temporary)
    else:
        temporary.chmod(content.mode & 0o775 | 0o600)


def _put_in_place(one: _Staged) -> None:
    target = Path(one.path)
    if one.temporary is None:
        target.unlink(missing_ok=True)
    elif target.exists() and target.stat().st_nlink > 1:  # a rename would leave its other names behind
        _overwrite(target, Path(one.temporary).read_bytes(), one.encoding)
        Path(one.temporary).unlink()
    else:
        Path(one.temporary).replace(target)
    files.sync_folder(target.parent)


def _overwrite(target: Path, new: bytes, encoding: str) -> None:
    """Blank lines cover the end of the old text, so that the file says only the new one after one write."""
    with target.open("r+b") as stream:
        stream.write(_padded(new, target.stat().st_size, encoding))
        stream.flush()
        os.fsync(stream.fileno())
        stream.truncate(len(new))
        os.fsync(stream.fileno())


def _padded(data: bytes, size: int, encoding: str) -> bytes:
    line_end = "\n".encode(encoding)
    return data + line_end * ((size - len(data)) // len(line_end))


@contextmanager
def _agents_locks(link: Link, staged: list[_Staged]) -> Iterator[None]:
    """Hermes Agent re-reads a file under a lock beside it before each change."""
    with ExitStack() as held:
        for one in staged if link.format == "hermes" else ():
            descriptor = os.open(f"{one.path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            held.callback(os.close, descriptor)
            deadline = time.monotonic() + _LOCK_SECONDS
            while not _try_lock(descriptor):
                if time.monotonic() > deadline:
                    raise ConflictError(f"Hermes is holding {one.path}, so nothing was written.")
                time.sleep(0.02)
        yield


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
