"""The full-text index: what goes into it, and how plain words become an FTS5 query."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import func, select

from memgui.model import Query, Record
from memgui.store import schema
from memgui.store.schema import texts
from memgui.store.transaction import Transaction
from memgui.util import words

INDEXED_FIELDS = ("text", "title", "metadata", "topic", "field", "tags")
SCORE = "CAST(-1e12 * bm25(fulltext, 1.0, 0.6) AS INTEGER)"
"""A match in the title, topic or tags counts for less than one in the text. Whole numbers print faster."""
# A topic file's summary, and its line in MEMORY.md, often hold the words that people look for.
_SEARCHED_METADATA = ("description", "index_line")
# The index holds stems, so "stagi" is no prefix of "stage". These finish such a word for it.
_ENDINGS = (
    "ing", "ed", "ies", "ation", "ition", "ion", "ment", "ness", "ity", "ive", "ize", "ful", "able",
    "ible", "ance", "ence", "ency", "ent", "ant", "ate", "ator", "ous", "al", "er", "ly",
    "ого", "его", "ому", "ему", "ся", "сь", "ость", "ешь", "ишь",
)  # fmt: skip
_SHORT_PREFIX = 3
_OCCURRENCES_AT_MOST = 10_000
_WORDS_FOR_A_PREFIX = 6
_SAMPLED = 300
_NEWEST_TEXTS = select(
    func.group_concat(
        select(func.substr(texts.c.text, 1, 300)).order_by(texts.c.id.desc()).limit(_SAMPLED).subquery().c[0]
    )
)
# A text is written with the version that first has it, and a change of labels writes it anew.
_BEYOND_ASCII = """
    SELECT id, text, metadata, tags, title, topic, field FROM (
        SELECT texts.*, coalesce(records.tags, past.tags) AS tags,
            coalesce(records.topic, past.topic) AS topic, coalesce(records.field, past.field) AS field
        FROM texts LEFT JOIN events ON events.seq = texts.id
        LEFT JOIN records ON records.key = events.record AND records.text_id = texts.id
        LEFT JOIN past ON past.seq = texts.id
    )
    WHERE id > ? AND concat(text, metadata, tags, title, topic, field) GLOB '*[^' || char(1) || '-~]*'
    ORDER BY id LIMIT 5000
"""


def index_row(text_id: int, record: Record) -> tuple[Any, ...]:
    labels = _labels([record.title, record.topic, record.field, *record.tags], record.metadata)
    return text_id, words.spaced(record.text), words.spaced(labels)


def _labels(labels: list[str | None], metadata: Mapping[str, Any] | None) -> str:
    if metadata:
        labels += [str(metadata[name]) for name in _SEARCHED_METADATA if name in metadata]
    return " ".join(filter(None, labels))


def index_folded_letters(tx: Transaction) -> None:
    """Index again each revision that release 0.1.0 indexed with its accents, or without its vowel signs.

    A migration calls this, so it names only the columns of the first version.
    """
    after = 0
    while batch := tx.sql(_BEYOND_ASCII, (after,)).all():
        after, new_rows = batch[-1][0], []
        for text_id, text, metadata, tags, *names in batch:
            labels = _labels(
                [*names, *msgspec.json.decode(tags or "[]")], msgspec.json.decode(metadata or "{}")
            )
            if words.needs_more_than_sqlite(f"{text} {labels}"):
                new_rows.append((text_id, words.spaced(text), words.spaced(labels)))
        tx.insert(schema.fulltext, new_rows, verb="INSERT OR REPLACE", width=3)


class Expressions(NamedTuple):
    terms: list[str]
    """One FTS5 expression for each term. Everything is quoted, so no text is ever syntax."""
    every_word: bool = True
    """False if an unfinished word stands for only the commonest of the words that it begins."""


def expressions(tx: Transaction, query: Query, *, every_word: bool = False) -> Expressions:
    terms = words.terms(query.text, typing=query.typing)
    found = [phrase(term) for term in terms]
    if not (query.typing and terms) or query.text[-1].isspace():
        return Expressions(found)
    start = words.spaced(terms[-1], unfinished=True)
    common = [] if every_word else _common_words(tx, start.strip())
    # The word itself is there too, so that it ranks above the longer words that it begins.
    longer = [*map(_quoted, common)] or [f"{_quoted(start)}*", *map(phrase, _completions(terms[-1]))]
    found[-1] = f"({' OR '.join(dict.fromkeys([found[-1], *longer]))})"
    return Expressions(found, every_word=not common)


def _common_words(tx: Transaction, start: str) -> list[str]:
    """The words to search for in place of a prefix that is too common. Empty if the prefix will do.

    FTS5 merges every occurrence of a prefix before it gives one row: half a second for "t" at a million.
    """
    if len(start) > _SHORT_PREFIX or not start.isalnum() or (size := tx.last_seq()) < _OCCURRENCES_AT_MOST:
        return []
    sample = words.spaced(tx.scalar(_NEWEST_TEXTS) or "").lower()
    seen = Counter(re.findall(rf"(?<![^\W_]){re.escape(start)}[^\W_]*", sample))
    if seen.total() * size / _SAMPLED < _OCCURRENCES_AT_MOST:
        return []
    return [word for word, _ in seen.most_common(_WORDS_FOR_A_PREFIX)]


def phrase(term: str) -> str:
    return _quoted(words.spaced(term))


def _quoted(spaced: str) -> str:
    return '"' + spaced.replace('"', '""') + '"'


def _completions(start: str) -> list[str]:
    if len(start) < 4 or not start.isalpha():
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
