"""Verifying a backup, and restoring one. Nothing is touched until all of it has been checked."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain
from pathlib import Path

from msgspec import Struct

from memgui.backup import container, create, rescue, setup
from memgui.domain import phrases
from memgui.errors import BackupError, ConflictError, DamagedStoreError, StoreError, UnconfirmedError
from memgui.model import Actor
from memgui.store.backup import carry_over, ledger, snapshot, verify_copy
from memgui.store.backup.salvage import DamagedStore, stand_in
from memgui.store.database import SET_ASIDE, Store, is_store_file, private_folder, spare_ledger
from memgui.store.erase import spare_tombstones
from memgui.store.opening import open_store
from memgui.store.query import census
from memgui.util import files, times
from memgui.util.progress import SILENT, Progress

_ATTEMPTS = 3


class Contents(Struct, frozen=True):
    """When a backup was made, and how much it holds."""

    created_at: datetime
    records: int
    archived: int
    journal_entries: int
    proposals: int
    namespaces: dict[str, int]

    @property
    def summary(self) -> str:
        parts = [phrases.count(self.records)]
        if self.archived:
            parts.append(f"{self.archived:,} archived")
        if self.journal_entries:
            parts.append(phrases.count(self.journal_entries, "journal entry"))
        return f"{', '.join(parts)}, as of {phrases.day_and_time(self.created_at)}"


class Restored(Struct, frozen=True):
    """The result of a restore."""

    contents: Contents
    replaced_kept_at: str | None
    """Where the store that was replaced went: a backup, or a plain file in the private folder."""
    was_damaged: bool = False
    """This process has handled the store's file, so it must open the store anew to be sure of its locks."""
    warning: str | None = None

    @property
    def message(self) -> str:
        kept = self.replaced_kept_at and f"What it replaced is kept in {self.replaced_kept_at}"
        return "\n".join(filter(None, [f"Restored {self.contents.summary}.", kept, self.warning]))


def verify(
    store_path: Path, actor: Actor, backup: Path, passphrase: str, progress: Progress = SILENT
) -> Contents:
    """Decrypt and check a backup without restoring it, and return what it holds.

    It works even where the store itself is damaged.
    """
    with _unpacked(store_path, actor, backup, passphrase, progress) as (staged, created_at):
        contents = _contents(staged, created_at)
    if store_path.exists():
        with suppress(StoreError), Store(store_path, actor) as store, store.write() as tx:
            ledger.mark_opened(tx, str(backup.resolve()))
    return contents


def caveat(store_path: Path, actor: Actor) -> str | None:
    """A warning of what a restore over this store cannot promise.

    None if the store is sound, or never existed.
    """
    if not (store_path.exists() or spare_ledger(store_path).exists()):
        return None
    with suppress(DamagedStoreError), Store(store_path, actor) as store:
        if store.is_sound():
            return None
    return rescue.caveat(store_path)


def restore(
    store_path: Path,
    actor: Actor,
    backup: Path,
    passphrase: str,
    *,
    confirm: bool = False,
    progress: Progress = SILENT,
) -> Restored:
    """Replace the store with a backup. Over a store that holds anything, that takes `confirm`."""
    with _unpacked(store_path, actor, backup, passphrase, progress) as (staged, created_at):
        contents = _contents(staged, created_at)
        with suppress(DamagedStoreError), open_store(store_path, actor) as store:
            return _replace(store, staged, backup, contents, confirm, progress)
        if not store_path.exists():
            with stand_in(store_path, actor) as wreck:
                return _replace(wreck, staged, backup, contents, confirm, progress, gone=True)
        if not confirm:
            problem = "The store that is there now is damaged, or is not a memgui store."
            raise UnconfirmedError(f"{problem} {rescue.caveat(store_path)}")
        with DamagedStore(store_path, actor) as wreck:
            return _replace(wreck, staged, backup, contents, confirm, progress)


@contextmanager
def _unpacked(
    store_path: Path, actor: Actor, backup: Path, passphrase: str, progress: Progress
) -> Iterator[tuple[Store, datetime]]:
    if is_store_file(store_path, backup):  # opening it as a plain file would release this process's locks
        raise BackupError("That is the store itself, not a backup.")
    with backup.open("rb") as source:
        header, wrapped_key = container.read_header(source)
        progress.report("Deriving the key")
        file_key = container.unwrap(header, wrapped_key, passphrase)
        with snapshot.scratch(private_folder(store_path), progress) as scratch:
            if header.size > shutil.disk_usage(scratch).free:
                raise BackupError(
                    f"The backup needs {phrases.file_size(header.size)}, which is more than is free "
                    f"in {store_path.parent}."
                )
            with files.create_private(scratch / "staged.db") as plain:
                body = container.read_body(
                    source, header, file_key, lambda done: progress.report("Decrypting", done)
                )
                # A small file can unpack to anything, so the rest waits until the start is a store's.
                if verify_copy.declared_size(start := next(body, b"")) != header.size:
                    raise BackupError(verify_copy.NOT_A_STORE)
                plain.writelines(chain([start], body))
            progress.report("Checking the contents")
            with verify_copy.open_untrusted(scratch / "staged.db", actor) as staged:
                yield staged, header.created_at


def _contents(store: Store, created_at: datetime) -> Contents:
    with store.read() as tx:
        counted = census.take(tx)
    return Contents(
        created_at,
        counted.records,
        counted.archived,
        counted.journal_entries,
        counted.proposals,
        counted.namespaces,
    )


def _replace(
    store: Store,
    staged: Store,
    backup: Path,
    contents: Contents,
    confirm: bool,
    progress: Progress,
    *,
    gone: bool = False,
) -> Restored:
    """If an agent writes after the safety copy was taken, start over, or that write would be lost."""
    for _ in range(_ATTEMPTS):
        last_change = snapshot.last_change(store)
        kept_at = None if gone else _safety_copy(store, staged.path.parent, confirm, progress)
        kept = carry_over.into(staged, store)
        with staged.write() as tx:
            ledger.mark_opened(tx, str(backup.resolve()))
        if snapshot.put_in_place(staged, store, last_change or snapshot.last_change(store), progress):
            with suppress(OSError):  # the restore is done, and the next backup saves them too
                ledger.save_spare(staged, store.path)
                spare_tombstones.save(staged, store.path)
            warning = _warning(kept)
            return Restored(
                contents, str(kept_at) if kept_at else None, isinstance(store, DamagedStore), warning
            )
    raise ConflictError(
        "Something keeps writing to the store, so nothing was restored. Stop it and try again."
    )


def _warning(kept: carry_over.CarriedOver) -> str | None:
    lost = [] if kept.forgetting else ["forgot"]
    if not kept.holds_and_secrecy:
        lost.append("held or marked as secret")
    if not lost:
        return None
    return (
        f"The earlier store could not be read in full. If you {', '.join(lost)} any memory after this "
        "backup was made, do that again."
    )


def _safety_copy(store: Store, scratch: Path, confirm: bool, progress: Progress) -> Path | None:
    if isinstance(store, DamagedStore):
        progress.report("Keeping the damaged store")
        return store.set_aside(_aside(store.path), scratch)
    if not store.is_sound():  # its backup might not restore, and its counts might be wrong
        raise DamagedStoreError.at(store.path)
    present = _contents(store, times.now())
    if not present.records + present.archived + present.journal_entries:
        return None
    if not confirm:
        held = phrases.count_both(present.records + present.archived, present.journal_entries)
        raise UnconfirmedError(f"The store already holds {held}.")
    usual = setup.setup(store)
    if usual.ready:
        folder = usual.folder if usual.folder.is_dir() else store.private
        made = create.back_up_through(scratch, store, folder, None, False, progress, before_restore=True)
        return Path(made.path)
    snapshot.take(store, scratch / "replaced.db", progress)
    return (scratch / "replaced.db").rename(_aside(store.path))


def _aside(store_path: Path) -> Path:
    return private_folder(store_path) / SET_ASIDE.replace("*", f"{times.now():%Y-%m-%d-%H%M%S-%f}")
