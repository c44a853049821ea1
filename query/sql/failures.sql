-- Failures by signature, commonest first
SELECT count(*) AS runs, count(DISTINCT subject) AS subjects, cause, label, signature, min(id) AS example
FROM runs
WHERE outcome NOT IN ('pass', 'unknown')
GROUP BY cause, label, signature
ORDER BY count(*) DESC, min(id);
