"""A credential is stored in plain text. Approving erases it everywhere, for good."""

from memgui.domain import phrases
from memgui.errors import UnfinishedErasureError
from memgui.memories import forget
from memgui.model import JournalEntry, Outcome, Record
from memgui.proposals.case import Case
from memgui.proposals.declaration import Confirmation, Finder, Kind, Labels
from memgui.proposals.finders.runs import ConsolidationRun
from memgui.proposals.review import cases, disclosure
from memgui.proposals.review.passages import Excerpts, Passage
from memgui.store.database import Store
from memgui.store.erase import redaction
from memgui.store.records.steps import Intent, change, no_open_steps
from memgui.store.review import proposal_erasure, proposals
from memgui.store.review.known_credentials import CredentialDetails
from memgui.util import credentials
from memgui.util.progress import Progress

_QUOTED_AT_MOST = 200
_EXCERPT_LENGTH, _BEFORE_THE_SECRET = 320, 150


def _wording(case: Case) -> str:
    readable = (entry for entry in case.entries.values() if not entry.concealed)
    for text in (*(record.text for record in case.records), *(entry.text for entry in readable)):
        if credentials.find(text, personal_data=True):
            return disclosure.masked(case, text)
    return "A secret in a memory's details or past" if case.records else "A secret in a hidden entry"


def _passage(case: Case) -> Passage:
    return Excerpts("Where it is", [_excerpt(case, holder) for holder in case.members[:_QUOTED_AT_MOST]])


def _excerpt(case: Case, holder: Record | JournalEntry) -> tuple[str, str]:
    if isinstance(holder, JournalEntry) and holder.concealed:
        return "A hidden entry", "journal"
    text = disclosure.masked(case, holder.text)
    where = disclosure.masked(case, phrases.short_place(holder)) if isinstance(holder, Record) else "journal"
    if text == holder.text:
        where += " · in an old revision, the title or the metadata"
    start = max(0, text.find(disclosure.DOTS) - _BEFORE_THE_SECRET)
    return ("…" if start else "") + text[start : start + _EXCERPT_LENGTH], where


def _erase(store: Store, proposal_id: str, progress: Progress) -> Outcome:
    from memgui.proposals.finders import secrets

    with no_open_steps(store, progress), change(store, Intent("Forget a secret", kind="final")) as step:
        stored = cases.still_pending(*proposals.by_id(step.tx, [proposal_id]))
        values = {secret.value for secret in secrets.values_of(step.tx, stored)}
        places = sum(redaction.redact(step, value) for value in values)
        attached = sum(redaction.attachments_holding(step.tx, value) for value in values)
        proposal_erasure.delete(step.tx, proposal_id)
    if not forget.finish_erasing(store, progress, values):
        raise UnfinishedErasureError(f"The secret is out of every memory, but {forget.NOT_ERASED_YET}")
    left = f" It is also in {phrases.count(attached, 'attached file')}, left unchanged." if attached else ""
    return Outcome(
        f"Erased the secret from {phrases.count(places, 'place')}. Imported files "
        f"and earlier backups still hold it, so change it too.{left}"
    )


KIND = Kind(
    name="secret",
    labels=Labels(
        "Secret",
        "bad",
        "A secret is stored in plain text",
        "Forget it…",
        "Not a secret",
        confirmation=Confirmation(
            "Forget this secret",
            "It is erased from every memory, old revision and journal entry. This cannot be undone.",
            "Erase it",
        ),
    ),
    finder=Finder(ConsolidationRun, lambda run: run.exposed, turn=0),
    details=CredentialDetails,
    edits=lambda case, now: [],
    wording=_wording,
    preview=(
        "Replaces the secret with “[forgotten]” in every memory, old revision and journal entry, and erases "
        "it from disk.",
        "The rest of each text stays. This cannot be undone.",
    ),
    erase=_erase,
    cards=None,
    passage=_passage,
    editable=False,
    always_asks=True,
)
