"""What release 0.1.0 stored opens whole, and the next change of the tables cannot harm it."""

import re

import msgspec
import pytest
from pysqlite3 import dbapi2 as sqlite
from sqlalchemy import create_engine

import memgui
from memgui.errors import StoreError
from memgui.memories import browsing
from memgui.store import migrations, schema
from tests.store import version_1
from tests.store.version_1 import EXPECTED
from tests.support import dump, sql, texts

# What becomes of each table's rows. A new table needs its place here, and the code that this promises.
FATES = {
    "erased with its record, redacted and rolled back": {
        *("records", "past", "texts", "journal", "vectors", "usage", "backlinks", "blobs", "tallies"),
        *("events", "steps", "proposals", "proposal_records", "proposal_entries", "sources", "secret_marks"),
    },
    "erased with its record, and written only as a step ends": {
        *("file_versions", "placements", "wordings", "sessions", "unsplit", "unlinked_placements"),
    },
    "kept by a restore": {"local", "tombstones", "ledger"},
    "free of memories' text": {"settings", "links", "landmarks", "step_links", "handed_over"},
}


def said(value):
    """As JSON, without what depends on today's date, and without fields that 0.1.0 did not have."""

    def plain(one):
        if isinstance(one, dict):
            return {name: plain(item) for name, item in one.items() if name not in ("fidelity", "fades_at")}
        return list(map(plain, one)) if isinstance(one, list) else one

    return plain(msgspec.json.decode(msgspec.json.encode(value)))


def restricted(found, expected):
    if isinstance(found, dict) and isinstance(expected, dict):
        return {name: restricted(found.get(name), one) for name, one in expected.items()}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(restricted, found, expected))
    return found


def assert_whole(memory):
    found = {
        "records": memory.list(state="all"),
        "history": memory.history(),
        "journal": memory.journal(),
        "proposals": memory.proposals(),
        "versions": [
            one for source in memory.sources().list() for one in memory.sources().versions(source.path)
        ],
    }
    for name, values in found.items():
        expected = said(EXPECTED[name])
        assert restricted(said(values), expected) == expected, name
    (logo,) = memory.search("logo")
    assert browsing.attachment_data(memory._store, *logo.attachments) == b"a logo"
    first = memory.history(memory.get("network", "port").id)[0]
    assert memory.show(first.record_id, as_of=first.seq).text == "The VPN listens on port 1194"
    assert memory._store.is_sound()


@pytest.fixture
def no_sync(monkeypatch):
    """The linked files of the fixture are not here."""
    monkeypatch.setattr("memgui.sources.sync.syncing.active", lambda store: [])


def test_a_version_1_store_opens_whole(path, no_sync):
    vectors = sql(version_1.unpack(path), "SELECT * FROM vectors")
    with memgui.open(path, actor="user") as memory:
        assert_whole(memory)
        assert len(memory.backups()) == 1
    assert len(vectors) == 22
    assert sql(path, "SELECT * FROM vectors") == vectors


def test_a_version_1_backup_restores_whole(memory, path, no_sync):
    memory.restore(version_1.BACKUP, version_1.PASSPHRASE)
    assert_whole(memory)
    assert sql(path, "SELECT count(*) FROM vectors") == [(22,)]


def test_the_upgrade_keeps_one_copy_of_the_store_as_it_was_and_writes_to_no_linked_file(path, home):
    before = dump(version_1.with_its_files(path, home), without=())
    for _ in range(2):
        memgui.open(path, actor="user").close()
    (copy,) = path.parent.glob("*-private/replaced-*")
    assert (dump(copy, without=()), sql(copy, "PRAGMA user_version")) == (before, [(1,)])
    assert {name: (home / name).read_text("utf-8") for name in EXPECTED["files"]} == EXPECTED["files"]


def structure(connection):
    found = {}
    for kind, name, text in connection.execute("SELECT type, name, sql FROM sqlite_schema"):
        if kind == "table":
            options = connection.execute("SELECT wr, strict FROM pragma_table_list(?)", (name,)).fetchone()
            columns = connection.execute("SELECT * FROM pragma_table_xinfo(?)", (name,)).fetchall()
            found[name] = columns, options, "AUTOINCREMENT" in text
        else:
            found[name] = text and re.sub(r"\s+", " ", text)
    return found


def test_all_migrations_together_build_the_tables_that_the_code_uses(store):
    engine = create_engine("sqlite://", module=sqlite)
    with engine.connect() as declared, store.outside_transaction() as migrated:
        schema.metadata.create_all(declared)
        wanted, built = (structure(one.connection.driver_connection) for one in (declared, migrated))
    engine.dispose()
    undeclared = [name for name in built if name.startswith(("fulltext", "tally_", "tallies_group"))]
    assert {name: one for name, one in built.items() if name not in undeclared} == wanted


def test_every_table_has_a_fate():
    assert sorted(name for names in FATES.values() for name in names) == sorted(schema.metadata.tables)


def test_a_new_column_does_not_shift_the_past(memory, path):
    record = memory.remember("first")
    for table in ("records", "past"):
        sql(path, f"ALTER TABLE {table} ADD COLUMN added INTEGER")
    memory.edit(record.id, text="second")
    assert texts(memory.list(as_of=1)) == ["first"]
    assert sql(path, "SELECT until_seq, added FROM past") == [(2, None)]


def test_a_running_process_stops_writing_once_a_later_memgui_has_upgraded_the_store(memory, path):
    memory.remember("before")
    sql(path, f"PRAGMA user_version = {len(migrations.MIGRATIONS) + 1}")
    with pytest.raises(StoreError, match="Start memgui again"):
        memory.remember("after")
    assert sql(path, "SELECT text FROM texts") == [("before",)]


def test_the_steps_of_0_1_0_get_their_purpose_from_their_labels(path):
    labels = {
        "Undo: Edit a memory": "undo",
        "Redo: Save to a linked source": "redo",
        "Restore revision 2": "revert",
    }
    labels |= {
        "Save to a linked source": "save",
        "Approve 2 proposals without review": "unreviewed",
        "Import 1 file": None,
    }
    version_1.unpack(path)
    for step, label in enumerate(labels, 1):
        sql(path, f"UPDATE steps SET label = '{label}' WHERE id = {step}")
    memgui.open(path).close()
    assert dict(sql(path, f"SELECT label, purpose FROM steps WHERE id <= {len(labels)}")) == labels
