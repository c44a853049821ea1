-- Outcomes by the combination of some crates' versions that a run built
-- :crates crates
WITH built AS (
    SELECT DISTINCT run_id, name || '@' || version AS package
    FROM run_packages
    WHERE name IN (:crates) AND phase IN ('compiled', 'cached')
), combinations AS (
    SELECT run_id, string_agg(package, ' ' ORDER BY package) AS combination FROM built GROUP BY run_id
)
SELECT c.combination, count(*) AS runs, sum(r.tested) AS tested,
       count(*) FILTER (WHERE r.outcome = 'pass') AS passed,
       count(*) FILTER (WHERE r.outcome = 'build-fail') AS build_failed,
       count(*) FILTER (WHERE r.outcome = 'test-fail') AS test_failed
FROM combinations c
JOIN runs r ON r.id = c.run_id
GROUP BY c.combination
ORDER BY count(*) DESC, c.combination;
