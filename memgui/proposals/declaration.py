"""What a kind of proposal declares. Each does so as `KIND` in `kinds/<name>.py`.

The one list of kinds is `model.PROPOSAL_KINDS`, where the store and the settings can read it too. The Review
page loads every declaration, so one imports a large finder only inside the function that calls it.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from enum import Enum, auto
from functools import cache
from importlib import import_module
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from msgspec import Struct

from memgui.domain import phrases
from memgui.model import PROPOSAL_KINDS, Edit, KindRules, Outcome, Record
from memgui.store.database import Store
from memgui.store.review.findings import Details, Finding
from memgui.util.progress import Progress

if TYPE_CHECKING:
    from memgui.proposals.case import Case
    from memgui.proposals.review.passages import Passage

Run = TypeVar("Run")


class Finder(Struct, Generic[Run], frozen=True):
    """Looks for proposals, and only reads. One that several kinds declare runs once."""

    during: type[Run]
    """One of `finders/runs.py`."""
    find: Callable[[Run], Iterable[Finding]]
    turn: int = 100
    """A run lists what it has found in this order, and then by rank."""


class Confirmation(Struct, frozen=True):
    title: str
    hint: str
    button: str


class Labels(Struct, frozen=True):
    """How a kind is named and coloured, and what its buttons say."""

    title: str
    tone: Literal["bad", "warn", "accent", "good", "muted"]
    heading: str
    approve: str = "Approve"
    reject: str = "Leave it"
    heading_of_many: str | None = None
    """For more than two memories, with `{count}`."""
    reject_of_many: str | None = None
    rewording: str = "Rewords the memory that is kept."
    suggestion: str | None = None
    """Why memgui suggests the memory that it does."""
    confirmation: Confirmation | None = None
    """What the window asks before it approves."""

    def heading_for(self, memories: int) -> str:
        if memories > 2 and self.heading_of_many:
            return self.heading_of_many.format(count=f"{memories:,}")
        return self.heading

    def reject_for(self, memories: int) -> str:
        return self.reject_of_many if memories > 2 and self.reject_of_many else self.reject


class CardStyle(Struct, frozen=True, kw_only=True):
    """How the window sets a proposal's memories side by side."""

    title: Callable[["Case", Record], str] | None = None
    """In place of “Keep” and “Archive”."""
    marks_differences: bool = False
    highlights_kept: bool = True
    lists_lost_facts: bool = False


class Successor(Enum):
    """What stands for the memories that approving removes. It decides how an agent's view is looked after."""

    ANY_COPY = auto()
    """They are merged, and any could stand for the rest. So the one that the agent reads is kept."""
    ORIGINAL = auto()
    """They are merged into a given one."""
    RIVAL = auto()
    """One that says otherwise. The one in the agent's view is no truer for that."""
    NEW_MEMORY = auto()


def _kept_outcome(case: "Case") -> str:
    return f"Kept {case.quoted}."


class Kind(Struct, frozen=True, kw_only=True):
    """A kind of proposal: how it is found, shown and approved."""

    name: str
    labels: Labels
    finder: Finder[Any] | None
    """None if only an agent files it."""
    details: type[Details] = Details

    edits: Callable[["Case", datetime], list[Edit]]
    """What approving does. The preview is read off these."""
    wording: Callable[["Case"], str] = attrgetter("subject")
    """The text that it is about, or that approving would write."""
    outcome: Callable[["Case"], str] = _kept_outcome
    """What approving did, in a sentence."""
    preview: tuple[str, ...] = ()
    """What approving does, where no edits can say so."""
    erase: Callable[[Store, str, Progress], Outcome] | None = None
    """Approves the proposal with this id for good, in place of edits that could be undone."""
    successor: Successor | None = None

    is_redundant: Callable[["Case", Record], bool] = lambda case, record: False
    """Whether no knowledge goes with this memory, so that it may be removed unattended."""
    is_doubted: Callable[["Case"], bool] = lambda case: False
    """Whether its memories may not be the copies that it says, so that someone must pick one."""
    recheck: Callable[[Store, Progress], None] | None = None
    """Withdraws the waiting ones whose grounds no longer hold, before a full consolidation."""

    headline: Callable[["Case"], str] = lambda case: phrases.one_line(case.suggested)
    note: Callable[["Case"], str] = lambda case: case.proposal.reason
    """With `headline`, its row in the window's queue."""
    cards: CardStyle | None = CardStyle()
    passage: Callable[["Case"], "Passage | None"] = lambda case: None
    """What the window shows below the cards."""

    editable: bool = True
    """The user can give a wording of their own."""
    chooses: bool = False
    """The user can say which memory to keep."""
    always_asks: bool = False
    """Its proposals all need a choice, so the settings do not offer to approve it unattended."""
    asks_if_true: bool = False
    """Keeping its memory is the answer “Still true”, which is a recall."""
    edits_in_place: bool = False
    """It changes one memory, so the preview speaks of no kept one."""
    keeps_one: bool = False
    """For an agent's kind: its wording goes into one of its memories."""

    @property
    def rules(self) -> KindRules:
        return PROPOSAL_KINDS[self.name]

    @property
    def rank(self) -> int:
        """Its place in the queue, from 0."""
        return list(PROPOSAL_KINDS).index(self.name)


@cache
def kind_named(name: str) -> Kind:
    """The declaration of a listed kind. It is loaded at its first use."""
    kind: Kind = import_module(f"memgui.proposals.kinds.{PROPOSAL_KINDS[name].name}").KIND
    return kind


def all_kinds() -> list[Kind]:
    """Every declaration, by rank."""
    return list(map(kind_named, PROPOSAL_KINDS))


def findings_of(run: object) -> Iterator[Finding]:
    """What the finders of this run find, each looking only when its turn comes."""
    finders = dict.fromkeys(kind.finder for kind in all_kinds() if kind.finder)
    for finder in sorted(finders, key=attrgetter("turn")):
        if isinstance(run, finder.during):
            yield from finder.find(run)
