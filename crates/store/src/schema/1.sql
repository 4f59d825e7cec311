-- Columns named `packed` hold JSON that is compressed and then base64-encoded.

-- One row. `bytes` is the size of all texts, entries and artifacts.
CREATE TABLE settings (recipient TEXT, bytes INTEGER NOT NULL);
INSERT INTO settings VALUES (NULL, 0);

-- `packed` is the envelope without its text. `source` identifies a record that was taken in.
CREATE TABLE runs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    started_ms INTEGER NOT NULL,
    source TEXT,
    sha256 TEXT NOT NULL,
    packed TEXT NOT NULL
);
CREATE INDEX runs_by_project ON runs (project);
CREATE UNIQUE INDEX runs_by_source ON runs (source) WHERE source IS NOT NULL;

-- A finished run has a row here until its text expires. `packed` is both streams' kept text.
CREATE TABLE texts (
    run INTEGER PRIMARY KEY,
    stored_ms INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    packed TEXT NOT NULL
);
CREATE INDEX texts_by_age ON texts (stored_ms, run, bytes);

-- And a row here until its raw bytes expire. Each digest names a row of `artifacts`, or no bytes.
CREATE TABLE raws (run INTEGER PRIMARY KEY, stored_ms INTEGER NOT NULL, stdout TEXT, stderr TEXT);
CREATE INDEX raws_by_age ON raws (stored_ms);
CREATE INDEX raws_by_stdout ON raws (stdout) WHERE stdout IS NOT NULL;
CREATE INDEX raws_by_stderr ON raws (stderr) WHERE stderr IS NOT NULL;

CREATE TABLE artifacts (
    digest TEXT PRIMARY KEY,
    sealed INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    file_sha256 TEXT NOT NULL
) WITHOUT ROWID;

-- `packed` is a trace entry. It expires as text does.
CREATE TABLE entries (
    seq INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    branch TEXT NOT NULL,
    id TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    stored_ms INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    packed TEXT NOT NULL,
    UNIQUE (project, id)
);
CREATE INDEX entries_by_branch ON entries (project, branch, at_ms);
CREATE INDEX entries_by_time ON entries (at_ms);

-- `packed` is a claim, with its quote and its checks. It never expires.
CREATE TABLE claims (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    run TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    packed TEXT NOT NULL
);

-- What each ingest of a spool took in and left out.
CREATE TABLE ingests (at_ms INTEGER NOT NULL, coverage TEXT NOT NULL);

-- `hash` is the SHA-256 of the previous hash and this entry.
CREATE TABLE decisions (seq INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, entry TEXT NOT NULL);
CREATE TRIGGER decisions_stay BEFORE DELETE ON decisions
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;
CREATE TRIGGER decisions_stand BEFORE UPDATE ON decisions
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;

-- `packed` is the trusted definition of an MCP tool, and any that waits for approval.
CREATE TABLE pins (
    server TEXT NOT NULL,
    tool TEXT NOT NULL,
    waiting INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    packed TEXT NOT NULL,
    PRIMARY KEY (server, tool)
);
