"""The mask that stands for a credential, such as `[masked-3fa9c1d2]`, and putting it into a memory's fields.

Its digits are a keyed hash. They say which credential goes back in its place, and nothing of what that is.
"""

import hmac
import re
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import Any

import msgspec

from memgui.model import JournalEntry, Record
from memgui.util import credentials

FIELDS = ("text", "title", "topic", "field", "tags", "metadata")
_RECORDS_FIELDS = attrgetter(*FIELDS)
KEY = "masked"
"""Under this name, a record on its way out says how many credentials it has masked."""
MASK = re.compile(r"\[masked-[0-9a-f]{8}\]")
LOOK_ALIKE = re.compile(r"\[\s*masked\b|masked\\?-[0-9a-f]{3}", re.IGNORECASE)
"""A mask, or what an editor or a model may make of one."""

Masks = Mapping[str, str]
"""By credential."""


def mask(key: bytes, credential: str) -> str:
    return f"[masked-{hmac.digest(key, credential.encode(errors='replace'), 'sha256')[:4].hex()}]"


def fields_of(item: Record | JournalEntry | Mapping[str, Any]) -> dict[str, Any]:
    """Those that can hold a credential, and are not empty."""
    if isinstance(item, Record | JournalEntry):
        return {name: value for name in FIELDS if (value := getattr(item, name, None))}
    return {name: value for name in FIELDS if (value := item.get(name))}


def encoded(value: object) -> str:
    """Any fields as one text, to look for masks in."""
    return msgspec.json.encode(value).decode()


def count(item: Record | JournalEntry | Mapping[str, Any]) -> int:
    """How many different masks it has."""
    said = encoded(_RECORDS_FIELDS(item) if isinstance(item, Record) else fields_of(item))
    return len(set(MASK.findall(said))) if "[masked-" in said else 0


def note(item: Record | JournalEntry) -> dict[str, int]:
    """What marks a masked record as such; nothing for any other."""
    return {KEY: number} if (number := count(item)) else {}


def written(said: Mapping[str, Any]) -> str:
    """Fields as one text, as the search for secrets reads them, and then the labels."""
    text: str = said.get("text", "")
    if title := said.get("title"):
        text += f"\n{title}"
    if metadata := said.get("metadata"):
        plain = encoded(metadata)
        text += "\n" + (credentials.unescaped(plain) if "\\" in plain else plain)
    labels = filter(None, (said.get("topic"), said.get("field"), *said.get("tags", ())))
    return "\n.\n".join((text, *labels))  # the stop keeps one label from being read as another's value


def credentials_in(said: Mapping[str, Any]) -> set[str]:
    found = credentials.find(written(said))
    if found and len(said) > 1:  # one may seem to run on into the next field
        parts = list(strings(said))
        found = [secret for secret in found if any(secret.value in part for part in parts)]
        found += [secret for part in parts for secret in credentials.find(part)]
    return {value for value, _ in found if " " in value or not LOOK_ALIKE.search(value)}


def strings(value: Any) -> Iterator[str]:
    """All that a JSON value says, with its keys and numbers."""
    if isinstance(value, dict | list | tuple):
        for part in value.items() if isinstance(value, dict) else value:
            yield from strings(part)
    elif value is not None:
        yield str(value)


def rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with each of its strings changed. A number that changes becomes a string."""
    if isinstance(value, dict):
        return {rewritten(name, change): rewritten(part, change) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(rewritten(part, change) for part in value)
    if type(value) not in (str, int, float):
        return value
    return value if (changed := change(str(value))) == str(value) else changed


def hide(text: str, masks: Masks) -> str:
    """One that could be an ordinary word is masked only where it stands as a credential."""
    for credential in sorted((value for value in masks if value in text), key=len, reverse=True):
        if credentials.stands_out(credential):
            text = text.replace(credential, masks[credential])
        else:
            text = credentials.without(text, credential, masks[credential])
    return text


def in_a_message(message: str) -> str:
    """For an error, which may quote what was given to it, and may be that the store cannot be read."""
    return hide(message, dict.fromkeys(credentials_in({"text": message}), "[masked]"))


def hidden(said: Mapping[str, Any], masks: Masks) -> dict[str, Any]:
    """Fields with their credentials masked."""

    def in_a_text(text: str) -> str:
        return hide(text, masks)

    def in_metadata(text: str) -> str:
        return masks.get(text) or hide(text, masks)  # its key may be all that marks it

    return {
        name: rewritten(value, in_metadata if name == "metadata" else in_a_text)
        for name, value in said.items()
    }
