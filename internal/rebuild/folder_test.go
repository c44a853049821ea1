package rebuild

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"
)

func TestAnAbandonedWaitLeavesTheFolderFree(t *testing.T) {
	t.Setenv("DEPGRAPH_CACHE", t.TempDir())
	first, err := openWorkFolder(t.Context(), "app", noProgress{})
	if err != nil {
		t.Fatal(err)
	}
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := openWorkFolder(impatient, "app", noProgress{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a second search got the folder: %v", err)
	}
	first.close(true)

	next, err := openWorkFolder(t.Context(), "app", noProgress{})
	if err != nil {
		t.Fatal(err)
	}
	next.close(true)
	if left, _ := os.ReadDir(next.shelf); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
