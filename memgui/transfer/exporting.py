"""Exporting memories to a file, which appears whole or not at all."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from memgui.domain import fields, phrases
from memgui.errors import InvalidInputError, PassphraseError, UnconfirmedError
from memgui.formats import review_file
from memgui.model import new_id
from memgui.sources.sync import catch_up
from memgui.store.database import Store
from memgui.store.erase import temp_files
from memgui.store.records import steps
from memgui.transfer.file_formats import FORMATS, REVIEW, ExportJob, FileFormat
from memgui.transfer.selection import CONCEALED, Reading, Selection
from memgui.util.progress import SILENT, Progress

_EVERYTHING = Selection()


class Exported(Struct, frozen=True):
    archive_id: str
    path: str
    format: str
    record_count: int
    """Memories and journal entries; in an audit export, events."""
    left_out: int
    """Secret, sealed and private ones."""
    masked: int
    """How many different credentials."""
    size_bytes: int
    sha256: str
    """Of the file."""
    checksum: str
    """For a CMA archive the one in its footer, as Cerememory reports it; else `sha256`."""
    encrypted: bool

    @property
    def counted(self) -> str:
        """How much was exported, in words."""
        return phrases.count(
            self.record_count, "event" if FORMATS[self.format].holds == "history" else "record"
        )

    @property
    def message(self) -> str:
        size = phrases.file_size(self.size_bytes) + (", encrypted" if self.encrypted else "")
        hidden = f" Left out {self.left_out:,} marked secret, sealed or private." if self.left_out else ""
        masked = f" Masked {phrases.count(self.masked, 'credential')}." if self.masked else ""
        return f"Exported {self.counted} to {self.path} ({size}).{hidden}{masked}"


def select(
    file_format: str, filters: Mapping[str, Any], *, journal: bool = False, reveal: Iterable[str] = ()
) -> Selection:
    """A selection from filters as people give them. Only JSON Lines takes the archive along unasked."""
    state = filters.get("state") or ("all" if _named(file_format).holds_archive else "active")
    return Selection(
        query=fields.query("", {**filters, "state": state}), journal=journal, reveal=tuple(reveal)
    )


def export(
    store: Store,
    path: Path,
    file_format: str,
    selection: Selection = _EVERYTHING,
    *,
    passphrase: str | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> Exported:
    """Write the selected memories to a file in this format.

    With a passphrase the file is encrypted and has the secrets too, or the export is refused.
    """
    path = path.expanduser().resolve()
    _check(store, path, file_format, selection, passphrase, overwrite)
    catch_up.before_a_job(store, progress)
    if passphrase is not None:
        selection = structs.replace(selection, reveal=CONCEALED)
    reading, digest = Reading(store, selection, progress), hashlib.sha256()
    with steps.no_open_steps(store, progress), ExitStack() as stack:  # half an import may yet be rolled back
        target = stack.enter_context(temp_files.written_whole(store, path, replace=overwrite))
        chunks, checksum = FORMATS[file_format].write(ExportJob(reading, selection, store.private, stack))
        if passphrase is not None:
            from memgui.formats.cma.sealing import seal

            progress.report("Encrypting")
            chunks = seal(chunks, passphrase)
        for chunk in chunks:
            digest.update(chunk)
            target.write(chunk)
        progress.report("Finishing")
        size = target.tell()
    sha256 = digest.hexdigest()
    return Exported(
        new_id(),
        str(path),
        file_format,
        reading.count,
        reading.left_out,
        reading.masker.count,
        size,
        sha256,
        checksum or sha256,
        passphrase is not None,
    )


def check_refresh(store: Store, path: Path, passphrase: str | None) -> None:
    """Raise if `refresh_review` would refuse, so that a job can ask before it does its work."""
    path = path.expanduser().resolve()
    _check(store, path, REVIEW.name, _EVERYTHING, passphrase, overwrite=True)
    if path.exists() and not review_file.is_unedited(path):
        raise UnconfirmedError(
            f"{path} exists already, and is not an unedited review file. Move it, or give another name."
        )


def refresh_review(store: Store, path: Path, passphrase: str | None, progress: Progress = SILENT) -> Exported:
    """Write a review file, replacing nothing but an earlier one that nobody has edited."""
    check_refresh(store, path, passphrase)
    return export(store, path, REVIEW.name, overwrite=path.expanduser().exists(), progress=progress)


def _check(
    store: Store, path: Path, name: str, selection: Selection, passphrase: str | None, overwrite: bool
) -> None:
    chosen = _named(name)
    if passphrase is not None and not chosen.encrypts:
        raise PassphraseError(
            "A passphrase was given, but only a CMA archive can be encrypted. Nothing was written."
        )
    if passphrase is not None and not passphrase.strip():
        raise PassphraseError("The passphrase is empty.")
    if selection.journal and not chosen.holds_journal:
        raise InvalidInputError("Only JSON Lines and CMA archives can hold the raw journal.")
    if chosen.holds in ("edits", "history") and selection.query.as_of is not None:
        raise InvalidInputError("A review file or an audit export cannot be made as of an earlier moment.")
    if not set(selection.reveal) <= set(CONCEALED):
        raise InvalidInputError(f"What can be included by name is {', '.join(CONCEALED)}.")
    store.refuse_own_file(path)
    if not path.parent.is_dir():
        raise InvalidInputError(f"The folder {path.parent} does not exist.")
    if path.exists() and not path.is_file():
        raise InvalidInputError(f"{path} is not a file. Give a file's name.")
    if path.exists() and not overwrite:
        raise UnconfirmedError(f"{path} exists already.")


def _named(name: str) -> FileFormat:
    if name not in FORMATS:
        raise InvalidInputError(f"The format must be one of {', '.join(FORMATS)}.")
    return FORMATS[name]
