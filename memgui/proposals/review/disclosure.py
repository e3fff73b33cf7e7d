"""Whether a proposal shows a secret, and what of it a person sees. Every interface asks here."""

from collections.abc import Collection, Iterable
from itertools import chain

from msgspec.structs import replace

from memgui.domain import masks
from memgui.model import PROPOSAL_KINDS, JournalEntry, Proposal, Record
from memgui.proposals.case import Case
from memgui.store.transaction import Transaction
from memgui.util import credentials

DOTS = "••••••••"
_OPEN = {"public", "sensitive", "normal"}


def marks(members: Iterable[Record | JournalEntry]) -> set[str]:
    """Every secrecy and visibility among these, other than the usual ones."""
    found: set[str] = set()
    for member in members:
        found |= {member.secrecy, member.visibility} if isinstance(member, JournalEntry) else {member.secrecy}
    return found - {"public", "normal"}


def own_marks(proposal: Proposal) -> set[str]:
    """The marks that a proposal has by its kind, whatever those of its members."""
    return {"secret"} if PROPOSAL_KINDS[proposal.kind].is_credential else set()


def shows_secret(
    proposal: Proposal, members: Iterable[Record | JournalEntry], revealed: Collection[str] = ()
) -> bool:
    """Whether a proposal must be kept from a reader who has asked only for the `revealed` marks by name.

    Its text and reason quote its members, so it is as secret as any of them.
    """
    return bool((own_marks(proposal) | marks(members)).difference(_OPEN, revealed))


def with_credentials(tx: Transaction, cases: list[Case]) -> list[Case]:
    """The cases, where each that is about a credential knows which ones its members hold."""
    members = {
        member.id: member for case in cases if case.kind.rules.is_credential for member in case.members
    }
    if not members:
        return cases
    from memgui.masking import knowing

    held = dict(zip(members, knowing.credentials_of(tx, list(members.values())), strict=True))
    return [
        replace(case, credentials=frozenset(chain(*(held[member.id] for member in case.members))))
        if case.kind.rules.is_credential
        else case
        for case in cases
    ]


def masked(case: Case, text: str) -> str:
    """A text with dots for its credentials, also those that only a label or another text gives away."""
    return masks.hide(credentials.masked(text), dict.fromkeys(case.credentials, DOTS))
