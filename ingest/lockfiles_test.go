package ingest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"depgraph/ingest"
	"depgraph/internal/crate"
	"depgraph/internal/testkit"
)

// lockfile is that of app 0.1.0, with some dependencies.
func lockfile(dependencies string) string {
	var names []string
	var tables strings.Builder
	for name := range strings.FieldsSeq(dependencies) {
		p := crate.ParsePackage(name)
		names = append(names, `"`+p.Name+`"`)
		fmt.Fprintf(&tables, "\n[[package]]\nname = %q\nversion = %q\nsource = \"registry+x\"\n", p.Name, p.Version)
	}
	return "[[package]]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies = [" + strings.Join(
		names,
		", ",
	) + "]\n" + tables.String()
}

// warm is a log of app whose cache hid every dependency.
const warm = "   Compiling app v0.1.0 (/w)\n    Finished `dev` profile [unoptimized] target(s) in 1s\n"

// actionsJob is a job's log as GitHub Actions writes it.
func actionsJob(name string, day int, cargo string) string {
	setUp := "Current runner version: '2.329.0'\nComplete job name: " + name + "\nSyncing repository: org/app\n"
	var log strings.Builder
	at := time.Date(2026, 3, day, 3, 0, 0, 0, time.UTC)
	for line := range strings.Lines(setUp + cargo) {
		at = at.Add(time.Second)
		log.WriteString(at.Format("2006-01-02T15:04:05.0000000Z ") + line)
	}
	return log.String()
}

const lockedByRun = `SELECT lockfiles, (SELECT string_agg(name || '@' || version, ' ' ORDER BY name)
	FROM run_packages WHERE run_id = id AND phase = 'locked') FROM runs ORDER BY started_at, source`

func TestWhoseALockfileIs(t *testing.T) {
	old, current := lockfile("leaf@1.0.0 mid@1.0.0"), lockfile("leaf@1.1.0 mid@1.0.0")
	const own, agreed = "1 leaf@1.1.0 mid@1.0.0", "2 mid@1.0.0"
	const failsEarly = "   Compiling leaf v1.1.0\nerror[E0308]: mismatched types\n --> /c/registry/src/i/leaf-1.1.0/src/lib.rs:1:1\n"
	for name, c := range map[string]struct {
		files   files
		sources []string // the folder when empty
		want    string
	}{
		"several fit":            {files{"a.log": warm, "x/current.lock": current}, nil, agreed},
		"the log chooses":        {files{"a.log": "   Compiling leaf v1.1.0\n" + warm, "x/current.lock": current}, nil, own},
		"the log refuses both":   {files{"a.log": "   Compiling leaf v1.2.0\n" + warm, "a.lock": current}, nil, "0 <nil>"},
		"the same name":          {files{"a.log": warm, "a.lock": current}, nil, own},
		"the same folder":        {files{"a.log": warm, "Cargo.lock": current}, nil, own},
		"not the only one":       {files{"a.log": warm, "Cargo.lock": current, "b.lock": old}, nil, agreed},
		"beside a download":      {files{"logs.zip": files{"0_test.txt": actionsJob("test", 1, warm)}.zip(t), "Cargo.lock": current}, nil, own},
		"beside many nights":     {files{"a.log": actionsJob("test", 1, warm), "b.log": actionsJob("test", 2, warm), "Cargo.lock": current}, nil, agreed + "\n" + agreed},
		"the same command":       {files{"a.log": warm, "x/current.lock": current}, []string{"a.log", "x/current.lock"}, own},
		"one of three sources":   {files{"a.log": warm, "x/current.lock": current}, []string{"a.log", "x/current.lock", "x/current.lock"}, agreed},
		"a job that fails early": {files{"a.log": actionsJob("test", 1, failsEarly), "x/current.lock": current}, nil, own},
	} {
		folder := c.files.folder(t)
		sources := []string{folder}
		if c.sources != nil {
			sources = nil
			for _, name := range c.sources {
				sources = append(sources, filepath.Join(folder, name))
			}
		}
		// Another night's lockfile is always there too.
		scope := inTurn(t, testkit.Write(t, t.TempDir(), "old.lock", old))
		testkit.Ingest(t, ingest.Options{Database: scope.Database}, sources...)
		if got := testkit.SQL(t, scope, lockedByRun); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

// The linker works through pages of 64 runs, and with three runs a subject some subjects lie across two.
func TestManyRunsEachGetTheirOwnLockfile(t *testing.T) {
	const subjects, runsEach = 50, 3
	logs, lockfiles := files{}, files{}
	for n := range subjects {
		name := fmt.Sprint("app", n)
		for i := range runsEach {
			own := strings.NewReplacer("app", name, "VERSION", fmt.Sprintf("%d.%d.0", n, i))
			logs[fmt.Sprint(name, "-", i, ".log")] = own.Replace("   Compiling leaf vVERSION\n" + warm)
			lockfiles[fmt.Sprint(name, "-", i, ".lock")] = own.Replace(lockfile("leaf@VERSION mid@VERSION"))
		}
	}
	scope, _, notices := try(t, ingest.Options{}, logs.folder(t), lockfiles.folder(t))
	if notices != "" {
		t.Error(notices)
	}
	const withTheirOwn = `SELECT count(*) FROM run_packages leaf JOIN run_packages mid USING (run_id, version)
		WHERE leaf.name = 'leaf' AND leaf.phase = 'compiled' AND mid.name = 'mid' AND mid.phase = 'locked'`
	if got := testkit.SQL(t, scope, withTheirOwn); got != fmt.Sprint(subjects*runsEach) {
		t.Errorf("%s runs have their own lockfile", got)
	}
}

func TestALockfileGivenOutright(t *testing.T) {
	options := ingest.Options{Lockfile: testkit.Write(t, t.TempDir(), "given", lockfile("leaf@1.0.0"))}
	logs := files{
		"a.log": strings.ReplaceAll(passing, "app", "renamed"),
		"b.log": strings.ReplaceAll(passing, "v1.0.0", "v1.1.0"),
		"c.log": "    Updating leaf v1.0.0 -> v1.1.0\n" + warm,
	}
	scope, _, notices := try(t, options, logs.folder(t))
	want := "1 leaf@1.0.0\n0 <nil>\n1 leaf@1.1.0"
	if got := testkit.SQL(t, scope, lockedByRun); got != want || !strings.Contains(notices, "b.log shows other versions") {
		t.Errorf("%q\n%s", got, notices)
	}
	if got := testkit.SQL(t, inTurn(t, scope.Database), lockedByRun); got != want {
		t.Errorf("after a merge: %q", got)
	}

	options = ingest.Options{Database: filepath.Join(t.TempDir(), "runs.db"), Lockfile: testkit.Write(t, t.TempDir(), "notes", "hi")}
	if _, err := ingest.Run(t.Context(), options, logs.folder(t)); err == nil || !strings.Contains(err.Error(), "notes: this is not a Cargo.lock") {
		t.Errorf("got %v", err)
	}
}

func TestUncertaintyIsSaid(t *testing.T) {
	_, _, notices := try(t, ingest.Options{}, files{
		"logs/a.log": warm, "1.lock": lockfile("leaf@1.0.0"), "2.lock": lockfile("leaf@1.1.0"),
	}.folder(t))
	if !strings.Contains(notices, "several lockfiles fit 1 run") {
		t.Error(notices)
	}
	_, _, notices = try(t, ingest.Options{}, files{"logs/a.log": passing, "2.lock": lockfile("leaf@1.1.0")}.folder(t))
	if !strings.Contains(notices, "shows a package that it lacks") {
		t.Error(notices)
	}
}

func TestNoNightGetsAnotherNightsPackage(t *testing.T) {
	corpus := testkit.Corpus(t, "nightly-ci")
	scope := inTurn(t, filepath.Join(corpus, "locks"), filepath.Join(corpus, "zips"))
	locked := testkit.SQL(t, scope, `SELECT DISTINCT substr(started_at, 1, 10), name, version
		FROM runs JOIN run_packages ON run_id = id WHERE phase = 'locked'`)
	if strings.Count(locked, "\n") < 15*4 {
		t.Fatalf("too few packages are locked:\n%s", locked)
	}
	for line := range strings.Lines(locked) {
		row := strings.Fields(line)
		own, err := os.ReadFile(filepath.Join(corpus, "locks", row[0], "Cargo.lock"))
		testkit.Must(t, err)
		if !strings.Contains(string(own), fmt.Sprintf("name = %q\nversion = %q", row[1], row[2])) {
			t.Errorf("not that night's: %s", line)
		}
	}
}

func TestTodaysLockfileIsNotGivenToEarlierRuns(t *testing.T) {
	const want = "0 <nil>\n1 leaf@1.1.0"
	earlier, later := actionsJob("test", 1, warm), actionsJob("test", 2, "   Compiling leaf v1.1.0\n"+warm)
	current := lockfile("leaf@1.1.0")

	// The earlier run has it until the later one shows when that version came.
	scope := inTurn(t, files{"a.log": earlier, "x/current.lock": current}.folder(t), files{"b.log": later}.folder(t))
	if got := testkit.SQL(t, scope, lockedByRun); got != want {
		t.Errorf("in two ingests: %q", got)
	}

	sameDay := strings.ReplaceAll(later, "03-02T03", "03-01T05")
	scope = inTurn(t, files{"a.log": earlier, "b.log": sameDay, "Cargo.lock": current}.folder(t))
	if got := testkit.SQL(t, scope, lockedByRun); got != want {
		t.Errorf("in a folder of one day's logs: %q", got)
	}

	otherJob := actionsJob("lint", 2, "   Compiling leaf v1.0.0\n"+warm)
	scope = inTurn(t, files{"a.log": later, "b.log": otherJob, "c.log": actionsJob("test", 3, warm), "x.lock": current}.folder(t))
	if got := testkit.SQL(t, scope, "SELECT job, sum(lockfiles) FROM runs GROUP BY job ORDER BY job"); got != "lint 0\ntest 2" {
		t.Errorf("beside a job that resolves otherwise: %q", got)
	}
}
