-- A crate's versions, with the runs that had each in each phase
-- :crate crates
SELECT p.name, p.version,
       count(DISTINCT r.id) FILTER (WHERE p.phase = 'downloaded') AS downloaded,
       count(DISTINCT r.id) FILTER (WHERE p.phase = 'compiled') AS compiled,
       count(DISTINCT r.id) FILTER (WHERE p.phase = 'cached') AS cached,
       count(DISTINCT r.id) FILTER (WHERE p.phase = 'locked') AS locked,
       count(DISTINCT r.id) FILTER (WHERE p.phase = 'inferred') AS inferred,
       count(DISTINCT r.id) FILTER (WHERE p.phase IN ('compiled', 'cached')
           AND r.outcome NOT IN ('pass', 'unknown') AND r.cause <> 'infrastructure') AS failed
FROM run_packages p
JOIN runs r ON r.id = p.run_id
JOIN (SELECT DISTINCT name, version, sort_key FROM packages WHERE name IN (:crate)) k ON k.name = p.name AND k.version = p.version
WHERE p.name IN (:crate)
GROUP BY p.name, p.version, k.sort_key
ORDER BY p.name, k.sort_key, p.version;
