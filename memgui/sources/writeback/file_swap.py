"""Swaps a file for a new one, and loses nothing that another program writes to the old one meanwhile.

Agents take no lock, and a rename leaves whoever has the file open writing to the old one. So that one is
kept under a second name, which a crash does not take away, until its writers are done with it.
"""

import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct, field

from memgui.errors import ConflictError
from memgui.formats.entries import fingerprint
from memgui.util import files

_WAIT_SECONDS = 0.5
"""For a program that is known to have the old file open."""
_BLIND_WAIT_SECONDS = 0.1
_REPLACES_OPEN_FILES = sys.platform != "win32"


class OvertakenError(ConflictError):
    """Another program changed a file while memgui was writing it, and memgui stepped back."""

    @classmethod
    def at(cls, path: object) -> "OvertakenError":
        return cls(f"{path} has just been changed by another program, so nothing was written to it.")


class Extent(Struct, frozen=True):
    """Stands for a file's bytes, which must not be copied into the store."""

    size: int
    digest: int

    @classmethod
    def of(cls, data: bytes) -> "Extent":
        return cls(len(data), fingerprint(data))

    def gain(self, data: bytes) -> bytes | None:
        """What was appended since. None if the file was rewritten."""
        return data[self.size :] if Extent.of(data[: self.size]) == self else None


def temporary_name() -> str:
    return f".memgui-{os.urandom(6).hex()}.partial"


class Swap(Struct, frozen=True):
    """One file's change, as it is noted before it begins. Release 0.1.0 noted only the two paths."""

    path: str
    temporary: str | None
    """Where the new text waits. None to delete the file."""
    old: Extent | None = None
    """None where there is no such file, as for `new`."""
    new: Extent | None = None
    line_end: bytes = b"\n"
    second_name: str = field(default_factory=temporary_name)
    ends_alike: bool = True
    """What follows the old text would mean the same after the new one."""

    @property
    def aside(self) -> Path:
        """Where the old file is kept."""
        return Path(self.path).with_name(self.second_name)

    def holds(self, side: Extent | None) -> bool:
        path = Path(self.path)
        with suppress(OSError):
            return path.is_file() and Extent.of(path.read_bytes()) == side if path.exists() else side is None
        return False

    def is_possible(self) -> bool:
        """Whether the file is as planned, or has only gained what can be carried over."""
        path = Path(self.path)
        return self.addition(path.read_bytes()) is not None if path.is_file() else self.holds(self.old)

    def addition(self, data: bytes) -> bytes | None:
        """What the old file has gained, if that can go at the end of the new one as it is."""
        if not (gain := self.old.gain(data) if self.old else None):
            return gain
        # An indented line belongs to the memory above it, and an empty file is one that is being rewritten.
        continues = gain.lstrip(b"\r\n\0").startswith((b" ", b"\t"))
        return None if continues or not self.ends_alike or self.new is None or gain == data else gain


def put_in_place(swap: Swap) -> None:
    """Give the path to the new file, or delete it. `settle` or `take_back` must follow."""
    target, aside = Path(swap.path), swap.aside
    temporary = Path(swap.temporary) if swap.temporary else None
    if temporary is None:
        with suppress(FileNotFoundError):
            target.replace(aside)
    elif swap.old is None:
        _create(temporary, target)
    elif not target.exists():
        raise OvertakenError.at(target)
    elif target.stat().st_nlink > 1:  # a rename would leave its other names behind
        if not _overwrite(swap, target, temporary.read_bytes()):
            raise OvertakenError.at(target)
        temporary.unlink()
    elif _REPLACES_OPEN_FILES and _linked(target, aside):
        temporary.replace(target)
    else:
        displaced = _exchange(temporary, target)
        with files.written_whole(aside) as copy:
            copy.write(displaced)
        shutil.copymode(target, aside)
    files.sync_folder(target.parent)


def _linked(path: Path, name: Path) -> bool:
    try:
        name.hardlink_to(path)
    except OSError:  # FAT and some network drives have no hard links
        return False
    return True


def _create(temporary: Path, target: Path) -> None:
    if _linked(temporary, target):  # unlike a rename, that spares a file that has just appeared
        temporary.unlink()
    elif target.exists():
        raise OvertakenError.at(target)
    else:
        temporary.replace(target)


def _exchange(source: Path, target: Path) -> bytes:
    """Rename a file over another, and return the last that the other one held."""
    if not _REPLACES_OPEN_FILES:  # then it has no writer afterwards, or the rename fails
        displaced = target.read_bytes()
        source.replace(target)
        return displaced
    with target.open("rb") as old:
        source.replace(target)
        _await_writers(old, time.monotonic())
        return old.read()


def _overwrite(swap: Swap, file: Path, new: bytes) -> bool:
    """Write into the old file itself, unless it was rewritten.

    Blank lines cover the end of the old text, so that the file says only the new one after one write.
    """
    with file.open("r+b") as stream:
        if (addition := swap.addition(old := stream.read())) is None:
            return False
        stream.seek(0)
        size = stream.write(_padded(new + addition, len(old), swap.line_end))
        stream.flush()
        os.fsync(stream.fileno())
        if os.fstat(stream.fileno()).st_size <= max(size, len(old)):  # else something follows the blank lines
            stream.truncate(len(new + addition))
        os.fsync(stream.fileno())
    return True


def _padded(data: bytes, size: int, line_end: bytes) -> bytes:
    return data + line_end * ((size - len(data)) // len(line_end))


def _has_writer(stream: BinaryIO) -> bool | None:
    """Whether any program has the file open for writing. None where the system does not tell."""
    if sys.platform == "linux":
        import fcntl

        try:
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)  # the usual signal would end this process
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            return True if isinstance(error, BlockingIOError) else None
    return False if sys.platform in ("linux", "win32") else None


def _await_writers(stream: BinaryIO, since: float) -> None:
    waits = {True: _WAIT_SECONDS, None: _BLIND_WAIT_SECONDS, False: 0}
    while time.monotonic() < since + waits[_has_writer(stream)]:
        time.sleep(0.005)


def check(swaps: Iterable[Swap]) -> None:
    """Wait for the old files' writers, and raise if what one has written cannot be carried over."""
    since = time.monotonic()
    for swap in swaps:
        with suppress(FileNotFoundError), swap.aside.open("rb") as old:
            _await_writers(old, since)
            if (swap.new is None and _has_writer(old)) or swap.addition(old.read()) is None:
                raise OvertakenError.at(swap.path)


def resume(swap: Swap) -> None:
    """Finish a swap that was stopped, unless another program has changed the file since."""
    _drop_unused_name(swap)
    target = Path(swap.path)
    if swap.temporary is None:
        if swap.holds(swap.old) and not swap.aside.exists():
            put_in_place(swap)
    elif Path(swap.temporary).exists():
        new = Path(swap.temporary).read_bytes()
        if swap.holds(swap.old):
            put_in_place(swap)
        elif target.is_file() and (now := target.read_bytes()) == _padded(new, len(now), swap.line_end):
            os.truncate(target, len(new))  # `_overwrite` had not cut it to its length yet


def _drop_unused_name(swap: Swap) -> None:
    """After a stop between giving the old file its second name and replacing it."""
    if files.is_same(swap.aside, Path(swap.path)):
        swap.aside.unlink()


def settle(swap: Swap, keep: Callable[[bytes], None]) -> bool:
    """Carry over what the old file has gained, and remove it. Returns whether the file at the path changed.

    `keep` is given a text of another program's for which the file has no place.
    """
    _drop_unused_name(swap)
    target, aside = Path(swap.path), swap.aside
    if not aside.exists():
        return False
    with aside.open("rb") as old:
        in_use, addition = _has_writer(old), swap.addition(old.read())
    if addition is None or ((addition or in_use) and not target.exists()):
        take_back(swap, keep)
    elif in_use:  # its writer may go on for hours, so the old file gets the new text and its name back
        _overwrite(swap, aside, new := target.read_bytes())
        _return(swap, Extent.of(new), keep)
    else:
        if addition and addition not in target.read_bytes()[swap.new.size if swap.new else 0 :]:
            _append(target, addition)  # only once, also after a crash just here
        aside.unlink()
        return bool(addition)
    return True


def take_back(swap: Swap, keep: Callable[[bytes], None]) -> None:
    """Give the path back to the old file, with all that it now holds."""
    _drop_unused_name(swap)
    target, aside = Path(swap.path), swap.aside
    if not target.exists():
        with suppress(FileNotFoundError):
            aside.replace(target)
        return
    gain = swap.new.gain(target.read_bytes()) if swap.new else None
    if not aside.exists():
        if swap.old is None and gain == b"":
            target.unlink()
    elif swap.new and gain is not None:
        _return(swap, swap.new, keep)
    else:  # the path has another program's text already, which is the later one
        keep(aside.read_bytes())
        aside.unlink()


def _return(swap: Swap, leaving: Extent, keep: Callable[[bytes], None]) -> None:
    displaced = _exchange(swap.aside, Path(swap.path))
    files.sync_folder(Path(swap.path).parent)
    if (gain := leaving.gain(displaced)) is None:
        keep(displaced)
    elif gain:
        _append(Path(swap.path), gain)


def _append(path: Path, data: bytes) -> None:
    with path.open("ab") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
