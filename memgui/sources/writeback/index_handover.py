"""In a merge of topic files, the index line of one that goes passes to a kept one that has none."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from memgui.formats.markdown import index, rewording
from memgui.model import MERGED, MERGED_INTO, Record
from memgui.sources.sync import reading
from memgui.sources.writeback.folder import Folder

_TARGET = re.compile(r"\]\([^)]*\)")


def merged_into(record: Record | None) -> str | None:
    """The id of the memory that this one was merged into."""
    if record is None or record.archived_reason != MERGED:
        return None
    return next((link.target for link in reversed(record.links) if link.type == MERGED_INTO), None)


def heirs(
    folder: Folder, merges: Mapping[str, str], leaving: Sequence[tuple[Path, str]], unlisted: Sequence[Path]
) -> Iterator[tuple[Path, Path, str]]:
    """Yields each topic file whose line passes on, the file that gets it, and the id of that one's memory.

    `leaving` has the listed files that go and their memories' ids, in the index's order.
    """
    if not merges:
        return
    files = {
        placed.id: path
        for path in unlisted
        for placed in folder.placed(path)
        if placed.whole and placed.present
    }
    for path, record_id in leaving:
        kept = record_id
        for _ in merges:  # the kept one may have been merged in its turn
            kept = merges.get(kept, kept)
        if kept in files:
            yield path, files.pop(kept), kept


def repointed(part: str, old: Path, new: Path, old_text: str, new_text: str) -> str:
    """What a line says about one file, said about another."""
    if _TARGET.search(part):
        part = _TARGET.sub(f"]({quote(new.name)})", part, count=1).replace(
            f"[{old.name}](", f"[{new.name}](", 1
        )
    else:  # a row that only names it
        part = re.sub(re.escape(old.name), lambda _: new.name, part, count=1, flags=re.IGNORECASE)
    return rewording.reworded(part, old_text, new_text)


def given_back(
    folder: Folder, path: Path, listed: Mapping[Path, index.IndexLine]
) -> tuple[index.IndexLine, str] | None:
    """For a topic file that returns: the line that passed from it, and what that said before.

    None if the agent has changed that line or its new file since, as it then holds for that file.
    """
    assert folder.index is not None
    for later, earlier in pairwise(folder.versions(folder.index)):
        before = reading.index_lines(earlier.content.text, [path, *listed])
        if (old := before.get(path)) is None:
            continue
        for heir, line in reading.index_lines(later.content.text, listed).items() if later.ours else ():
            passed = heir not in before and line.label in (old.label, heir.name)
            untouched = all(version.ours for version in folder.versions(heir) if version.id > later.id)
            if passed and untouched and _part(line) == _part(listed[heir]):
                return listed[heir], _part(old)
        break
    return None


def _part(line: index.IndexLine) -> str:
    return next(part.text for part in index.parts(line.whole) if part.name == line.name)
