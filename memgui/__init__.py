"""See what your AI agents remember, clean it up under your own review, and back it up.

Names are loaded on first use, so that `import memgui` and `memgui --help` stay instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memgui.api import Memory, open, restore, start_afresh
    from memgui.errors import MemguiError
    from memgui.model import Event, Proposal, Record

__all__ = ["Event", "MemguiError", "Memory", "Proposal", "Record", "open", "restore", "start_afresh"]

_HOMES = dict.fromkeys(("Memory", "open", "restore", "start_afresh"), "api") | {"MemguiError": "errors"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'memgui' has no attribute {name!r}")
    return getattr(import_module(f"memgui.{_HOMES.get(name, 'model')}"), name)
