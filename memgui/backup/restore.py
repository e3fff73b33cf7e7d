"""Verifying a backup, and restoring one. Nothing is touched until all of it has been checked."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from memgui import files, phrases, times
from memgui.backup import container, create, setup
from memgui.errors import BackupError, ConflictError, DamagedStoreError, StoreError, UnconfirmedError
from memgui.lifecycle.forget import SET_ASIDE
from memgui.model import Actor
from memgui.progress import SILENT, Progress
from memgui.store import carry, census, ledger, snapshot
from memgui.store.database import Store, private_folder
from memgui.store.opening import open_store

_ATTEMPTS = 3


class Contents(Struct, frozen=True):
    created_at: datetime
    records: int
    archived: int
    journal_entries: int
    proposals: int
    namespaces: dict[str, int]

    @property
    def summary(self) -> str:
        parts = [phrases.count(self.records)]
        parts += [f"{self.archived:,} archived"] * bool(self.archived)
        parts += [phrases.count(self.journal_entries, "journal entry")] * bool(self.journal_entries)
        return f"{', '.join(parts)}, as of {phrases.day_and_time(self.created_at)}"


class Restored(Struct, frozen=True):
    contents: Contents
    replaced_kept_at: str | None
    """Where the store that was replaced went: a backup, or a plain file in the private folder."""
    new_file: bool = False
    """The old file was damaged and has been set aside, so whoever had it open must open the store again."""


def verify(
    store_path: Path, actor: Actor, backup: Path, passphrase: str, progress: Progress = SILENT
) -> Contents:
    """Do all of a restore but the last step. It works even where the store itself is damaged."""
    with _unpacked(store_path, actor, backup, passphrase, progress) as (staged, created_at):
        contents = _contents(staged, created_at)
    if store_path.exists():
        with suppress(StoreError), Store(store_path, actor) as store, store.write() as tx:
            ledger.mark_opened(tx, str(backup.resolve()))
    return contents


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
        try:
            with open_store(store_path, actor) as store:
                kept_at = _replace(store, staged, confirm, progress)
        except DamagedStoreError:
            if not confirm:
                raise UnconfirmedError(
                    "The store that is there now is damaged, or is not a memgui store."
                ) from None
            aside = _replace_damaged(store_path, actor, staged, progress)
            return Restored(_contents(staged, created_at), str(aside), new_file=True)
        return Restored(_contents(staged, created_at), str(kept_at) if kept_at else None)


@contextmanager
def _unpacked(
    store_path: Path, actor: Actor, backup: Path, passphrase: str, progress: Progress
) -> Iterator[tuple[Store, datetime]]:
    if backup.resolve() == store_path:  # opening it as a plain file would release this process's locks
        raise BackupError("That is the store itself, not a backup.")
    with backup.open("rb") as source:
        header, wrapped_key = container.read_header(source)
        progress.report("Deriving the key")
        file_key = container.unwrap(header, wrapped_key, passphrase)
        with snapshot.scratch(private_folder(store_path), progress) as scratch:
            if header.size > shutil.disk_usage(scratch).free:
                raise BackupError(
                    f"The backup needs {phrases.file_size(header.size)}, which is more than is free."
                )
            with files.create_private(scratch / "staged.db") as plain:
                body = container.read_body(
                    source, header, file_key, lambda done: progress.report("Decrypting", done)
                )
                plain.writelines(body)
            progress.report("Checking the contents")
            with snapshot.open_foreign(scratch / "staged.db", actor) as staged:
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


def _replace(store: Store, staged: Store, confirm: bool, progress: Progress) -> Path | None:
    """If an agent writes after the safety copy was taken, start over, or that write would be lost."""
    for _ in range(_ATTEMPTS):
        last_change = snapshot.last_change(store)
        present = _contents(store, times.now())
        held = present.records + present.archived + present.journal_entries
        if held and not confirm:
            raise UnconfirmedError(f"The store already holds {phrases.count(held)}.")
        kept_at = _safety_copy(store, staged.path.parent, progress) if held else None
        carry.into(staged, store)
        if snapshot.put_in_place(staged, store, last_change, progress):
            return kept_at
    raise ConflictError(
        "Something keeps writing to the store, so nothing was restored. Stop it and try again."
    )


def _safety_copy(store: Store, scratch: Path, progress: Progress) -> Path:
    usual = setup.setup(store)
    if usual.ready:
        folder = usual.folder if usual.folder.is_dir() else store.private
        made = create.back_up_through(scratch, store, folder, None, False, progress, before_restore=True)
        return Path(made.path)
    snapshot.take(store, scratch / "replaced.db", progress)
    return (scratch / "replaced.db").rename(_aside(store.path))


def _replace_damaged(store_path: Path, actor: Actor, staged: Store, progress: Progress) -> Path:
    try:
        with Store(store_path, actor) as damaged:
            carry.into(staged, damaged)
    except DamagedStoreError:
        carry.into(staged, None)
    aside = _aside(store_path)
    for ending in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{store_path}{ending}").rename(f"{aside}{ending}")
    with Store(store_path, actor) as store:
        snapshot.put_in_place(staged, store, snapshot.last_change(store), progress.listener_only())
    return aside


def _aside(store_path: Path) -> Path:
    return private_folder(store_path) / SET_ASIDE.replace("*", f"{times.now():%Y-%m-%d-%H%M%S-%f}.db")
