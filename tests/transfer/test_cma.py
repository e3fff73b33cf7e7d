import hashlib
import json
import os
import subprocess
import sys

import msgspec
import pytest
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from hypothesis import given, settings
from hypothesis import strategies as st

import memgui
from memgui.errors import InvalidInputError, PassphraseError
from memgui.formats.cma import sealing
from memgui.model import new_id
from tests.support import SHARED, dump, fresh_store, needs_samples, texts, write
from tests.transfer.samples import NEW_YEAR, TEXTS, fill, same_memories

PASSPHRASE = "correct horse battery staple"


def block(data, modality="text", kind="text/plain", embedding=None):
    return {"modality": modality, "format": kind, "data": list(data), "embedding": embedding}


def curated(text, **more):
    return {"id": new_id(), "store": "episodic", "content": {"blocks": [block(text.encode())]}} | more


def archive(path, records, raw=None):
    middle = (
        records
        if raw is None
        else [
            {"kind": kind, "data": one}
            for kind, some in (("memory_record", records), ("raw_journal_record", raw))
            for one in some
        ]
    )
    body = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in middle)
    header = {"version": "1.0" if raw is None else "2.0", "timestamp": NEW_YEAR, "record_count": len(middle)}
    footer = {"checksum": hashlib.sha256(body.encode()).hexdigest()}
    return write(path, f"{json.dumps(header)}\n{body}{json.dumps(footer)}\n")


def entries(path):
    lines = map(json.loads, path.read_bytes().split(b"\n")[1:-2])
    return {one["id"]: one for one in (line.get("data", line) for line in lines)}


def holds(exported, original):
    if isinstance(original, dict):
        return all(name in exported and holds(exported[name], value) for name, value in original.items())
    return exported == original


def assert_nothing_is_lost(memory, source, target):
    memory.export(target, "cma", include_raw_journal=True, include=["secret", "sealed", "private_scratch"])
    again = entries(target)
    for entry_id, original in entries(source).items():
        exported = again[entry_id]
        if "store" in original:  # what would not survive in Cerememory is in the metadata
            ours = exported["metadata"]["_memgui"]
            assert exported["fidelity"]["decay_rate"] == 0 < exported["fidelity"]["score"] - 0.01
            assert (exported["store"] != "working", exported["emotion"]["intensity"] >= 0) == (True, True)
            exported |= {"store": ours["record"]["layer"], "fidelity": ours["cerememory"]["fidelity"]}
        for name, value in original.items():
            assert holds(exported[name], value), name


def test_the_test_vectors_hold(monkeypatch):
    prefix = bytes(range(28))
    assert (
        sealing.derive(PASSPHRASE, prefix[:16]).hex()
        == "fb53718faecf85a19e7b275f9be34aee04df4e1d6972588372cdb81441c8d1cc"
    )
    monkeypatch.setattr(sealing.os, "urandom", lambda size: prefix)
    assert b"".join(sealing.seal([b"hel", b"lo\n"], PASSPHRASE)) == prefix + bytes.fromhex(
        "36ed2c5742222a7cadb99ab925053237d054f80d8975"
    )


def test_everything_of_cerememory_comes_back(memory, tmp_path):
    linked = curated("plain", store="working", fidelity={"score": 0.001}, metadata={"a": [1]})
    link = {
        "target_id": linked["id"],
        "association_type": "causal",
        "weight": 0.25,
        "created_at": NEW_YEAR,
        "last_co_activation": NEW_YEAR,
    }
    blocks = [
        block(b"one\xe2\x80\xa8", embedding=[0.5]),
        block(b"\x89PNG", "image", "image/png"),
        block(b"{}", "structured", "application/json"),
        block(b""),
    ]
    rich = curated(
        "", content={"blocks": blocks, "summary": " padded "}, created_at="2026-01-01T00:00:00.123456789Z", access_count=2,
        last_accessed_at="2026-02-01T00:00:00.250Z", emotion={"joy": 0.9, "intensity": 1.5}, associations=[link, link | {"weight": 1.0}],
        version=3, meta={"intent": "why", "tags": ["a", " a"], "capture_status": "provided"},
    )  # fmt: skip
    picture = curated("", content={"blocks": [block(b"GIF", "image", "image/gif")]})
    turn = {
        "id": new_id(),
        "session_id": "s",
        "turn_id": "t1",
        "source": "tool_io",
        "speaker": "tool",
        "visibility": "sealed",
    }
    turn |= {
        "secrecy_level": "secret",
        "content": {"blocks": blocks, "summary": "s"},
        "suppressed": True,
        "derived_memory_ids": [rich["id"]],
    }
    source = archive(tmp_path / "in.cma", [linked, rich, picture], [turn])
    assert memory.import_files(source).imported == 4
    stored = memory.show(rich["id"])
    assert (stored.text, stored.title, stored.intensity, len(stored.attachments)) == (
        "one\u2028\n\n{}",
        "padded",
        1,
        2,
    )
    assert_nothing_is_lost(memory, source, tmp_path / "out.cma")
    assert memory.import_files(tmp_path / "out.cma").unchanged == 4

    memory.edit(rich["id"], text="edited", tags=["b"], links=[])
    memory.export(tmp_path / "edited.cma", "cma")
    edited = entries(tmp_path / "edited.cma")[rich["id"]]
    assert [bytes(one["data"]) for one in edited["content"]["blocks"]] == [b"edited", b"\x89PNG", b""]
    assert (edited["meta"]["tags"], edited["meta"]["intent"], edited["associations"]) == (["b"], "why", [])


def test_an_encrypted_archive_has_everything_of_ours(memory, other, tmp_path):
    fill(memory, tmp_path)
    result = memory.export(
        file := tmp_path / "a.bin", "cma", passphrase="sesame", include_raw_journal=True, state="all"
    )
    sealed = file.read_bytes()
    plain = ChaCha20Poly1305(sealing.derive("sesame", sealed[:16])).decrypt(sealed[16:28], sealed[28:], None)
    assert (result.left_out, result.checksum) == (0, json.loads(plain.splitlines()[-1])["checksum"])
    for wrong, cause in ((None, "give its passphrase"), ("other", "wrong")):
        with pytest.raises(PassphraseError, match=cause):
            other.import_files(write(tmp_path / "first.md", "- comes first\n"), file, passphrase=wrong)
    assert other.history() == []
    other.import_files(file, passphrase="sesame")
    same_memories(memory, other)


@settings(max_examples=15)
@given(TEXTS, st.dictionaries(st.text(max_size=3), TEXTS, max_size=2))
def test_any_text_comes_back(text, metadata):
    with fresh_store() as (store, memory), memgui.open(store.path.with_name("other.db")) as other:
        memory.remember(text, metadata=metadata)
        other.import_files(memory.export(store.path.with_name("a.cma"), "cma").path)
        same_memories(memory, other)


def test_what_cerememory_changed_comes_back_and_its_recalls_win_nothing(memory, clock, tmp_path):
    edited, recalled = (memory.remember(text, kind="belief") for text in ("edited there", "recalled there"))
    there = entries(tmp_path / memory.export(tmp_path / "a.cma", "cma").path)
    foreign = curated("old", created_at=NEW_YEAR)
    memory.import_files(archive(tmp_path / "b.cma", [foreign]))
    clock.advance(1)
    for record_id in (recalled.id, foreign["id"]):
        memory.edit(record_id, text="edited here")
    later = {"updated_at": "2026-03-01T00:00:00Z"}
    recall = later | {"access_count": 1, "last_accessed_at": later["updated_at"]}
    back = [
        there[edited.id] | later | {"content": {"blocks": [block(b"new")]}},
        there[recalled.id] | recall,
        foreign | recall,
    ]
    result = memory.import_files(archive(tmp_path / "c.cma", back))
    assert (result.updated, result.conflicts) == (1, 2)
    assert sorted(texts(memory.list())) == ["edited here", "edited here", "new"]
    assert memory.show(edited.id).kind == "belief"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace("111", "112"), "checksum does not match"),
        (lambda text: text[: text.rindex('{"checksum')], "cut short"),
        (lambda text: text.replace('"record_count": 1', '"record_count": 2'), "should hold 2"),
        (lambda text: text.replace('"1.0"', '"3.0"'), "version 3.0"),
    ],
)
def test_a_damaged_archive_is_refused_whole(memory, store, tmp_path, damage, cause):
    file, before = archive(tmp_path / "a.cma", [curated("one")]), dump(store.path)
    with pytest.raises(InvalidInputError, match=cause):
        memory.import_files(write(file, damage(file.read_text())))
    assert dump(store.path) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_archive_that_an_editor_saved_loads_but_for_its_bad_entries(memory, tmp_path, encoding):
    file = archive(tmp_path / "a.txt", [curated("one", metadata={"by": "Zoë"}), curated("two", store="deep")])
    file.write_text(file.read_text(encoding="utf-8").replace("\n", "\n\n"), encoding=encoding, newline="\r\n")
    (skip,) = memory.import_files(file).skipped
    assert (skip.where, "deep" in skip.reason, memory.list()[0].metadata["by"]) == (
        "a.txt, line 5",
        True,
        "Zoë",
    )


def test_metadata_that_was_edited_by_hand_cannot_spoil_an_archive(memory, tmp_path):
    spoiled = dict.fromkeys(
        ("fidelity", "blocks", "associations", "meta", "created_at", "version"), "nonsense"
    )
    record = memory.remember("one", metadata={"_cerememory": spoiled})
    exported = entries(tmp_path / memory.export(tmp_path / "a.cma", "cma").path)[record.id]
    assert (exported["version"], exported["associations"]) == (1, [])
    assert exported["content"] == msgspec.to_builtins({"blocks": [block(b"one")], "summary": None})


@needs_samples
def test_the_samples_import_and_cerememory_would_read_the_exports(memory, other, tmp_path):
    samples = SHARED / "samples" / "cma"
    assert memory.import_files(samples / "curated-v1.cma").imported == 8
    assert memory.import_files(samples / "bundle-v2.cma").imported == 12
    assert other.import_files(samples / "bundle-v2.encrypted.cma", passphrase=PASSPHRASE).imported == 20
    assert_nothing_is_lost(other, samples / "bundle-v2.cma", tmp_path / "again.cma")
    fill(memory, tmp_path)
    for name, passphrase in (("plain.cma", None), ("sealed.cma", "pässword")):
        memory.export(tmp_path / name, "cma", passphrase=passphrase, include_raw_journal=bool(passphrase))
        environment = os.environ | ({"CMA_PASSPHRASE": passphrase} if passphrase else {})
        check = [sys.executable, SHARED / "tools" / "cma_check.py", tmp_path / name]
        done = subprocess.run(check, env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
