"""Whether two memories speak of the same thing, going by where they stand."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from memgui.model import TOPIC_SEPARATOR, Record

Relation = Literal["same", "unclear", "counterparts"]

# Sections named like this hold the same kind of statement about different things.
_INSTANCES = re.compile(
    r"\b(?:staging|stage|prod|production|dev|development|local|qa|sandbox|preview|canary|ci"
    r"|linux|macos|mac|windows|ios|android|web|mobile|desktop|frontend|backend|client|server"
    r"|primary|replica|before|after|old|new|legacy|pros|cons|do|don['’]?ts?|always|never|good|bad"
    r"|allowed|forbidden|done|todo|english|chinese|japanese)\b|\d|`"
)
_SPEAKER = re.compile(r"([^\W\d_]{2,20}(?: [^\W\d_]{2,20})?): +(?=\S)")
_PERSONAL = re.compile(r"[!?]|\b(?:I|[Mm]y|[Ww]e|[Yy]our?)\b")
_CATCH_ALLS = re.compile(
    r"(?:(?:general|other|misc|more|project|key|gemini added) )?(?:notes?"
    r"|misc|general|other|memory|memories|learnings|reminders)"
)


def relation(first: Record, second: Record) -> Relation:
    if first.topic != second.topic and "entity_type" in first.metadata and "entity_type" in second.metadata:
        return "counterparts"  # in a knowledge graph, the entity is each observation's subject
    for name in ("field", "title"):
        one, other = getattr(first, name), getattr(second, name)
        if one and other and one.casefold() != other.casefold():
            return "counterparts" if name == "field" else "unclear"
    return _between_headings(_path(first), _path(second))


def _path(record: Record) -> list[str]:
    return record.topic.casefold().split(TOPIC_SEPARATOR) if record.topic else []


def _between_headings(first: list[str], second: list[str]) -> Relation:
    own = [
        [heading for heading in path if heading not in other]
        for path, other in ((first, second), (second, first))
    ]
    one, other = ([heading for heading in headings if not _CATCH_ALLS.fullmatch(heading)] for headings in own)
    if not one or not other:  # one is the other's parent, or says nothing about its subject
        return "unclear" if _INSTANCES.search(" ".join(one + other)) else "same"
    if _INSTANCES.search(" ".join(one)) and _INSTANCES.search(" ".join(other)):
        return "counterparts"
    # "Billing service" and "Search service" are parallel; "Tooling" and "Git" are just two drawers.
    return "counterparts" if set(one[0].split()) & set(other[0].split()) - {"and", "&", "the"} else "unclear"


def is_event(record: Record) -> bool:
    """It reports what happened once, so no other memory contradicts it."""
    return record.layer in ("episodic", "working")


def stronger(first: Record, second: Record) -> tuple[Record, str] | None:
    """Of two memories that disagree, the one to believe and why. None where neither is known to be."""
    if (first.origin == "user") != (second.origin == "user"):
        return (first if first.origin == "user" else second), "Your own is kept."
    if first.date_estimated or second.date_estimated or first.updated_at == second.updated_at:
        return None
    return max(first, second, key=lambda record: record.updated_at), "The newer one is kept."


def speaker(text: str) -> str | None:
    """The name in a turn that is written "Name: words"."""
    named = _SPEAKER.match(text)
    return named[1] if named and named[1].istitle() else None


def talk(records: Sequence[Record]) -> set[str]:
    """The ids of turns of a conversation: things that were said, and no claims that could be contradicted."""
    turns = [
        (one, name) for one in records if one.session_id and not one.topic and (name := speaker(one.text))
    ]
    spoken = Counter((one.session_id, name) for one, name in turns)
    return {one.id for one, name in turns if spoken[one.session_id, name] > 2 or _PERSONAL.search(one.text)}
