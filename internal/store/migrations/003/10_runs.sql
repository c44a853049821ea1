-- What SQL alone cannot bring over to format 3 is in upgrade.go.

-- No analysis of the older database may come from the cache.
UPDATE state SET revision = random();
