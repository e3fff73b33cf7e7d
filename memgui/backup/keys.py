"""From a passphrase to a key pair. The store keeps only the public half, so backing up needs no secret."""

import hashlib
import os
import unicodedata

import msgspec
from argon2.exceptions import HashingError
from argon2.low_level import Type, hash_secret_raw
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from msgspec import Struct

from memgui.errors import BackupError, PassphraseError

MAX_MEMORY_KIB = 1 << 20
MAX_PASSES = 10
MAX_LANES = 64
MEMORY_KIB = 256 << 10


class Derivation(Struct, frozen=True):
    """Argon2id's inputs, apart from the passphrase."""

    salt: bytes
    memory_kib: int
    passes: int = 3
    lanes: int = 4

    def private_key(self, passphrase: str) -> X25519PrivateKey:
        if self.memory_kib > MAX_MEMORY_KIB or self.passes > MAX_PASSES:
            raise BackupError("This backup asks for more than the limit of 1 GiB or 10 passes of Argon2.")
        if not (self.passes and 1 <= self.lanes <= MAX_LANES and self.memory_kib >= 8 * self.lanes):
            raise BackupError("This backup's Argon2 parameters are not valid.")
        if not passphrase.strip():
            raise PassphraseError("The passphrase is empty.")
        # Keyboards differ in how they encode "é"; the same passphrase must open it everywhere.
        secret = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
        try:
            seed = hash_secret_raw(secret, self.salt, self.passes, self.memory_kib, self.lanes, 32, Type.ID)
        except HashingError:
            raise BackupError(
                f"The passphrase takes {self.memory_kib >> 10:,} MiB of memory, which is more than is free."
            ) from None
        return X25519PrivateKey.from_private_bytes(seed)


class BackupKey(Struct, frozen=True):
    """The public key that backups are encrypted to, and how it was derived from the passphrase."""

    derivation: Derivation
    public: bytes
    checksum: bytes

    @classmethod
    def create(cls, passphrase: str) -> "BackupKey":
        derivation = Derivation(os.urandom(16), MEMORY_KIB)
        public = derivation.private_key(passphrase).public_key().public_bytes_raw()
        return cls(derivation, public, _checksum(derivation, public))

    def public_key(self) -> X25519PublicKey:
        # One flipped bit here would silently make every later backup impossible to open.
        if self.checksum != _checksum(self.derivation, self.public):
            raise BackupError("The backup key in the store is damaged. Set a new passphrase.")
        return X25519PublicKey.from_public_bytes(self.public)

    def check(self, passphrase: str) -> None:
        """Raise unless this is the passphrase that the key was made from."""
        if self.derivation.private_key(passphrase).public_key() != self.public_key():
            raise PassphraseError("That is not this store's backup passphrase.")


def _checksum(derivation: Derivation, public: bytes) -> bytes:
    return hashlib.sha256(msgspec.json.encode(msgspec.structs.astuple(derivation)) + public).digest()
