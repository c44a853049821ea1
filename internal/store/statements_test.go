package store

import (
	"context"
	"errors"
	"strings"
	"testing"
)

const countingUp = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

func TestAScanReportsAFaultInALateRow(t *testing.T) {
	query := countingUp + "SELECT json(iif(i < 5000, '1', '{')) FROM n"
	_, err := column[string](t.Context(), emptyDatabase(t).DB, query)
	if errorCode(err) == 0 || !strings.Contains(err.Error(), "malformed JSON") {
		t.Errorf("got %v, want SQLite's own error", err)
	}
}

func TestCancellingStopsAScan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := emptyDatabase(t).each(ctx, countingUp+"SELECT i FROM n", nil, []any{new(int64)}, func() error {
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
