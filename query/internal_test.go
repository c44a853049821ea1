package query

import (
	"testing"

	"depgraph/internal/cache"
	"depgraph/internal/store"
)

// CacheEverything makes a test's small databases worth caching.
func CacheEverything(t *testing.T) {
	old := cacheFrom
	cacheFrom = 0
	t.Cleanup(func() { cacheFrom = old })
}

// IsCached reports whether the next analysis of a scope would come from the cache.
func IsCached(t *testing.T, scope Scope) bool {
	key, err := store.Reading(t.Context(), store.Scope(scope), func(db *store.DB, f store.Filter) (string, error) { return cacheKey(t.Context(), db, f) })
	return err == nil && cache.Analyses.Read(key) != nil
}
