-- Packages that failing runs share, beside their passes; sharing is no proof of cause
-- :min = 2 failing runs at least
WITH counts AS (
    SELECT p.name, p.version,
           count(DISTINCT r.id) FILTER (WHERE r.outcome <> 'pass') AS failed,
           count(DISTINCT r.id) FILTER (WHERE r.outcome = 'pass') AS passed
    FROM runs r
    JOIN run_packages p ON p.run_id = r.id
    WHERE p.phase IN ('compiled', 'cached') AND r.outcome <> 'unknown' AND coalesce(r.cause, '') <> 'infrastructure'
    GROUP BY p.name, p.version
), blamed AS (
    SELECT name, version, count(DISTINCT run_id) AS implicated FROM implicated GROUP BY name, version
)
SELECT c.name, c.version, c.failed, c.passed, coalesce(b.implicated, 0) AS implicated
FROM counts c
LEFT JOIN blamed b ON b.name = c.name AND b.version = c.version
WHERE c.failed >= :min
ORDER BY c.failed DESC, c.passed, c.name, c.version;
