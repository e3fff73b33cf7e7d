"""Whether two memories speak of the same thing, going by where they stand."""

import re
from typing import Literal

from memgui.model import DEFAULT_NAMESPACE, TOPIC_SEPARATOR, Record
from memgui.proposals.judge import lexicon, normalise
from memgui.store.review.outlines import RecordOutline

Relation = Literal["same", "unclear", "counterparts"]

# Sections named like this hold the same kind of statement about different things.
_INSTANCES = re.compile(
    r"\b(?:staging|stage|prod|production|dev|development|local|qa|sandbox|preview|canary|ci"
    r"|linux|macos|mac|windows|ios|android|web|mobile|desktop|frontend|backend|client|server"
    r"|primary|replica|before|after|old|new|legacy|pros|cons|do|don['’]?ts?|always|never|good|bad"
    r"|allowed|forbidden|done|todo|english|chinese|japanese)\b|\d|`"
)
_CATCH_ALLS = re.compile(
    r"(?:(?:general|other|misc|more|project|key|gemini added) )?(?:notes?"
    r"|misc|general|other|memory|memories|learnings|reminders)"
)
_FIRST_WORD = re.compile(r"\W*(\w+)(?![./:@]\w)")
_PREDICATES = {
    verb
    for verb in (lexicon.VERBS | lexicon.LIGHT) - lexicon.ALSO_NOUNS - {"users"}
    if verb.endswith(("ed", "s"))
}


def project(record: Record | RecordOutline) -> str | None:
    """The project of a memory, or None if it holds everywhere."""
    return None if record.scope == "user" and record.namespace == DEFAULT_NAMESPACE else record.namespace


def relation(first: Record, second: Record, texts: tuple[str, str] | None = None) -> Relation:
    """How the places of two memories relate. `texts` are the paragraphs in question, if not the whole."""
    found = _between_places(first, second)
    # A knowledge graph's entity is a subject whatever it is called, even "Notes".
    entities = first.topic != second.topic and all(
        "entity_type" in record.metadata for record in (first, second)
    )
    if entities or (found == "unclear" and all(map(_lacks_subject, texts or (first.text, second.text)))):
        return "counterparts"  # each speaks of what it stands under
    return found


def relation_as_copies(first: Record, second: Record, texts: tuple[str, str] | None = None) -> Relation:
    """`relation` for two that have the same wording, where no doubt may be passed over.

    A heading that only one has may turn it round, as "Avoid" does, unless it only repeats the text.
    """
    if (found := relation(first, second, texts)) == "counterparts":
        return found
    if first.field and second.field and first.field != second.field:
        return "counterparts"  # DEBUG and debug are two settings
    if (first.topic, first.title) == (second.topic, second.title):
        return found
    ours, theirs = (
        {normalise.reduced(heading) for heading in _headings(record)} for record in (first, second)
    )
    if first.title and second.title:
        ours.add(normalise.reduced(first.title))
        theirs.add(normalise.reduced(second.title))
    said = set(normalise.reduced((texts or (first.text,))[0]).split())
    silent = (
        _CATCH_ALLS.fullmatch(heading.casefold()) or said.issuperset(heading.split())
        for heading in ours ^ theirs
    )
    return found if all(silent) else "unclear"


def _lacks_subject(text: str) -> bool:
    """As in "Located at…" and "Uses…"."""
    return (opening := _FIRST_WORD.match(text)) is not None and opening[1].lower() in _PREDICATES


def _between_places(first: Record, second: Record) -> Relation:
    for name in ("field", "title"):
        one, other = getattr(first, name), getattr(second, name)
        if one and other and one.casefold() != other.casefold():
            return "counterparts" if name == "field" else "unclear"
    return _between_headings(_path(first), _path(second))


def _headings(record: Record) -> list[str]:
    return record.topic.split(TOPIC_SEPARATOR) if record.topic else []


def _path(record: Record) -> list[str]:
    return [heading.casefold() for heading in _headings(record)]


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
    """Whether a memory reports what happened once, so that no other contradicts it."""
    return record.layer in ("episodic", "working")


def stronger(first: Record, second: Record) -> tuple[Record, str] | None:
    """Of two memories that disagree, the one to believe and why. None where neither is known to be."""
    if (first.origin == "user") != (second.origin == "user"):
        return (first if first.origin == "user" else second), "Your own is kept."
    if first.date_estimated or second.date_estimated or first.updated_at == second.updated_at:
        return None
    return max(first, second, key=lambda record: record.updated_at), "The newer one is kept."
