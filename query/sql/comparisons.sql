-- Pairs by experiment and Crater's comparison
SELECT experiment, comparison, count(*) AS pairs, sum(different_reasons) AS different_reasons
FROM pairs
GROUP BY experiment, comparison
ORDER BY experiment NULLS LAST, count(*) DESC, comparison;
