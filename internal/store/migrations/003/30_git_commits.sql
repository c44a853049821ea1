-- From format 3 on, a git dependency's version ends in its commit, as in 0.4.0#8092f84: see crate/commit.go.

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
