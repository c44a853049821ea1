-- From format 3 on, a git dependency's version ends in its commit, as in 0.4.0#8092f84: see crate/commit.go.
-- The views go on giving the version alone, and have the commit in a column of its own.
-- Each view cuts the text itself, since SQLite would work out a generated column at every insert.

-- Earlier formats kept no source of a lockfile's packages, so any of them may be from git, at any commit.
ALTER TABLE lockfile ADD COLUMN lacks_commits INTEGER NOT NULL DEFAULT 0;
UPDATE lockfile SET lacks_commits = 1;

-- Format 2 gave one night's lockfile to other nights, so these runs get theirs again.
INSERT OR IGNORE INTO unsettled
SELECT seq FROM run JOIN provenance USING (seq) WHERE started_at IS NOT NULL AND fitting_lockfiles > 0;

-- A proof of a git dependency had its commit only as first_bad. A version has a dot, and a commit has none.
UPDATE rebuild SET proofs = (
    SELECT json_group_array(
        iif(value ->> 'first_bad' NOT LIKE '%.%',
            json_set(value, '$.version', (value ->> 'version') || '#' || substr(value ->> 'first_bad', 1, 7)),
            json(value)))
    FROM json_each(proofs));

DROP VIEW packages;
CREATE VIEW packages AS
SELECT DISTINCT name, substr(version, 1, instr(version || '#', '#') - 1) AS version, sort_key
FROM package WHERE package.version <> '';

-- Quick by run. depgraph itself shadows this view with one that is quick by name too.
DROP VIEW run_packages;
CREATE VIEW run_packages AS
SELECT r.id AS run_id, p.name, substr(p.version, 1, instr(p.version || '#', '#') - 1) AS version, h.column1 AS phase,
       nullif(substr(p.version, instr(p.version || '#', '#') + 1), '') AS git_commit
FROM run r
CROSS JOIN (VALUES ('downloaded'), ('compiled'), ('cached'), ('locked'), ('inferred')) h
CROSS JOIN json_each(CASE h.column1 WHEN 'downloaded' THEN r.downloaded WHEN 'compiled' THEN r.compiled
                     WHEN 'cached' THEN r.cached WHEN 'locked' THEN r.locked ELSE r.inferred END) j
CROSS JOIN package p ON p.id = j.value;

DROP VIEW implicated;
CREATE VIEW implicated AS
SELECT r.id AS run_id, p.name, nullif(substr(p.version, 1, instr(p.version || '#', '#') - 1), '') AS version,
       i.role, i.line, i.cause, i.signature,
       nullif(substr(p.version, instr(p.version || '#', '#') + 1), '') AS git_commit
FROM pointer i JOIN run r ON r.seq = i.seq JOIN package p ON p.id = i.package
WHERE i.role <> 'lead';

DROP VIEW edges;
CREATE VIEW edges AS
SELECT f.name AS from_name, substr(f.version, 1, instr(f.version || '#', '#') - 1) AS from_version,
       t.name AS to_name, substr(t.version, 1, instr(t.version || '#', '#') - 1) AS to_version, a.source,
       nullif(substr(f.version, instr(f.version || '#', '#') + 1), '') AS from_commit,
       nullif(substr(t.version, instr(t.version || '#', '#') + 1), '') AS to_commit
FROM adjacency a JOIN package f ON f.id = a.package
CROSS JOIN json_each(a.needs) j CROSS JOIN package t ON t.id = j.value;

DROP VIEW updates;
CREATE VIEW updates AS
SELECT run_id, name,
       substr(old, 1, instr(old || '#', '#') - 1) AS from_version,
       substr(new, 1, instr(new || '#', '#') - 1) AS to_version,
       nullif(substr(old, instr(old || '#', '#') + 1), '') AS from_commit,
       nullif(substr(new, instr(new || '#', '#') + 1), '') AS to_commit
FROM (SELECT r.id AS run_id, j.value ->> 'name' AS name, j.value ->> 'from' AS old, j.value ->> 'to' AS new
      FROM run r CROSS JOIN json_each(r.updates) j
      WHERE r.updates IS NOT NULL);

DROP VIEW proofs;
CREATE VIEW proofs AS
SELECT rebuild_id, finished_at, subject, run_id, rustc, verdict, reason, builds,
       name, substr(version, 1, instr(version || '#', '#') - 1) AS version, proof,
       signature, last_good, first_bad, fixed_in,
       nullif(substr(version, instr(version || '#', '#') + 1), '') AS git_commit
FROM (SELECT r.id AS rebuild_id, r.finished_at, r.subject, r.run_id, nullif(r.rustc, '') AS rustc,
             r.verdict, r.reason, r.builds,
             p.value ->> 'name' AS name, p.value ->> 'version' AS version, p.value ->> 'proof' AS proof,
             p.value ->> 'signature' AS signature, p.value ->> 'last_good' AS last_good,
             p.value ->> 'first_bad' AS first_bad, p.value ->> 'fixed_in' AS fixed_in
      FROM rebuild r LEFT JOIN json_each(r.proofs) p);
