package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// changedCopy copies a database of format 2, and changes it without upgrading it.
func changedCopy(t *testing.T, name string, change func(*DB)) string {
	content, err := os.ReadFile("../../testdata/format2/" + name)
	check(t, err)
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, content, 0o644))
	db, err := connect(t.Context(), path, "mode=rw", nil)
	check(t, err)
	change(db)
	check(t, db.Close())
	return path
}

func openOnce(t *testing.T, path string) (content []byte) {
	db, err := Open(t.Context(), path)
	check(t, err)
	check(t, db.Close())
	content, err = os.ReadFile(path)
	check(t, err)
	return content
}

// ownText lists the columns of text that hold only names, JSON, and depgraph's own words.
const ownText = `package.name package.version package.sort_key
	setting.experiment setting.toolchain setting.side setting.mode setting.target setting.labels
	experiment_note.experiment experiment_note.kind run.subject run.subject_version run.outcome run.steps run.reported
	run.filed run.failed_step run.kind run.cause run.label run.downloaded run.compiled run.cached run.locked run.inferred
	run.failed_tests run.updates pointer.role pointer.kind pointer.cause adjacency.source adjacency.needs
	provenance.started_at provenance.cache lockfile.kind lockfile_subject.name lockfile_subject.version
	mark.issue mark.status rebuild.finished_at rebuild.subject rebuild.verdict rebuild.proofs`

func TestAnUpgradeMasksEveryColumnOfOutsideText(t *testing.T) {
	own := strings.Fields(ownText)
	path := changedCopy(t, "runs.db", func(db *DB) {
		columns, err := column[string](t.Context(), db, `SELECT t.name || '.' || c.name
			FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'TEXT'`)
		check(t, err)
		for _, name := range slices.DeleteFunc(columns, func(name string) bool { return slices.Contains(own, name) }) {
			table, field, _ := strings.Cut(name, ".")
			plant := fmt.Sprintf("UPDATE %s SET %s = concat(%[2]s, ' API_TOKEN=madeUp7%[1]s%[2]s')", table, field)
			if table == "run" {
				plant += " WHERE outcome <> 'pass'" // a pass has no diagnosis
			}
			check(t, db.do(t.Context(), plant))
		}
		_, err = db.conn.ExecContext(t.Context(), `
			DELETE FROM log WHERE seq % 2;
			UPDATE run SET failed_tests = '["API_TOKEN=madeUp7test"]' WHERE outcome = 'test-fail';
			UPDATE rebuild SET proofs = json_set(proofs, '$[0].signature', 'API_TOKEN=madeUp7proof');
			INSERT INTO origin VALUES (901, 'API_TOKEN=madeUp7a /'), (902, 'API_TOKEN=madeUp7b /');
			INSERT INTO setting VALUES (901, '', '', '', '', '', '{"api_token":"madeUp7a"}'),
				(902, '', '', '', '', '', '{"api_token":"madeUp7b"}');
			UPDATE run SET origin = 900 + seq, setting = 900 + seq WHERE seq <= 2`)
		check(t, err)
	})
	for _, after := range bytes.Split(openOnce(t, path), []byte("madeUp7"))[1:] {
		t.Errorf("a secret is left: %.24q", after)
	}
	w, err := Create(t.Context(), path)
	check(t, err)
	defer func() { check(t, w.Close()) }()
	if got := rows(t, w, "SELECT count(*) || ' ' || count(source) || ' ' || (SELECT count(*) FROM labels) FROM runs"); got != "108 108 3" {
		t.Errorf("the runs, their sources and their labels number %s", got)
	}
}

func TestAnUpgradeThatIsStoppedBeforeItsVacuumIsFinishedLater(t *testing.T) {
	path := changedCopy(t, "stale.db", func(*DB) {})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err := Open(OnUpgrade(ctx, func(upgrade Upgrade) {
		if upgrade.Stage == Compacting {
			stop()
		}
	}), path)
	if format, _ := probe(t.Context(), path); !errors.Is(err, context.Canceled) || format != Format {
		t.Fatalf("it was left in format %d: %v", format, err)
	}
	if bytes.Contains(openOnce(t, path), []byte("madeUp")) {
		t.Error("a secret is left in the free space")
	}
}

func TestAProofFollowsItsSignatureThroughAnUpgrade(t *testing.T) {
	path := changedCopy(t, "runs.db", func(db *DB) {
		_, err := db.conn.ExecContext(t.Context(), `
			UPDATE run SET signature = 'as it was once read' WHERE signature IN (SELECT signature FROM proofs);
			UPDATE rebuild SET proofs = (
				SELECT json_group_array(json_set(value, '$.signature', 'as it was once read')) FROM json_each(proofs))`)
		check(t, err)
	})
	w, err := Create(t.Context(), path)
	check(t, err)
	defer func() { check(t, w.Close()) }()
	if got := rows(t, w, "SELECT DISTINCT signature FROM proofs"); got != "test: assertion `left == right` failed" {
		t.Error(got)
	}
}

func TestADamagedLogDoesNotStopAnUpgrade(t *testing.T) {
	path := changedCopy(t, "stale.db", func(db *DB) { check(t, db.do(t.Context(), "UPDATE log SET s2 = x'05ff'")) })
	if bytes.Contains(openOnce(t, path), []byte("madeUp")) {
		t.Error("a diagnosis that could not be made again keeps its secret")
	}
}
