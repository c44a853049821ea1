-- What is built with a crate, each family as one; without a crate, the families
-- :crate crates, or all
-- :min = 50 percent at least, of the runs with either, that have both; this does not apply to its own family
-- :limit = 20 rows at most, or 0 for all
WITH family_of AS (
    SELECT crate, min(family) AS family FROM families GROUP BY crate
), built AS (
    SELECT DISTINCT p.run_id, p.name, coalesce(f.family, p.name) AS family
    FROM run_packages p
    LEFT JOIN family_of f ON f.crate = p.name
    WHERE p.phase IN ('compiled', 'cached')
), own AS (
    SELECT DISTINCT * FROM built WHERE name IN (:crate) OR '' IN (:crate) AND name IN (SELECT family FROM family_of)
), met AS (
    SELECT o.run_id, o.name, b.name AS with_name, b.family, CASE WHEN b.family = o.family THEN 1 ELSE 0 END AS in_step
    FROM own o
    JOIN built b ON b.run_id = o.run_id
    WHERE b.name <> o.name AND (b.family = o.family OR '' NOT IN (:crate))
), members AS (
    SELECT name, family, with_name, row_number() OVER (PARTITION BY name, family ORDER BY count(*) DESC, with_name) AS place
    FROM met
    GROUP BY name, family, with_name
), listed AS (
    SELECT name, family, string_agg(with_name, ' ' ORDER BY place) AS with_names FROM members WHERE place <= 5 GROUP BY name, family
), shared AS (
    SELECT name, family, in_step, count(DISTINCT with_name) AS crates, count(DISTINCT run_id) AS both_runs
    FROM met
    GROUP BY name, family, in_step
), scored AS (
    -- The runs of a crate are among those of its own family.
    SELECT s.name, l.with_names, s.crates, s.in_step, s.both_runs,
           100 * s.both_runs / (f.runs + (1 - s.in_step) * (o.runs - s.both_runs)) AS percent
    FROM shared s
    JOIN listed l ON l.name = s.name AND l.family = s.family
    JOIN (SELECT name, count(*) AS runs FROM own GROUP BY name) o ON o.name = s.name
    JOIN (SELECT family, count(DISTINCT run_id) AS runs FROM built GROUP BY family) f ON f.family = s.family
), ranked AS (
    SELECT s.*, row_number() OVER (ORDER BY in_step DESC, (1 - in_step) * percent DESC, both_runs DESC, name, with_names) AS place
    FROM scored s
    WHERE in_step = 1 OR percent >= :min
)
SELECT name, with_names, crates, in_step, both_runs, percent
FROM ranked
WHERE place <= :limit OR :limit = 0
ORDER BY place;
