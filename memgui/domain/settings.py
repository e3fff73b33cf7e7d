"""What a user can configure. Settings live in the store, under dotted names."""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from memgui.domain.decay import Decay
from memgui.errors import InvalidInputError
from memgui.model import ProposalKind, RecallMode

_Hours = Annotated[float, Meta(ge=0, le=8760)]


class Modes(Struct, frozen=True, forbid_unknown_fields=True):
    """How an agent's recall ranks each layer."""

    working: RecallMode = "perfect"
    episodic: RecallMode = "perfect"
    semantic: RecallMode = "perfect"
    procedural: RecallMode = "perfect"
    emotional: RecallMode = "perfect"

    def human_layers(self) -> list[str]:
        return [layer for layer, mode in msgspec.structs.asdict(self).items() if mode == "human"]


class Intervals(Struct, frozen=True, forbid_unknown_fields=True):
    """Hours between the runs of each background job; 0 turns it off."""

    tick: _Hours = 1
    consolidate: _Hours = 24
    dream: _Hours = 24
    backup: _Hours = 24


class ReviewSettings(Struct, frozen=True, forbid_unknown_fields=True):
    auto_approve: tuple[ProposalKind, ...] = ()
    """The kinds that are approved as soon as they are found, within the limits on unattended approval."""
    personal_data: bool = False
    """Whether e-mail addresses, phone, card and account numbers count as secrets."""
    agents_may_approve: bool = False
    """Whether an agent may decide what memgui has found, within the limits on unattended approval."""


class Http(Struct, frozen=True, forbid_unknown_fields=True):
    with_window: bool = False
    """Whether the HTTP API is served while a window is open."""
    port: Annotated[int, Meta(ge=1, le=65535)] = 8420


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    decay: Decay = Decay()
    mode: Modes = Modes()
    every_hours: Intervals = Intervals()
    review: ReviewSettings = ReviewSettings()
    http: Http = Http()

    def flat(self, only: str | None = None) -> dict[str, Any]:
        """All settings by dotted name, or `only` one setting or group."""
        groups = msgspec.to_builtins(self)
        values = {f"{group}.{name}": value for group in groups for name, value in groups[group].items()}
        if chosen := {name: values[name] for name in values if only in (None, name, *name.split("."))}:
            return chosen
        raise InvalidInputError(f"There is no setting “{only}”.")

    def whole_name(self, given: str) -> str:
        """The full dotted name of a setting, given that name or its last part."""
        for name in self.flat():
            if given in (name, name.partition(".")[2]):
                return name
        raise InvalidInputError(f"There is no setting “{given}”.")

    def changed(self, values: dict[str, Any]) -> "Settings":
        """A copy with the given dotted names set. Numbers may be given as text."""
        groups = msgspec.to_builtins(self)
        settings = self
        for dotted, value in values.items():
            group, _, name = self.whole_name(dotted).partition(".")
            if isinstance(groups[group][name], list | tuple) and isinstance(value, str):
                value = re.findall(r"\w+", value)
            groups[group][name] = value
            try:
                settings = msgspec.convert(groups, Settings, strict=False)
            except msgspec.ValidationError as error:
                cause = str(error).partition(" - at ")[0].replace("`float`", "a number")
                raise InvalidInputError(f"{dotted} cannot be “{value}”. {cause}.") from None
        return settings
