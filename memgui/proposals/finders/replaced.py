"""Memories that a live one says it supersedes or duplicates. Age plays no part."""

import re
from collections.abc import Iterator

from memgui.model import Record
from memgui.proposals.judge import sameness
from memgui.store.query import queries
from memgui.store.review import shortlists
from memgui.store.review.findings import Finding
from memgui.store.transaction import Transaction

_SETUP = re.compile(r"\b(?:set[ -]?up|config(?:ured|uration)?)\b", re.IGNORECASE)


def find(tx: Transaction) -> Iterator[Finding]:
    replaced_by: dict[str, tuple[Record, str]] = {}
    for record in shortlists.replacing_others(tx):
        for link in record.links:
            if link.type in ("supersedes", "duplicate"):
                replaced_by[link.target] = record, link.type
    for target in queries.by_id(tx, replaced_by).values():
        source = _head_of_chain(target, replaced_by)
        if source is None or target.state != "active" or target.legal_hold:
            continue
        if source.origin == "inferred" and target.origin == "user":
            continue
        is_config = target.kind in ("config", "architecture") or _SETUP.search(
            f"{target.title or ''} {target.text}"
        )
        verb = "supersedes" if replaced_by[target.id][1] == "supersedes" else "duplicates"
        # A link's word for it does not make two texts copies.
        doubted = verb == "duplicates" and not sameness.same(target.text, source.text)
        yield Finding(
            kind="replaced_config" if is_config else "superseded",
            confidence=0.9,
            reason=f"A live memory says that it {verb} this {'set-up note' if is_config else 'one'}.",
            records=[target, source],
            keep=source.id,
            needs_choice=doubted or (target.origin == "user" and source.origin != "user"),
        )


def _head_of_chain(target: Record, replaced_by: dict[str, tuple[Record, str]]) -> Record | None:
    """The one that nothing replaces. None in a circle, where archiving each would leave nothing."""
    seen, head = {target.id}, target
    while head.id in replaced_by:
        head = replaced_by[head.id][0]
        if head.id in seen:
            return None
        seen.add(head.id)
    return head
