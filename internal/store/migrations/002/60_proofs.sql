-- What `depgraph bisect` found. It is kept apart from the runs, so that trials never count as votes.
CREATE TABLE rebuild (
    id          INTEGER PRIMARY KEY, -- a hash of the question, the same in every database
    finished_at TEXT NOT NULL,       -- RFC 3339, in UTC; the later answer to a question replaces the earlier
    subject     TEXT NOT NULL,
    run_id      INTEGER,
    rustc       TEXT NOT NULL,
    verdict     TEXT NOT NULL,
    reason      TEXT NOT NULL,
    builds      INTEGER NOT NULL,
    proofs      TEXT NOT NULL        -- a JSON array: see Proof in proofs.go
);
