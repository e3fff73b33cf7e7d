"""Counts what an import does, and describes it for a preview."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from memgui.domain import masks, phrases
from memgui.domain.diff import changed_fields
from memgui.formats.entries import Skip
from memgui.model import Proposal, Record

Fate = Literal["new", "changed", "conflict", "archived", "approved", "skipped"]

HELD = "the memory is on legal hold"
DESCRIBED_AT_MOST = 500
"""Of each fate."""
_SKIPS_AT_MOST = 10_000
_TEXT_AT_MOST = 20_000


class PreviewLine(Struct, frozen=True):
    """One line of a preview."""

    fate: Fate
    where: str
    text: str = ""
    stored_text: str | None = None
    fields: list[str] = []
    reason: str = ""


class Tally:
    """Counts each entry's fate. With `describe`, it also keeps the lines of a preview."""

    def __init__(self, *, describe: bool) -> None:
        self.counts: Counter[Fate] = Counter()
        self.unchanged = self.journal_entries = self.masked = 0
        self._skipped: list[Skip] = []
        self.changes: list[PreviewLine] = []
        self._described = DESCRIBED_AT_MOST if describe else 0

    @property
    def skipped_count(self) -> int:
        return self.counts["skipped"] + self.counts["conflict"]

    @property
    def skipped(self) -> list[Skip]:
        """What was skipped, and why. A list that is cut ends by saying so."""
        more = self.skipped_count - len(self._skipped)
        rest = Skip(f"{more:,} more", f"only the first {_SKIPS_AT_MOST:,} are listed")
        return self._skipped + ([rest] if more else [])

    def _list(self, skip: Skip) -> None:
        if len(self._skipped) < _SKIPS_AT_MOST:
            self._skipped.append(skip)

    def _count(self, fate: Fate) -> bool:
        """Whether this one is to be described too."""
        self.counts[fate] += 1
        return self.counts[fate] <= self._described

    def new(self, where: str, values: Mapping[str, Any], *, is_journal: bool = False) -> None:
        self.journal_entries += is_journal
        self.masked += bool(masks.count(values))
        if self._count("new"):
            hidden = values.get("secrecy") == "secret" or values.get("visibility", "normal") != "normal"
            named = [
                f"{name}: {values[name]}"
                for name in ("title", "kind", "namespace", "topic", "field", "speaker")
                if values.get(name)
            ]
            text = "(secret or sealed, so not shown)" if hidden else values["text"][:_TEXT_AT_MOST]
            reason = "into the journal" if is_journal else ""
            self.changes.append(
                PreviewLine("new", where, text, fields=[] if hidden else named, reason=reason)
            )

    def change(self, where: str, stored: Record, changes: dict[str, Any]) -> None:
        self._differing("changed", where, stored, changes, "")

    def conflict(self, where: str, stored: Record, changes: dict[str, Any], reason: str) -> None:
        self._list(Skip(where, reason))
        self._differing("conflict", where, stored, changes, reason)

    def archive(self, where: str, stored: Record, reason: str) -> None:
        self._differing("archived", where, stored, {}, reason)

    def approve(self, where: str, proposal: Proposal) -> None:
        if self._count("approved"):
            self.changes.append(
                PreviewLine("approved", where, proposal.text[:_TEXT_AT_MOST], reason=proposal.reason)
            )

    def skip(self, skip: Skip, text: str = "") -> None:
        self._list(skip)
        if self._count("skipped"):
            self.changes.append(PreviewLine("skipped", skip.where, text[:_TEXT_AT_MOST], reason=skip.reason))

    def _differing(
        self, fate: Fate, where: str, stored: Record, changes: dict[str, Any], reason: str
    ) -> None:
        if self._count(fate):
            after = replace(stored, **changes)
            others = [
                phrases.field_change(name, *pair)
                for name, pair in changed_fields(stored, after).items()
                if name != "text"
            ]
            self.changes.append(
                PreviewLine(
                    fate, where, after.text[:_TEXT_AT_MOST], stored.text[:_TEXT_AT_MOST], others, reason
                )
            )
