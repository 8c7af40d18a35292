-- Format 1, described in docs/stores.md. Columns without a type hold text or numbers unconverted.
CREATE TABLE boards (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    rules TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    frozen INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE periods (
    id INTEGER PRIMARY KEY,
    board INTEGER NOT NULL,
    key TEXT NOT NULL,
    start INTEGER NOT NULL,
    frozen INTEGER NOT NULL,
    settled INTEGER NOT NULL,
    UNIQUE (board, key)
);
CREATE TABLE entries (
    period INTEGER NOT NULL,
    key NOT NULL,
    head NOT NULL,
    at INTEGER NOT NULL,
    extras TEXT,
    stamp INTEGER,
    PRIMARY KEY (period, key)
) WITHOUT ROWID;
CREATE TABLE hidden (board INTEGER NOT NULL, key NOT NULL, PRIMARY KEY (board, key)) WITHOUT ROWID;
CREATE TABLE tokens (
    board INTEGER NOT NULL,
    key NOT NULL,
    token TEXT NOT NULL,
    receipt TEXT NOT NULL,
    PRIMARY KEY (board, key, token)
) WITHOUT ROWID;
CREATE TABLE profiles (key NOT NULL PRIMARY KEY, profile TEXT NOT NULL) WITHOUT ROWID;
