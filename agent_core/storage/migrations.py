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
)
