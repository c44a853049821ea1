-- What was decided about an issue of triage. The issue's id is a hash of its error, so no row here refers to a run.
CREATE TABLE mark (
    issue     TEXT NOT NULL PRIMARY KEY,
    status    TEXT NOT NULL, -- 'none' for a mark that was taken back, so that a merge does not restore it
    url       TEXT NOT NULL,
    note      TEXT NOT NULL,
    marked_at INTEGER NOT NULL -- nanoseconds since 1970: the later of two marks wins
) WITHOUT ROWID;
