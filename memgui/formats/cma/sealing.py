"""Cerememory's encryption: the whole archive as one ChaCha20-Poly1305 message.

The library's AEAD takes a message only whole, so its two halves are used here as RFC 8439 joins them.
"""

import hashlib
import os
import struct
from collections.abc import Iterable, Iterator
from typing import IO

from argon2.low_level import Type, hash_secret_raw
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.poly1305 import Poly1305

from memgui.errors import PassphraseError

_SALT, _PREFIX, _TAG = 16, 28, 16
_CHUNK = 1 << 20


def derive(passphrase: str, salt: bytes) -> bytes:
    secret = passphrase.encode(errors="surrogateescape")
    base = hash_secret_raw(secret, b"cerememory-archive-v2", 3, 65536, 1, 32, Type.ID)
    return hashlib.sha256(hashlib.sha256(salt + base).digest() + b"cerememory-archive-key-v2\x01").digest()


class _Message:
    def __init__(self, passphrase: str, prefix: bytes) -> None:
        stream = algorithms.ChaCha20(derive(passphrase, prefix[:_SALT]), bytes(4) + prefix[_SALT:])
        self.cipher = Cipher(stream, None).encryptor()
        self.mac = Poly1305(self.cipher.update(bytes(64))[:32])

    def end(self, size: int) -> Poly1305:
        self.mac.update(bytes(-size % 16) + struct.pack("<QQ", 0, size))
        return self.mac


def seal(chunks: Iterable[bytes], passphrase: str) -> Iterator[bytes]:
    yield (prefix := os.urandom(_PREFIX))
    message, size = _Message(passphrase, prefix), 0
    for chunk in chunks:
        size += len(chunk)
        message.mac.update(sealed := message.cipher.update(chunk))
        yield sealed
    yield message.end(size).finalize()


def unseal(source: IO[bytes], file_size: int, passphrase: str) -> Iterator[bytes]:
    """The plaintext. It may be used only once the iterator has ended without an error."""
    message, size = _Message(passphrase, source.read(_PREFIX)), file_size - _PREFIX - _TAG
    for start in range(0, size, _CHUNK):
        message.mac.update(chunk := source.read(min(_CHUNK, size - start)))
        yield message.cipher.update(chunk)
    try:
        message.end(size).verify(source.read(_TAG))
    except InvalidSignature:
        raise PassphraseError("The passphrase is wrong for this archive, or the file is damaged.") from None
