-- Every upgrade runs this before it reads the kept logs again.

UPDATE run SET outdated = 1 WHERE size > 0 AND seq NOT IN (SELECT seq FROM log);

-- Lockfiles and partners are decided again by today's rules, and no analysis comes from the cache.
UPDATE state SET settled_run = 0, revision = random(), vacuum_due = 1;

-- A proof names its failure by signature, and has to follow when that changes.
CREATE TEMP TABLE proven_run AS SELECT seq, signature FROM run WHERE signature IN (SELECT signature FROM proofs);
