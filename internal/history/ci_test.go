package history_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"depgraph/internal/crate"
	"depgraph/internal/history"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

var firstNight = time.Date(2026, time.June, 1, 3, 0, 0, 0, time.UTC)

// ci plays a project's CI in memory. Like cargo under a cache that is saved on success, a run shows
// only the packages that changed since its job last passed, and those that depend on them.
type ci struct {
	run.Provenance
	nights   int
	lock     map[string]string            // versions by name
	own      map[string]map[string]string // a job's own versions, over those
	rustc    map[string]string            // a job's own
	caches   map[string]map[string]string // by job
	locked   bool                         // runs have their lockfile
	vendored bool                         // nothing is downloaded
	saveRed  bool                         // the cache is saved on failure too
	runs     []*run.Run
}

// The packages, in the order that they build. Only mid has a dependency: low.
var buildOrder = []string{"early", "low", "mid", "late", "extra", "png-sys"}

func needs(p crate.Package) []crate.Package {
	if p.Name == "mid" {
		return []crate.Package{{Name: "low", Version: "1.0.0"}}
	}
	return nil
}

func newCI(repository string) *ci {
	return &ci{
		Provenance: run.Provenance{Repository: repository, Branch: "main", Commit: "c0", Rustc: "1.90.0", Runner: "image 1"},
		lock:       map[string]string{"early": "1.0.0", "low": "1.0.0", "mid": "1.0.0", "late": "1.0.0", "png-sys": "1.0.0"},
		own:        map[string]map[string]string{},
		rustc:      map[string]string{},
		caches:     map[string]map[string]string{},
	}
}

// release takes pairs of name and version.
func (c *ci) release(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		c.lock[pair[0]] = pair[1]
	}
}

// night runs jobs, each given as "JOB" to pass, or "JOB HOW DETAIL...". A job whose name begins with "test" runs tests.
func (c *ci) night(jobs ...string) {
	for i, job := range jobs {
		words := strings.Fields(job)
		r := &run.Run{ID: run.ID(len(c.runs) + 1), Provenance: c.Provenance, Subject: crate.Package{Name: "app"}}
		r.Job = words[0]
		r.StartedAt = firstNight.AddDate(0, 0, c.nights).Add(time.Duration(i) * time.Second)
		if c.rustc[r.Job] != "" {
			r.Rustc = c.rustc[r.Job]
		}
		lock := maps.Clone(c.lock)
		maps.Copy(lock, c.own[r.Job])
		c.build(r, lock)
		conclude(r, lock, append(words[1:], ""))
		if r.Outcome == run.Pass || c.saveRed {
			c.caches[r.Job] = lock
		}
		c.runs = append(c.runs, r)
	}
	c.nights++
}

func (c *ci) last() *run.Run { return c.runs[len(c.runs)-1] }

func (c *ci) build(r *run.Run, lock map[string]string) {
	cache := c.caches[r.Job]
	r.Cache = run.CacheHit
	if cache == nil {
		r.Cache = run.CacheMiss
	}
	for _, name := range buildOrder {
		if lock[name] == "" {
			continue
		}
		show := func(phase run.Phase, applies bool) {
			if applies {
				dependency := &run.Dependency{Package: crate.Package{Name: name, Version: lock[name]}}
				r.Packages[phase] = append(r.Packages[phase], dependency)
			}
		}
		changed := cache[name] != lock[name]
		show(run.PhaseLocked, c.locked)
		show(run.PhaseDownloaded, changed && !c.vendored)
		show(run.PhaseCompiled, changed || name == "mid" && cache["low"] != lock["low"])
	}
	if c.locked {
		r.FittingLockfiles = 1
	}
}

func conclude(r *run.Run, lock map[string]string, words []string) {
	details := words[min(1, len(words)-1) : len(words)-1]
	r.Outcome = run.BuildFail
	r.Failure = run.Failure{Cause: run.InSubject, Signature: strings.Join(details, " ")}
	switch words[0] {
	case "":
		r.Outcome, r.Failure, r.Progress = run.Pass, run.Failure{}, run.Compiled
		if strings.HasPrefix(r.Job, "test") {
			r.Progress = run.TestsPassed
		}
	case "fails": // tests
		r.Outcome, r.Progress, r.FailedTests = run.TestFail, run.TestsStarted, details
	case "breaks": // a dependency, and then what its error points at
		r.Failure.Cause = run.InDependency
		role := run.Failed
		for _, name := range details {
			p := crate.Package{Name: name, Version: lock[name]}
			r.Failure.Implicated = append(r.Failure.Implicated, run.Implicated{Package: p, Role: role, Signature: "E0308"})
			role = run.Trigger
		}
	case "installs": // a tool, with another version of a package than the project has
		p := crate.Package{Name: "low", Version: "1.5.0"}
		r.Packages[run.PhaseCompiled] = run.Dependencies([]crate.Package{p})
		r.Failure.Cause, r.Failure.Tool.Name = run.InDependency, details[0]
		r.Failure.Implicated = []run.Implicated{{Package: p, Role: run.Failed}}
	case "lacks":
		r.Failure.Cause = run.InEnvironment
	case "crashes":
		r.Failure.Cause = run.InCompiler
	case "dies":
		r.Failure.Cause = run.InInfrastructure
	case "cancelled":
		r.Outcome = run.Unknown
		r.Packages = [run.PhaseCount][]*run.Dependency{}
	}
}

func nightOf(r *time.Time) string {
	if r == nil {
		return "-"
	}
	return fmt.Sprint(int(r.Sub(firstNight).Hours() / 24))
}

// describe gives a line for each break of the first project: "GOOD/BAD/ENDED JOBS TESTS CHANGED", and then "RANK:CRATE:FROM>TO"
// for each suspect, with an x for the rank of one that is ruled out. Flaky tests follow.
func describe(p answer.Histories) []string {
	var lines []string
	for _, b := range p.Breaks {
		if b.Subject != p.Projects[0].Subject {
			continue
		}
		words := []string{fmt.Sprintf("%s/%s/%s %v %v %s", nightOf(b.LastGood), nightOf(&b.FirstBad), nightOf(b.Ended),
			b.Jobs, b.Tests, b.Changed)}
		for _, s := range b.Suspects {
			rank := fmt.Sprint(s.Rank)
			if s.RuledOut {
				rank = "x"
			}
			from := ""
			if s.From != nil {
				from = *s.From
			}
			words = append(words, fmt.Sprintf("%s:%s:%s>%s", rank, s.Crate, from, s.To))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	for _, f := range p.Flaky {
		lines = append(lines, fmt.Sprintf("flaky %s %d/%d", f.Test, f.Failures, f.Tries))
	}
	return lines
}

func check(t *testing.T, p answer.Histories, want ...string) {
	t.Helper()
	diff := cmp.Diff(want, describe(p))
	if diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func (c *ci) check(t *testing.T, want ...string) answer.Histories {
	t.Helper()
	p := history.Analyse(c.runs, history.Options{Needs: needs})
	check(t, p, want...)
	return p
}
