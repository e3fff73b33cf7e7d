"""Finds a memory's lines in a file's text, whatever their list markers and spacing, and takes them out."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import msgspec

from memgui.util import words

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
MARKER = re.compile(r"\A\s*(?:[-*+]|#{1,6}|\d+[.)])\s+")
_MARKERS = re.compile(r"\A\s*(?:(?:[-*+]|#{1,6}|\d+[.)])\s+)+")
_STRING = r'"(?:[^"\\\r\n]|\\.)*"'  # one that is never closed must not swallow the next lines
_LISTED_STRING = re.compile(rf"(?<=[\[,])\s*({_STRING})\s*(?:,|(?=\]|\r?$))|{_STRING}", re.MULTILINE)
_TRAILING_COMMA = re.compile(rf",\s*(?=\])|({_STRING})")
_FIRST_LINES = 20
# An index line, a tag or an import can stand between a memory's lines, and is no part of it.
_BETWEEN = re.compile(r"[<@]|.*\]\(")
_WORD = words.compiled_later(rf"[{words.UNSPACED}]{{1,2}}|[^\W{words.UNSPACED}][^\s{words.UNSPACED}]*")


def count_words(text: str) -> int:
    """How many words a text has. In a script without spaces, two characters count as a word."""
    return len(_WORD().findall(text))


def bare(line: str) -> str:
    """A line without its list or heading marker, and with single spaces."""
    return " ".join(_MARKERS.sub("", unicodedata.normalize("NFC", line).removeprefix("\ufeff")).split())


def bare_lines(text: str) -> list[str]:
    """The `bare` form of each line that is not blank."""
    return list(filter(None, map(bare, LINE.findall(text))))


def is_json(text: str) -> bool:
    """Whether a text is JSON Lines.

    It goes by the first line or, in case that is a broken one, by most of the next.
    """
    first = text.removeprefix("\ufeff").lstrip().split("\n", _FIRST_LINES)[:_FIRST_LINES]
    entities = sum(line.startswith('{"') and '"entityType"' in line for line in first)
    return first[0].startswith('{"') or 2 * entities >= max(1, sum(map(bool, first)))


def listed_strings(text: str) -> list[str]:
    """The strings in the lists of a JSON text, which is where `memory.jsonl` has its memories."""
    return [_unquoted(found[1]) for found in _LISTED_STRING.finditer(text) if found[1]]


def _unquoted(string: str) -> str:
    try:
        return msgspec.json.decode(string, type=str)
    except msgspec.DecodeError:  # a Markdown file can begin like JSON too
        return string


class TextFinder:
    """Looks for some texts in any number of others."""

    def __init__(self, wanted: Iterable[str]) -> None:
        self._by_first_line: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for lines in filter(None, map(bare_lines, wanted)):
            self._by_first_line[lines[0]].add(tuple(lines))

    def __bool__(self) -> bool:
        return bool(self._by_first_line)

    def runs(self, lines: list[str]) -> Iterator[list[int]]:
        """Yield the positions of the lines of each wanted text that these bare lines have."""
        for start, line in enumerate(lines):
            for wanted in self._by_first_line.get(line, ()):
                if run := _run(lines, start, wanted):
                    yield run

    def is_in(self, text: str) -> bool:
        """Whether a text has any of the wanted ones."""
        return any(self.runs(bare_lines(text)))

    def is_all_of(self, text: str) -> bool:
        """Whether a text is one of the wanted ones, and nothing more."""
        lines = bare_lines(text)
        return bool(lines) and tuple(lines) in self._by_first_line.get(lines[0], ())


def _run(lines: list[str], start: int, wanted: tuple[str, ...]) -> list[int]:
    run: list[int] = []
    for position in range(start, len(lines)):
        if lines[position] == wanted[len(run)]:
            run.append(position)
            if len(run) == len(wanted):
                return run
        elif lines[position] and not _BETWEEN.match(lines[position]):
            break
    return []


class KeptTexts(NamedTuple):
    """What a file's memories say, in any revision, and the headings that they stand under."""

    texts: set[str]
    headings: set[str]


class Remover:
    """Takes texts out of a file's versions, but for where they are part of a text that is kept."""

    def __init__(self, gone: Iterable[str], kept: KeptTexts) -> None:
        gone = set(gone)
        self._gone, gone_lines = TextFinder(gone), {line for text in gone for line in bare_lines(text)}
        self._kept = TextFinder(text for text in kept.texts if not gone_lines.isdisjoint(bare_lines(text)))
        self._headings = set(map(bare, kept.headings))
        self._links = [text for text in gone if "](" in text and "\n" not in text]
        self._bare = lru_cache(maxsize=None)(bare)  # the versions of a file have most lines in common

    def without(self, text: str) -> str:
        mark, text = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
        if is_json(text):
            left = _LISTED_STRING.sub(lambda found: "" if self._is_gone(found[1]) else found[0], text)
            text = text if left == text else _TRAILING_COMMA.sub(r"\1", left)
        lines = LINE.findall(text)
        said = list(map(self._bare, lines))
        said = [self._uncommented(line) for line in said] if "<!--" in text else said
        kept = {position for run in self._kept.runs(said) for position in run}
        for run in self._gone.runs(said):
            is_heading = len(run) == 1 and lines[run[0]].startswith("#") and said[run[0]] in self._headings
            if is_heading:
                continue
            # An earlier revision can have lines that are another memory's now.
            going = set(run) - kept
            for first, following in pairwise(run):
                if first in going and following in going:
                    going.update(position for position in range(first, following) if not said[position])
            for position in going:
                lines[position] = ""
        for position, line in enumerate(lines) if self._links else ():
            if line.count("](") > 1 and position not in kept:  # one index line for several files
                for part in self._links:
                    lines[position] = lines[position].replace(part, "")
        return mark + "".join(lines)

    def _uncommented(self, line: str) -> str:
        inside = bare(line.removeprefix("<!--").removesuffix("-->")) if line.startswith("<!--") else ""
        return inside if self._gone.is_all_of(inside) else line

    def _is_gone(self, string: str | None) -> bool:
        said = _unquoted(string) if string else ""
        return self._gone.is_all_of(said) and not self._kept.is_all_of(said)
