"""The full-text index: what goes into it, and how plain words become an FTS5 query."""

from typing import Any

from memgui import words
from memgui.model import Record

INDEXED_FIELDS = ("text", "title", "metadata", "topic", "field", "tags")
# A topic file's summary, and its line in MEMORY.md, often hold the words that people look for.
_SEARCHED_METADATA = ("description", "index_line")
# The index holds stems, so "stagi" is no prefix of "stage". These finish such a word for it.
_ENDINGS: tuple[str, ...] = (
    "ing",
    "ed",
    "ies",
    "ation",
    "ition",
    "ion",
    "ment",
    "ness",
    "ity",
    "ive",
    "ize",
    "ful",
)
_ENDINGS += ("able", "ible", "ance", "ence", "ency", "ent", "ant", "ate", "ator", "ous", "al", "er", "ly")


def index_row(text_id: int, record: Record) -> tuple[Any, ...]:
    labels = [record.title, record.topic, record.field, *record.tags]
    if record.metadata:
        labels += [str(record.metadata[name]) for name in _SEARCHED_METADATA if name in record.metadata]
    return text_id, words.spaced(record.text), words.spaced(" ".join(filter(None, labels)))


def expressions(query: str, *, typing: bool) -> list[str]:
    """One FTS5 expression for each term. Everything is quoted, so no text is ever syntax."""
    terms = words.terms(query, typing=typing)
    found = [phrase(term) for term in terms]
    if typing and terms and not query[-1].isspace():
        # The word itself is there twice, so that it ranks above the longer words that it begins.
        options = [found[-1], f"{found[-1]}*", *map(phrase, _completions(terms[-1]))]
        found[-1] = f"({' OR '.join(options)})"
    return found


def phrase(term: str) -> str:
    return '"' + words.spaced(term).replace('"', '""') + '"'


def _completions(start: str) -> list[str]:
    if len(start) < 4 or not (start.isascii() and start.isalpha()):
        return []
    found = {
        start + ending[typed:]
        for ending in _ENDINGS
        for typed in range(1, len(ending))
        if start.endswith(ending[:typed])
    }
    if start[-1] == start[-2]:  # "runn"
        found.add(start + "ing")
    if start[-1] == "y":  # "deploy" and "deployment" have different stems
        found |= {start + "ment", start + "er"}
    return sorted(found)
