-- Every run, with its outcome and cause
SELECT id, subject, subject_version, experiment, toolchain, side, outcome, cause, signature
FROM runs
ORDER BY subject NULLS LAST, subject_version NULLS LAST, experiment NULLS LAST, side DESC NULLS LAST, id;
