-- Format 2 remembered a job as dealt with when a firewall refused its log, when a proxy's page came in its place,
-- or when its lockfile could not be had. Nothing tells those from the rest, so all are fetched once more.
-- Their runs stay, and a log that comes again adds none.
DELETE FROM github_run;
DELETE FROM github_job;
