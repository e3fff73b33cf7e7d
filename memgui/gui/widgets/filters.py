"""The values that memories can be filtered by, as menu options."""

import re
from typing import get_args

from memgui.gui.runtime.session import Session
from memgui.gui.widgets.choice import plain_options
from memgui.model import Layer, Retention, Scope

_FIXED = {"retention": Retention, "layer": Layer, "scope": Scope}


def source_name(path: str) -> str:
    """A short name for a source file: its folder and its own name."""
    return "/".join(re.split(r"[/\\]", path)[-2:]) if path else "Written here"


def options(session: Session, name: str) -> list[tuple[str, str]]:
    """The texts and values to choose from for the query's field `name`."""
    if name in _FIXED:
        return plain_options(get_args(_FIXED[name]))
    if session.overview is None:
        return []
    census = session.overview.census
    if name == "source":
        return [(source_name(path), path) for path in census.sources]
    return plain_options(census.kinds if name == "kind" else census.namespaces)
