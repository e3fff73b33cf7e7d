"""The tables of release 0.1.0. Its backups are compared with these, so nothing here may change."""

STATEMENTS = (
    'CREATE TABLE records ("key" INTEGER NOT NULL, seq INTEGER NOT NULL, since INTEGER NOT NULL, text_id '
    "INTEGER NOT NULL, due_at INTEGER, fades_at INTEGER, archived_reason TEXT, created_at INTEGER NOT NULL,"
    " updated_at INTEGER NOT NULL, last_recalled_at INTEGER, expires_at INTEGER, recall_count INTEGER NOT "
    "NULL, recall_days INTEGER NOT NULL, revision INTEGER NOT NULL, legal_hold INTEGER NOT NULL, important "
    "INTEGER NOT NULL, date_estimated INTEGER NOT NULL, trust REAL NOT NULL, intensity REAL NOT NULL, "
    "retention TEXT NOT NULL, layer TEXT NOT NULL, kind TEXT NOT NULL, scope TEXT NOT NULL, namespace TEXT "
    "NOT NULL, secrecy TEXT NOT NULL, origin TEXT NOT NULL, id TEXT NOT NULL, source_id INTEGER, "
    "source_line INTEGER, fingerprint INTEGER, session_id TEXT, field TEXT, topic TEXT, tags TEXT, links "
    'TEXT, attachments TEXT, PRIMARY KEY ("key")) STRICT',
    'CREATE TABLE past ("key" INTEGER NOT NULL, seq INTEGER NOT NULL, since INTEGER NOT NULL, text_id '
    "INTEGER NOT NULL, due_at INTEGER, fades_at INTEGER, archived_reason TEXT, created_at INTEGER NOT NULL,"
    " updated_at INTEGER NOT NULL, last_recalled_at INTEGER, expires_at INTEGER, recall_count INTEGER NOT "
    "NULL, recall_days INTEGER NOT NULL, revision INTEGER NOT NULL, legal_hold INTEGER NOT NULL, important "
    "INTEGER NOT NULL, date_estimated INTEGER NOT NULL, trust REAL NOT NULL, intensity REAL NOT NULL, "
    "retention TEXT NOT NULL, layer TEXT NOT NULL, kind TEXT NOT NULL, scope TEXT NOT NULL, namespace TEXT "
    "NOT NULL, secrecy TEXT NOT NULL, origin TEXT NOT NULL, id TEXT NOT NULL, source_id INTEGER, "
    "source_line INTEGER, fingerprint INTEGER, session_id TEXT, field TEXT, topic TEXT, tags TEXT, links "
    "TEXT, attachments TEXT, until_seq INTEGER NOT NULL, until INTEGER NOT NULL, PRIMARY KEY (seq)) STRICT",
    "CREATE TABLE tallies (kind TEXT, namespace TEXT, layer TEXT, scope TEXT, retention TEXT, secrecy TEXT,"
    " legal_hold INTEGER, source_id INTEGER, due_at INTEGER, archived_reason TEXT, size INTEGER NOT NULL) "
    "STRICT",
    "CREATE TABLE texts (id INTEGER NOT NULL, title TEXT, text TEXT NOT NULL, metadata TEXT, PRIMARY KEY "
    "(id)) STRICT",
    "CREATE TABLE steps (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, label TEXT NOT "
    "NULL, actor TEXT NOT NULL, tool TEXT NOT NULL, request_id TEXT, reason TEXT, at INTEGER NOT NULL, size"
    " INTEGER NOT NULL, first_seq INTEGER NOT NULL, last_seq INTEGER, root INTEGER, reverted_by INTEGER) "
    "STRICT",
    "CREATE TABLE events (seq INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL, record "
    "INTEGER NOT NULL, previous INTEGER, action TEXT NOT NULL, at INTEGER NOT NULL, effective_at INTEGER "
    "NOT NULL, reason TEXT) STRICT",
    "CREATE TABLE usage (id INTEGER NOT NULL, record INTEGER NOT NULL, at INTEGER NOT NULL, recall_count "
    "INTEGER NOT NULL, recall_days INTEGER NOT NULL, last_recalled_at INTEGER, seq INTEGER, actor TEXT, "
    "PRIMARY KEY (id)) STRICT",
    "CREATE TABLE backlinks (target TEXT NOT NULL, record INTEGER NOT NULL, PRIMARY KEY (target, record)) "
    "WITHOUT ROWID, STRICT",
    "CREATE TABLE handed_over (seq INTEGER NOT NULL, actor TEXT, tool TEXT, request_id TEXT, PRIMARY KEY "
    "(seq)) STRICT",
    "CREATE TABLE blobs (sha256 TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (sha256)) STRICT",
    'CREATE TABLE journal ("key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL, '
    "withdrawn INTEGER NOT NULL, created_at INTEGER NOT NULL, id TEXT NOT NULL, speaker TEXT NOT NULL, "
    "visibility TEXT NOT NULL, secrecy TEXT NOT NULL, source_id INTEGER, source_line INTEGER, fingerprint "
    "INTEGER, session_id TEXT, topic TEXT, metadata TEXT, text TEXT NOT NULL) STRICT",
    "CREATE TABLE sources (id INTEGER NOT NULL, path TEXT NOT NULL, digest TEXT, link INTEGER, collection "
    "INTEGER, read_only INTEGER, cut INTEGER, read_to INTEGER, stamp TEXT, problem TEXT, skipped TEXT, "
    "PRIMARY KEY (id)) STRICT",
    "CREATE TABLE links (id INTEGER NOT NULL, path TEXT NOT NULL, format TEXT NOT NULL, agent TEXT NOT "
    "NULL, project TEXT, problem TEXT, paused INTEGER NOT NULL, lost INTEGER NOT NULL, whole_at INTEGER, "
    "symlinks TEXT, PRIMARY KEY (id)) STRICT",
    "CREATE TABLE placements (id TEXT NOT NULL, source_id INTEGER NOT NULL, line INTEGER NOT NULL, "
    "fingerprint INTEGER NOT NULL, shape INTEGER NOT NULL, agreed INTEGER NOT NULL, seq INTEGER NOT NULL, "
    "present INTEGER NOT NULL, whole INTEGER NOT NULL, differs INTEGER NOT NULL, PRIMARY KEY (id)) STRICT",
    "CREATE TABLE wordings (id TEXT NOT NULL, digest BLOB NOT NULL, salt BLOB NOT NULL, lines INTEGER NOT "
    "NULL, PRIMARY KEY (id, digest)) STRICT",
    "CREATE TABLE file_versions (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, source_id INTEGER NOT NULL,"
    " at INTEGER NOT NULL, ours INTEGER NOT NULL, mode INTEGER NOT NULL, encoding TEXT NOT NULL, text TEXT)"
    " STRICT",
    'CREATE TABLE proposals ("key" INTEGER NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL, state TEXT NOT '
    "NULL, reason TEXT NOT NULL, confidence REAL NOT NULL, needs_choice INTEGER NOT NULL, created_at "
    "INTEGER NOT NULL, keep INTEGER, decided_by INTEGER, decision TEXT, details TEXT, withdrawn_by INTEGER,"
    ' PRIMARY KEY ("key")) STRICT',
    "CREATE TABLE proposal_entries (proposal INTEGER NOT NULL, entry INTEGER NOT NULL, PRIMARY KEY "
    "(proposal, entry)) WITHOUT ROWID, STRICT",
    "CREATE TABLE vectors (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, text_id INTEGER NOT NULL, part "
    "INTEGER NOT NULL, vector BLOB NOT NULL) STRICT",
    "CREATE TABLE sessions (id TEXT NOT NULL, ended_at INTEGER, dreamed_at INTEGER, PRIMARY KEY (id)) STRICT",
    "CREATE TABLE proposal_records (proposal INTEGER NOT NULL, record INTEGER NOT NULL, text_digest INTEGER"
    " NOT NULL, PRIMARY KEY (proposal, record)) WITHOUT ROWID, STRICT",
    "CREATE TABLE settings (name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (name)) STRICT",
    "CREATE TABLE local (name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (name)) STRICT",
    "CREATE TABLE tombstones (id TEXT NOT NULL, digest BLOB NOT NULL, salt BLOB NOT NULL, lines INTEGER NOT"
    " NULL, PRIMARY KEY (id, digest)) STRICT",
    "CREATE TABLE ledger (id INTEGER NOT NULL, path TEXT NOT NULL, sha256 TEXT NOT NULL, created_at INTEGER"
    " NOT NULL, holds_until INTEGER NOT NULL, size INTEGER NOT NULL, records INTEGER NOT NULL, "
    "before_restore INTEGER NOT NULL, earlier_passphrase INTEGER NOT NULL, opened_at INTEGER, PRIMARY KEY "
    "(id), UNIQUE (path)) STRICT",
    "CREATE VIRTUAL TABLE fulltext USING fts5(body, labels, content='', contentless_delete=1, "
    "tokenize='porter unicode61 remove_diacritics 2')",
    'CREATE INDEX records_changed ON records ("key" >> 15, updated_at, "key" DESC, due_at, archived_reason)',
    "CREATE INDEX records_work_notes ON records (kind) WHERE archived_reason IS NULL AND kind IN "
    "('progress', 'accomplished', 'session_summary')",
    "CREATE INDEX records_due ON records (due_at) WHERE due_at IS NOT NULL",
    "CREATE INDEX records_source ON records (source_id) WHERE source_id IS NOT NULL",
    "CREATE INDEX records_subject ON records (field, topic, namespace) WHERE field IS NOT NULL",
    "CREATE INDEX records_session ON records (session_id) WHERE session_id IS NOT NULL",
    "CREATE INDEX records_doubted ON records (trust) WHERE archived_reason IS NULL AND trust < 0.5",
    'CREATE INDEX records_fading ON records ("key" >> 15, fades_at, due_at, archived_reason) WHERE fades_at'
    " IS NOT NULL",
    "CREATE UNIQUE INDEX records_id ON records (id)",
    "CREATE INDEX records_episodes ON records (recall_count) WHERE archived_reason IS NULL AND layer = "
    "'episodic'",
    'CREATE INDEX past_record ON past ("key")',
    "CREATE INDEX steps_open ON steps (id) WHERE last_seq IS NULL",
    "CREATE INDEX steps_actor ON steps (actor)",
    "CREATE INDEX usage_record ON usage (record)",
    "CREATE INDEX backlinks_record ON backlinks (record)",
    "CREATE UNIQUE INDEX journal_id ON journal (id)",
    "CREATE INDEX journal_session ON journal (session_id, created_at)",
    "CREATE INDEX journal_step ON journal (step)",
    "CREATE INDEX sources_digest ON sources (digest)",
    "CREATE UNIQUE INDEX sources_path ON sources (path)",
    "CREATE INDEX sources_link ON sources (link) WHERE link IS NOT NULL",
    "CREATE INDEX placements_source ON placements (source_id)",
    "CREATE INDEX file_versions_source ON file_versions (source_id)",
    "CREATE UNIQUE INDEX proposals_id ON proposals (id)",
    "CREATE INDEX proposals_decided ON proposals (decided_by) WHERE decided_by IS NOT NULL",
    "CREATE INDEX proposals_state ON proposals (state, kind)",
    "CREATE INDEX proposal_entries_entry ON proposal_entries (entry)",
    "CREATE INDEX vectors_text ON vectors (text_id)",
    "CREATE INDEX proposal_records_record ON proposal_records (record)",
    "CREATE UNIQUE INDEX tallies_group ON tallies (kind, namespace, layer, scope, retention, secrecy, "
    "legal_hold, ifnull(source_id, ''), ifnull(due_at, ''), ifnull(archived_reason, ''))",
    "CREATE TRIGGER tally_added AFTER INSERT ON records BEGIN INSERT INTO tallies VALUES (new.kind, "
    "new.namespace, new.layer, new.scope, new.retention, new.secrecy, new.legal_hold, new.source_id, "
    "new.due_at, new.archived_reason, 1) ON CONFLICT DO UPDATE SET size = size + 1; END",
    "CREATE TRIGGER tally_removed AFTER DELETE ON records BEGIN INSERT INTO tallies VALUES (old.kind, "
    "old.namespace, old.layer, old.scope, old.retention, old.secrecy, old.legal_hold, old.source_id, "
    "old.due_at, old.archived_reason, -1) ON CONFLICT DO UPDATE SET size = size + -1; END",
    "CREATE TRIGGER tally_moved AFTER UPDATE OF kind, namespace, layer, scope, retention, secrecy, "
    "legal_hold, source_id, due_at, archived_reason ON records BEGIN INSERT INTO tallies VALUES (new.kind, "
    "new.namespace, new.layer, new.scope, new.retention, new.secrecy, new.legal_hold, new.source_id, "
    "new.due_at, new.archived_reason, 1) ON CONFLICT DO UPDATE SET size = size + 1; INSERT INTO tallies "
    "VALUES (old.kind, old.namespace, old.layer, old.scope, old.retention, old.secrecy, old.legal_hold, "
    "old.source_id, old.due_at, old.archived_reason, -1) ON CONFLICT DO UPDATE SET size = size + -1; END",
    "CREATE TRIGGER tally_emptied AFTER UPDATE ON tallies WHEN new.size = 0 BEGIN DELETE FROM tallies WHERE"
    " rowid = new.rowid; END",
)
