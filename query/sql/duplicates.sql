-- Crates that runs built in several versions at once, and who asks for each release line
-- :crate crates, or all
-- :limit = 5 crates at most, or 0 for all
WITH built AS (
    SELECT DISTINCT run_id, name, version FROM run_packages WHERE phase IN ('compiled', 'cached') AND version <> ''
), several AS (
    SELECT run_id, name FROM built WHERE name IN (:crate) OR '' IN (:crate) GROUP BY run_id, name HAVING count(*) > 1
), ranked AS (
    SELECT name, count(*) AS runs, row_number() OVER (ORDER BY count(*) DESC, name) AS place FROM several GROUP BY name
), versions AS (
    -- A release line ends with the first number that is not 0.
    SELECT DISTINCT k.name, k.version, k.sort_key, substr(k.version, 1, length(k.version) - length(ltrim(
        substr(k.version, CASE WHEN k.version LIKE '0.0.%' THEN 5 WHEN k.version LIKE '0.%' THEN 3 ELSE 1 END), '0123456789'))) AS line
    FROM packages k
    JOIN ranked r ON r.name = k.name
    WHERE r.place <= :limit OR :limit = 0
), copies AS (
    SELECT b.run_id, b.name, b.version, v.line, v.sort_key
    FROM built b
    JOIN several s ON s.run_id = b.run_id AND s.name = b.name
    JOIN versions v ON v.name = b.name AND v.version = b.version
), present AS (
    SELECT run_id, name, version FROM built UNION SELECT id, subject, subject_version FROM runs
), askers AS (
    SELECT c.name, c.line, e.from_name,
           row_number() OVER (PARTITION BY c.name, c.line ORDER BY count(DISTINCT c.run_id) DESC, e.from_name) AS place
    FROM copies c
    JOIN edges e ON e.to_name = c.name AND e.to_version = c.version
    JOIN present p ON p.run_id = c.run_id AND p.name = e.from_name AND p.version = e.from_version
    GROUP BY c.name, c.line, e.from_name
), listed AS (
    SELECT name, line, string_agg(from_name, ' ' ORDER BY place) AS asked_by FROM askers WHERE place <= 3 GROUP BY name, line
)
SELECT c.name, r.runs, c.line, count(DISTINCT c.run_id) AS line_runs, l.asked_by
FROM copies c
JOIN ranked r ON r.name = c.name
LEFT JOIN listed l ON l.name = c.name AND l.line = c.line
GROUP BY r.place, c.name, r.runs, c.line, l.asked_by
ORDER BY r.place, min(c.sort_key);
