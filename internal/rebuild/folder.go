package rebuild

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"

	"depgraph/internal/cache"
	"depgraph/internal/filelock"
	"depgraph/internal/rebuild/workbench"
	"depgraph/query/answer"
)

// workFolder is where one project's copy and journal are, in the user's cache. It lasts until a search of it ends.
type workFolder struct {
	shelf string // that holds every project's
	path  string
	lock  *filelock.Lock
}

func openWorkFolder(ctx context.Context, project string, progress answer.BisectProgress) (*workFolder, error) {
	shelf, err := makeShelf()
	if err != nil {
		return nil, fmt.Errorf("there is no folder to build in: %w; set DEPGRAPH_CACHE to one that may be written", err)
	}
	sum := sha256.Sum256([]byte(project))
	w := &workFolder{shelf: shelf, path: filepath.Join(shelf, hex.EncodeToString(sum[:6]))}
	waiting := func() { progress.Say(answer.Remark{Kind: answer.Waiting}) }
	w.lock, err = filelock.Take(ctx, w.path+".lock", waiting)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(w.path, 0o700); err != nil {
		w.lock.Release()
		return nil, err
	}
	return w, nil
}

// makeShelf returns a path without links, since cargo reports such paths and the sandbox must show them.
func makeShelf() (string, error) {
	shelf, err := cache.Bisect.Folder()
	if err != nil {
		return "", err
	}
	return workbench.Folder(shelf)
}

func (w *workFolder) trials() string      { return filepath.Join(w.path, "trials") }
func (w *workFolder) journalPath() string { return filepath.Join(w.trials(), "journal.jsonl") }

// close removes the folder, unless it holds builds that a later search can go on from.
func (w *workFolder) close(finished bool) {
	if _, err := os.Stat(w.journalPath()); finished || err != nil {
		_ = workbench.RemoveAll(w.path) // what stays is only a cache
	}
	w.lock.Release()
}
