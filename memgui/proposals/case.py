"""A proposal with all that it is about."""

from typing import TypeVar

from msgspec import Struct, convert, field

from memgui.domain import fields, phrases
from memgui.errors import InvalidInputError
from memgui.model import JournalEntry, Proposal, Record, short_id
from memgui.proposals.declaration import Kind, kind_named
from memgui.sources.sight import Sight
from memgui.store.review.findings import Details
from memgui.store.review.proposals import Stored
from memgui.util import words

OwnDetails = TypeVar("OwnDetails", bound=Details)


class PairDetails(Details, frozen=True):
    """The details of a proposal that comparing memories has led to."""

    parts: dict[str, int] = field(default_factory=dict)
    """For each long memory, by id, the number of the paragraph that was compared."""
    rules: int | None = None
    """The `judge.RULES` that it was judged by. The first release did not say."""


class AgentDetails(Details, frozen=True):
    """The details of an agent's proposal."""

    changes: dict[str, object]
    """The fields that it wants changed, other than the text."""
    text: str | None = None


class Case(Struct, frozen=True):
    """A proposal with its memories and journal entries, and the user's choices."""

    proposal: Proposal
    details: Details
    records: list[Record]
    entries: dict[str, JournalEntry]
    keep: str | None
    text: str | None = None
    """The user's own wording, in place of `suggested`."""
    sights: dict[str, Sight] = {}
    """How surely an agent reads each of the linked records, where it would keep some and remove others."""
    credentials: frozenset[str] = frozenset()
    """Where it is about a credential, all that its members are known to hold."""

    @classmethod
    def of(cls, stored: Stored, records: list[Record], entries: dict[str, JournalEntry]) -> "Case":
        proposal, details = stored
        return cls(
            proposal, convert(details, kind_named(proposal.kind).details), records, entries, proposal.keep
        )

    @property
    def kind(self) -> Kind:
        return kind_named(self.proposal.kind)

    def details_as(self, declared: type[OwnDetails]) -> OwnDetails:
        """Its details, as the type that its kind declares."""
        assert isinstance(self.details, declared)
        return self.details

    @property
    def members(self) -> list[Record | JournalEntry]:
        return [*self.records, *self.entries.values()]

    @property
    def kept(self) -> Record:
        for record in self.records:
            if record.id == self.keep:
                return record
        raise InvalidInputError(
            f"Proposal {short_id(self.proposal.id)} needs a choice: say which memory to keep."
        )

    @property
    def others(self) -> list[Record]:
        return [record for record in self.records if record.id != self.keep]

    def span(self, record: Record) -> tuple[int, int] | None:
        """Where the paragraph of a long memory that this is about begins and ends."""
        part = self.details.parts.get(record.id) if isinstance(self.details, PairDetails) else None
        if part is None or self.proposal.state == "approved":
            return None
        spans = words.paragraphs(record.text)
        return spans[part] if part < len(spans) else None

    def part(self, record: Record) -> str:
        """That paragraph, or else the memory's whole text."""
        return record.text[slice(*self.span(record) or (None,))]

    @property
    def subject(self) -> str:
        """The part of the kept memory, or of the first, that this is about."""
        return self.part(self.kept if self.keep else self.records[0])

    @property
    def suggested(self) -> str:
        """The text that the proposal is about, or that approving would write."""
        return self.kind.wording(self)

    @property
    def wording(self) -> str:
        """The user's own wording, or else the suggested one."""
        return self.suggested if self.text is None else str(fields.clean({"text": self.text})["text"])

    @property
    def quoted(self) -> str:
        """The start of `wording` in quotation marks, for a message."""
        return f"“{phrases.one_line(self.wording, 60)}”"
