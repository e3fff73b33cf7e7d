"""Giving a memory to an agent: which of its files can take one, and under what name."""

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from msgspec import Struct

from memgui.domain import masks
from memgui.errors import InvalidInputError
from memgui.formats import agents
from memgui.formats.agents import FORMATS
from memgui.formats.markdown import places
from memgui.masking import knowing
from memgui.model import Outcome, Source, Update, short_id
from memgui.sources import discovery
from memgui.sources.sync import divergence, reading, syncing
from memgui.sources.writeback import atomic_write
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records.steps import Intent, change
from memgui.store.sources import linked
from memgui.store.sources.linked import LinkedSource, Placement
from memgui.util.files import is_same

_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


class SaveTarget(Struct, frozen=True):
    """A place that takes new memories."""

    link: LinkedSource
    path: str

    @property
    def name(self) -> str:
        return discovery.name(self.link.agent, self.path, self.link.project, self.link.format)


def targets(store: Store) -> list[SaveTarget]:
    """Memory folders, and the files that hold many memories."""
    found = []
    writable = [link for link in syncing.active(store) if FORMATS[link.format].rewrite and not link.problem]
    with store.read() as tx:
        for link in writable:
            files = [file for file in linked.files_of(tx, link.id).values() if file.stamp]
            topics = {
                placed.source_id
                for placed in linked.placed_in(tx, (file.id for file in files))
                if placed.whole
            }
            if agents.named(link.agent).takes_topic_files and any(
                reading.is_index(Path(file.path)) and file.path != link.path for file in files
            ):
                found.append(SaveTarget(link, link.path))
            else:
                found += [SaveTarget(link, file.path) for file in files if file.id not in topics]
    return found


def save_to(store: Store, given_id: str, path: Path) -> Outcome:
    """Give a memory to an agent. Like any change, it is in the file once it has been written back."""
    atomic_write.refuse_unless_person(store)
    target = next(
        (target for target in targets(store) if is_same(Path(target.path), path.expanduser())), None
    )
    if target is None:
        raise InvalidInputError(f"{path} is not a linked file or memory folder that memgui can add to.")
    with syncing.exclusive(store), change(store, Intent("Save to a linked source", purpose="save")) as step:
        tx = step.tx
        (record,) = queries.by_id(tx, [queries.resolve(tx, given_id)]).values()
        for refused, why in (
            (record.linked, "in a linked source already"),
            (record.secrecy == "secret", "secret, and stays in memgui"),
            (record.archived_reason, "archived"),
        ):
            if refused:
                raise InvalidInputError(f"Memory {short_id(record.id)} is {why}.")
        file, files = target.path, linked.files_of(tx, target.link.id)
        if whole := file not in files:
            # A file's name goes where no mask does, and stays when the credential is erased.
            (own,) = knowing.credentials_of(tx, [record])
            wording = masks.hide(record.title or record.text, dict.fromkeys(own, " "))
            file = _new_topic_file(Path(target.path), wording, files)
            linked.claim(tx, target.link.id, {file: False}, read_only=False)
        seq, source_id = linked.seqs(tx, [record.id])[record.id], linked.files_of(tx, target.link.id)[file].id
        linked.place(tx, [Placement(record.id, source_id, 0, 0, 0, divergence.ABSENT, seq, False, whole)])
        step.apply([Update(record.id, {"source": Source(file, 0, 0)})])
    return Outcome(f"It belongs in {Path(file).name} now.", step.done)


def _new_topic_file(folder: Path, wording: str, taken: Iterable[str]) -> str:
    stem = (
        "-".join(re.findall(r"[a-z0-9]+", wording[:200].lower())[: masks.NAME_WORDS])[: masks.NAME_LENGTH]
        or "note"
    )
    plain = folder / f"{stem}.md"
    if places.role_of(plain) != "notes" or reading.is_index(plain) or _RESERVED_ON_WINDOWS.fullmatch(stem):
        stem = f"note-{stem}"
    used = {name.lower() for name in taken}  # many file systems ignore case
    names = (folder / (f"{stem}-{number}.md" if number > 1 else f"{stem}.md") for number in count(1))
    return next(str(name) for name in names if str(name).lower() not in used and not os.path.lexists(name))
