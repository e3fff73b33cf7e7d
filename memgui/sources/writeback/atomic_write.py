"""Every write to an agent's files goes through here. A crash leaves what `repair` can finish."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from difflib import unified_diff
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memgui.errors import ConflictError, InvalidInputError, MemguiError
from memgui.formats.agents import FORMATS
from memgui.formats.entries import fingerprint
from memgui.formats.markdown.document import heading_titles
from memgui.formats.text import decode, encode, plain
from memgui.sources.sync import forgotten, reading, syncing
from memgui.sources.sync.scanning import WrittenFiles
from memgui.sources.writeback import file_swap
from memgui.sources.writeback.file_swap import Extent, OvertakenError, Swap
from memgui.store import config
from memgui.store.database import Store
from memgui.store.sources import linked
from memgui.store.sources.file_versions import Content
from memgui.store.sources.linked import LinkedSource
from memgui.util import files

_WRITING = "writing_back"
_LOCK_SECONDS = 5


class FileEdit(Struct, frozen=True):
    path: str
    before: Content
    after: Content

    def difference(self, context: int = 2) -> list[str]:
        """Lines that begin with "-", "+" or a space, in runs that each begin with "@@"."""
        old, new = (
            plain(side.text or "").removesuffix("\n").split("\n") if side.text else []
            for side in (self.before, self.after)
        )
        return list(unified_diff(old, new, n=context, lineterm=""))[2:]

    @property
    def fate(self) -> str:
        return "created" if self.before.text is None else "deleted" if self.after.text is None else "changed"


class _Writing(Struct, frozen=True):
    link: int
    files: list[Swap]
    written: WrittenFiles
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
        data = _bytes(edit.after)
    except UnicodeError:
        raise ConflictError(
            f"{path.name} is in Windows-1252, which lacks one of the new characters"
        ) from None
    if edit.before.text is not None and edit.after.encoding != "utf_8":
        try:
            decode(data)
        except InvalidInputError:
            raise ConflictError(f"{path.name} could no longer be read; save it as UTF-8 first") from None


def write(
    store: Store, link: LinkedSource, edits: list[FileEdit], states: dict[str, int], label: str | None = None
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
    staged = [_planned(link, edit) for edit in edits]
    written = WrittenFiles({edit.path: fingerprint(edit.after.text) for edit in edits}, states, label)
    writing = _Writing(link.id, staged, written)
    config.save_local(store, _WRITING, writing)
    try:
        for edit, swap in zip(edits, staged, strict=True):
            if swap.temporary:
                _stage(Path(swap.path), Path(swap.temporary), edit.after)
        with _agents_locks(link, staged):
            _swap_all(store, writing)
    except (MemguiError, OSError):
        if not any(swap.holds(swap.new) for swap in staged):
            _clear(store, writing)
        raise
    syncing.sync_one(store, link.id, written=written)
    _clear(store, writing)


def _swap_all(store: Store, writing: _Writing) -> None:
    config.save_local(store, _WRITING, replace(writing, ready=True))
    for swap in writing.files:
        # A change of memories was drafted a moment ago, but whole files were picked as they were then.
        if not (swap.is_possible() if writing.written.states else swap.holds(swap.old)):
            raise OvertakenError.at(swap.path)
    swapped = list[Swap]()
    try:
        for swap in writing.files:
            _put_in_place(swap)
            swapped.append(swap)
        file_swap.check(swapped)
    except ConflictError:
        config.save_local(store, _WRITING, writing)
        for swap in swapped:
            file_swap.take_back(swap, partial(_keep_displaced, store, writing.link, swap.path))
        raise


def _planned(link: LinkedSource, edit: FileEdit) -> Swap:
    real = Path(edit.path).resolve()
    old, new = (None if side.text is None else Extent.of(_bytes(side)) for side in (edit.before, edit.after))
    temporary = str(real.with_name(file_swap.temporary_name())) if new else None
    line_end = _bytes(replace(edit.after, text="\n"))
    ends_alike = bool(FORMATS[link.format].entity_lines) or _ending(edit.before) == _ending(edit.after)
    return Swap(str(real), temporary, old, new, line_end, ends_alike=ends_alike)


def _ending(content: Content) -> tuple[list[str], str]:
    """What gives an appended line its meaning: the last heading, and the last line with the gap after it."""
    text = plain(content.text or "")
    return heading_titles(text)[-1:], text[text.rstrip().rfind("\n") + 1 :]


def _bytes(content: Content) -> bytes:
    return encode(content.text or "", content.encoding)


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
        link = linked.get(tx, writing.link)
    if link and writing.ready and not link.paused:
        with _agents_locks(link, writing.files):
            for swap in writing.files:
                file_swap.resume(swap)  # if an agent has written since, the user's change goes on waiting
        syncing.sync_one(store, link.id, written=writing.written)
    _clear(store, writing)


def _clear(store: Store, writing: _Writing) -> None:
    """Remove the write's traces. What an agent has added to a replaced file goes to the new one first."""
    changed = False
    for swap in writing.files:
        changed |= file_swap.settle(swap, partial(_keep_displaced, store, writing.link, swap.path))
        if swap.temporary:
            Path(swap.temporary).unlink(missing_ok=True)
    config.save_local(store, _WRITING, None)
    if changed and any(link.id == writing.link for link in syncing.active(store)):
        syncing.sync_one(store, writing.link)


def _keep_displaced(store: Store, link_id: int, real_path: str, data: bytes) -> None:
    """Where two programs rewrote a file at once, the text that lost becomes a version."""
    with suppress(InvalidInputError), store.write() as tx:
        for path, file in linked.files_of(tx, link_id).items():
            if os.path.realpath(path) == real_path and (link := linked.get(tx, link_id)):
                forgotten.keep_unread(tx, link, file, Content(*decode(data)))
                linked.read_again(tx, [file.id])


def _stage(target: Path, temporary: Path, content: Content) -> None:
    files.private_folder(target.parent)
    with files.create_private(temporary) as stream:
        stream.write(_bytes(content))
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


def _put_in_place(swap: Swap) -> None:
    try:
        file_swap.put_in_place(swap)
    except PermissionError:  # on Windows, an open file cannot be replaced
        raise ConflictError(f"{swap.path} cannot be changed now. Another program may have it open.") from None


@contextmanager
def _agents_locks(link: LinkedSource, staged: list[Swap]) -> Iterator[None]:
    """Hold the locks that the source's agent takes to change these files."""
    form = FORMATS.get(link.format)
    with ExitStack() as held:
        for swap in staged:
            if not (form and (lock := form.lock(Path(swap.path)))):
                continue
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
            held.callback(os.close, descriptor)
            deadline = time.monotonic() + _LOCK_SECONDS
            while not _try_lock(descriptor):
                if time.monotonic() > deadline:
                    raise ConflictError(f"{link.agent} is holding {swap.path}, so nothing was written.")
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
