"""Whether an agent gets to see a linked memory, going by the stored versions of its files."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from memgui.formats import budget
from memgui.formats.agents import FORMATS
from memgui.formats.markdown import index, places
from memgui.formats.markdown.splice import LINE
from memgui.model import Record
from memgui.sources.sight import Reach, Sight
from memgui.sources.sync import reading
from memgui.store.sources import file_versions, linked
from memgui.store.sources.linked import LinkedSource
from memgui.store.transaction import Transaction


def of(tx: Transaction, records: Iterable[Record]) -> dict[str, Sight]:
    """The sight of each of these memories that is linked, by id."""
    by_path = defaultdict(list)
    for record in records:
        if record.source and record.linked:
            by_path[record.source.path].append(record)
    if not by_path:
        return {}
    placed = linked.placed(tx, (record.id for own in by_path.values() for record in own))
    owners = linked.owners(tx)
    sources = {link.id: link for link in linked.every(tx)}
    files = cache(lambda link_id: _Files(tx, sources[link_id]))
    return {
        record.id: files(owners[path]).sight(record, whole=record.id in placed and placed[record.id].whole)
        for path, own in by_path.items()
        if path in owners
        for record in own
    }


class _Files:
    """One source's files. Each is read once at most."""

    def __init__(self, tx: Transaction, link: LinkedSource) -> None:
        self._tx, self._link = tx, link
        self._ids = {Path(path): file.id for path, file in linked.files_of(tx, link.id).items()}
        self._indexes = {path.parent: path for path in self._ids if reading.is_index(path)}
        self._text, self._cut = cache(self._stored_text), cache(self._last_line_read)
        self._listed, self._mentioned = cache(self._index_lines), cache(self._links_in)

    def sight(self, record: Record, *, whole: bool) -> Sight:
        assert record.source is not None
        path, agent = Path(record.source.path), self._link.agent
        has_index = self._link.format in FORMATS and FORMATS[self._link.format].has_index
        if budget.limits(agent, path) or (has_index and _loads_at_start(path)):
            cut, last = self._cut(path), record.source.line + record.text.count("\n")
            return Sight(Reach.PAST_CUT if cut is not None and last > cut else Reach.AT_START, agent, path)
        listing = next((self._indexes[folder] for folder in path.parents if folder in self._indexes), None)
        if not has_index or places.role_of(path) != "notes" or listing is None:
            return Sight(Reach.ON_DEMAND, agent, path)
        is_topic_file = whole and listing.parent == path.parent
        if not (is_topic_file or places.in_project_memory(listing)):
            return Sight(Reach.ON_DEMAND, agent, path)  # other agents search their notes
        name = path.relative_to(listing.parent).as_posix().lower()
        if name in self._mentioned(listing, self._cut(listing)):
            reach = Reach.ON_DEMAND
        else:
            reach = Reach.PAST_CUT if name in self._mentioned(listing, None) else Reach.UNLISTED
        return Sight(reach, agent, path, is_topic_file, is_topic_file and path in self._listed(listing))

    def _stored_text(self, path: Path) -> str:
        versions = file_versions.latest(self._tx, [self._ids[path]]).values()
        return next((version.content.text or "" for version in versions), "")

    def _last_line_read(self, path: Path) -> int | None:
        used = budget.of(self._link.agent, path, self._text(path))
        return used.cut if used else None

    def _index_lines(self, listing: Path) -> dict[Path, index.IndexLine]:
        siblings = (path for path in self._ids if path.parent == listing.parent)
        return reading.index_lines(self._text(listing), siblings)

    def _links_in(self, listing: Path, lines: int | None) -> set[str]:
        return index.mentioned("".join(LINE.findall(self._text(listing))[:lines]))


def _loads_at_start(path: Path) -> bool:
    return reading.is_index(path) or places.role_of(path) in ("instructions", "profile")
