"""Works out the new text of one folder's files, and checks that it reads back as it should."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from memgui.domain import phrases
from memgui.errors import ConflictError
from memgui.formats.entries import Entry, shape
from memgui.formats.escaping import CONTROLS
from memgui.formats.markdown import front_matter, index, places, rewording
from memgui.formats.markdown.splice import EarlierPosition, MemoryChange
from memgui.model import Record
from memgui.sources.sync import divergence, reading
from memgui.sources.writeback import index_handover
from memgui.sources.writeback.atomic_write import FileEdit, check
from memgui.sources.writeback.folder import Folder
from memgui.store.sources.file_versions import Content
from memgui.store.sources.linked import Placement

_HOOK_AT_MOST = 120
_IMPORT_OR_TAG = re.compile(r"@\S+|<[^<>\n]*>")


class WaitingMemory(Struct, frozen=True):
    """A memory as its file should have it."""

    path: Path
    placed: Placement
    record: Record | None
    """None if the file should not have it."""
    merged_into: str | None = None
    """The id of the memory that stands for it now."""


class Drafter:
    def __init__(self, folder: Folder) -> None:
        assert folder.form.rewrite is not None
        self._rewrite, self._folder, self._index = folder.form.rewrite, folder, folder.index
        self._entries, self._old, self._new = folder.entries, folder.parser(), reading.Parser(folder.form)

    def edits(self, waiting: list[WaitingMemory]) -> list[FileEdit]:
        """The file edits for these changes. Raises a `ConflictError` unless all can be written."""
        folder, changes, taken = self._folder, defaultdict[Path, list[MemoryChange]](list), set[int]()
        texts: dict[Path, str | None] = {}
        topics: list[tuple[WaitingMemory, Entry | None]] = []
        for waiter in waiting:
            entry = self._entry(waiter, taken) if waiter.placed.present else None
            record = waiter.record
            if waiter.placed.whole:
                texts[waiter.path] = self._topic_file(waiter, entry)
                topics.append((waiter, entry))
            elif record:
                earlier = None if entry else self._earlier(waiter)
                changes[waiter.path].append(
                    MemoryChange(entry, record.text, None, record.topic, earlier, folder.path)
                )
            elif entry:
                changes[waiter.path].append(MemoryChange(entry, None, folder=folder.path))
        lines = list(self._index_lines(self._index, topics)) if self._index else []
        if lines and self._index:
            changes.setdefault(self._index, [])
        present = (folder.present | texts.keys()) - {path for path, text in texts.items() if text is None}
        for path, own in changes.items():
            text = self._rewrite(folder.content(path).text or "", [*own, *lines * (path == self._index)])
            texts[path] = self._checked(path, text, own, present)
        if self._index:
            self._new.assume_index(
                folder.path, texts.get(self._index, folder.content(self._index).text), present
            )
        for waiter in waiting:
            if waiter.placed.whole and waiter.record:
                own = [
                    MemoryChange(
                        next(iter(self._entries(waiter.path)), None), waiter.record.text, waiter.record.title
                    )
                ]
                texts[waiter.path] = self._checked(waiter.path, texts[waiter.path] or "", own, present)
        found = [self._edit(path, text) for path, text in texts.items() if text != folder.content(path).text]
        for edit in found:
            check(edit)
            self._refuse_new_controls(edit)
        return found

    def _refuse_new_controls(self, edit: FileEdit) -> None:
        """A terminal would obey them, and with a NUL in it the file would no longer count as text."""
        new = set(CONTROLS.findall(edit.after.text or ""))
        for version in self._folder.versions(Path(edit.path)) if new else ():
            new.difference_update(version.content.text or "")
        if new:
            raise ConflictError(f"it has the control character U+{ord(min(new)):04X}; take that out first")

    def _edit(self, path: Path, text: str | None) -> FileEdit:
        before = self._folder.content(path)
        for earlier in self._before_our_writes(path) if before.text is not None else ():
            if earlier.text == text:  # with the stray bytes that it had
                return FileEdit(str(path), before, replace(earlier, mode=before.mode))
        if before.text is not None and before.text.isascii() and before.encoding == "utf_8":
            # ASCII alone does not show that a file was Windows-1252 before its last accent went.
            same = (
                version.content.encoding
                for version in self._folder.versions(path)
                if version.content.text == text
            )
            if "cp1252" in same:
                return FileEdit(str(path), before, Content(text, "cp1252", before.mode))
        kept = (
            version.content for version in self._folder.versions(path) if version.content.text is not None
        )
        return FileEdit(
            str(path), before, replace(before if before.text is not None else next(kept, before), text=text)
        )

    def _entry(self, waiter: WaitingMemory, taken: set[int]) -> Entry:
        same = [
            entry
            for entry in self._folder.by_shape(waiter.path)[waiter.placed.shape]
            if id(entry) not in taken
        ]
        if not same:
            raise ConflictError(f"{waiter.path.name} no longer has it as it was")
        entry = min(same, key=lambda entry: abs(entry.line - waiter.placed.line))
        taken.add(id(entry))
        return entry

    def _earlier(self, waiter: WaitingMemory) -> EarlierPosition | None:
        """Where it stood in the last version that had it."""
        mark, path = waiter.placed.shape, waiter.path
        staying = sum(each.present for each in self._folder.placed(path) if each.shape == mark)
        for version in self._folder.versions(path) if mark else ():
            same = [
                each for each in self._folder.once_by_shape(path, version)[mark] if each.form != "interleaved"
            ]
            if len(same) > staying:
                nearest = min(same, key=lambda entry: abs(entry.line - waiter.placed.line))
                return EarlierPosition(version.content.text or "", nearest)
        return None

    def _topic_file(self, waiter: WaitingMemory, entry: Entry | None) -> str | None:
        if (record := waiter.record) is None:
            return None if entry else self._folder.content(waiter.path).text
        text = self._folder.content(waiter.path).text
        if entry is None:
            if text and text.strip():
                raise ConflictError(f"there is another {waiter.path.name} now")
            text = next(
                filter(None, (version.content.text for version in self._folder.versions(waiter.path))), None
            )
            entries = self._old.entries(waiter.path, text, divergence.known([waiter.placed.shape], ()))
            entry = next((each for each in entries if each.form == "whole"), None)
        if text is None:
            kind = "feedback" if record.kind == "preference" else "project"
            front = (
                f"name: {waiter.path.stem}\ndescription: {front_matter.scalar(_label(record))}\ntype: {kind}"
            )
            return f"---\n{front}\n---\n\n{record.text.strip()}\n"
        return self._rewrite(text, [MemoryChange(entry, record.text, record.title)]) if entry else text

    def _index_lines(
        self, path: Path, topics: list[tuple[WaitingMemory, Entry | None]]
    ) -> Iterator[MemoryChange]:
        """One change for each line, which several topic files may share."""
        text = self._folder.content(path).text
        listed = reading.index_lines(text, self._folder.present | {topic.path for topic, _ in topics})
        leaving = {places.name_of(topic.path) for topic, _ in topics if not topic.record}
        unlisted = {places.name_of(file) for file in self._folder.present - listed.keys()} - leaving
        lines = {line.number: line for line in listed.values()}
        texts = {number: line.whole for number, line in lines.items()}
        returning = [topic for topic, entry in topics if topic.record and not (entry or topic.path in listed)]
        yield from self._returning_lines(path, returning, listed, texts)
        unlisted -= self._pass_lines_on(topics, listed, texts)
        for topic, entry in topics:
            if (line := listed.get(topic.path)) and topic.record and entry:
                change = partial(_reworded_line, entry=entry, record=topic.record)
                texts[line.number] = index.replaced(texts[line.number], line.name, change)
        for number, line in lines.items():
            own = {line.name for line in listed.values() if line.number == number}
            new = index.without(texts[number], own & leaving, unlisted) if own & leaving else texts[number]
            if new != line.whole:
                yield MemoryChange(_as_entry(line), new)

    def _pass_lines_on(
        self,
        topics: list[tuple[WaitingMemory, Entry | None]],
        listed: dict[Path, index.IndexLine],
        texts: dict[int, str],
    ) -> set[str]:
        """Repoints the lines of merged files, in `texts`. Returns the names of the files that gain one."""
        folder, gaining = self._folder, set[str]()
        merges = {topic.placed.id: topic.merged_into for topic, _ in topics if topic.merged_into}
        going = {topic.path: (topic.placed.id, entry) for topic, entry in topics if not topic.record}
        changed = {topic.placed.id: topic.record for topic, _ in topics}
        leaving = [(path, going[path][0]) for path in listed if path in going]
        unlisted = sorted(folder.present - listed.keys() - going.keys())
        for path, heir, kept_id in index_handover.heirs(folder, merges, leaving, unlisted):
            line, entry = listed[path], going[path][1]
            text = (changed.get(kept_id) or folder.records(heir)[kept_id]).text
            old_text = entry.values["text"] if entry else text
            change = partial(index_handover.repointed, old=path, new=heir, old_text=old_text, new_text=text)
            texts[line.number] = index.replaced(texts[line.number], line.name, change)
            gaining.add(places.name_of(heir))
        return gaining

    def _returning_lines(
        self,
        path: Path,
        returning: list[WaitingMemory],
        listed: dict[Path, index.IndexLine],
        texts: dict[int, str],
    ) -> Iterator[MemoryChange]:
        """New lines. A file that shared a line goes back into its text, if nobody has changed that since."""
        earlier: dict[tuple[str, int], list[index.IndexLine]] = defaultdict(list)
        for topic in returning:
            if passed := index_handover.given_back(self._folder, topic.path, listed):
                line, part = passed
                texts[line.number] = index.replaced(texts[line.number], line.name, partial(_instead, part))
                continue
            for version in self._folder.versions(path):
                if old := reading.index_lines(version.content.text, [topic.path]).get(topic.path):
                    earlier[version.content.text or "", old.number].append(old)
                    break
            else:
                if topic.record and not topic.placed.shape:  # else it never had a line
                    hook = phrases.one_line(topic.record.text, _HOOK_AT_MOST)
                    label = re.sub(r"[\[\]]", "", _label(topic.record))
                    yield MemoryChange(
                        None, f"[{label}]({quote(topic.path.name)})" + (f" — {hook}" if hook != label else "")
                    )
        for (text, _), own in earlier.items():
            whole, back = own[0].whole, {line.name for line in own}
            others = index.mentioned(whole) - back
            elsewhere = {
                line.name
                for line in reading.index_lines(text, listed).values()
                if line.number != own[0].number
            }
            for line in (line for line in listed.values() if line.name not in elsewhere):
                staying = others & index.mentioned(line.whole)
                if texts[line.number] == index.without(whole, (others - staying) | back, staying):
                    texts[line.number] = index.without(whole, others - staying, set()) or whole
                    break
            else:
                yield MemoryChange(
                    None,
                    index.without(whole, others, set()),
                    earlier=EarlierPosition(text, _as_entry(own[0])),
                )

    def _checked(self, path: Path, text: str, changes: list[MemoryChange], present: set[Path]) -> str:
        """This text, or the earlier version that says the same, which makes undo exact."""
        replaced = {id(change.entry) for change in changes}
        others = [entry for entry in self._entries(path) if id(entry) not in replaced]
        staying = [entry.values["text"] for entry in others]
        new = [change.text for change in changes if change.text is not None]
        wanted = Counter(map(shape, [*staying, *new]))
        known = divergence.known(wanted, self._folder.records(path).values())

        def read(candidate: str) -> list[Entry]:
            if path == self._index:
                self._new.assume_index(path.parent, candidate, present)
            return self._new.entries(path, candidate, known)

        # An import or tag that an edit drops is left on a line of its own, and undo takes that line back.
        touched = [*new, *(change.entry.values["text"] for change in changes if change.entry)]
        loose = _words(" ".join(_IMPORT_OR_TAG.findall("\n".join(touched)))).keys()
        words = _words(text, loose)
        for earlier in (content.text or "" for content in self._before_our_writes(path)):
            if _words(earlier, loose) == words and _stand_among(others, entries := read(earlier)):
                said = [(entry.values["text"], entry.values.get("title")) for entry in entries]
                if _trimmed(pair for pair, _ in said) == _trimmed([*staying, *new]) and all(
                    change.title in (None, said[0][1]) for change in changes
                ):
                    return earlier
        if changes and wanted - Counter(shape(entry.values["text"]) for entry in read(text)):
            raise ConflictError(
                f"in {path.name} it would run into other text, or fall apart; check its fences and headings"
                if new
                else f"taking it out would change another memory in {path.name}; take it out in an editor"
            )
        return text

    def _before_our_writes(self, path: Path) -> Iterator[Content]:
        versions = self._folder.versions(path)
        if versions and versions[0].content.text == self._folder.content(path).text:
            for later, earlier in pairwise(versions):
                if not later.ours:
                    break
                if earlier.content.text is not None:
                    yield earlier.content


def _stand_among(some: list[Entry], entries: list[Entry]) -> bool:
    """In the same order and under the same headings, since a file may have one text in several places."""
    wanted, there = (
        ((entry.values.get("topic"), entry.values["text"].split()) for entry in each)
        for each in (some, entries)
    )
    return all(place in there for place in wanted)


def _trimmed(texts: Iterable[str]) -> list[str]:
    """A line keeps the spaces at its end in the file, where a memory's last line does not."""
    return sorted(re.sub(r"[^\S\n]+$", "", text.strip(), flags=re.MULTILINE) for text in texts)


def _words(text: str, but: Container[str] = ()) -> Counter[str]:
    return Counter(
        {word: count for word, count in Counter(re.findall(r"\w+", text)).items() if word not in but}
    )


def _label(record: Record) -> str:
    return phrases.one_line(record.title or record.text, 60)


def _as_entry(line: index.IndexLine) -> Entry:
    return Entry(
        {"text": line.whole}, line.number + 1, 0, end=line.end, form="item" if line.is_item else "block"
    )


def _instead(new: str, old: str) -> str:
    return new


def _reworded_line(line: str, entry: Entry, record: Record) -> str:
    title = entry.values.get("title")
    line = rewording.reworded(line, entry.values["text"], record.text)
    if title and record.title and record.title != title:
        return rewording.retitled(line, title, record.title)
    return line
