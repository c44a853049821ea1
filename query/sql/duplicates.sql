-- Runs that built several versions of one crate
WITH built AS (
    SELECT DISTINCT run_id, name, version FROM run_packages WHERE phase IN ('compiled', 'cached')
), several AS (
    SELECT b.run_id, b.name, string_agg(b.version, ' ' ORDER BY k.sort_key, b.version) AS versions
    FROM built b
    JOIN (SELECT DISTINCT name, version, sort_key FROM packages) k ON k.name = b.name AND k.version = b.version
    GROUP BY b.run_id, b.name
    HAVING count(*) > 1
)
SELECT r.id, r.subject, r.outcome, s.name, s.versions
FROM several s
JOIN runs r ON r.id = s.run_id
ORDER BY r.subject NULLS LAST, r.id, s.name;
