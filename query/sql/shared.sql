-- Packages whose runs fail most above the overall rate; sharing is no proof of cause
-- :crate crates, or all
-- :min = 2 failing runs at least
-- :limit = 20 packages at most, or 0 for all
WITH counted AS (
    SELECT id, CASE WHEN outcome = 'pass' THEN 0 ELSE 1 END AS failed
    FROM runs
    WHERE outcome <> 'unknown' AND coalesce(cause, '') <> 'infrastructure'
), overall AS (
    SELECT sum(failed) * 1e0 / count(*) AS rate FROM counted
), built AS (
    SELECT DISTINCT run_id, name, version
    FROM run_packages
    WHERE name IN (SELECT name FROM packages WHERE name IN (:crate) OR '' IN (:crate)) AND phase IN ('compiled', 'cached')
), counts AS (
    SELECT b.name, b.version, sum(r.failed) AS failed, count(*) AS runs
    FROM built b
    JOIN counted r ON r.id = b.run_id
    GROUP BY b.name, b.version
), blamed AS (
    SELECT name, version, count(DISTINCT run_id) AS implicated FROM implicated GROUP BY name, version
), ranked AS (
    -- The order is that of the standard score, so that a crate does not lead merely by being everywhere.
    SELECT c.name, c.version, c.failed, c.runs - c.failed AS passed, coalesce(b.implicated, 0) AS implicated,
           CAST(round(c.runs * o.rate) AS bigint) AS expected,
           row_number() OVER (ORDER BY (c.failed - c.runs * o.rate) / sqrt(c.runs) DESC,
               c.failed DESC, coalesce(b.implicated, 0) DESC, c.name, c.version) AS place
    FROM counts c
    CROSS JOIN overall o
    LEFT JOIN blamed b ON b.name = c.name AND b.version = c.version
    WHERE c.failed >= :min
)
SELECT name, version, failed, passed, implicated, expected
FROM ranked
WHERE place <= :limit OR :limit = 0
ORDER BY place;
