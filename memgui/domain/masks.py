"""The mask that stands for a credential, such as `[masked-3fa9c1d2]`, and putting it into a memory's fields.

Its digits are a keyed hash. They say which credential goes back in its place, and nothing of what that is.
"""

import hmac
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec

from memgui.model import TOPIC_SEPARATOR, JournalEntry, Record
from memgui.util import credentials
from memgui.util.credentials import Secret

FIELDS = ("text", "title", "topic", "field", "tags", "metadata")
_RECORDS_FIELDS = attrgetter(*FIELDS)
KEY = "masked"
"""Under this name, a record on its way out says how many credentials it has masked."""
MASK = re.compile(r"\[masked-[0-9a-f]{8}\]")
LOOK_ALIKE = re.compile(r"\[\s*masked\b|masked\\?-[0-9a-f]{3}", re.IGNORECASE)
"""A mask, or what an editor or a model may make of one."""
_FILE_NAME = re.compile(r"[^/\\]+$")
_LINK_TARGET = re.compile(r"(?<=\]\()[^)\n]+")
NAME_WORDS, NAME_LENGTH = 6, 60
"""Where the name of a new topic file is cut off."""
_SHORTEST_START = 4

Masks = Mapping[str, str]
"""By credential."""


def mask(key: bytes, credential: str) -> str:
    """The mask that stands for a credential under this key."""
    return f"[masked-{hmac.digest(key, credential.encode(errors='replace'), 'sha256')[:4].hex()}]"


def fields_of(item: Record | JournalEntry | Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a memory or journal entry that can hold a credential, less the empty ones."""
    if isinstance(item, Record | JournalEntry):
        return {name: value for name in FIELDS if (value := getattr(item, name, None))}
    return {name: value for name in FIELDS if (value := item.get(name))}


def encoded(value: object) -> str:
    """Any fields as one text, to look for masks in."""
    return msgspec.json.encode(value).decode()


def count(item: Record | JournalEntry | Mapping[str, Any]) -> int:
    """How many different masks a memory or journal entry has."""
    said = encoded(_RECORDS_FIELDS(item) if isinstance(item, Record) else fields_of(item))
    return len(set(MASK.findall(said))) if "[masked-" in said else 0


def note(item: Record | JournalEntry) -> dict[str, int]:
    """The extra field that says how many masks a record has. Empty if it has none."""
    return {KEY: number} if (number := count(item)) else {}


def written(said: Mapping[str, Any]) -> str:
    """Join fields into the one text that is searched for secrets: text, title, metadata and then labels."""
    text: str = said.get("text", "")
    if title := said.get("title"):
        text += f"\n{title}"
    if metadata := said.get("metadata"):
        plain = encoded(metadata)
        text += "\n" + (credentials.unescaped(plain) if "\\" in plain else plain)
    labels = filter(None, (said.get("topic"), said.get("field"), *said.get("tags", ())))
    return "\n.\n".join((text, *labels))  # the stop keeps one label from being read as another's value


def credentials_in(said: Mapping[str, Any]) -> set[str]:
    """The credentials in a memory's fields, other than masks."""
    found = credentials.find(written(said))
    if found and len(said) > 1:  # one may seem to run on into the next field
        parts = list(strings(said))
        found = [secret for secret in found if any(secret.value in part for part in parts)]
        found += [secret for part in parts for secret in credentials.find(part)]
    found += under_labels(said)
    return {value for value, _ in found if " " in value or not LOOK_ALIKE.search(value)}


def under_labels(said: Mapping[str, Any]) -> list[Secret]:
    """The credentials in a text that only its field, its title or its last heading shows to be such."""
    heading = (said.get("topic") or "").rpartition(TOPIC_SEPARATOR)[2]
    labels = filter(None, (said.get("field"), said.get("title"), heading))
    return [secret for label in labels for secret in credentials.under(label, said.get("text", ""))]


def by_labels(said: Mapping[str, Any]) -> list[Secret]:
    """The credentials that a reading of the text, title and metadata misses: in the labels, or under them."""
    labels = filter(None, (said.get("topic"), said.get("field"), *said.get("tags", ())))
    return [*(secret for label in labels for secret in _in_a_label(label)), *under_labels(said)]


@lru_cache(maxsize=4096)
def _in_a_label(label: str) -> list[Secret]:
    return credentials.find(label)


def strings(value: Any) -> Iterator[str]:
    """Yield every key and value in a JSON value as a string, numbers included."""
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
    """The text with each credential replaced by its mask.

    One that could be an ordinary word is masked only where it stands as a credential.
    """
    for credential in sorted((value for value in masks if value in text), key=len, reverse=True):
        if credentials.stands_out(credential):
            text = text.replace(credential, masks[credential])
        else:
            text = credentials.without(text, credential, masks[credential])
    return text


def hide_in_path(path: str, masks: Masks) -> str:
    """The path with its credentials masked, also as a file's name spells them.

    That may be in any case, with hyphens for signs, or cut short.
    """
    path = hide(path, {value: mask for value, mask in masks.items() if credentials.stands_out(value)})
    if not (name := _FILE_NAME.search(path)):
        return path
    stem, dot, suffix = name[0].rpartition(".") if "." in name[0] else (name[0], "", "")
    for credential in sorted(masks, key=len, reverse=True):
        spelled = "-".join(re.findall("[a-z0-9]+", credential.lower()))
        if len(spelled) >= _SHORTEST_START:
            stem = _without_spelling(stem, spelled, masks[credential], is_cut=_may_be_cut(stem))
    return path[: name.start()] + stem + dot + suffix


def _may_be_cut(stem: str) -> bool:
    """Whether a name is as long as those that `sources save` makes can be."""
    return stem.count("-") >= NAME_WORDS - 1 or len(stem) >= NAME_LENGTH


def _without_spelling(stem: str, spelled: str, mask: str, *, is_cut: bool) -> str:
    plain = re.sub("[^A-Za-z0-9]", "-", stem).lower()
    unnumbered = re.sub(r"-\d+$", "", plain)
    for start in (word.start() for word in re.finditer("[a-z0-9]+", plain)):
        if plain.startswith(spelled, start):
            return (
                stem[:start]
                + mask
                + _without_spelling(stem[start + len(spelled) :], spelled, mask, is_cut=is_cut)
            )
        for rest in (plain[start:], unnumbered[start:]):
            # An ordinary word with which a password happens to begin would give that away if it were masked.
            may_be_its_start = is_cut or credentials.stands_out(rest)
            if may_be_its_start and len(rest) >= _SHORTEST_START and spelled.startswith(rest):
                return stem[:start] + mask + stem[start + len(rest) :]
    return stem


def in_a_message(message: str) -> str:
    """An error message with its credentials replaced by `[masked]`.

    An error may quote what was given to it. These masks need no key, since the error may be that the store
    cannot be read.
    """
    return hide(message, dict.fromkeys(credentials_in({"text": message}), "[masked]"))


def hidden(said: Mapping[str, Any], masks: Masks) -> dict[str, Any]:
    """Fields with their credentials masked."""

    def in_a_text(text: str) -> str:
        return hide(text, masks)

    def in_metadata(text: str) -> str:
        if text in masks:  # its key may be all that marks it
            return masks[text]
        return _LINK_TARGET.sub(lambda target: hide_in_path(target[0], masks), hide(text, masks))

    return {
        name: rewritten(value, in_metadata if name == "metadata" else in_a_text)
        for name, value in said.items()
    }
