// Package filelock keeps two depgraphs out of one folder. The system drops a lock when its holder dies.
package filelock

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	pollInterval = 50 * time.Millisecond
	patience     = time.Second // before a wait is announced
)

// Lock is a file that is held, and that goes when it is released.
type Lock struct{ file *flock.Flock }

// Take waits for the lock at a path, and calls waiting if that takes a while.
//
// It polls, because the system's own wait cannot be cancelled and would go on after Take had returned.
func Take(ctx context.Context, path string, waiting func()) (*Lock, error) {
	announce := time.After(patience)
	for {
		lock, err := tryTake(path)
		if lock != nil || err != nil {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-announce:
			waiting()
		case <-time.After(pollInterval):
		}
	}
}

// tryTake returns nil if another holds the lock.
func tryTake(path string) (*Lock, error) {
	file := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if locked, err := file.TryLock(); !locked {
		return nil, err
	}
	held, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// Each holder removes its file, so the one that was opened may no longer be at the path.
	if current, err := os.Stat(path); err == nil && os.SameFile(held, current) {
		return &Lock{file: file}, nil
	}
	return nil, file.Close()
}

// Release lets the next in.
func (l *Lock) Release() {
	_ = os.Remove(l.file.Path()) // Windows refuses, and then it stays for the next holder
	_ = l.file.Close()
}
