-- The views that users query, as docs/reference.md describes them. They hold no data, so every upgrade makes them anew.
--
-- A git dependency's version ends in its commit, as in 0.4.0#8092f84. The views give the version alone, and have the
-- commit in a column of its own. Each cuts the text itself, since SQLite would work out a generated column at every insert.

DROP VIEW IF EXISTS experiments;
CREATE VIEW experiments AS
SELECT e.experiment AS name,
       coalesce((SELECT max(value IN ('all', 'test-pass', 'test-skipped')) = 0
                 FROM experiment_note WHERE experiment = e.experiment AND kind = 'part'), 0) AS selected,
       (SELECT min(value) FROM experiment_note WHERE experiment = e.experiment AND kind = 'url') AS url
FROM (SELECT DISTINCT experiment FROM setting WHERE experiment <> '') e;

DROP VIEW IF EXISTS runs;
CREATE VIEW runs AS
SELECT r.id, o.prefix || r.member AS source,
       nullif(s.experiment, '') AS experiment, nullif(s.toolchain, '') AS toolchain,
       nullif(s.side, '') AS side, nullif(s.mode, '') AS mode,
       r.subject, r.subject_version, r.outcome, r.failed_step, r.cause,
       r.signature, r.evidence, r.evidence_line, r.reported,
       r.kind, r.label, r.message, r.spurious, r.progress >= 3 AS tested, r.size > 0 AS has_log,
       p.started_at, p.job, p.attempt, p.commit_id, p.branch, p.url, p.rustc, p.runner,
       p.repository, p.workflow, coalesce(p.pull_request, 0) AS pull_request,
       coalesce(r.fitting_lockfiles, 0) AS lockfiles
FROM run r
LEFT JOIN setting s ON s.id = r.setting
LEFT JOIN origin o ON o.id = r.origin
LEFT JOIN provenance p ON p.seq = r.seq;

DROP VIEW IF EXISTS labels;
CREATE VIEW labels AS
SELECT r.id AS run_id, j.key, j.value
FROM setting s CROSS JOIN json_each(s.labels) j JOIN run r ON r.setting = s.id;

DROP VIEW IF EXISTS failed_tests;
CREATE VIEW failed_tests AS
SELECT r.id AS run_id, j.value AS name
FROM run r CROSS JOIN json_each(r.failed_tests) j
WHERE r.failed_tests IS NOT NULL;

-- a is the start run and b the end run.
DROP VIEW IF EXISTS pairs;
CREATE VIEW pairs AS
SELECT nullif(sb.experiment, '') AS experiment, b.subject, coalesce(b.subject_version, a.subject_version) AS subject_version,
       a.id AS start_run, b.id AS end_run,
       CASE
           WHEN 'skipped' IN (a.reported, b.reported) THEN 'skipped'
           WHEN a.reported LIKE 'broken%' OR b.reported LIKE 'broken%' THEN 'broken'
           WHEN a.id IS NULL THEN coalesce(b.filed, 'unknown')
           WHEN 'prepare-fail' IN (a.outcome, b.outcome) THEN iif(b.filed = 'broken', 'broken', 'prepare-fail')
           WHEN 'error' IN (a.reported, b.reported) THEN 'error'
           WHEN 'unknown' IN (a.outcome, b.outcome) THEN coalesce(b.filed, a.filed, 'unknown')
           WHEN a.outcome = 'build-fail' AND b.outcome = 'build-fail' AND b.cause = 'compiler' AND a.cause <> 'compiler' THEN 'regressed'
           WHEN a.outcome = b.outcome AND a.outcome <> 'pass' THEN a.outcome
           WHEN a.outcome = b.outcome THEN iif(b.reported = 'test-skipped' OR sb.mode = 'build-only', 'test-skipped', 'test-pass')
           WHEN a.outcome = 'pass' OR b.outcome = 'build-fail' THEN iif(b.spurious, 'spurious-regressed', 'regressed')
           ELSE iif(a.spurious, 'spurious-fixed', 'fixed')
       END AS comparison,
       coalesce(a.cause IS NOT NULL AND b.cause IS NOT NULL AND a.signature <> b.signature, 0) AS different_reasons
FROM run b
JOIN setting sb ON sb.id = b.setting AND sb.side = 'end'
LEFT JOIN run a ON a.subject = b.subject AND a.pair_key = b.pair_key
    AND (SELECT side = 'start' FROM setting WHERE id = a.setting)
UNION ALL
SELECT nullif(sa.experiment, ''), a.subject, a.subject_version, a.id, NULL,
       CASE WHEN a.reported = 'skipped' THEN 'skipped' WHEN a.reported LIKE 'broken%' THEN 'broken' ELSE coalesce(a.filed, 'unknown') END, 0
FROM run a
JOIN setting sa ON sa.id = a.setting AND sa.side = 'start'
WHERE NOT EXISTS (
    SELECT 1 FROM run b CROSS JOIN setting sb ON sb.id = b.setting
    WHERE b.subject = a.subject AND b.pair_key = a.pair_key AND sb.side = 'end');

DROP VIEW IF EXISTS packages;
CREATE VIEW packages AS
SELECT DISTINCT name, substr(version, 1, instr(version || '#', '#') - 1) AS version, sort_key
FROM package WHERE package.version <> '';

-- Quick by run. depgraph itself shadows this view with one that is quick by name too.
DROP VIEW IF EXISTS run_packages;
CREATE VIEW run_packages AS
SELECT r.id AS run_id, p.name, substr(p.version, 1, instr(p.version || '#', '#') - 1) AS version, h.column1 AS phase,
       nullif(substr(p.version, instr(p.version || '#', '#') + 1), '') AS git_commit
FROM run r
CROSS JOIN (VALUES ('downloaded'), ('compiled'), ('cached'), ('locked'), ('inferred')) h
CROSS JOIN json_each(CASE h.column1 WHEN 'downloaded' THEN r.downloaded WHEN 'compiled' THEN r.compiled
                     WHEN 'cached' THEN r.cached WHEN 'locked' THEN r.locked ELSE r.inferred END) j
CROSS JOIN package p ON p.id = j.value;

DROP VIEW IF EXISTS implicated;
CREATE VIEW implicated AS
SELECT r.id AS run_id, p.name, nullif(substr(p.version, 1, instr(p.version || '#', '#') - 1), '') AS version,
       i.role, i.line, i.cause, i.signature,
       nullif(substr(p.version, instr(p.version || '#', '#') + 1), '') AS git_commit
FROM pointer i JOIN run r ON r.seq = i.seq JOIN package p ON p.id = i.package
WHERE i.role <> 'lead';

DROP VIEW IF EXISTS edges;
CREATE VIEW edges AS
SELECT f.name AS from_name, substr(f.version, 1, instr(f.version || '#', '#') - 1) AS from_version,
       t.name AS to_name, substr(t.version, 1, instr(t.version || '#', '#') - 1) AS to_version, a.source,
       nullif(substr(f.version, instr(f.version || '#', '#') + 1), '') AS from_commit,
       nullif(substr(t.version, instr(t.version || '#', '#') + 1), '') AS to_commit
FROM adjacency a JOIN package f ON f.id = a.package
CROSS JOIN json_each(a.needs) j CROSS JOIN package t ON t.id = j.value;

DROP VIEW IF EXISTS updates;
CREATE VIEW updates AS
SELECT run_id, name,
       substr(old, 1, instr(old || '#', '#') - 1) AS from_version,
       substr(new, 1, instr(new || '#', '#') - 1) AS to_version,
       nullif(substr(old, instr(old || '#', '#') + 1), '') AS from_commit,
       nullif(substr(new, instr(new || '#', '#') + 1), '') AS to_commit
FROM (SELECT r.id AS run_id, j.value ->> 'name' AS name, j.value ->> 'from' AS old, j.value ->> 'to' AS new
      FROM run r CROSS JOIN json_each(r.updates) j
      WHERE r.updates IS NOT NULL);

DROP VIEW IF EXISTS marks;
CREATE VIEW marks AS
SELECT issue, status, nullif(url, '') AS url, nullif(note, '') AS note,
       strftime('%Y-%m-%dT%H:%M:%SZ', marked_at / 1000000000, 'unixepoch') AS marked_at
FROM mark
WHERE status <> 'none';

DROP VIEW IF EXISTS proofs;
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
