"""Comparing two statements: the judge's verdict on their words, weighed by where they stand."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memgui.model import Record
from memgui.proposals.finders import copies
from memgui.proposals.finders.copies import Copies
from memgui.proposals.finders.corrections import is_correction
from memgui.proposals.judge import Verdict, context, judge, normalise
from memgui.proposals.judge.statement import Statement
from memgui.store.review.outlines import RecordOutline
from memgui.util import words

if TYPE_CHECKING:
    from memgui.meaning.space import Space

_LONGEST_JUDGED = 1200
_LONGEST_PARAPHRASE = 220
_PARAGRAPH_WORDS_AT_LEAST = 4
# Written side by side by one author, two statements must be closer than this to be worth a question.
_SAME_FILE_CLOSENESS = 0.8
_PASSAGE_CLOSENESS = 0.9


class Unit:
    """What is compared: a group of copies, or one paragraph of a long memory."""

    def __init__(self, group: Copies, part: int | None, text: str, row: int | None) -> None:
        """`row` is that of its vector."""
        self.group, self.part, self.text, self.row = group, part, text, row
        self.record = record = group.speaker
        self.project = context.project(record)
        keyed = record.field and part is None
        self.subject = (copies.collection(record), record.topic, record.field, record.kind) if keyed else None

    @cached_property
    def terms(self) -> set[str | None]:
        return normalise.terms(self.text)

    @cached_property
    def statement(self) -> Statement:
        return Statement(self.text)


class Pair(NamedTuple):
    first: Unit
    second: Unit
    verdict: Verdict
    unclear: bool

    @property
    def is_whole(self) -> bool:
        return self.first.part is None and self.second.part is None


def comparable_parts(record: Record | RecordOutline) -> list[tuple[int | None, str]]:
    """The whole text, with None; or those of its paragraphs that make sense alone, each with its number."""
    if record.kind in ("summary", "session_summary") or is_correction(record):
        return []
    texts = [record.text[start:end] for start, end in words.paragraphs(record.text)]
    if len(texts) == 1:
        return [(None, texts[0])] if len(texts[0]) <= _LONGEST_JUDGED else []
    return [
        (part, text)
        for part, text in enumerate(texts)
        if len(text) <= _LONGEST_JUDGED
        and len(text.split()) >= _PARAGRAPH_WORDS_AT_LEAST
        and not text.startswith(("#", "```", "|"))
        and not text.endswith((":", ":**"))
    ]


def compare(first: Unit, second: Unit, space: "Space | None", stand_out: bool = False) -> Pair | None:
    one, other = first.record, second.record
    same_subject = first.subject is not None and first.subject == second.subject
    if one is other or not (same_subject or _may_matter(first, second)):
        return None
    mergeable = copies.collection(one) == copies.collection(other) and one.attachments == other.attachments
    relation = context.relation(one, other, (first.text, second.text))
    if relation == "counterparts" or not (mergeable or _may_conflict(first, second)):
        return None
    closeness = None
    if space and first.row is not None and second.row is not None:
        closeness = float(space.unit(first.row) @ space.unit(second.row))
    verdict = judge(first.statement, second.statement, closeness, stand_out=stand_out)
    if verdict and verdict.kind == "duplicate":
        relation = context.relation_as_copies(one, other, (first.text, second.text))
        plain = normalise.reduced(first.text) == normalise.reduced(second.text)
        if relation == "counterparts" or (plain and first.part is None and second.part is None):
            return None  # copies, which their headings keep apart
        if plain:
            verdict = Verdict("duplicate", 0.9, "A paragraph says again what another memory says.")
    if same_subject and (verdict is None or verdict.kind == "similar"):
        verdict = Verdict("conflict", 0.85, f"They give different values for “{one.field}”.")
    if verdict is None or not (_may_conflict(first, second) if verdict.kind == "conflict" else mergeable):
        return None
    if verdict.kind == "similar" and not _worth_asking(first, second, verdict, closeness or 0, relation):
        return None
    return Pair(first, second, verdict, relation == "unclear")


def _may_matter(first: Unit, second: Unit) -> bool:
    """Long texts count only where they share most of their words, which is quick to see."""
    if max(len(first.text), len(second.text)) <= _LONGEST_PARAPHRASE:
        return True
    return len(first.terms & second.terms) * 2 >= max(len(first.terms), len(second.terms))


def _may_conflict(first: Unit, second: Unit) -> bool:
    both_hold = first.project == second.project or None in (first.project, second.project)
    return both_hold and not any(
        context.is_event(record) or record.scope == "session" for record in (first.record, second.record)
    )


def _worth_asking(first: Unit, second: Unit, verdict: Verdict, closeness: float, relation: str) -> bool:
    one, other = first.record, second.record
    if verdict.nearly_the_same:
        return True
    if context.is_event(one) or not (first.part is second.part is None) or "\n" in first.text + second.text:
        return closeness >= _PASSAGE_CLOSENESS
    side_by_side = (
        one.source and other.source and one.source.path == other.source.path and one.topic and other.topic
    )
    if side_by_side or relation == "unclear":
        return closeness >= _SAME_FILE_CLOSENESS and (verdict.by_meaning_only or relation == "same")
    return True
