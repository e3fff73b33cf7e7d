"""A tool's arguments are a struct, whose docstring is what the agent reads about it."""

from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta, Struct

from memgui.model import Scope
from memgui.store.database import Store

Reply = dict[str, Any]
Limit = Annotated[int, Meta(ge=1, le=100)]
Namespace = Annotated[str, Meta(description="The project's name")]


class Tool(Struct, kw_only=True, forbid_unknown_fields=True):
    read_only: ClassVar[bool] = False
    destructive: ClassVar[bool] = False

    def run(self, store: Store) -> Reply:
        raise NotImplementedError

    def given(self, *without: str) -> dict[str, Any]:
        values = msgspec.structs.asdict(self)
        if alias := values.pop("memory_type", None):
            values["kind"] = values["kind"] or alias
        return {name: value for name, value in values.items() if value is not None and name not in without}


class Placed(Tool, kw_only=True):
    scope: Scope | None = None
    namespace: Namespace | None = None
