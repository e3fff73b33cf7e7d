"""The migration from the store of release 0.1.0. It reads and writes no file but the store."""

import zlib

from memgui.store.query import fulltext
from memgui.store.records import secret_marks
from memgui.store.transaction import Transaction

_STATEMENTS = (
    "ALTER TABLE tombstones ADD COLUMN head INTEGER",
    "ALTER TABLE tombstones ADD COLUMN places TEXT",
    "CREATE INDEX tombstones_digest ON tombstones (salt, digest)",
    "CREATE INDEX tombstones_head ON tombstones (head) WHERE head IS NOT NULL",
    "CREATE INDEX tombstones_placeless ON tombstones (lines) WHERE places IS NULL",
    "DELETE FROM tombstones WHERE id LIKE '% with additions'",  # the placements now say as much
    "ALTER TABLE steps ADD COLUMN purpose TEXT",
    "UPDATE steps SET purpose = CASE WHEN label GLOB 'Undo: *' THEN 'undo' WHEN label GLOB 'Redo: *' THEN "
    "'redo' WHEN label GLOB 'Restore revision *' THEN 'revert' WHEN label GLOB 'Save to *' THEN 'save' "
    "WHEN label GLOB '* without review' THEN 'unreviewed' END",
    "ALTER TABLE file_versions ADD COLUMN checksum INTEGER",
    "ALTER TABLE file_versions ADD COLUMN same_as INTEGER",
    "CREATE INDEX file_versions_text ON file_versions (source_id, checksum) WHERE checksum IS NOT NULL",
    "UPDATE file_versions SET checksum = crc(text) WHERE text IS NOT NULL",
    "UPDATE file_versions SET same_as = (SELECT min(id) FROM file_versions AS earlier WHERE earlier.id < "
    "file_versions.id AND earlier.source_id = file_versions.source_id AND earlier.checksum = "
    "file_versions.checksum AND earlier.text = file_versions.text) WHERE text IS NOT NULL",
    "UPDATE file_versions SET text = NULL, checksum = NULL WHERE same_as IS NOT NULL",
    "CREATE TABLE landmarks (link INTEGER NOT NULL, places TEXT NOT NULL, PRIMARY KEY (link)) STRICT",
    "CREATE TABLE secret_marks (id TEXT NOT NULL, part TEXT NOT NULL, digest INTEGER NOT NULL, "
    "PRIMARY KEY (id, part, digest)) WITHOUT ROWID, STRICT",
    "CREATE INDEX secret_marks_digest ON secret_marks (part, digest)",
    "CREATE TABLE unsplit (id TEXT NOT NULL, PRIMARY KEY (id)) STRICT",
    "INSERT INTO unsplit SELECT records.id FROM sources JOIN records ON records.source_id = sources.id "
    "WHERE path LIKE '%.md%' OR path LIKE '%.markdown%' OR path LIKE '%.cursorrules%'",
    # Some encodings and markers are read otherwise too.
    "UPDATE sources SET stamp = 'unread' WHERE stamp IS NOT NULL AND link IN "
    "(SELECT id FROM links WHERE format IN ('markdown', 'hermes', 'codex', 'mcp-memory'))",
    "CREATE TABLE step_links (step INTEGER NOT NULL, path TEXT NOT NULL, format TEXT NOT NULL, "
    "agent TEXT NOT NULL, project TEXT, linked INTEGER NOT NULL, first_sync INTEGER, "
    "PRIMARY KEY (step, path)) STRICT",
    "CREATE TABLE unlinked_placements (id TEXT NOT NULL, step INTEGER NOT NULL, link TEXT NOT NULL, "
    "file TEXT NOT NULL, read_only INTEGER NOT NULL, alone INTEGER NOT NULL, placement TEXT NOT NULL, "
    "PRIMARY KEY (id)) STRICT",
)


def migrate(tx: Transaction) -> None:
    tx.define("crc", lambda text: zlib.crc32(text.encode()))
    for statement in _STATEMENTS:
        tx.sql(statement)
    secret_marks.rebuild(tx, list(tx.sql("SELECT id FROM records WHERE secrecy = 'secret'").scalars()))
    if secret_marks.exist(tx):
        tx.set_local(secret_marks.UNAPPLIED, True)
    fulltext.index_folded_letters(tx)
