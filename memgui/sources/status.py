"""How each linked source stands, as of its last sync."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from memgui.domain import phrases
from memgui.errors import InvalidInputError
from memgui.formats import budget
from memgui.formats.agents import FORMATS
from memgui.formats.budget import Budget
from memgui.formats.markdown import conflicts, index, places
from memgui.formats.markdown.document import Document
from memgui.formats.text import plain
from memgui.model import Record
from memgui.sources import discovery, linking
from memgui.sources.sync import divergence, reading
from memgui.sources.writeback import writing
from memgui.store.database import Store
from memgui.store.sources import file_versions, linked
from memgui.store.sources.linked import LinkedSource
from memgui.store.transaction import Transaction

State = Literal["in step", "paused", "offline", "wiped", "merge conflict"]


class SourceStatus(Struct, frozen=True, kw_only=True):
    id: int
    name: str
    path: str
    format: str
    agent: str
    project: str | None
    project_gone: bool
    usual_place: str | None
    """Where its agent would have it on this computer, if that is elsewhere."""
    state: State
    problem: str | None
    writable: bool
    records: int
    files: int
    lost: int
    unwritten: int
    """Changes made here that its files do not have yet."""
    differing: list[str]
    """The memories that could not follow their file: held ones, and those changed on both sides."""
    unreadable: dict[str, str]
    """The files that gave no memories, or fewer than they have entries, and why."""
    merge_conflicts: dict[str, int]
    """The files that wait for a merge conflict to be resolved, each with the line where it begins."""
    budgets: list[Budget]
    past_cut: list[str]
    missing_files: list[str]
    """What index lines point at in vain."""
    unlisted_files: list[str]

    @property
    def trouble(self) -> str:
        if self.state == "wiped":
            return f"{phrases.count(self.lost)} went from its files at once. They are archived here."
        if self.state == "offline":
            return f"It cannot be read: {self.problem}. Its memories stay as they were."
        if self.state == "paused":
            return "It is neither read nor written until you resume it or put its files back."
        return " ".join(
            f"{self._name_of(path)} has a merge conflict at line {line}, and waits until you resolve it."
            for path, line in self.merge_conflicts.items()
        )

    def _name_of(self, file: str) -> str:
        return Path(file).name if file == self.path else str(Path(file).relative_to(self.path))

    @property
    def remarks(self) -> list[str]:
        counted = (
            (len(self.past_cut), "memory", "past the point where the agent stops reading"),
            (self.unwritten, "change", "not written back yet"),
            (len(self.differing), "memory", "that the source now has differently"),
            (len(self.missing_files), "index line", "whose file is gone"),
            (len(self.unlisted_files), "topic file", "that no index line points to"),
            (len(self.unreadable), "file", "that could not be read cleanly"),
        )
        found = [f"{phrases.count(number, noun)} {what}" for number, noun, what in counted if number]
        return ["Its project has moved or is gone"] * self.project_gone + found


def standings(store: Store) -> list[SourceStatus]:
    with store.read() as tx:
        return [_standing(tx, link) for link in linked.every(tx) if link.format in FORMATS]


def _standing(tx: Transaction, link: LinkedSource) -> SourceStatus:
    every = linked.files_of(tx, link.id).values()
    files = {Path(file.path): file for file in every if file.stamp or link.paused}
    limited = {
        file.id: path
        for path, file in files.items()
        if budget.limits(link.agent, path) or reading.is_index(path)
    }
    texts = {
        limited[key]: version.content.text or "" for key, version in file_versions.latest(tx, limited).items()
    }
    missing, unlisted = list[str](), list[str]()
    for path in (
        path
        for path in texts
        if reading.is_index(path) and FORMATS[link.format].has_index and str(path) != link.path
    ):
        parsed = Document(plain(texts[path]))
        beside = {
            places.name_of(sibling): file
            for sibling, file in files.items()
            if sibling.parent == path.parent and sibling != path
        }
        listed = index.of(parsed, (Path(file.path) for file in beside.values()))
        has_rows = any(not line.is_item for line in listed.values())
        lines = {name: line for name, line in index.lines(parsed).items() if line.is_item or has_rows}
        missing += [name for name in lines if name not in beside and "/" not in name]
        topics = {
            placed.source_id
            for placed in linked.placed_in(
                tx, (file.id for name, file in beside.items() if name not in lines)
            )
            if placed.whole and placed.present
        }
        unlisted += [Path(file.path).name for file in beside.values() if file.id in topics]
    unresolved = {} if link.paused else _merge_conflicts(link, [file.path for file in every if file.skipped])
    return SourceStatus(
        id=link.id,
        name=discovery.name(link.agent, link.path, link.project, link.format),
        path=link.path,
        format=link.format,
        agent=link.agent,
        project=link.project,
        project_gone=bool(link.project and not link.paused and not Path(link.project).is_dir()),
        state=_state(link, unresolved),
        usual_place=usual if (usual := str(linking.usual_place(link))) != link.path else None,
        problem=link.problem,
        writable=FORMATS[link.format].rewrite is not None,
        records=linked.count(tx, link.id),
        files=len(files),
        lost=link.lost,
        unwritten=len(writing.pending(tx, link)),
        differing=[placed.id for placed in linked.in_conflict(tx, link.id)],
        unreadable={file.path: file.skipped for file in every if file.skipped and file.path not in unresolved}
        | {file.path: file.problem for file in every if file.problem and file.path != link.path},
        merge_conflicts=unresolved,
        budgets=[used for path, text in texts.items() if (used := budget.of(link.agent, path, text))],
        past_cut=linked.past_cut(tx, link.id),
        missing_files=missing,
        unlisted_files=unlisted,
    )


def _state(link: LinkedSource, unresolved: dict[str, int]) -> State:
    if link.paused:
        return "paused"
    if link.problem:
        return "offline"
    return "wiped" if link.lost else "merge conflict" if unresolved else "in step"


def _merge_conflicts(link: LinkedSource, paths: list[str]) -> dict[str, int]:
    """Looks at the files that the last sync has not taken in full."""
    found = {}
    for path in paths if FORMATS[link.format].medium == "text" else ():
        with suppress(InvalidInputError, OSError, UnicodeError):
            if line := conflicts.first_line(reading.content(Path(path)).text or "", Path(path)):
                found[path] = line
    return found


def remarks(store: Store, record: Record) -> list[str]:
    """What someone who looks at a linked memory should know."""
    if record.source is None or not record.linked:
        return []
    path, name = record.source.path, Path(record.source.path).name
    with store.read() as tx:
        link, placed = (
            linked.get(tx, linked.owner_of(tx, path) or 0),
            linked.placed(tx, [record.id]).get(record.id),
        )
        if link is None or placed is None:
            return []
        found = []
        if record.source.read_only:
            found.append(f"memgui only reads {link.agent}'s store. A change to this memory stays in memgui.")
        if placed.differs:
            why = (
                "The hold keeps this text."
                if record.legal_hold
                else "Choose which to keep when you write back."
            )
            found.append(
                f"{name} now {'says something else' if placed.present else 'lacks this memory'}. {why}"
            )
        elif (
            not record.source.read_only
            and divergence.state(record, path, whole=placed.whole) != placed.agreed
        ):
            waiting = divergence.waiting(tx, placed, record, path)
            found.append(
                f"Your change is not in {name} yet."
                if waiting
                else f"The latest change is in memgui only, not in {name}."
            )
    if record.source.past_cut and record.state == "active":
        found.append(f"{link.agent} stops reading before it gets to this memory.")
    return found
