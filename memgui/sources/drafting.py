"""Works out the new text of one folder's files, and checks that it reads back as it should."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from memgui import phrases
from memgui.diff import word_diff
from memgui.errors import ConflictError
from memgui.formats.agents.base import Format
from memgui.formats.entries import Entry, shape
from memgui.formats.markdown import index, splice
from memgui.formats.markdown.splice import Change, Earlier
from memgui.model import Record
from memgui.sources import agreement, reading
from memgui.sources.staging import FileEdit, check
from memgui.store.file_versions import Content, Version
from memgui.store.links import Placement

_HOOK_AT_MOST = 120


class Waiting(Struct, frozen=True):
    """A memory as its file should have it."""

    path: Path
    placed: Placement
    record: Record | None
    """None if the file should not have it."""


class Folder(Struct, frozen=True):
    """How to get at the files of a folder."""

    path: Path
    present: set[Path]
    index: Path | None
    content: Callable[[Path], Content]
    versions: Callable[[Path], list[Version]]
    placed: Callable[[Path], list[Placement]]
    records: Callable[[Path], list[Record]]


class Drafter:
    def __init__(self, form: Format, folder: Folder) -> None:
        assert form.rewrite is not None
        self._rewrite, self._folder = form.rewrite, folder
        self._index = folder.index if form.name == "markdown" else None
        self._old, self._new = reading.Parser(form), reading.Parser(form)
        if self._index:
            self._old.assume_index(folder.path, folder.content(self._index).text, folder.present)
        self._entries = cache(self._read)

    def _read(self, path: Path) -> list[Entry]:
        shapes = (one.shape for one in self._folder.placed(path) if one.present)
        return self._old.entries(
            path, self._folder.content(path).text, agreement.known(shapes, self._folder.records(path))
        )

    def edits(self, waiting: list[Waiting]) -> list[FileEdit]:
        """Raises a `ConflictError` unless all of them can be written."""
        folder, changes, taken = self._folder, defaultdict[Path, list[Change]](list), set[int]()
        texts: dict[Path, str | None] = {}
        lines: list[Change] = []
        for one in waiting:
            entry = self._entry(one, taken) if one.placed.present else None
            record = one.record
            if one.placed.whole:
                texts[one.path] = self._topic_file(one, entry)
                lines += self._index_line(one, entry)
            elif entry or record:
                earlier = self._earlier(one) if record and not entry else None
                changes[one.path].append(
                    Change(entry, record.text, topic=record.topic, earlier=earlier)
                    if record
                    else Change(entry, None)
                )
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
        for one in waiting:
            if one.placed.whole and one.record:
                own = [Change(next(iter(self._entries(one.path)), None), one.record.text, one.record.title)]
                texts[one.path] = self._checked(one.path, texts[one.path] or "", own, present)
        found = [self._edit(path, text) for path, text in texts.items() if text != folder.content(path).text]
        for edit in found:
            check(edit)
        return found

    def _edit(self, path: Path, text: str | None) -> FileEdit:
        before = self._folder.content(path)
        if before.text is not None and before.text.isascii() and before.encoding == "utf_8":
            # ASCII alone does not show that a file was Windows-1252 before its last accent went.
            same = (one.content.encoding for one in self._folder.versions(path) if one.content.text == text)
            if "cp1252" in same:
                return FileEdit(str(path), before, Content(text, "cp1252", before.mode))
        kept = (one.content for one in self._folder.versions(path) if one.content.text is not None)
        return FileEdit(
            str(path), before, replace(before if before.text is not None else next(kept, before), text=text)
        )

    def _entry(self, one: Waiting, taken: set[int]) -> Entry:
        same = [
            entry
            for entry in self._entries(one.path)
            if id(entry) not in taken and shape(entry.values["text"]) == one.placed.shape
        ]
        if not same:
            raise ConflictError(f"{one.path.name} no longer has it as it was")
        entry = min(same, key=lambda entry: abs(entry.line - one.placed.line))
        taken.add(id(entry))
        return entry

    def _earlier(self, one: Waiting) -> Earlier | None:
        known = agreement.known([each.shape for each in self._folder.placed(one.path)], ())
        for version in self._folder.versions(one.path) if one.placed.shape else ():
            entries = self._old.entries(one.path, version.content.text, known)
            same = [
                entry
                for entry in entries
                if shape(entry.values["text"]) == one.placed.shape and entry.form != "interleaved"
            ]
            staying = sum(
                each.present for each in self._folder.placed(one.path) if each.shape == one.placed.shape
            )
            if len(same) > staying:
                return Earlier(
                    version.content.text or "", min(same, key=lambda entry: abs(entry.line - one.placed.line))
                )
        return None

    def _topic_file(self, one: Waiting, entry: Entry | None) -> str | None:
        if (record := one.record) is None:
            return None if entry else self._folder.content(one.path).text
        text = self._folder.content(one.path).text
        if entry is None:
            if text and text.strip():
                raise ConflictError(f"there is another {one.path.name} now")
            text = next(
                filter(None, (version.content.text for version in self._folder.versions(one.path))), None
            )
            entry = next(
                (each for each in self._old.entries(one.path, text, None) if each.form == "whole"), None
            )
        if text is None:
            kind = "feedback" if record.kind == "preference" else "project"
            front = f"name: {one.path.stem}\ndescription: {splice.scalar(_label(record))}\ntype: {kind}"
            return f"---\n{front}\n---\n\n{record.text.strip()}\n"
        return self._rewrite(text, [Change(entry, record.text, record.title)]) if entry else text

    def _index_line(self, one: Waiting, entry: Entry | None) -> Iterator[Change]:
        if self._index is None:
            return
        text, record = self._folder.content(self._index).text, one.record
        line = reading.index_lines(text, [one.path]).get(one.path)
        if line and not record:
            yield Change(_as_entry(line), None)
        elif line and record and entry:
            yield Change(_as_entry(line), _reworded_line(line.text, entry, record))
        elif record and not (line or entry):
            for version in self._folder.versions(self._index):
                if old := reading.index_lines(version.content.text, [one.path]).get(one.path):
                    yield Change(None, old.text, earlier=Earlier(version.content.text or "", _as_entry(old)))
                    return
            if not one.placed.shape:  # else it never had a line
                hook = phrases.one_line(record.text, _HOOK_AT_MOST)
                label = re.sub(r"[\[\]]", "", _label(record))
                yield Change(None, f"[{label}]({quote(one.path.name)})" + f" — {hook}" * (hook != label))

    def _checked(self, path: Path, text: str, changes: list[Change], present: set[Path]) -> str:
        """This text, or the earlier version that says the same, which makes undo exact."""
        replaced = {id(one.entry) for one in changes}
        staying = [one.values["text"] for one in self._entries(path) if id(one) not in replaced]
        new = [one.text for one in changes if one.text is not None]
        wanted = Counter(map(shape, [*staying, *new]))
        known = agreement.known(wanted, self._folder.records(path))

        def read(candidate: str) -> list[Entry]:
            if path == self._index:
                self._new.assume_index(path.parent, candidate, present)
            return self._new.entries(path, candidate, known)

        for earlier in self._before_our_writes(path):
            if _words(earlier) == _words(text):
                said = [(one.values["text"], one.values.get("title")) for one in read(earlier)]
                if _trimmed(one for one, _ in said) == _trimmed([*staying, *new]) and all(
                    one.title in (None, said[0][1]) for one in changes
                ):
                    return earlier
        if new and wanted - Counter(shape(one.values["text"]) for one in read(text)):
            raise ConflictError(
                f"in {path.name} it would run into other text, or fall apart; check its fences and headings"
            )
        return text

    def _before_our_writes(self, path: Path) -> Iterator[str]:
        versions = self._folder.versions(path)
        if versions and versions[0].content.text == self._folder.content(path).text:
            for later, earlier in pairwise(versions):
                if not later.ours:
                    break
                if earlier.content.text is not None:
                    yield earlier.content.text


def _trimmed(texts: Iterable[str]) -> list[str]:
    """A line keeps the spaces at its end in the file, where a memory's last line does not."""
    return sorted(re.sub(r"[^\S\n]+$", "", text.strip(), flags=re.MULTILINE) for text in texts)


def _words(text: str) -> list[str]:
    return sorted(re.findall(r"\w+", text))


def _label(record: Record) -> str:
    return phrases.one_line(record.title or record.text, 60)


def _as_entry(line: index.Line) -> Entry:
    return Entry({"text": line.text}, line.number + 1, 0, end=line.end, form="item")


def _reworded_line(line: str, entry: Entry, record: Record) -> str:
    """An index line repeats its memory's title, and often a value from it, so those change there too."""
    parts = word_diff(entry.values["text"], record.text)
    swaps = [
        (old.strip(), new.strip())
        for (was, old), (now, new) in pairwise(parts)
        if (was, now) == ("removed", "added")
        and old.strip() not in record.text
        and (len(old) > 3 or old.strip().isdigit())
    ]
    if record.title and record.title != entry.values.get("title"):
        swaps.insert(0, (entry.values.get("title", ""), record.title))
    stretches = re.split(r"(\]\([^)]*\))", line)  # never the link's target
    for old, new in swaps:
        if old and "\n" not in new:
            pattern = re.compile(rf"(?<![\w.-]){re.escape(old)}(?![\w-]|\.\w)")
            stretches[::2] = [pattern.sub(new.replace("\\", r"\\"), one) for one in stretches[::2]]
    return "".join(stretches)
