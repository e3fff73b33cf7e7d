"""Notes that begin with "CORRECTION:", and the memory that each corrects."""

import re
from collections.abc import Iterator

from memgui.model import Query, Record
from memgui.proposals.judge import judge, normalise
from memgui.proposals.judge.statement import Statement
from memgui.store.query import queries
from memgui.store.review import shortlists
from memgui.store.review.findings import Finding
from memgui.store.review.outlines import RecordOutline
from memgui.store.review.shortlists import Shortlist
from memgui.store.transaction import Transaction

_PREFIX = re.compile(r"\W{0,4}correction\W{0,2}:[*\s]*", re.IGNORECASE)
_SENTENCE = re.compile(r"[^\s].*?(?:[.!?](?=\s)|$)", re.MULTILINE)
_SHARED_AT_LEAST = 0.3


def is_correction(record: Record | RecordOutline) -> bool:
    return bool(_PREFIX.match(record.text) or _PREFIX.match(record.title or ""))


def _said(correction: Record) -> str:
    prefix = _PREFIX.match(correction.text)
    said = correction.text[prefix.end() if prefix else 0 :].strip() or correction.text
    return said[0].upper() + said[1:] if said.split()[0].isalpha() and said.split()[0].islower() else said


def find(tx: Transaction) -> Iterator[Finding]:
    """Finds the corrections, each with its target.

    One whose target cannot be found is left as it is: it may be the only true version.
    """
    mentioning = Shortlist("correction", keys=shortlists.ever_matching(tx, "^correction"))
    for correction in filter(is_correction, shortlists.load(tx, mentioning, Query())):
        linked = [
            record
            for record in queries.by_id(tx, (link.target for link in correction.links)).values()
            if _may_be_corrected(record, correction)
        ]
        if target := linked[0] if linked else _likeliest(tx, correction):
            how = "the memory that it links to" if linked else "the memory that shares most of its words"
            yield Finding(
                kind="correction",
                confidence=0.9 if linked else 0.7,
                reason=f"This note corrects {how}.",
                records=[target, correction],
                keep=target.id,
                needs_choice=not linked or (target.origin == "user" and correction.origin != "user"),
            )


def _may_be_corrected(record: Record, correction: Record) -> bool:
    overrules_the_user = record.origin == "user" and correction.origin == "inferred"
    return record.state == "active" and not (record.legal_hold or is_correction(record) or overrules_the_user)


def _likeliest(tx: Transaction, correction: Record) -> Record | None:
    said = _said(correction)
    wanted = normalise.terms(said)
    keys = queries.find(
        tx, Query(text=said[:500], scope=correction.scope, namespace=correction.namespace), 8
    ).keys
    for record in queries.by_key(tx, keys).values():
        shared = len(wanted & (own := normalise.terms(f"{record.title or ''} {record.text}")))
        if _may_be_corrected(record, correction) and shared >= max(
            2, _SHARED_AT_LEAST * min(len(wanted), len(own))
        ):
            return record
    return None


def folded(target: Record, correction: Record) -> str:
    """The target with the sentence that is contradicted replaced; failing that, with the correction added."""
    said = _said(correction)
    claims = [Statement(text) for text in (said, re.split(r",? (?:and )?not\b", said)[0])]
    for sentence in _SENTENCE.finditer(target.text[:20_000]):
        wrong = Statement(sentence[0])
        if any((verdict := judge(wrong, claim, None)) and verdict.kind == "conflict" for claim in claims):
            bullet = 2 if sentence[0].startswith(("- ", "* ", "+ ")) else 0
            return target.text[: sentence.start() + bullet] + said + target.text[sentence.end() :]
    return f"{target.text}\n\n**Corrected:** {said}"
