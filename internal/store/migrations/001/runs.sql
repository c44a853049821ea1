-- Format 1. The views in views.sql are the interface; these tables may change in a migration.

CREATE TABLE state (
    instance        INTEGER NOT NULL, -- random: names this database's files in an export
    revision        INTEGER NOT NULL, -- random, and new after every change: the key of cached analyses
    linked_run      INTEGER NOT NULL, -- runs and lockfiles up to these have been matched with each other
    linked_lockfile INTEGER NOT NULL
);
INSERT INTO state VALUES (random(), random(), 0, 0);

CREATE TABLE package (
    id       INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,
    version  TEXT NOT NULL, -- '' where the log lacks it
    sort_key TEXT NOT NULL,
    UNIQUE (name, version)
);

-- What many runs share. '' stands for unknown, so that UNIQUE holds.
CREATE TABLE setting (
    id         INTEGER PRIMARY KEY,
    experiment TEXT NOT NULL,
    toolchain  TEXT NOT NULL,
    side       TEXT NOT NULL,
    mode       TEXT NOT NULL,
    target     TEXT NOT NULL,
    labels     TEXT NOT NULL, -- a JSON object
    UNIQUE (experiment, toolchain, side, mode, target, labels)
);

CREATE TABLE origin (id INTEGER PRIMARY KEY, prefix TEXT NOT NULL UNIQUE);

-- kind 'part': a comparison whose logs were read, or 'all'. 'url': where the report is published. 'date': when it began.
CREATE TABLE experiment_note (
    experiment TEXT NOT NULL,
    kind       TEXT NOT NULL,
    value      TEXT NOT NULL,
    PRIMARY KEY (experiment, kind, value)
) WITHOUT ROWID;

CREATE TABLE run (
    seq             INTEGER PRIMARY KEY, -- dense, in order of arrival
    id              INTEGER NOT NULL UNIQUE, -- a hash of the run's identity, the same in every database
    setting         INTEGER NOT NULL,
    subject         TEXT,
    subject_version TEXT,
    outcome         TEXT NOT NULL,
    progress        INTEGER NOT NULL,
    origin          INTEGER NOT NULL,
    member          TEXT NOT NULL,
    digest          INTEGER NOT NULL,
    size            INTEGER NOT NULL, -- 0 for a result without a log
    steps           TEXT NOT NULL,
    reported        TEXT,
    filed           TEXT, -- the comparison under which an archive held the log
    spurious        INTEGER NOT NULL DEFAULT 0,
    failed_step     TEXT,
    kind            TEXT,
    cause           TEXT,
    label           TEXT,
    signature       TEXT,
    message         TEXT,
    evidence        TEXT,
    evidence_line   INTEGER,
    place           TEXT,
    lockfile        INTEGER,
    -- JSON arrays of package ids, in the order printed. A row for each would take five times the space.
    downloaded      TEXT,
    compiled        TEXT,
    cached          TEXT,
    locked          TEXT,
    inferred        TEXT
);
CREATE INDEX run_by_subject ON run (subject);

CREATE TABLE pointer (
    seq       INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    package   INTEGER NOT NULL,
    role      TEXT NOT NULL,
    line      INTEGER,
    kind      TEXT NOT NULL,
    cause     TEXT NOT NULL,
    signature TEXT NOT NULL,
    message   TEXT NOT NULL,
    PRIMARY KEY (seq, position)
) WITHOUT ROWID;

CREATE TABLE log (seq INTEGER PRIMARY KEY, s2 BLOB NOT NULL);

-- The index from packages to runs, derived from `run`: see postings.go.
CREATE TABLE segment (first_seq INTEGER PRIMARY KEY, ids BLOB NOT NULL);
CREATE TABLE posting (
    bucket    INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    lists     BLOB NOT NULL,
    UNIQUE (bucket, first_seq)
);

CREATE TABLE lockfile (
    id      INTEGER PRIMARY KEY,
    digest  INTEGER NOT NULL UNIQUE,
    source  TEXT NOT NULL,
    subject TEXT NOT NULL, -- from --subject
    graph   TEXT NOT NULL  -- JSON
);
CREATE TABLE lockfile_subject (
    name     TEXT NOT NULL,
    version  TEXT NOT NULL, -- '' for any
    lockfile INTEGER NOT NULL,
    PRIMARY KEY (name, version, lockfile)
) WITHOUT ROWID;

CREATE TABLE adjacency (
    package INTEGER NOT NULL,
    source  TEXT NOT NULL,
    needs   TEXT NOT NULL, -- a JSON array of package ids
    PRIMARY KEY (package, source)
) WITHOUT ROWID;
