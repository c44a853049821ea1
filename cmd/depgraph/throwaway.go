package main

import (
	"context"
	"os"
	"path/filepath"

	"depgraph/ingest"
	"depgraph/internal/cache"
	"depgraph/internal/store"
)

// throwaway is a database that lasts for one command. Through it, a command reads whatever ingest does.
type throwaway struct {
	ingest.Summary // of what was read into it
	path           string
}

// readThrowaway reads sources into a new throw-away database, which the caller removes.
// It applies the user's rules as ingest would, so that both give the same answers.
func (a *app) readThrowaway(ctx context.Context, options ingest.Options, sources ...string) (*throwaway, error) {
	folder, err := os.MkdirTemp("", "depgraph-")
	if err != nil {
		return nil, err
	}
	db := &throwaway{path: filepath.Join(folder, store.DefaultPath)}
	options.Database = db.path
	options.Rules = os.Getenv(rulesVariable)
	if err = cache.KeepBeside(db.path); err == nil { // so that nothing of the logs outlives the command
		db.Summary, err = a.ingest(ctx, options, sources)
	}
	if err != nil {
		db.remove()
		return nil, err
	}
	return db, nil
}

func (t *throwaway) remove() {
	_ = os.RemoveAll(filepath.Dir(t.path)) // failing to has no remedy
}
