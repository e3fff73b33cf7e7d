"""Changes memories in a Markdown file, and no byte outside their own lines."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache

from msgspec import Struct

from memgui.errors import ConflictError
from memgui.formats.entries import Entry
from memgui.formats.markdown import front_matter
from memgui.formats.markdown.document import Document
from memgui.formats.text import plain

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_PREFIXES = {
    "item": re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t\xa0]*"),
    "heading": re.compile(r" *#*[ \t\xa0]*"),
}
_BULLET = re.compile(r"^[-*+] ", re.MULTILINE)
_SEPARATOR = "§"


class Earlier(Struct, frozen=True):
    """Where a memory stood in an earlier version of the file."""

    text: str
    entry: Entry


class Change(Struct, frozen=True):
    entry: Entry | None
    """What the file has now; None to add a memory."""
    text: str | None
    """None to take it out."""
    title: str | None = None
    topic: str | None = None
    earlier: Earlier | None = None
    keeps_comments: bool = False
    """Comments between its blocks stay when it goes, since they are often another tool's markers."""


def _lines(text: str, line_end: str) -> list[str]:
    """Each with its end, the last one too."""
    lines: list[str] = LINE.findall(text.removeprefix("\ufeff"))
    return [line if line.endswith(("\n", "\r")) else line + line_end for line in lines]


def _span(lines: list[str], entry: Entry) -> range:
    if entry.form == "interleaved":
        raise ConflictError("index lines stand between its own, so it can only be changed in the file")
    filled = [number for number in range(entry.line - 1, min(entry.end, len(lines))) if lines[number].strip()]
    return range(filled[0], filled[-1] + 1) if filled else range(len(lines), len(lines))


def rewrite(text: str, changes: Sequence[Change], *, separated: bool = False) -> str:
    ending = re.search(r"\r\n?|\n", text)
    line_end = ending[0] if ending else "\n"
    lines = _lines(text, line_end)
    separated = separated or any(line.strip() == _SEPARATOR for line in lines)
    kept = list(lines)
    added: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for change in changes:
        if change.entry and change.text is not None:
            span = _span(lines, change.entry)
            new = _reworded(lines[span.start : span.stop], change.entry, change.text, line_end)
            kept[span.start : span.stop] = [""] * len(span)
            if span:
                kept[span.start] = new
            elif change.text != change.entry.values["text"]:  # it had only front matter
                added[span.start].append((0, new))
            if change.entry.form == "whole" and change.title:
                _retitle(kept, span.start, change.entry.values.get("title"), change.title)
    for change in changes:
        if change.entry and change.text is None:
            span = _span(lines, change.entry)
            if change.keeps_comments and (comments := _comments(lines, span, change.entry)):
                kept[span.start : span.stop] = ["".join(comments), *[""] * (len(span) - 1)]
            else:
                _remove(kept, span, change.entry)
    new_ones, compared = [], cache(lambda earlier: _Comparison(_lines(earlier, line_end), lines))
    for change in changes:
        if change.entry is None and change.text is not None:
            if change.earlier:
                position, order, raw = _returning(
                    compared(change.earlier.text), kept, change.earlier.entry, change.text, line_end
                )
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
        result += _appended(result, change, line_end, separated)
    if text.removeprefix("\ufeff") and not text.endswith(("\n", "\r")):
        result = re.sub(r"(?:\r\n?|\n)\Z", "", result)
    return "\ufeff" * text.startswith("\ufeff") + result


def _reworded(raw: list[str], entry: Entry, text: str, line_end: str) -> str:
    """The new text, behind the same marker and indentation. A line that stays is not touched."""
    old, new = entry.values["text"].split("\n"), re.split(r"\r\n?|\n", text.strip("\r\n").rstrip())
    if raw and old == new:
        return "".join(raw)
    marker = raw and entry.form in _PREFIXES and _PREFIXES[entry.form].match(raw[0])
    first = marker[0] if marker else ""
    first += " " * (entry.form == "item" and not first[-1].isspace())
    indent = re.sub(r"\S", " ", first)
    aligned = len(old) == len(raw)
    written: list[str] = []
    for tag, start, stop, new_start, new_stop in SequenceMatcher(
        None, old, new, autojunk=False
    ).get_opcodes():
        for offset, line in enumerate(new[new_start:new_stop]):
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
    return "".join(written + raw[1:] * (entry.form == "heading"))


def _retitle(lines: list[str], body: int, old: str | None, new: str) -> None:
    """Only the value that the title was read from."""
    for number in range(body if old and old != new else 0):
        key = re.fullmatch(
            rf"((?:name|description)[ \t]*:[ \t]*)[\"']?{re.escape(old or '')}[\"']?(\s*)", lines[number]
        )
        if key:
            lines[number] = key[1] + front_matter.scalar(new) + key[2]
            return


def _comments(lines: list[str], span: range, entry: Entry) -> list[str]:
    """The lines of the comments that stand between a memory's blocks."""
    own = lines[span.start : span.stop]
    if entry.form not in ("item", "block") or not any("<!--" in line for line in own):
        return []
    parsed = Document(plain("".join(own)))
    found = [one for section in parsed.sections for one in section.blocks if parsed.is_comment(one)]
    return [line for one in found if one.start for line in own[one.start : one.end]]


def _remove(kept: list[str], span: range, entry: Entry) -> None:
    """With the gap or separator that it leaves over."""
    if entry.form == "item" and span:
        _promote_children(kept, span)
    kept[span.start : span.stop] = [""] * len(span)
    before = next((number for number in range(span.start - 1, -1, -1) if kept[number]), None)
    if entry.form == "separated":
        neighbours = [*range(span.stop, len(kept)), *range(span.start - 1, -1, -1)]
        if (number := next((one for one in neighbours if kept[one].strip() == _SEPARATOR), None)) is not None:
            kept[number] = ""
        return
    after = next((number for number in range(span.stop, len(kept)) if kept[number]), None)
    if before is None or kept[before].isspace():
        gap = before if after is None else after
        if gap is not None and kept[gap].isspace():
            kept[gap] = ""


def _promote_children(kept: list[str], span: range) -> None:
    """Children that outlive their item would otherwise become part of the item before it."""

    def indent(line: str) -> str:
        return line[: len(line) - len(line.lstrip(" \t"))]

    own, theirs = indent(kept[span.start]), None
    for number in (one for one in range(span.stop, len(kept)) if kept[one].strip()):
        if len(indent(kept[number]).expandtabs(4)) < len(own.expandtabs(4)) + 2:
            return
        theirs = theirs or indent(kept[number])
        kept[number] = "".join(
            own + line.removeprefix(theirs) if line.startswith(theirs) else line
            for line in LINE.findall(kept[number])
        )


class _Comparison:
    """An earlier version's lines, against those that the file has now."""

    def __init__(self, old: list[str], now: list[str]) -> None:
        self.old = old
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
    since: _Comparison, kept: list[str], entry: Entry, text: str, line_end: str
) -> tuple[int, int, str]:
    """Where a memory goes back in, its order among those that go there, and its lines as they were."""
    old = since.old
    span = _span(old, entry)
    raw = _reworded(old[span.start : span.stop], entry, text, line_end)
    position, gone = since.place_of(span.start)
    if comments := _comments(old, span, entry):  # it goes around them again, if they have stayed
        size = len(comments)
        starts = [at for at in range(len(kept)) if kept[at : at + size] == comments]
        if starts and abs((at := min(starts, key=lambda at: abs(at - position))) - position) <= size + 1:
            kept[at : at + size] = [""] * size
            return at, span.start, raw
    if entry.form == "separated":
        return position, span.start, f"{_SEPARATOR}{line_end}{raw}{_SEPARATOR}{line_end}"
    if span.stop in gone and old[span.stop].isspace():
        raw += old[span.stop]
    elif span.start - 1 in gone and old[span.start - 1].isspace():
        raw = old[span.start - 1] + raw
    return position, span.start, raw


def _with_single_separators(text: str) -> str:
    lines: list[str] = []
    for line in LINE.findall(text):
        if line.strip() != _SEPARATOR or (lines and lines[-1].strip() != _SEPARATOR):
            lines.append(line)
    return "".join(lines[:-1] if lines and lines[-1].strip() == _SEPARATOR else lines)


def _appended(before: str, change: Change, line_end: str, separated: bool) -> str:
    first, *rest = re.split(r"\r\n?|\n", (change.text or "").strip())
    if separated:
        return line_end.join([*[_SEPARATOR] * bool(before.strip()), first, *rest, ""])
    last = (LINE.findall(before) or [""])[-1]
    marker = (_BULLET.findall(before) or ["- "])[-1]
    gap = [""] * bool(last.strip() and not last.startswith((marker, "  ")))
    return line_end.join([*gap, marker + first, *(line and f"  {line}" for line in rest), ""])
