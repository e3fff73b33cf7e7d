"""Works out what a change in a source's text files means for their memories."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memgui import fields
from memgui.errors import InvalidInputError
from memgui.formats import matching
from memgui.formats.entries import Entry, Skip, shape
from memgui.formats.markdown.regrouping import Known
from memgui.model import REMOVED, UNDONE, Create, Edit, Record, Source, Update
from memgui.sources import agreement, reading
from memgui.sources.reading import Parser
from memgui.store import file_versions, links, queries
from memgui.store.database import Store
from memgui.store.links import File, Link, Placement
from memgui.store.sources import REPLACED
from memgui.store.tombstones import Tombstones

_STROKE = 3
"""From this many memories on, losing half of a file or folder at once is worth telling the user."""


@dataclass
class Found:
    """What a sync has to store."""

    edits: list[Edit] = field(default_factory=list)
    placed: list[Placement] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)
    lines: list[tuple[int, str]] = field(default_factory=list)
    recalls: dict[str, dict[str, Any]] = field(default_factory=dict)
    skipped: list[Skip] = field(default_factory=list)
    lost: int = 0
    returned: int = 0
    behind: set[str] = field(default_factory=set)
    """Memories that are edited, and still have a change of the user's that their file lacks."""
    withheld: set[int] = field(default_factory=set)
    """Files that are one forgotten memory, and so get no version."""
    wordings: list[tuple[str, str]] = field(default_factory=list)
    """What files say in place of memories that cannot follow them, with each memory's id."""


Seen = tuple[File, Entry]


class Reconciler:
    def __init__(
        self, store: Store, link: Link, texts: dict[File, str | None], parser: Parser, written: dict[str, int]
    ) -> None:
        """`written` has the states that memgui has just put into these files."""
        self._store, self._link, self._texts, self._parser, self._written = (
            store,
            link,
            texts,
            parser,
            written,
        )
        self._found = Found()
        self._pairs: list[tuple[Placement, Seen]] = []
        self._engulfing: list[str] = []
        """Texts that no memory has taken, and so may have a forgotten one in them."""
        with store.read() as tx:
            self._now, self._forgotten = tx.now, Tombstones(tx)
            self._paths = {one.id: one.path for one in links.files_of(tx, link.id).values()}
            self._own = set(self._paths)
            self._total = links.count(tx, link.id)
            self._ids = {file.path: file.id for file in texts}
            self._left = {one.id: one for one in links.placed_in(tx, self._ids.values())}
            imported = queries.by_id(tx, links.unplaced_in(tx, self._ids.values()))
            self._records, self._seqs = (
                queries.by_id(tx, self._left) | imported,
                links.seqs(tx, [*self._left, *imported]),
            )
            self._waiting = {
                one.id
                for one in self._left.values()
                if agreement.waiting(tx, one, self._records.get(one.id), self._paths[one.source_id])
            }
        self._left |= {one.id: self._taken_over(one) for one in imported.values()}
        self._by_file: dict[int, list[Placement]] = defaultdict(list)
        for one in self._left.values():
            self._by_file[one.source_id].append(one)

    def _taken_over(self, record: Record) -> Placement:
        """What was done to a copy before its file was linked is not written into that file."""
        assert record.source is not None
        path, line, mark = record.source.path, record.source.line, record.source.fingerprint
        present = record.archived_reason not in (UNDONE, REPLACED, REMOVED)
        agreed = agreement.state(record, path, whole=False)
        return Placement(
            record.id, self._ids[path], line, mark, 0, agreed, self._seqs[record.id], present, False
        )

    def _wanted(self, placed: Placement) -> Record | None:
        record = self._records.get(placed.id)
        return record if agreement.state(record, self._paths[placed.source_id], whole=False) else None

    def _shapes(self, placed: Placement) -> set[int]:
        record = self._wanted(placed)
        stands = placed.present and placed.id not in self._written
        return ({placed.shape} if stands else set()) | ({shape(record.text)} if record else set())

    def _known(self, file: File) -> Known | None:
        own = self._by_file[file.id]
        records = (self._records[one.id] for one in own if one.id in self._records)
        return agreement.known((mark for one in own for mark in self._shapes(one)), records) if own else None

    def run(self, report: Callable[[float], None]) -> Found:
        unknown: list[Seen] = []
        for done, (file, text) in enumerate(self._texts.items()):
            report(done / len(self._texts))
            for one in self._parser.read(Path(file.path), text, self._known(file)):
                self._found.skipped.append(one) if isinstance(one, Skip) else unknown.append((file, one))
        in_use = [one for one in self._left.values() if one.present or self._wanted(one)]
        unknown = self._exactly(
            unknown,
            in_use,
            lambda one: [(one.source_id, one.fingerprint)] * (one.id not in self._written),
            lambda file, entry: (file.id, entry.fingerprint),
        )
        unknown = self._exactly(
            unknown,
            in_use,
            lambda one: [(one.source_id, mark) for mark in self._shapes(one)],
            lambda file, entry: (file.id, _shape(entry)),
        )
        unknown = self._exactly(unknown, in_use, self._shapes, lambda file, entry: _shape(entry))
        unknown = self._exactly(
            unknown, self._once_there(unknown), self._old_shapes, lambda file, entry: _shape(entry)
        )
        unknown = self._from_other_sources(self._around_forgotten(unknown))
        for file, entry in self._across_files(self._by_likeness(unknown)):
            self._add(file, entry)
        for placed, (file, entry) in self._pairs:
            self._follow(placed, file, entry)
            self._found.returned += not placed.present and placed.source_id in self._own
        self._found.lost = self._lost([one for one in self._left.values() if self._is_gone(one)])
        return self._found

    def _old_shapes(self, placed: Placement) -> list[int]:
        return [placed.shape or shape(self._records[placed.id].text)]

    def _once_there(self, unknown: list[Seen]) -> list[Placement]:
        with self._store.read() as tx:
            found = links.absent(tx, self._link.id, (_shape(entry) for _, entry in unknown))
            others = [one.id for one in found if one.source_id not in self._by_file]
            self._records |= queries.by_id(tx, others)
            self._seqs |= links.seqs(tx, others)
        self._left |= {one.id: one for one in found if one.id in others}
        return [
            one for one in self._left.values() if one.id in self._records and not (one.present and one.shape)
        ]

    def _tombstones_of(self, placed: Placement) -> Tombstones:
        with self._store.read() as tx:
            return Tombstones(tx, [placed.id])

    def _around_forgotten(self, unknown: list[Seen]) -> list[Seen]:
        """A forgotten memory that its agent has added to has yet to leave the file."""
        lost = [one for one in self._left.values() if one.present and one.id not in self._records]
        covered = [pair for pair in unknown if lost and self._forgotten.cover(pair[1].values["text"])]
        for one in lost if covered else ():
            own = self._tombstones_of(one)
            if fitting := [pair for pair in covered if _is_grown(pair[1], own)]:
                pair = min(
                    fitting, key=lambda pair: (pair[0].id != one.source_id, abs(pair[1].line - one.line))
                )
                self._pairs.append((self._left.pop(one.id), pair))
                covered.remove(pair)
                unknown = [other for other in unknown if other is not pair]
        return unknown

    def _from_other_sources(self, unknown: list[Seen]) -> list[Seen]:
        """Pair what has come from another source of the project, whichever of the two is read first."""
        if not unknown or self._written:
            return unknown
        with self._store.read() as tx:
            found = links.in_project(tx, self._link, (_shape(entry) for _, entry in unknown))
            records = queries.by_id(tx, (one.id for one, _ in found))
            self._seqs |= links.seqs(tx, records)
            free = [
                (one, file)
                for one, file in found
                if (record := records.get(one.id))
                and record.archived_reason == (None if one.present else REMOVED)
                and not (record.legal_hold or one.differs or agreement.waiting(tx, one, record, file.path))
            ]
        dropped = {file: self._dropped(file) for file in {file for one, file in free if one.present}}
        moved = [one for one, file in free if not one.present or one.shape in dropped[file]]
        self._paths |= {file.id: file.path for _, file in free}
        self._records |= records
        self._left |= {one.id: one for one in moved}
        unknown = self._exactly(unknown, moved, self._old_shapes, lambda file, entry: _shape(entry))
        for one in moved:  # the rest are for their own source's sync
            self._left.pop(one.id, None)
        return unknown

    def _dropped(self, file: File) -> set[int]:
        """The texts that another source's file has lost since it was last read."""
        if reading.stamp(file.path) == file.stamp:
            return set()
        with self._store.read() as tx:
            shapes = {one.shape for one in links.placed_in(tx, [file.id])}
        try:
            text = reading.content(Path(file.path)).text
            entries = self._parser.entries(Path(file.path), text, agreement.known(shapes, ()))
        except (InvalidInputError, OSError, UnicodeError):
            return set()
        return set() if text is None else shapes - set(map(_shape, entries))  # offline loses nothing

    def _across_files(self, unknown: list[Seen]) -> list[Seen]:
        """Pair what was edited and moved at once, as a topic file that also got a new name."""
        if self._written or len(self._texts) < 2:
            return unknown
        taken = set()
        for whole in (True, False):
            seen = [pair for pair in unknown if (pair[1].form == "whole") == whole]
            left = [
                self._records[one.id]
                for one in self._left.values()
                if one.present and one.whole == whole and one.id in self._records
            ]
            for position, record in matching.pair_across_files([entry for _, entry in seen], left).items():
                if self._left[record.id].source_id != seen[position][0].id:
                    self._pairs.append((self._left.pop(record.id), seen[position]))
                    taken.add(id(seen[position]))
        return [pair for pair in unknown if id(pair) not in taken]

    def _exactly(
        self,
        unknown: list[Seen],
        candidates: list[Placement],
        keys: Callable[[Placement], Iterable[object]],
        key: Callable[[File, Entry], object],
    ) -> list[Seen]:
        """Pair entries and memories that have the same key. Returns the other entries."""
        if not unknown:
            return unknown
        placed, seen = defaultdict(list), defaultdict(list)
        for one in candidates:
            for own in keys(one) if one.id in self._left else ():
                placed[own].append(one)
        for pair in unknown:
            seen[key(*pair)].append(pair)
        taken = set()
        for own, same in seen.items():
            # Of several with one text, those stay that the user has left as they were.
            fitting = sorted((one for one in placed[own] if one.id in self._left), key=self._touched)[
                : len(same)
            ]
            for one, pair in zip(sorted(fitting, key=lambda one: one.line), same, strict=False):
                self._pairs.append((self._left.pop(one.id), pair))
                taken.add(id(pair))
        return [pair for pair in unknown if id(pair) not in taken]

    def _touched(self, placed: Placement) -> tuple[bool, bool, bool]:
        return self._wanted(placed) is None, placed.id in self._waiting, not placed.present

    def _by_likeness(self, unknown: list[Seen]) -> list[Seen]:
        by_file: dict[File, list[Entry]] = defaultdict(list)
        for file, entry in unknown:
            by_file[file].append(entry)
        new = []
        for file, entries in by_file.items():
            left = [
                one
                for one in self._by_file[file.id]
                if one.id in self._left and one.present and one.id in self._records
            ]
            paired = {}
            if len(left) == len(entries) == 1 and entries[0].form == "whole":
                paired = {0: self._records[left[0].id]}
            elif left:
                paired = matching.pair(entries, self._as_in_file(file, left), alone=False)
            for position, entry in enumerate(entries):
                if position in paired:
                    self._pairs.append((self._left.pop(paired[position].id), (file, entry)))
                else:
                    new.append((file, entry))
        return new

    def _as_in_file(self, file: File, left: list[Placement]) -> list[Record]:
        said: dict[int, str] = {}
        if any(one.shape != shape(self._records[one.id].text) for one in left):
            with self._store.read() as tx:
                last = file_versions.latest(tx, [file.id]).get(file.id)
            before = self._parser.entries(
                Path(file.path), last.content.text if last else None, self._known(file)
            )
            said = {_shape(entry): entry.values["text"] for entry in before}
        return [
            replace(record, text=said.get(one.shape, record.text), source=Source(file.path, one.line, 0))
            for one, record in ((one, self._records[one.id]) for one in left)
        ]

    def _add(self, file: File, entry: Entry) -> None:
        if self._forgotten and self._forgotten.cover(entry.values["text"]):
            self._engulfing.append(entry.values["text"])
            self._found.withheld.update([file.id] * (entry.form == "whole"))
            return
        source, whole = Source(file.path, entry.line, entry.fingerprint), entry.form == "whole"
        record = fields.new_record(entry.values, "agent", self._now, source)
        agreed = agreement.state(record, file.path, whole=whole)
        self._found.edits.append(Create(record))
        self._found.placed.append(
            Placement(
                record.id, file.id, entry.line, entry.fingerprint, _shape(entry), agreed, 0, True, whole
            )
        )

    def _follow(self, old: Placement, file: File, entry: Entry) -> None:
        record, whole = self._records.get(old.id), entry.form == "whole"
        new = replace(
            old,
            source_id=file.id,
            line=entry.line,
            fingerprint=entry.fingerprint,
            shape=_shape(entry),
            present=True,
            whole=whole,
            differs=False,
        )
        if record is None:
            self._found.withheld.update([file.id] * whole)
            new = replace(new, differs=old.differs or old.shape != new.shape)
        else:
            if record.source and record.source.line != entry.line:
                self._found.lines.append((entry.line, record.id))
            if old.id in self._written:
                new = replace(new, agreed=self._written[old.id])
            else:
                new = self._followed(old, new, record, file, entry)
        if new.differs and new.shape != old.shape:
            self._found.wordings.append((old.id, entry.values["text"]))
        if self._forgotten and (shape(record.text) != new.shape if record else new.differs):
            self._engulfing.append(entry.values["text"])
        if new != old or not old.shape:
            self._found.placed.append(new)

    def _followed(
        self, old: Placement, new: Placement, record: Record, file: File, entry: Entry
    ) -> Placement:
        here, moved = self._paths[old.source_id], old.source_id != file.id
        reworded = (
            old.differs
            or not old.present
            or (old.shape != new.shape if old.shape else old.fingerprint != new.fingerprint)
        )
        alike = self._wanted(old) is not None and shape(record.text) == new.shape
        in_step = agreement.state(record, here, whole=old.whole) == old.agreed
        changes: dict[str, Any] = {}
        if record.legal_hold:
            return replace(new, differs=moved or (reworded and not alike))
        if reworded and not alike and old.id in self._waiting:
            new = replace(new, differs=True)
        elif reworded:
            in_step = True
            changes = {"archived_reason": None} | ({} if alike else {"text": entry.values["text"]})
            if self._forgotten and not alike and self._forgotten.cover(entry.values["text"]):
                return new
        if not new.differs and (reworded or old.fingerprint != new.fingerprint):
            changes |= _labels(record, entry, with_title=in_step)
        changes = {name: value for name, value in changes.items() if getattr(record, name) != value}
        if changes or moved:
            changes["source"] = Source(file.path, entry.line, entry.fingerprint)
            self._found.edits.append(Update(record.id, changes, record.revision))
        if not in_step or new.differs:
            self._found.behind.add(record.id)
            return new
        agreed = agreement.state(replace(record, **changes), file.path, whole=new.whole)
        return replace(new, agreed=agreed, seq=self._seqs[record.id])

    def _is_gone(self, placed: Placement) -> bool:
        """Deal with a memory that has no entry. True if its agent has just removed it."""
        record = self._records.get(placed.id)
        if record is None:
            if self._engulfing and any(map(self._tombstones_of(placed).cover, self._engulfing)):
                self._found.placed.append(replace(placed, differs=True))
            else:
                self._found.unplaced.append(placed.id)
            return False
        if not (placed.present or placed.differs):
            return False
        gone = replace(placed, present=False, differs=False, shape=placed.shape or shape(record.text))
        wanted = self._wanted(placed) is not None
        if wanted and (record.legal_hold or placed.id in self._waiting):
            self._found.placed.append(replace(gone, differs=True))
        else:
            self._found.placed.append(replace(gone, agreed=agreement.ABSENT, seq=self._seqs[record.id]))
            self._found.edits += [Update(record.id, {"archived_reason": REMOVED}, record.revision)] * wanted
        return wanted and bool(placed.present)

    def _lost(self, removed: list[Placement]) -> int:
        def at_a_stroke(gone: int, of: int) -> bool:
            return gone >= _STROKE and 2 * gone >= of

        for source_id, gone in Counter(one.source_id for one in removed if not one.whole).items():
            emptied = not any(
                text and text.strip() for file, text in self._texts.items() if file.id == source_id
            )
            if emptied or at_a_stroke(gone, sum(one.present for one in self._by_file[source_id])):
                return len(removed)
        return len(removed) * at_a_stroke(len(removed), self._total)


def _shape(entry: Entry) -> int:
    return shape(entry.values["text"])


def _is_grown(entry: Entry, forgotten: Tombstones) -> bool:
    """Whether it is the forgotten memory with more lines, and not another with that one put under it."""
    if entry.form == "whole":
        return forgotten.cover(entry.values["text"])
    lines = [line for line in entry.values["text"].splitlines() if line.strip()]
    return any(forgotten.name("\n".join(lines[:size])) for size in forgotten.lengths)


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
