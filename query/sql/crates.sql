-- Every crate, with how many of its versions were seen
SELECT name, count(DISTINCT version) AS versions
FROM packages
GROUP BY name
ORDER BY name;
