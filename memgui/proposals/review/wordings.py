"""The wordings that several kinds share."""

from memgui.domain import phrases
from memgui.proposals.case import AgentDetails, Case
from memgui.proposals.review.passages import AsTyped, Formatted, ListPassage, Passage


def agents_text(case: Case) -> str:
    """The text that an agent proposes, or else the memory's own."""
    text = case.details_as(AgentDetails).text
    return case.subject if text is None else text


def merged(case: Case) -> str:
    return f"Merged {phrases.count(len(case.records))} into {case.quoted}."


def combined(case: Case) -> str:
    return f"Combined {phrases.count(len(case.records))} into one."


def archived(case: Case) -> str:
    return f"Archived {phrases.count(len(case.others))}."


def first_headlines(case: Case) -> str:
    return " · ".join(phrases.headline(record, 100) for record in case.records[:5])


def rival(case: Case) -> str:
    """What the kept memory replaces, or the alternative to the first where none is kept yet."""
    other = case.others[0] if case.keep else case.records[1]
    more = f" and {len(case.records) - 2:,} more" if len(case.records) > 2 else ""
    return f"{'replaces' if case.keep else 'or'} “{phrases.one_line(case.part(other), 80)}”{more}"


def agents_rewording(case: Case) -> Passage | None:
    before, after = case.kept.text, case.suggested
    return None if after == before else AsTyped("It then reads", before, after)


def replacement(case: Case) -> Passage:
    return Formatted("The memory that replaces them", case.suggested)


def listing(case: Case) -> Passage:
    return ListPassage(phrases.count(len(case.records)))
