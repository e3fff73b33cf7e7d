"""What a kind can have shown below its memories. These hold plain text, and the window draws them."""

from msgspec import Struct


class Passage(Struct, frozen=True):
    title: str


class Difference(Passage, frozen=True):
    """The stretch of a text around a change."""

    before: str
    after: str


class AsTyped(Passage, frozen=True):
    """A text with its change, whole and unformatted: Markdown could hide a part of an agent's wording."""

    before: str
    after: str


class Formatted(Passage, frozen=True):
    markdown: str


class ListPassage(Passage, frozen=True):
    """The proposal's memories, a line each."""


class Excerpts(Passage, frozen=True):
    quotes: list[tuple[str, str]]
    """Each a text, and where it stands."""


class Sentences(Passage, frozen=True):
    lines: list[tuple[str, list[tuple[str, str]]]]
    """Each a speaker, and their sentences with the id of the journal entry that each leads to."""
