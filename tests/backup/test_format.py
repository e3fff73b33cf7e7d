"""`fixtures/version-1.memgui` must open for good. Never make it anew."""

import io
import struct
import unicodedata
import zlib
from pathlib import Path

import zstandard
from argon2.low_level import Type, hash_secret_raw
from cryptography.cobblestone import Cobblestone256Decryptor
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from memgui.backup import container
from memgui.memories import browsing
from tests.support import sql, texts

FIXTURE = Path(__file__).parent / "fixtures" / "version-1.memgui"
PASSPHRASE = "vérsion one"


def read_as_documented(data, passphrase):
    """A reader that knows only docs/backups.md."""
    header = data[:54]
    magic, version, salt, memory, passes, lanes, _, size = struct.unpack(">8sH16sIIIQQ", header)
    assert (magic, version, zlib.crc32(data[:134]).to_bytes(4)) == (b"MEMGUIBK", 1, data[134:138])
    seed = hash_secret_raw(
        unicodedata.normalize("NFC", passphrase).encode(), salt, passes, memory, lanes, 32, Type.ID
    )
    suite = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
    key = suite.decrypt(data[54:134], X25519PrivateKey.from_private_bytes(seed), info=header)
    body = Cobblestone256Decryptor(key, context=header)
    return zstandard.decompress(body.update(data[138:]) + body.finalize(), size)


def test_version_one_opens_with_memgui_and_from_the_manual(memory, tmp_path):
    source = io.BytesIO(FIXTURE.read_bytes())
    header, wrapped = container.read_header(source)
    database = b"".join(
        container.read_body(source, header, container.unwrap(header, wrapped, PASSPHRASE), lambda done: None)
    )
    assert database == read_as_documented(source.getvalue(), PASSPHRASE)
    (file := tmp_path / "inside.db").write_bytes(database)
    assert ("Staging listens on port 5433",) in sql(file, "SELECT text FROM texts")
    assert read_as_documented(memory.backup(passphrase="today").read_bytes(), "today").startswith(
        b"SQLite format 3"
    )


def test_version_one_restores_whole(memory, store):
    memory.restore(FIXTURE, PASSPHRASE)
    record = memory.get("database", "port")
    assert (record.text, record.tags, record.metadata, record.legal_hold) == (
        "Staging listens on port 5433",
        ("staging",),
        {"by": "ops"},
        True,
    )
    assert memory.history(record.id)[0].after.text == "Staging listens on port 5432"
    assert browsing.attachment_data(store, *record.attachments) == b"attached"
    assert (texts(memory.journal()), texts(memory.proposals())) == (["Hello"], ["Tests need Redis"])
    assert len(memory.search("redis")) == 2
