"""Changes memories in a Markdown file, and no byte outside their own lines."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import accumulate
from pathlib import Path

from msgspec import Struct

from memgui.errors import ConflictError
from memgui.formats.entries import Entry
from memgui.formats.markdown import front_matter, structure
from memgui.formats.markdown.document import Document
from memgui.formats.markdown.leftovers import Leftovers
from memgui.formats.text import plain

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_PREFIXES = {
    "item": re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t\xa0]*"),
    "heading": re.compile(r" *#*[ \t\xa0]*"),
}
_BULLET = re.compile(r"^[-*+] ", re.MULTILINE)
_SEPARATOR = "§"
_WITHOUT_STRUCTURE = ("whole", "separated")


class EarlierPosition(Struct, frozen=True):
    """Where a memory stood in an earlier version of the file."""

    text: str
    entry: Entry


class MemoryChange(Struct, frozen=True):
    entry: Entry | None
    """What the file has now; None to add a memory."""
    text: str | None
    """None to take it out."""
    title: str | None = None
    topic: str | None = None
    earlier: EarlierPosition | None = None
    folder: Path | None = None
    """Where the file's imports lead from."""


def _lines(text: str, line_end: str) -> list[str]:
    """Each with its end, the last one too."""
    lines: list[str] = LINE.findall(text.removeprefix("\ufeff"))
    return [line if line.endswith(("\n", "\r")) else line + line_end for line in lines]


def _span(lines: list[str], entry: Entry) -> range:
    if entry.form == "interleaved":
        raise ConflictError("index lines stand between its own, so it can only be changed in the file")
    filled = [number for number in range(entry.line - 1, min(entry.end, len(lines))) if lines[number].strip()]
    return range(filled[0], filled[-1] + 1) if filled else range(len(lines), len(lines))


def rewrite(text: str, changes: Sequence[MemoryChange], *, separated: bool = False) -> str:
    ending = re.search(r"\r\n?|\n", text)
    line_end = ending[0] if ending else "\n"
    lines = _lines(text, line_end)
    separated = separated or any(line.strip() == _SEPARATOR for line in lines)
    kept, leftovers = list(lines), Leftovers(lines, line_end)
    added: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for change in changes:
        if change.entry and change.text is not None:
            span = _span(lines, change.entry)
            new = _edited(leftovers, span, change.entry, change.text, change.folder)
            kept[span.start : span.stop] = [""] * len(span)
            if span:
                kept[span.start] = new
            elif change.text != change.entry.values["text"]:  # it had only front matter
                added[span.start].append((0, new))
            if change.entry.form == "whole" and change.title:
                _retitle(kept, span.start, change.entry.values.get("title"), change.title)
    seams = []
    for change in changes:
        if change.entry and change.text is None:
            span = _span(lines, change.entry)
            _remove(kept, span, change.entry, leftovers, change.folder)
            if change.entry.form not in _WITHOUT_STRUCTURE:
                seams.append(span.stop)
    _keep_apart(kept, seams, leftovers)
    new_ones, compared = [], cache(lambda earlier: _Comparison(_lines(earlier, line_end), lines, line_end))
    for change in changes:
        if change.entry is None and change.text is not None:
            if change.earlier:
                since, entry = compared(change.earlier.text), change.earlier.entry
                position, order, raw = _returning(since, kept, entry, change.text, change.folder)
                added[position].append((order, raw))
            else:
                new_ones.append(change)
    parts = []
    for position, line in enumerate([*kept, ""]):
        parts += [*(raw for _, raw in sorted(added[position])), line]
    result = "".join(parts)
    if separated and any(added.values()):
        result = _with_single_separators(result)
    for change in new_ones:
        start = LINE.findall(result) if result.rstrip().endswith("-->") else [result]
        end = _before_status(start, len(start))
        result = "".join(
            [*start[:end], _appended("".join(start[:end]), change, line_end, separated), *start[end:]]
        )
    if text.removeprefix("\ufeff") and not text.endswith(("\n", "\r")):
        result = re.sub(r"(?:\r\n?|\n)\Z", "", result)
    return ("\ufeff" if text.startswith("\ufeff") else "") + result


def _edited(file: Leftovers, span: range, entry: Entry, text: str, folder: Path | None) -> str:
    """A memory's new lines, with the structure that stood between or in its old ones."""
    if entry.form in _WITHOUT_STRUCTURE:
        return _reworded(file.lines[span.start : span.stop], entry, text, file.line_end, {})
    holes, own, between = set(file.holes(span, entry.values["text"])), list[str](), defaultdict[int, str](str)
    for number in span:
        if number in holes:
            between[len(own)] += file.lines[number]
        else:
            own.append(file.lines[number])
    written = _reworded(own, entry, text, file.line_end, between)
    return written + "".join(file.after_edit(span, written, folder))


def _reworded(raw: list[str], entry: Entry, text: str, line_end: str, between: dict[int, str]) -> str:
    """The new text, behind the same marker and indentation. A line that stays is not touched.

    `between` has the structure that stands before some of the old lines, by their number.
    """
    old, new = entry.values["text"].split("\n"), re.split(r"\r\n?|\n", text.strip("\r\n").rstrip())
    if raw and old == new:
        return "".join(between.get(at, "") + line for at, line in enumerate([*raw, ""]))
    marker = raw and entry.form in _PREFIXES and _PREFIXES[entry.form].match(raw[0])
    first = marker[0] if marker else ""
    first += " " if entry.form == "item" and not first[-1].isspace() else ""
    indent = re.sub(r"\S", " ", first)
    aligned = len(old) == len(raw)
    written: list[str] = []
    waiting = sorted(between, reverse=True)
    for tag, start, stop, new_start, new_stop in SequenceMatcher(
        None, old, new, autojunk=False
    ).get_opcodes():
        line_for_line = stop - start == new_stop - new_start
        for offset, line in enumerate(new[new_start:new_stop]):
            reached = min(start + offset if line_for_line else start, len(old) - 1)
            while written and waiting and waiting[-1] <= reached:
                written.append(between[waiting.pop()])
            at = max(0, min(start + offset, stop - 1))  # the line that it replaces, or else follows
            if aligned and tag == "equal" and (at == 0) == (not written):
                written.append(raw[at])
                continue
            prefix, end = indent, line_end
            if aligned:
                end = raw[at][len(raw[at].rstrip("\r\n")) :]
                if at and old[at].strip():
                    prefix = raw[at][: max(0, raw[at].find(old[at].rstrip()))]
            written.append((first + line if not written else prefix + line if line.strip() else "") + end)
    underline = raw[1:][-1:] if entry.form == "heading" else []
    return "".join([*written, *underline, *(between[at] for at in reversed(waiting))])


def _retitle(lines: list[str], body: int, old: str | None, new: str) -> None:
    """Only the value that the title was read from."""
    for number in range(body if old and old != new else 0):
        key = re.fullmatch(
            rf"((?:name|description)[ \t]*:[ \t]*)[\"']?{re.escape(old or '')}[\"']?(\s*)", lines[number]
        )
        if key:
            lines[number] = key[1] + front_matter.scalar(new) + key[2]
            return


def _remove(kept: list[str], span: range, entry: Entry, file: Leftovers, folder: Path | None) -> None:
    """With its status marker, and the gap or separator that it leaves over."""
    if entry.form == "item" and span:
        _promote_children(kept, span)
    kept[span.start : span.stop] = [""] * len(span)
    if entry.form not in _WITHOUT_STRUCTURE:
        for marker_line in file.status_of(span):
            kept[marker_line] = ""
        if staying := file.after_removal(span, folder):
            kept[span.start] = "".join(staying)
            return
    before = next((number for number in range(span.start - 1, -1, -1) if kept[number]), None)
    if entry.form == "separated":
        neighbours = [*range(span.stop, len(kept)), *range(span.start - 1, -1, -1)]
        if (
            number := next(
                (neighbour for neighbour in neighbours if kept[neighbour].strip() == _SEPARATOR), None
            )
        ) is not None:
            kept[number] = ""
        return
    after = next((number for number in range(span.stop, len(kept)) if kept[number]), None)
    if before is None or kept[before].isspace():
        gap = before if after is None else after
        if gap is not None and kept[gap].isspace():
            kept[gap] = ""


def _keep_apart(kept: list[str], seams: list[int], file: Leftovers) -> None:
    """Part the blocks that a removal has run together: by a blank line, or else by an empty comment."""
    end = len(kept)
    following, last = set[int](), -1
    for seam in sorted(seams):
        if seam > last:
            following.add(last := next((at for at in range(seam, end) if kept[at].strip()), end))
    doubtful = {at for at in following if at < end and not _always_begins(kept, at)}
    doubtful &= _block_starts(file.parsed) if doubtful else set()
    gaps = dict[int, str]()
    for gap in (file.line_end, f"<!-- -->{file.line_end}"):
        if not doubtful:
            break
        spaced = [gaps.get(at, "") + line for at, line in enumerate(kept)]
        ends = list(accumulate(len(LINE.findall(line)) for line in spaced))
        starts = _block_starts(Document(plain("".join(spaced))))
        doubtful = {at for at in doubtful if ends[at] - len(LINE.findall(kept[at])) not in starts}
        gaps |= dict.fromkeys(doubtful, gap)
    for at, gap in gaps.items():
        kept[at] = gap + kept[at]


def _always_begins(kept: list[str], at: int) -> bool:
    """Most lines plainly begin a block of their own, which spares parsing the file again."""
    before = next((kept[number] for number in range(at - 1, -1, -1) if kept[number]), "")
    if before.isspace():
        return not (kept[at][0].isspace() or kept[at].startswith("---"))
    return bool(_BULLET.match(before) and _BULLET.match(kept[at])) and "<" not in before


def _block_starts(parsed: Document) -> set[int]:
    return {part.start for block in parsed.outline.blocks for part in block.items or [block]}


def _before_status(lines: list[str], position: int) -> int:
    """The place for a memory that is put in here, which must not come between a marker and its directive."""
    for at in range(position - 1, -1, -1):
        if structure.status_in(lines[at]):
            position = at
        elif lines[at].strip():
            break
    return position


def _promote_children(kept: list[str], span: range) -> None:
    """Children that outlive their item would otherwise become part of the item before it."""

    def indent(line: str) -> str:
        return line[: len(line) - len(line.lstrip(" \t"))]

    own, theirs = indent(kept[span.start]), None
    for number in (later for later in range(span.stop, len(kept)) if kept[later].strip()):
        if len(indent(kept[number]).expandtabs(4)) < len(own.expandtabs(4)) + 2:
            return
        theirs = theirs or indent(kept[number])
        kept[number] = "".join(
            own + line.removeprefix(theirs) if line.startswith(theirs) else line
            for line in LINE.findall(kept[number])
        )


class _Comparison:
    """An earlier version's lines, against those that the file has now."""

    def __init__(self, old: list[str], now: list[str], line_end: str) -> None:
        self.old = Leftovers(old, line_end)
        self._runs = SequenceMatcher(None, old, now).get_opcodes()

    def place_of(self, line: int) -> tuple[int, range]:
        """Where an old line would stand now, and the old lines that went with it."""
        for tag, start, stop, new_start, new_stop in self._runs:
            if start <= line < stop:
                return (
                    (new_start + line - start, range(0)) if tag == "equal" else (new_stop, range(start, stop))
                )
        return 0, range(0)


def _returning(
    since: _Comparison, kept: list[str], entry: Entry, text: str, folder: Path | None
) -> tuple[int, int, str]:
    """Where a memory goes back in, its order among those that go there, and its lines as they were."""
    old, line_end = since.old.lines, since.old.line_end
    span = _span(old, entry)
    position, gone = since.place_of(span.start)
    if entry.form == "separated":
        raw = _edited(since.old, span, entry, text, folder)
        return position, span.start, f"{_SEPARATOR}{line_end}{raw}{_SEPARATOR}{line_end}"
    status = since.old.status_of(span)
    marker, first = "".join(old[number] for number in status), min([span.start, *status])
    if staying := since.old.after_removal(span, folder):  # it goes around them again, if they have stayed
        size = len(staying)
        starts = [at for at in range(len(kept)) if kept[at : at + size] == staying]
        if starts and abs((at := min(starts, key=lambda at: abs(at - position))) - position) <= size + 1:
            kept[at : at + size] = [""] * size
            return at, span.start, marker + _edited(since.old, span, entry, text, folder)
    holes = set(since.old.holes(span, entry.values["text"]))
    raw = marker + _reworded(
        [old[number] for number in span if number not in holes], entry, text, line_end, {}
    )
    if span.stop < len(old) and old[span.stop].isspace() and (span.stop in gone or status):
        raw += old[span.stop]
    elif first - 1 in gone and old[first - 1].isspace():
        raw = old[first - 1] + raw
    return _before_status(kept, position), span.start, raw


def _with_single_separators(text: str) -> str:
    lines: list[str] = []
    for line in LINE.findall(text):
        if line.strip() != _SEPARATOR or (lines and lines[-1].strip() != _SEPARATOR):
            lines.append(line)
    return "".join(lines[:-1] if lines and lines[-1].strip() == _SEPARATOR else lines)


def _appended(before: str, change: MemoryChange, line_end: str, separated: bool) -> str:
    first, *rest = re.split(r"\r\n?|\n", (change.text or "").strip())
    if separated:
        return line_end.join([*[_SEPARATOR] * bool(before.strip()), first, *rest, ""])
    last = (LINE.findall(before) or [""])[-1]
    marker = (_BULLET.findall(before) or ["- "])[-1]
    gap = [""] * bool(last.strip() and not last.startswith((marker, "  ")))
    return line_end.join([*gap, marker + first, *(line and f"  {line}" for line in rest), ""])
