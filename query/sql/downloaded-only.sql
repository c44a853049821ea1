-- Packages that were downloaded and never compiled, so that nothing is known of them
SELECT name, version, count(*) FILTER (WHERE phase = 'downloaded') AS downloads
FROM run_packages
WHERE phase IN ('downloaded', 'compiled', 'cached')
GROUP BY name, version
HAVING count(*) FILTER (WHERE phase <> 'downloaded') = 0
ORDER BY name, version;
