"""What every reader yields."""

import hashlib
from typing import Any

import msgspec
from msgspec import Struct

_canonical = msgspec.json.Encoder(order="sorted").encode


class Entry(Struct, frozen=True, gc=False):
    """One memory or journal entry as a file gives it: cleaned fields, and no defaults yet."""

    values: dict[str, Any]
    line: int
    fingerprint: int
    is_journal: bool = False


class Skip(Struct, frozen=True):
    where: str
    reason: str


def fingerprint(content: object) -> int:
    """Tells one entry of a file from the others. 52 bits, so that JSON carries it exactly."""
    return int.from_bytes(hashlib.blake2b(_canonical(content), digest_size=7).digest()) >> 4
