"""Finds the unresolved merge conflicts that git leaves in a text file."""

import re
from bisect import bisect_right
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from memgui.formats.entries import Skip
from memgui.formats.markdown import git
from memgui.formats.markdown.outline import Outline
from memgui.formats.text import plain

_MARKER = re.compile(r"(?P<signs>([<|=>])\2{6,})(?P<label> [^<|>]*)?")
_USUAL_SIZE = 7


class Conflict(NamedTuple):
    """Lines count from 0."""

    markers: list[int]
    base: range
    """In the diff3 style, what both sides have replaced."""


class Unresolved(Skip, frozen=True):
    """Reports a conflict. What was read from its file before stays as it is until that is resolved."""

    reason: str = "a merge conflict is not resolved"


def first_line(text: str, path: Path) -> int | None:
    """Where a file's first conflict begins, counted from 1."""
    return both_sides(plain(text), path)[0]


def both_sides(text: str, path: Path | None) -> tuple[int | None, str]:
    """That line, and the text with blank lines for the markers, so that each side reads as ordinary text."""
    may_have_one = "<" * _USUAL_SIZE in text or ">" * _USUAL_SIZE in text
    if not (found := _conflicts(text, path) if may_have_one else []):
        return None, text
    blank = {number for conflict in found for number in (*conflict.markers, *conflict.base)}
    lines = ("" if number in blank else line for number, line in enumerate(text.split("\n")))
    return found[0].markers[0] + 1, "\n".join(lines)


def _conflicts(text: str, path: Path | None) -> list[Conflict]:
    """From the first that is no example in a code fence. After it, the fences may make no sense."""
    lines = text.split("\n")
    if not (found := _marked(lines)):
        return []
    outline = Outline()
    outline.read(text)
    starts, sides = [block.start for block in outline.code], cache(lambda: _sides_of_merge(path))
    for number, conflict in enumerate(found):
        first, last = conflict.markers[0], conflict.markers[-1]
        fence = outline.code[at - 1] if (at := bisect_right(starts, first)) else None
        if not (fence and last < fence.end and lines[fence.end - 1].lstrip().startswith(("```", "~~~"))):
            return found[number:]
        # Inside a fence only git can tell: an example is in a side of the merge too.
        if sides() and _ascii("\n".join(lines[first : last + 1])) not in sides():
            return found[number:]
    return []


def _sides_of_merge(path: Path | None) -> str:
    """Both versions of a file that git is merging, and nothing for any other."""
    if path is None:
        return ""
    sides = (git.output(path.parent, "cat-file", "blob", f":{stage}:./{path.name}") for stage in (2, 3))
    return _ascii(plain("".join(takewhile(bool, sides))))


def _ascii(text: str) -> str:
    """What reads the same whichever encoding the file has."""
    return text.encode("ascii", "ignore").decode()


def _marked(lines: list[str]) -> list[Conflict]:
    """Each run of markers from `<<<<<<<` to `>>>>>>>`, and each that a half-done resolution has left."""
    found: list[Conflict] = []
    unclosed: list[tuple[int, re.Match[str]]] = []

    def close(markers: list[tuple[int, re.Match[str]]]) -> None:
        signs = {marker[2]: number for number, marker in reversed(markers)}
        is_whole = signs.keys() >= set("<=>")
        has_label = any(marker["label"] and marker[2] in "<>" for _, marker in markers)
        if is_whole or (has_label and len(markers[0][1]["signs"]) == _USUAL_SIZE):
            base = range(signs["|"], signs["="]) if is_whole and "|" in signs else range(0)
            found.append(Conflict([number for number, _ in markers], base))

    for number, line in enumerate(lines):
        marker = _MARKER.fullmatch(line.rstrip())
        if marker is None:
            continue
        sign, is_inside = marker[2], bool(unclosed) and len(marker["signs"]) == len(unclosed[0][1]["signs"])
        if sign == "<" and (is_inside or not unclosed or len(marker["signs"]) == _USUAL_SIZE):
            if unclosed:
                close(unclosed[:1])
            unclosed = [(number, marker)]
        elif is_inside:
            unclosed.append((number, marker))
            if sign == ">":
                close(unclosed)
                unclosed = []
        elif sign == ">" and not unclosed:
            close([(number, marker)])
    if unclosed:
        close(unclosed)
    return found
