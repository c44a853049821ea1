-- Every upgrade runs this after it has read the kept logs again. It masks the secrets in all other text that
-- came from outside, with the functions in mask.go. Only names stay: of crates, subjects, experiments and toolchains.

-- The other diagnoses were just made from masked logs.
UPDATE run
SET signature = mask_signature(signature, message), message = mask(message), evidence = mask(evidence), place = mask(place),
    tool_origin = mask(tool_origin),
    failed_tests = (SELECT nullif(json_group_array(mask(value)), '[]') FROM json_each(failed_tests))
WHERE outcome <> 'pass' AND (outdated OR ruling IS NOT NULL OR size = 0);

UPDATE pointer SET signature = mask_signature(signature, message), message = mask(message)
WHERE seq IN (SELECT seq FROM run WHERE outdated);

UPDATE run SET member = mask(member) WHERE member <> mask(member);

-- A job that built no crate of its own has its repository and commit as its subject.
UPDATE run SET subject = mask(subject), subject_version = mask(subject_version)
WHERE (seq, subject) IN (SELECT seq, repository FROM provenance);

UPDATE provenance
SET job = mask(job), repository = mask(repository), commit_id = mask(commit_id), branch = mask(branch), url = mask(url),
    rustc = mask(rustc), runner = mask(runner), workflow = mask(workflow), author = mask(author),
    command = mask(command);

UPDATE OR REPLACE experiment_note SET value = mask(value);
UPDATE lockfile SET source = mask(source) WHERE source <> mask(source);
UPDATE state SET registry_index = mask(registry_index);
UPDATE mark SET url = mask(url), note = mask(note);

-- A proof keeps its signature while any of its runs does, and otherwise takes the commonest of their new ones.
UPDATE rebuild
SET rustc = mask(rustc), reason = mask(reason), proofs = (
    SELECT json_group_array(json_set(proof.value, '$.signature', coalesce(
        (SELECT r.signature FROM proven_run old CROSS JOIN run r USING (seq)
         WHERE old.signature = proof.value ->> 'signature' AND r.signature IS NOT NULL
         GROUP BY r.signature ORDER BY r.signature = old.signature DESC, count(*) DESC LIMIT 1),
        mask(proof.value ->> 'signature'))))
    FROM json_each(proofs) proof);
DROP TABLE proven_run;

-- Origins and settings are unique, so those that differed only in a secret become one.
CREATE TEMP TABLE twin (id INTEGER PRIMARY KEY, first INTEGER);

INSERT INTO twin SELECT id, min(id) OVER (PARTITION BY mask(prefix)) FROM origin;
UPDATE run SET origin = twin.first FROM twin WHERE twin.id = run.origin AND twin.id <> twin.first;
DELETE FROM origin WHERE id NOT IN (SELECT first FROM twin);
UPDATE origin SET prefix = mask(prefix);

DELETE FROM twin;
INSERT INTO twin
SELECT id, min(id) OVER (PARTITION BY experiment, toolchain, side, mode, target, mask_labels(labels)) FROM setting;
UPDATE run SET setting = twin.first FROM twin WHERE twin.id = run.setting AND twin.id <> twin.first;
DELETE FROM setting WHERE id NOT IN (SELECT first FROM twin);
UPDATE setting SET labels = mask_labels(labels);

DROP TABLE twin;
