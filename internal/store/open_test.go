package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAKilledFirstCommitLeavesNoDatabase(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The journal of a transaction on an empty file says that the file was empty.
	empty := filepath.Join(t.TempDir(), "empty.db")
	writing, err := connect(t.Context(), empty, "mode=rwc", nil)
	must(err)
	_, err = writing.conn.ExecContext(t.Context(), "PRAGMA synchronous = OFF; BEGIN; CREATE TABLE t (x)")
	must(err)
	journal, err := os.ReadFile(empty + "-journal")
	must(errors.Join(err, writing.Close()))

	path := filepath.Join(t.TempDir(), "runs.db")
	w, err := Create(t.Context(), path)
	must(err)
	must(w.Close())
	must(os.WriteFile(path+"-journal", journal, 0o600))
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "there is no database") {
		t.Errorf("the error is %v", err)
	}
}
