-- Runs by experiment, toolchain, outcome and cause
SELECT experiment, toolchain, outcome, cause, count(*) AS runs
FROM runs
GROUP BY experiment, toolchain, outcome, cause
ORDER BY experiment NULLS LAST, toolchain NULLS LAST, count(*) DESC, outcome, cause NULLS LAST;
