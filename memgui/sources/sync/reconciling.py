"""Works out what a change in a source's text files means for their memories."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memgui.domain import fields
from memgui.formats.entries import Entry, Skip, shape
from memgui.model import (
    MARKED_SUPERSEDED,
    MERGED,
    MERGED_INTO,
    REMOVED,
    Create,
    Edit,
    Link,
    Record,
    Secrecy,
    Source,
    Update,
)
from memgui.sources.sync import divergence, successors
from memgui.sources.sync.baseline import Baseline
from memgui.sources.sync.pairing import Pairing, Seen
from memgui.sources.sync.reading import Parser
from memgui.store.sources.linked import File, Placement

_AS_MARKED = (None, MARKED_SUPERSEDED)
"""A memory with one of these reasons follows the status marker in its file."""
_STROKE = 3
"""From this many memories on, losing half of a file or folder at once is worth telling the user."""


@dataclass
class SyncChanges:
    """What a sync has to store."""

    edits: list[Edit] = field(default_factory=list)
    placed: list[Placement] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)
    lines: list[tuple[int, str]] = field(default_factory=list)
    recalls: dict[str, dict[str, Any]] = field(default_factory=dict)
    skipped: dict[int, list[Skip]] = field(default_factory=dict)
    """By file, the entries that became no memory."""
    returning: list[str] = field(default_factory=list)
    """Journal entries that an undo had withdrawn."""
    lost: int = 0
    returned: int = 0
    behind: set[str] = field(default_factory=set)
    """Memories that are edited, and still have a change of the user's that their file lacks."""
    withheld: set[int] = field(default_factory=set)
    """Files that are one forgotten memory, and so get no version."""
    wordings: list[tuple[str, str]] = field(default_factory=list)
    """What files say in place of memories that cannot follow them, with each memory's id."""
    forgotten: dict[int, set[str]] = field(default_factory=dict)
    """By file, the forgotten texts that it still has, and that its version is to lack."""


class Reconciler:
    def __init__(self, before: Baseline, texts: dict[File, str | None], parser: Parser) -> None:
        self._before, self._texts, self._parser = before, texts, parser
        self._found = SyncChanges()
        self._hiding: list[Seen] = []
        """Entries that are not all in a memory, and so may have a forgotten one in them."""

    def run(self, report: Callable[[float], None]) -> SyncChanges:
        found, seen = self._found, list[Seen]()
        for done, (file, text) in enumerate(self._texts.items()):
            report(done / len(self._texts))
            read = self._parser.read(Path(file.path), text, self._before.known(file))
            found.skipped[file.id] = [entry for entry in read if isinstance(entry, Skip)]
            entries = [entry for entry in read if isinstance(entry, Entry)]
            self._before.look_for_forgotten(file, text or "", entries)
            seen += [Seen.of(file, entry) for entry in entries]
        found.forgotten = {file_id: set(own.texts) for file_id, own in self._before.forgotten.items()}
        pairing = Pairing(self._before, self._parser, seen)
        inherited = successors.inherited_secrecy(self._before, pairing.new, pairing.left.values())
        for number, current in pairing.new.items():
            self._add(current, inherited.get(number, "public"))
        for placed, current in pairing.pairs.values():
            self._follow(placed, current)
            found.returned += not placed.present and placed.source_id in self._before.own_files
        for placed, original_id in pairing.displaced:
            self._merge(placed, original_id)
        found.lost = self._lost([placed for placed in pairing.left.values() if self._is_gone(placed)])
        return found

    def _shown(self, seen: Seen) -> str | None:
        text, shown = seen.entry.values["text"], self._before.shown(seen.file, seen.entry)
        if shown != text:
            self._hiding.append(seen)
            where = f"{Path(seen.file.path).name}, line {seen.entry.line}"
            reason = f"it has a forgotten text, {'and' if shown is None else 'which'} is not shown"
            self._found.skipped[seen.file.id].append(Skip(where, reason))
        return shown

    def _add(self, seen: Seen, secrecy: Secrecy) -> None:
        file, entry, whole = seen.file, seen.entry, seen.entry.form == "whole"
        if (text := self._shown(seen)) is None:
            self._found.withheld.update([file.id] * whole)
            return
        source = Source(file.path, entry.line, entry.fingerprint)
        values = self._before.secrets.cleaned(entry.values) | {"text": text, "secrecy": secrecy}
        record = fields.new_record(values, "agent", self._before.now, source)
        agreed = divergence.state(record, file.path, whole=whole)
        self._found.edits.append(Create(record))
        self._found.placed.append(
            Placement(record.id, file.id, entry.line, entry.fingerprint, seen.shape, agreed, 0, True, whole)
        )

    def _follow(self, old: Placement, seen: Seen) -> None:
        before, file, entry = self._before, seen.file, seen.entry
        record, whole = before.records.get(old.id), entry.form == "whole"
        new = Placement(
            old.id, file.id, entry.line, entry.fingerprint, seen.shape, old.agreed, old.seq, True, whole
        )
        if record is None:
            self._found.withheld.update([file.id] * whole)
            self._found.forgotten.setdefault(file.id, set()).add(entry.values["text"])  # with any additions
            new = replace(new, differs=old.differs or old.shape != new.shape)
        else:
            if record.source and record.source.line != entry.line:
                self._found.lines.append((entry.line, record.id))
            if old.id in before.written:
                new = replace(new, agreed=before.written[old.id])
            else:
                new = self._followed(old, new, record, seen)
        if record and new.differs and new.shape != old.shape:
            self._found.wordings.append((old.id, entry.values["text"]))
        if before.forgotten and (shape(record.text) != new.shape if record else new.differs):
            self._hiding.append(seen)
        if new != old or not old.shape:
            self._found.placed.append(new)

    def _followed(self, old: Placement, new: Placement, record: Record, seen: Seen) -> Placement:
        before, file, entry = self._before, seen.file, seen.entry
        moved = old.source_id != file.id
        reworded = (
            old.differs
            or not old.present
            or (old.shape != new.shape if old.shape else old.fingerprint != new.fingerprint)
        )
        alike = before.wanted(old) is not None and shape(record.text) == new.shape
        in_step = divergence.state(record, before.paths[old.source_id], whole=old.whole) == old.agreed
        changes: dict[str, Any] = {}
        marked = entry.values.get("archived_reason")
        if record.legal_hold:
            return replace(new, differs=moved or (reworded and not alike))
        if reworded and not alike and old.id in before.waiting:
            new = replace(new, differs=True)
        elif reworded:
            if (text := record.text if alike else self._shown(seen)) is None:
                return new
            in_step, changes = True, {"archived_reason": marked, "text": text}
        elif in_step and old.fingerprint != new.fingerprint and record.archived_reason in _AS_MARKED:
            changes = {"archived_reason": marked}
        if not new.differs and (reworded or old.fingerprint != new.fingerprint):
            changes |= before.secrets.cleaned(_labels(record, entry, with_title=in_step))
            reason = changes.get("archived_reason", record.archived_reason)
            if in_step and reason in (None, MARKED_SUPERSEDED):  # a marker in the file says which
                changes["archived_reason"] = entry.values.get("archived_reason")
        changes = {name: value for name, value in changes.items() if getattr(record, name) != value}
        if changes or moved:
            changes["source"] = Source(file.path, entry.line, entry.fingerprint)
            self._found.edits.append(Update(record.id, changes, record.revision))
        if not in_step or new.differs:
            self._found.behind.add(record.id)
            return new
        agreed = divergence.state(replace(record, **changes), file.path, whole=new.whole)
        return replace(new, agreed=agreed, seq=before.seqs[record.id])

    def _merge(self, placed: Placement, original_id: str) -> None:
        copy = self._before.records[placed.id]
        changes = {"archived_reason": MERGED, "links": (*copy.links, Link(MERGED_INTO, original_id))}
        self._found.edits.append(Update(copy.id, changes, copy.revision))
        self._found.placed.append(replace(placed, present=False, agreed=divergence.ABSENT))

    def _is_gone(self, placed: Placement) -> bool:
        """Deal with a memory that has no entry. True if its agent has just removed it."""
        before = self._before
        if (record := before.records.get(placed.id)) is None:
            hiding = ((before.forgotten.get(seen.file.id), seen.entry) for seen in self._hiding)
            if any(own and own.is_inside(placed.id, entry) for own, entry in hiding):
                self._found.placed.append(replace(placed, differs=True))
            else:
                self._found.unplaced.append(placed.id)
            return False
        if not (placed.present or placed.differs):
            return False
        gone = replace(placed, present=False, differs=False, shape=placed.shape or shape(record.text))
        wanted = before.wanted(placed) is not None
        if wanted and (record.legal_hold or placed.id in before.waiting):
            self._found.placed.append(replace(gone, differs=True))
        else:
            self._found.placed.append(replace(gone, agreed=divergence.ABSENT, seq=before.seqs[record.id]))
            if wanted:
                self._found.edits.append(Update(record.id, {"archived_reason": REMOVED}, record.revision))
        return wanted and bool(placed.present)

    def _lost(self, removed: list[Placement]) -> int:
        def at_a_stroke(gone: int, of: int) -> bool:
            return gone >= _STROKE and 2 * gone >= of

        filled = {file.id for file, text in self._texts.items() if text and not text.isspace()}
        for source_id, gone in Counter(placed.source_id for placed in removed if not placed.whole).items():
            had = sum(placed.present for placed in self._before.by_file[source_id])
            if source_id not in filled or at_a_stroke(gone, had):
                return len(removed)
        return len(removed) if at_a_stroke(len(removed), self._before.total) else 0


def _labels(record: Record, entry: Entry, *, with_title: bool) -> dict[str, Any]:
    """What a file says about a memory besides its text. Tags and metadata from here stay."""
    values = entry.values
    labels = {
        "topic": values.get("topic"),
        "tags": tuple(dict.fromkeys([*record.tags, *values.get("tags", ())])),
    }
    if with_title and (entry.form == "whole" or values.get("title")):
        labels["title"] = values.get("title")
    # A note's front matter changes with any of its bullets, and is no news about the others.
    if entry.form == "whole" or values["text"] != record.text:
        labels["metadata"] = record.metadata | values.get("metadata", {})
    return labels
