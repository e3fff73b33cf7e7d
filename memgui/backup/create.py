"""Making a backup."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from memgui.backup import container, rotation, setup
from memgui.backup.container import BackupHeader
from memgui.backup.keys import BackupKey
from memgui.errors import BackupError, CancelledError, MemguiError, PassphraseError, explain
from memgui.sources.sync import syncing
from memgui.store.backup import ledger, snapshot, verify_copy
from memgui.store.backup.ledger import Backup
from memgui.store.database import Store
from memgui.store.erase import spare_tombstones
from memgui.util import files, times
from memgui.util.progress import SILENT, Progress

OLDER_FILES = "Older backups keep the passphrase that they were made with."
_PARTIAL = "partial_backup"


def back_up(
    store: Store,
    folder: Path | None = None,
    passphrase: str | None = None,
    *,
    remember_folder: bool = False,
    progress: Progress = SILENT,
) -> Backup:
    """Write an encrypted backup. The first needs the passphrase, and sets the folder for later ones."""
    try:
        offline = syncing.sync(store, progress=progress)
        with snapshot.scratch(store.private, progress) as scratch:
            made = back_up_through(scratch, store, folder, passphrase, remember_folder, progress)
            rotation.rotate(store, made)
    except (CancelledError, PassphraseError):
        raise
    except (MemguiError, OSError) as error:
        with suppress(MemguiError), store.write() as tx:  # a full disk may refuse this too
            tx.set_local(setup.FAILURE, explain(error))
        raise
    return replace(made, offline=tuple(source.path for source in offline))


def change_passphrase(
    store: Store, passphrase: str, folder: Path | None = None, *, progress: Progress = SILENT
) -> Backup:
    """Set a new passphrase, and make a backup with it.

    The new key counts only once a backup made with it has opened. The old passphrase is not needed.
    """
    with snapshot.scratch(store.private, progress) as scratch:
        return back_up_through(scratch, store, folder, passphrase, True, progress, new_key=True)


def back_up_through(
    scratch: Path,
    store: Store,
    folder: Path | None,
    passphrase: str | None,
    remember_folder: bool,
    progress: Progress,
    *,
    new_key: bool = False,
    before_restore: bool = False,
) -> Backup:
    """Write and verify a backup, for a caller that already holds the scratch folder."""
    with store.read() as tx:
        stored_key = None if new_key else tx.local(setup.KEY, BackupKey)
    key = _key(stored_key, passphrase, progress)
    folder = _folder(store, folder)
    created_at, copy = times.now(), scratch / "snapshot.db"
    snapshot.take(store, copy, progress)
    header = BackupHeader(key.derivation, created_at, copy.stat().st_size)

    partial = _claim_partial(store, folder)
    try:
        with ThreadPoolExecutor(1) as other_core:
            checked = other_core.submit(verify_copy.check_own, copy)
            # Set-up ends by opening its first backup from the passphrase, as a restore will have to.
            _write_and_read_back(copy, partial, header, key, None if stored_key else passphrase, progress)
            records = checked.result()
        path = _free_name(folder, store.path.stem, created_at)
        partial.rename(path)
        files.sync_folder(folder)
    except OSError as error:
        cause = "the folder is gone" if isinstance(error, FileNotFoundError) else error.strerror
        raise BackupError(f"The backup could not be written to {folder}: {cause}.") from None
    finally:
        partial.unlink(missing_ok=True)
        copy.unlink()

    opened_at = None if stored_key else times.now()
    size, digest = path.stat().st_size, rotation.digest(path)
    backup = Backup(str(path), created_at, size, records, opened_at, before_restore, digest)
    with store.write() as tx:
        if not stored_key:
            ledger.mark_passphrase_changed(tx)
        ledger.add(tx, backup)
        tx.set_local(_PARTIAL, None)
        tx.set_local(setup.FAILURE, None)
        tx.set_local(setup.KEY, key)
        if remember_folder or not stored_key:
            tx.set_local(setup.FOLDER, str(folder))
    ledger.save_spare(store)
    spare_tombstones.save(store)  # even with none, so that a restore can tell that from a lost list
    return backup


def _key(stored: BackupKey | None, passphrase: str | None, progress: Progress) -> BackupKey:
    if passphrase is None:
        if stored is None:
            raise PassphraseError("The first backup needs a passphrase.")
        return stored
    progress.report("Deriving the key")
    if stored is None:
        return BackupKey.create(passphrase)
    stored.check(passphrase)
    return stored


def _folder(store: Store, chosen: Path | None) -> Path:
    usual = setup.setup(store)
    # Making it again could put backups on the wrong disk, where a drive is not mounted.
    if chosen is None and usual.ready and not usual.folder.is_dir():
        raise BackupError(f"The backup folder {usual.folder} is gone. Connect its drive, or choose another.")
    return files.private_folder((chosen or usual.folder).expanduser().resolve())


def _claim_partial(store: Store, folder: Path) -> Path:
    """A temporary name, noted in the store so that the next backup removes it after a crash."""
    partial = folder / f".{os.urandom(8).hex()}.partial"
    with store.write() as tx:
        abandoned = tx.local(_PARTIAL, str)
        tx.set_local(_PARTIAL, str(partial))
    if abandoned:
        Path(abandoned).unlink(missing_ok=True)
    return partial


def _write_and_read_back(
    copy: Path,
    partial: Path,
    header: BackupHeader,
    key: BackupKey,
    passphrase: str | None,
    progress: Progress,
) -> None:
    with copy.open("rb") as plain, files.create_private(partial) as target:
        file_key = container.write(
            plain, target, header, key, lambda done: progress.report("Encrypting", done)
        )
        target.flush()
        os.fsync(target.fileno())
    with partial.open("rb") as written:
        header, wrapped_key = container.read_header(written)
        if passphrase is not None:
            file_key = container.unwrap(header, wrapped_key, passphrase)
        for _ in container.read_body(
            written, header, file_key, lambda done: progress.report("Verifying", done)
        ):
            pass


def _free_name(folder: Path, stem: str, created_at: datetime) -> Path:
    name = f"{stem}-{created_at:%Y-%m-%d-%H%M%S}"
    candidates = (folder / f"{name}{f'-{number}' if number > 1 else ''}{setup.SUFFIX}" for number in count(1))
    return next(path for path in candidates if not path.exists())
