"""The backup file: a header, a wrapped key, and the compressed store as an authenticated stream.

`docs/backups.md` gives the layout.
"""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import BinaryIO

import zstandard
from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from msgspec import Struct

from memgui.backup.keys import BackupKey, Derivation
from memgui.errors import BackupError, PassphraseError
from memgui.util.times import from_micros, to_micros

MAGIC = b"MEMGUIBK"
VERSION = 1
_HEADER = struct.Struct(">8sH16sIIIQQ")
_WRAPPED_KEY_BYTES = 80
_PREAMBLE_BYTES = _HEADER.size + _WRAPPED_KEY_BYTES + 4
_CHUNK = 1 << 20
_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_DAMAGED = "The backup is damaged or cut short: it is not as it was written."

OnFraction = Callable[[float], None]


class BackupHeader(Struct, frozen=True):
    """The unencrypted start of a backup file."""

    derivation: Derivation
    created_at: datetime
    size: int
    """Of the store inside, in bytes."""

    def packed(self) -> bytes:
        argon = self.derivation
        parameters = argon.salt, argon.memory_kib, argon.passes, argon.lanes
        return _HEADER.pack(MAGIC, VERSION, *parameters, to_micros(self.created_at), self.size)


def write(
    plain: BinaryIO, target: BinaryIO, header: BackupHeader, key: BackupKey, on_fraction: OnFraction
) -> bytes:
    """Write `plain` to `target` as a backup, under a fresh file key.

    Returns that key, so that the file can be read back.
    """
    file_key, packed = Cobblestone256Encryptor.generate_key(), header.packed()
    preamble = packed + _SUITE.encrypt(file_key, key.public_key(), info=packed)
    target.write(preamble + zlib.crc32(preamble).to_bytes(4))
    encryptor = Cobblestone256Encryptor(file_key, context=packed)
    # At its own job size, zstd's buffers take more memory than all the rest of a backup.
    parameters = zstandard.ZstdCompressionParameters.from_level(
        3, write_checksum=1, threads=2, job_size=2 * _CHUNK
    )
    compressor = zstandard.ZstdCompressor(compression_params=parameters).compressobj(header.size)
    while chunk := plain.read(_CHUNK):
        on_fraction(plain.tell() / header.size)
        target.write(encryptor.update(compressor.compress(chunk)))
    target.write(encryptor.update(compressor.flush()) + encryptor.finalize())
    return file_key


def read_header(source: BinaryIO) -> tuple[BackupHeader, bytes]:
    """Read a backup's header and wrapped key. Their CRC is what tells damage from a wrong passphrase."""
    preamble = source.read(_PREAMBLE_BYTES)
    if not preamble.startswith(MAGIC):
        raise BackupError("This is not a memgui backup, or its beginning is damaged.")
    intact = len(preamble) == _PREAMBLE_BYTES and zlib.crc32(preamble[:-4]).to_bytes(4) == preamble[-4:]
    if (version := int.from_bytes(preamble[8:10])) > VERSION:
        newer = f"This backup was made by a newer memgui (format {version})"
        raise BackupError(f"{newer}. Upgrade memgui to open it." if intact else f"{newer}, or is damaged.")
    if not intact or version != VERSION:
        raise BackupError(_DAMAGED)
    _, _, salt, memory_kib, passes, lanes, created_at, size = _HEADER.unpack_from(preamble)
    if created_at > 10**17:
        raise BackupError(_DAMAGED)
    header = BackupHeader(Derivation(salt, memory_kib, passes, lanes), from_micros(created_at), size)
    return header, preamble[_HEADER.size : -4]


def unwrap(header: BackupHeader, wrapped_key: bytes, passphrase: str) -> bytes:
    """Decrypt the file key with the passphrase."""
    try:
        return _SUITE.decrypt(wrapped_key, header.derivation.private_key(passphrase), info=header.packed())
    except InvalidTag:
        raise PassphraseError("The passphrase is wrong for this backup.") from None


def read_body(
    source: BinaryIO, header: BackupHeader, file_key: bytes, on_fraction: OnFraction
) -> Iterator[bytes]:
    """Yield the store's bytes, decrypted and decompressed.

    They are known to be whole only once the iterator has ended without an error.
    """
    decrypted, size = io.BufferedReader(_Decrypting(source, header, file_key)), 0
    try:
        reader = zstandard.ZstdDecompressor().stream_reader(decrypted, read_across_frames=True)
        while chunk := reader.read(_CHUNK):
            if (size := size + len(chunk)) > header.size:
                break
            on_fraction(size / header.size)
            yield chunk
    except (InvalidTag, zstandard.ZstdError):
        raise BackupError(_DAMAGED) from None
    if size != header.size:
        raise BackupError(_DAMAGED)


class _Decrypting(io.RawIOBase):
    def __init__(self, source: BinaryIO, header: BackupHeader, file_key: bytes) -> None:
        self._source = source
        self._decryptor = Cobblestone256Decryptor(file_key, context=header.packed())
        self._ready = memoryview(b"")
        self._ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while not self._ready and not self._ended:
            chunk = self._source.read(_CHUNK)
            self._ended = not chunk
            self._ready = memoryview(self._decryptor.update(chunk) if chunk else self._decryptor.finalize())
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size
