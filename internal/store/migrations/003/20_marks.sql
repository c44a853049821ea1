-- An issue's id changes with its culprit, so a mark also holds the runs that the issue had: see triage/lineage.go.
ALTER TABLE mark ADD COLUMN runs TEXT; -- a JSON array of ids; NULL where they are not known
