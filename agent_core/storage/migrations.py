"""The database's history. Its version is the number of these that have been applied.

A released migration is never edited: add another.
"""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE chats (
            id TEXT PRIMARY KEY,
            title TEXT NOT NULL DEFAULT '',
            created REAL NOT NULL,
            updated REAL NOT NULL,
            head INTEGER,
            last_seq INTEGER NOT NULL DEFAULT 0,
            open_run TEXT,
            local_only INTEGER NOT NULL DEFAULT 0,
            incognito INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX chats_by_update ON chats (updated)",
        "CREATE INDEX chats_with_open_run ON chats (id) WHERE open_run IS NOT NULL",
        "CREATE INDEX incognito_chats ON chats (updated) WHERE incognito",
        """CREATE TABLE events (
            chat TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
            seq INTEGER NOT NULL,
            type TEXT NOT NULL,
            passing INTEGER NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (chat, seq)
        )""",
        "CREATE INDEX lasting_events ON events (chat, passing, seq)",
    ),
    (
        """CREATE TABLE memories (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            quote TEXT NOT NULL,
            chat TEXT NOT NULL,
            created REAL NOT NULL,
            local_only INTEGER NOT NULL,
            about_files INTEGER NOT NULL
        )""",
        """CREATE VIRTUAL TABLE memory_terms
            USING fts5 (terms, tokenize = 'porter unicode61 remove_diacritics 2')""",
        """CREATE TRIGGER forget_terms AFTER DELETE ON memories
            BEGIN DELETE FROM memory_terms WHERE rowid = old.id; END""",
        """CREATE TRIGGER forget_chat AFTER DELETE ON chats
            BEGIN DELETE FROM memories WHERE chat = old.id; END""",
    ),
    (
        "ALTER TABLE chats ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE chats ADD COLUMN deleted REAL",
        "CREATE INDEX chats_by_pin ON chats (pinned, updated)",
        "CREATE INDEX deleted_chats ON chats (deleted) WHERE deleted IS NOT NULL",
        """CREATE VIEW listed_chats AS
            SELECT * FROM chats WHERE last_seq > 0 AND NOT incognito AND deleted IS NULL""",
        "CREATE TABLE drafts (chat TEXT PRIMARY KEY, body TEXT NOT NULL)",
        """CREATE TRIGGER forget_draft AFTER DELETE ON chats
            BEGIN DELETE FROM drafts WHERE chat = old.id; END""",
        # The rest follows the log by triggers, so a run, an import and a restore all keep it right.
        # Search. A title is the message numbered 0.
        """CREATE VIEW said AS SELECT chat, seq, json_extract(body, CASE type
                WHEN 'run_finished' THEN '$.answer' WHEN 'file_attached' THEN '$.name'
                ELSE '$.text' END) AS text
            FROM events
            WHERE type IN ('run_started', 'steered', 'file_attached', 'run_finished')""",
        """CREATE TABLE messages (
            id INTEGER PRIMARY KEY,
            chat TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
            seq INTEGER NOT NULL,
            UNIQUE (chat, seq)
        )""",
        # Without the short prefixes, "the*" would gather most of the index at each keystroke.
        """CREATE VIRTUAL TABLE message_terms
            USING fts5 (terms, tokenize = 'ascii', columnsize = 0, prefix = '3 4')""",
        """CREATE TRIGGER index_message AFTER INSERT ON messages BEGIN
            INSERT INTO message_terms (rowid, terms) VALUES (new.id, index_terms(coalesce(
                (SELECT text FROM said WHERE chat = new.chat AND seq = new.seq),
                (SELECT title FROM chats WHERE id = new.chat)))); END""",
        """CREATE TRIGGER forget_message AFTER DELETE ON messages
            BEGIN DELETE FROM message_terms WHERE rowid = old.id; END""",
        """CREATE TRIGGER note_message AFTER INSERT ON events WHEN NOT new.passing BEGIN
            INSERT INTO messages (chat, seq) SELECT chat, seq FROM said JOIN chats ON id = chat
            WHERE chat = new.chat AND seq = new.seq AND NOT incognito; END""",
        """CREATE TRIGGER note_title AFTER UPDATE OF title ON chats WHEN NOT new.incognito BEGIN
            DELETE FROM messages WHERE chat = new.id AND seq = 0;
            INSERT INTO messages (chat, seq) VALUES (new.id, 0); END""",
        "UPDATE chats SET title = title",
        """INSERT INTO messages (chat, seq) SELECT chat, seq FROM said JOIN chats ON id = chat
            WHERE NOT incognito ORDER BY updated, seq""",
        # Spending. It has no foreign key, because it outlives the chat.
        """CREATE VIEW paid AS SELECT chat, seq, json_extract(body, '$.at') AS at,
            (SELECT json_extract(start.body, '$.model') FROM events start
                WHERE start.chat = call.chat AND start.passing = 0 AND start.seq < call.seq
                AND start.type = 'model_started'
                AND json_extract(start.body, '$.span') = json_extract(call.body, '$.span')
                ORDER BY start.seq DESC LIMIT 1) AS model,
            json_extract(body, '$.usage.input_tokens') + json_extract(body, '$.usage.output_tokens')
                AS tokens,
            json_extract(body, '$.usage.cost_usd') AS cost
            FROM events call WHERE type = 'model_finished' AND tokens > 0""",
        """CREATE TABLE spending (
            chat TEXT NOT NULL,
            seq INTEGER NOT NULL,
            at REAL NOT NULL,
            model TEXT NOT NULL,
            tokens INTEGER NOT NULL,
            cost REAL,
            PRIMARY KEY (at, seq)
        ) WITHOUT ROWID""",
        """CREATE TRIGGER note_spending AFTER INSERT ON events WHEN NOT new.passing BEGIN
            INSERT OR IGNORE INTO spending SELECT * FROM paid
            WHERE chat = new.chat AND seq = new.seq; END""",
        "INSERT OR IGNORE INTO spending SELECT * FROM paid",
        # What each chat holds outside the database. A deleted chat leaves its rows with no chat.
        # A document is held by the start of its id, which all readings of one file share.
        """CREATE VIEW held AS
            SELECT chat, seq, 'document' AS kind,
                substr(json_extract(body, '$.document'), 1, 24) AS item
                FROM events WHERE passing = 0 AND item IS NOT NULL
            UNION ALL SELECT chat, seq, 'file', file.value
                FROM events, json_each(body, '$.files') file WHERE events.type = 'run_started'""",
        """CREATE TABLE holdings (
            kind TEXT NOT NULL,
            item TEXT NOT NULL,
            chat TEXT REFERENCES chats (id) ON DELETE SET NULL,
            UNIQUE (kind, item, chat)
        )""",
        "CREATE INDEX holdings_by_chat ON holdings (chat)",
        """CREATE TRIGGER note_holding AFTER INSERT ON events WHEN NOT new.passing BEGIN
            INSERT OR IGNORE INTO holdings SELECT kind, item, chat FROM held
            WHERE chat = new.chat AND seq = new.seq; END""",
        "INSERT OR IGNORE INTO holdings SELECT kind, item, chat FROM held",
    ),
    (
        # A child run's id, on its events. A chat opens, and is searched, without them.
        "ALTER TABLE events ADD COLUMN child TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX events_by_child ON events (chat, child, passing, seq)",
        "DROP VIEW said",
        """CREATE VIEW said AS SELECT chat, seq, json_extract(body, CASE type
                WHEN 'run_finished' THEN '$.answer' WHEN 'file_attached' THEN '$.name'
                ELSE '$.text' END) AS text
            FROM events
            WHERE type IN ('run_started', 'steered', 'file_attached', 'run_finished')
            AND child = ''""",
    ),
    (
        "CREATE TABLE projects (id TEXT PRIMARY KEY, body TEXT NOT NULL)",
        "ALTER TABLE chats ADD COLUMN project TEXT REFERENCES projects (id) ON DELETE SET NULL",
        "CREATE INDEX chats_by_project ON chats (project, updated) WHERE project IS NOT NULL",
        "ALTER TABLE memories ADD COLUMN project TEXT NOT NULL DEFAULT ''",
    ),
    (
        """CREATE TABLE jobs (
            id TEXT PRIMARY KEY,
            project TEXT REFERENCES projects (id),
            body TEXT NOT NULL
        )""",
        # The files of its watched folder that a job has dealt with.
        """CREATE TABLE job_files (
            job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
            name TEXT NOT NULL,
            version TEXT NOT NULL,
            PRIMARY KEY (job, name)
        ) WITHOUT ROWID""",
    ),
)
