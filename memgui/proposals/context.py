"""Whether two memories speak of the same thing, going by where they stand."""

import re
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
_CATCH_ALLS = re.compile(
    r"(?:.*\b)?(?:notes?|misc|miscellaneous|general|other|memory|memories|learnings|reminders)"
)


def relation(first: Record, second: Record) -> Relation:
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
