-- Packages that travel with a crate: the share of runs with either that have both
-- :crate crates
-- :min = 50 percent at least
WITH own AS (
    SELECT DISTINCT run_id, name, version FROM run_packages WHERE name IN (:crate) AND phase IN ('compiled', 'cached')
), shared AS (
    SELECT o.name, o.version, p.name AS with_name, p.version AS with_version, count(DISTINCT o.run_id) AS both_runs
    FROM own o
    JOIN run_packages p ON p.run_id = o.run_id
    WHERE p.phase IN ('compiled', 'cached') AND p.name <> o.name
    GROUP BY o.name, o.version, p.name, p.version
), totals AS (
    SELECT name, version, count(DISTINCT run_id) AS total
    FROM run_packages
    WHERE name IN (SELECT with_name FROM shared UNION SELECT name FROM own) AND phase IN ('compiled', 'cached')
    GROUP BY name, version
), scored AS (
    SELECT s.name, s.version, s.with_name, s.with_version, s.both_runs, 100 * s.both_runs / (a.total + b.total - s.both_runs) AS percent
    FROM shared s
    JOIN totals a ON a.name = s.name AND a.version = s.version
    JOIN totals b ON b.name = s.with_name AND b.version = s.with_version
)
SELECT name, version, with_name, with_version, both_runs, percent
FROM scored
WHERE percent >= :min
ORDER BY percent DESC, both_runs DESC, name, version, with_name, with_version;
