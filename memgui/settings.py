"""What a user can configure. Settings live in the store, under dotted names."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from memgui.decay import Decay
from memgui.errors import InvalidInputError
from memgui.model import RecallMode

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


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    decay: Decay = Decay()
    mode: Modes = Modes()
    every_hours: Intervals = Intervals()

    def flat(self, only: str | None = None) -> dict[str, Any]:
        """All settings by dotted name, or `only` one setting or group."""
        groups = msgspec.to_builtins(self)
        values = {f"{group}.{name}": value for group in groups for name, value in groups[group].items()}
        if chosen := {name: values[name] for name in values if only in (None, name, name.partition(".")[0])}:
            return chosen
        raise InvalidInputError(f"There is no setting “{only}”.")

    def changed(self, values: dict[str, Any]) -> "Settings":
        """A copy with the given dotted names set. Numbers may be given as text."""
        groups = msgspec.to_builtins(self)
        settings = self
        for dotted, value in values.items():
            group, _, name = dotted.partition(".")
            if name not in groups.get(group, ()):
                raise InvalidInputError(f"There is no setting “{dotted}”.")
            groups[group][name] = value
            try:
                settings = msgspec.convert(groups, Settings, strict=False)
            except msgspec.ValidationError as error:
                cause = str(error).partition(" - at ")[0].replace("`float`", "a number")
                raise InvalidInputError(f"{dotted} cannot be “{value}”. {cause}.") from None
        return settings
