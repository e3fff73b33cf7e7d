"""What a filtered export says about itself, so that `replace` does not take it for a whole."""

from datetime import datetime

import msgspec
from msgspec import Struct

from memgui.domain import fields
from memgui.errors import InvalidInputError
from memgui.formats.escaping import inert_json
from memgui.model import Query

KEY = "export_filter"


class ExportFilter(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The filters other than scope, namespace and layer, which the memories themselves show."""

    topic: str | None = None
    kind: str | None = None
    retention: str | None = None
    tag: str | None = None
    source: str | None = None
    session: str | None = None
    created_from: datetime | None = None
    created_to: datetime | None = None
    picked: bool = False
    """Chosen in a way that cannot be repeated later, so the file stands for no memory but its own."""

    @property
    def query(self) -> Query:
        return Query(**{name: getattr(self, name) for name in FILTERS})


FILTERS = tuple(name for name in ExportFilter.__struct_fields__ if name != "picked")
PICKED = ExportFilter(picked=True)


def dump(part: ExportFilter) -> str:
    # It may stand in an HTML comment.
    return inert_json(msgspec.json.encode(part)).decode().replace("<", "\\u003c").replace(">", "\\u003e")


def load(given: object) -> ExportFilter | None:
    """From an object or its JSON. One that cannot be read still says that the file is not a whole."""
    if given is None:
        return None
    try:
        part = msgspec.convert(msgspec.json.decode(given) if isinstance(given, str) else given, ExportFilter)
        query = fields.query("", {name: getattr(part, name) for name in FILTERS if name != "source"})
    except (msgspec.DecodeError, UnicodeError, RecursionError, InvalidInputError):
        return PICKED
    return msgspec.structs.replace(part, created_from=query.created_from, created_to=query.created_to)
