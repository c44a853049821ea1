package blame

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// world is a corpus in memory. Every name in it is invented.
type world struct {
	t      *testing.T
	runs   []*run.Run
	edges  [][2]crate.Package
	proofs []Proof
	random *rand.Rand
	made   int

	repositories []repository // that run every night
	night        int
}

type repository struct{ subject, common string }

// newWorld starts with unrelated projects that pass.
func newWorld(t *testing.T, bystanders int) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(1, 2))}
	w.projects(bystanders, "")
	return w
}

// change makes a passing run into something else.
type change func(*run.Run)

func dependencies(packages string) (list []*run.Dependency) {
	for text := range strings.FieldsSeq(packages) {
		list = append(list, &run.Dependency{Package: crate.ParsePackage(text)})
	}
	return list
}

// add adds a run of Crater's kind that compiles just these packages.
func (w *world) add(subject, packages string, changes ...change) {
	r := &run.Run{
		ID: run.NewID(fmt.Sprint(len(w.runs))), Subject: crate.ParsePackage(subject), Log: run.Log{Size: 1},
		Setting: run.Setting{Toolchain: "stable", Mode: "build-and-test"}, Outcome: run.Pass, Progress: run.TestsPassed,
	}
	r.Packages[run.PhaseCompiled] = dependencies(packages)
	for _, change := range changes {
		change(r)
	}
	w.runs = append(w.runs, r)
}

// newProject returns a name, and a few common packages that no other project has just so.
func (w *world) newProject() (subject, common string) {
	w.made++
	for _, n := range w.random.Perm(40)[:10] {
		common += fmt.Sprintf("common%d@1.%d.0 ", n, w.random.IntN(4))
	}
	return fmt.Sprintf("app%d@0.1.0", w.made), common
}

// projects adds unrelated projects that also compile some packages.
func (w *world) projects(n int, packages string, changes ...change) {
	for range n {
		subject, common := w.newProject()
		w.add(subject, common+packages, changes...)
	}
}

// regressions adds projects that pass on stable and are changed on beta.
func (w *world) regressions(n int, packages string, changes ...change) {
	for range n {
		subject, common := w.newProject()
		w.add(subject, common+packages)
		w.add(subject, common+packages, append(slices.Clone(changes), on("beta"))...)
	}
}

// follow adds projects that run every night from now on.
func (w *world) follow(n int) {
	for range n {
		subject, common := w.newProject()
		w.repositories = append(w.repositories, repository{subject: subject, common: common})
	}
}

// nights adds a run of each followed project for some nights, on one commit and with a lockfile.
func (w *world) nights(n int, packages string, changes ...change) {
	for range n {
		w.night++
		for _, repo := range w.repositories {
			nightly := func(r *run.Run) {
				r.StartedAt = time.Date(2026, time.March, w.night, 2, 0, 0, 0, time.UTC)
				r.Job, r.Commit, r.Rustc = "test", "c0ffee", "1.95.0"
			}
			name := "example/" + crate.ParsePackage(repo.subject).Name
			w.add(repo.subject, repo.common+packages, fromCI(name), nightly, locked, all(changes...))
		}
	}
}

// rebuilt records a proof from rebuilding the latest run's project.
func (w *world) rebuilt(result answer.Proof, pkg string) {
	last := w.runs[len(w.runs)-1]
	p := crate.ParsePackage(pkg)
	proof := answer.PackageProof{Name: p.Name, Version: p.Version, Result: result, Signature: last.Failure.Signature}
	w.proofs = append(w.proofs, Proof{PackageProof: proof, Subject: last.Subject.Name})
}

// needs records edges such as "a@1.0.0>b@1.0.0".
func (w *world) needs(edges string) {
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		w.edges = append(w.edges, [2]crate.Package{crate.ParsePackage(from), crate.ParsePackage(to)})
	}
}

func on(toolchain string) change { return func(r *run.Run) { r.Toolchain = toolchain } }

func onlyChecked(r *run.Run) { r.Progress, r.Mode = run.Compiled, "check-only" }

// fromCI makes a run one of a project's own, whose versions change under one subject.
func fromCI(repository string) change {
	return func(r *run.Run) { r.Mode, r.Repository = "", repository }
}

// locks gives a run a whole lockfile, with what it compiled and some packages more.
func locks(more string) change {
	return func(r *run.Run) {
		r.Packages[run.PhaseLocked] = append(dependencies(more), r.Packages[run.PhaseCompiled]...)
		r.FittingLockfiles = 1
	}
}

var locked = locks("")

func downloads(packages string) change {
	return func(r *run.Run) { r.Packages[run.PhaseDownloaded] = dependencies(packages) }
}

func fails(step run.Step, kind run.Kind, signature string) change {
	progress := map[run.Step]run.Progress{run.TestBuild: run.Compiled, run.Test: run.TestsStarted}
	return func(r *run.Run) {
		r.Outcome, r.Progress = step.Outcome(), progress[step]
		r.Failure = run.Failure{Step: step, Kind: kind, Cause: run.InSubject, Signature: signature}
	}
}

var (
	unlinked    = fails(run.TestBuild, run.Linker, "linker: undefined symbol: start_up")
	unconnected = fails(run.Test, run.TestFailure, "test: the pool timed out")
	miscompiled = fails(run.Build, run.CompileError, "error: proc-macro derive panicked")
)

// cause and saying change a failure that is there already, with the packages that it implicates.
func cause(c run.Cause) change {
	return func(r *run.Run) {
		r.Failure.Cause = c
		for i := range r.Failure.Implicated {
			r.Failure.Implicated[i].Cause = c
		}
	}
}

func saying(signature string) change {
	return func(r *run.Run) {
		r.Failure.Signature = signature
		for i := range r.Failure.Implicated {
			r.Failure.Implicated[i].Signature = signature
		}
	}
}

func at(place string) change { return func(r *run.Run) { r.Failure.Place = place } }

func implicates(role run.Role, packages string) change {
	return func(r *run.Run) {
		for _, d := range dependencies(packages) {
			f := &r.Failure
			f.Implicated = append(f.Implicated,
				run.Implicated{Package: d.Package, Role: role, Kind: f.Kind, Cause: f.Cause, Signature: f.Signature})
		}
	}
}

func all(changes ...change) change {
	return func(r *run.Run) {
		for _, change := range changes {
			change(r)
		}
	}
}

// in puts a failure in some dependencies.
func in(packages string) change {
	return all(cause(run.InDependency), implicates(run.Failed, packages))
}

func brokenIn(packages string) change {
	return all(fails(run.Build, run.CompileError, "error[E0308]: mismatched types"), in(packages))
}

func panicsIn(pkg string) change {
	return all(fails(run.Test, run.TestFailure, "test: no reactor"), in(pkg))
}

func pointingAt(packages string) change { return implicates(run.Trigger, packages) }

func numbered(format string, n int) (packages string) {
	for i := range n {
		packages += fmt.Sprintf(format, i) + " "
	}
	return packages
}

func (w *world) graph() *graph.Graph {
	builder := graph.NewBuilder(nil, len(w.runs))
	for _, r := range w.runs {
		builder.Add(r)
	}
	for _, edge := range w.edges {
		builder.AddEdge(builder.ID(edge[0]), builder.ID(edge[1]), crate.FromLockfile)
	}
	for _, proof := range w.proofs {
		for _, p := range proof.Packages() {
			builder.ID(p)
		}
	}
	return builder.Graph()
}

func (w *world) corpus() *corpus { return newCorpus(w.graph(), defaultThresholds) }

// nth returns the place in a corpus of one of the runs, counted in the order in which they were added.
func (w *world) nth(c *corpus, n int) runIndex {
	r, _ := c.Find(w.runs[n].ID)
	return r
}

func (w *world) analyse() *Analysis {
	return Analyse(Evidence{Graph: w.graph(), Dated: w.runs, Proofs: w.proofs})
}

// findingOn returns the first finding on a crate.
func (w *world) findingOn(name string) answer.Finding {
	w.t.Helper()
	findings := w.analyse().Findings
	at := slices.IndexFunc(findings, func(f answer.Finding) bool { return f.Crate == name })
	if at < 0 {
		w.t.Fatalf("no finding is on %s; the findings:\n%s", name, summary(findings))
	}
	return findings[at]
}

func summary(findings []answer.Finding) string {
	var lines []string
	for _, f := range findings {
		line := fmt.Sprint(f.Crate, f.Versions, " ", f.Verdict, " ", f.Basis, f.With, f.InseparableFrom, f.Reason)
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// convicts checks that the culprits are just these, each as "name versions...", and returns the findings by crate.
func (w *world) convicts(want ...string) map[string]answer.Finding {
	w.t.Helper()
	findings := w.analyse().Findings
	byCrate := map[string]answer.Finding{}
	var got []string
	for _, f := range slices.Backward(findings) {
		byCrate[f.Crate] = f
		if f.Verdict == answer.Culprit {
			got = append(got, strings.Join(append([]string{f.Crate}, f.Versions...), " "))
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		w.t.Fatalf("the culprits are %q, want %q; the findings:\n%s", got, want, summary(findings))
	}
	return byCrate
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
