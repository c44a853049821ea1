-- Failures of unknown cause that no rule has labelled, largest signature first
SELECT count(*) AS runs, count(DISTINCT subject) AS subjects, outcome, signature, min(id) AS example
FROM runs
WHERE cause = 'unknown' AND label IS NULL
GROUP BY outcome, signature
ORDER BY count(*) DESC, min(id);
