"""Who is calling: the name that history gives a client, and the token that makes one the operator."""

import os
import secrets
import unicodedata

from memgui.errors import InvalidInputError
from memgui.model import Actor
from memgui.store.database import Store

_TOKEN = "http_token"
_NAME_AT_MOST = 60
# History calls the person "user", the window shows that as "you", and the other two are memgui's own.
_TAKEN = ("user", "you", "memgui", "operator")


def client(name: str | None, tool: str) -> Actor:
    """A client chooses its own name, so that name must never be the person's."""
    printable = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", name or "")))
    shown = printable[:_NAME_AT_MOST].strip() or "agent"
    return Actor(f"{shown} (agent)" if shown.casefold() in _TAKEN else shown, tool)


def token(store: Store, *, renew: bool = False) -> str:
    """MEMGUI_TOKEN, else the store's own, which is made on first use."""
    if (given := os.environ.get("MEMGUI_TOKEN")) is not None:
        if renew:
            raise InvalidInputError("MEMGUI_TOKEN is set, so the store's own token is not in use.")
        if not given.strip():
            raise InvalidInputError("MEMGUI_TOKEN is empty. Give it a value, or unset it.")
        return given.strip()
    with store.read() as tx:
        if not renew and (stored := tx.local(_TOKEN, str)):
            return stored
    with store.write() as tx:
        made = (None if renew else tx.local(_TOKEN, str)) or f"memgui_{secrets.token_urlsafe(32)}"
        tx.set_local(_TOKEN, made)
    return made
