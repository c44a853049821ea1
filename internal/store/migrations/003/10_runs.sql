-- What SQL alone cannot bring over to format 3 is in upgrade.go.

ALTER TABLE run ADD COLUMN ruling TEXT;      -- a JSON object: what one of the user's rules said of the failure
ALTER TABLE run ADD COLUMN outdated INTEGER; -- 1 when an earlier release diagnosed it, and its log could not be read again

ALTER TABLE state ADD COLUMN vacuum_due INTEGER NOT NULL DEFAULT 0; -- 1 from an upgrade until its free space is cleared
