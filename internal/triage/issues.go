package triage

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Issue is an [answer.Issue] with its members. What takes the database or the logs' addresses is left for
// the caller to fill in: the mark, the flaky subjects, the example, and the evidence and start of each run.
type Issue struct {
	answer.Issue
	// OwnID is what ID would be in a database without the earlier experiments. Most often they are the same.
	OwnID answer.IssueID
	// FormerIDs are the ids under which most of its runs were filed before. See [NoteFormerIDs].
	FormerIDs []answer.IssueID
	Members   []*Member // beside Runs

	key issueKey
}

// HasID reports whether the issue's id begins with some digits, or is theirs in another database.
func (i *Issue) HasID(digits string) bool {
	digits = strings.ToLower(digits)
	if digits == "" {
		return false
	}
	return strings.HasPrefix(string(i.ID), digits) || string(i.OwnID) == digits
}

// FailedRuns returns the members' runs.
func (i *Issue) FailedRuns() []*run.Run {
	runs := make([]*run.Run, len(i.Members))
	for at, member := range i.Members {
		runs[at] = member.Run
	}
	return runs
}

// Smallest returns the member with the shortest log, which had the least to build. One without a log comes last.
func (i *Issue) Smallest() *Member {
	size := func(m *Member) int { return cmp.Or(m.Run.Log.Size, math.MaxInt) }
	return slices.MinFunc(i.Members, func(a, b *Member) int { return cmp.Compare(size(a), size(b)) })
}

// Member is a failure in an issue.
type Member struct {
	Failure
	Site  Site
	Root  crate.Package // the package at fault; zero for an error in a subject that breaks no other
	Issue *Issue

	symptom *symptom
	project project
}

// ReadDiagnostics returns the compiler's errors in a run's log, and none where the log was not kept.
type ReadDiagnostics func(*run.Run) ([]Diagnostic, error)

// Filer gathers failures into issues. Give it experiments oldest first: it learns from each for the next.
type Filer struct {
	vocabulary *vocabulary
	register   *register
}

// NewFiler returns a filer that has seen no experiment.
func NewFiler() *Filer {
	return &Filer{vocabulary: newVocabulary(), register: newRegister()}
}

// reading is the errors of one failure.
type reading struct {
	Failure
	sites    []Site
	symptoms []*symptom // one for each site, then the log's other errors
	keys     []issueKey // beside symptoms
	member   *Member    // what it was filed as
}

// File returns the issues of an experiment, largest first. Each subject is in one.
func (f *Filer) File(experiment string, failures []Failure, read ReadDiagnostics) ([]*Issue, error) {
	readings, err := readAll(oncePerSubject(failures), read)
	if err != nil {
		return nil, err
	}
	for _, r := range readings {
		for i, site := range r.sites {
			f.vocabulary.note(r.symptoms[i], projectAt(r.Run, site))
		}
	}
	f.vocabulary.settle()

	issues := f.gather(readings, countBreakage(failures))
	ranked := slices.SortedFunc(maps.Values(issues), func(a, b *Issue) int {
		return cmp.Or(len(b.Members)-len(a.Members), cmp.Compare(a.key, b.key))
	})
	f.register.enter(experiment, ranked)
	for _, issue := range ranked {
		issue.describe()
	}
	for _, r := range readings {
		r.member.Issue.addRegression(r, issues)
	}
	return ranked, nil
}

// readAll reads one log for all the runs in which the same dependencies failed in the same way.
// A popular crate breaks thousands of subjects with one error.
func readAll(failures []Failure, read ReadDiagnostics) ([]*reading, error) {
	shared := map[string][]*symptom{}
	readings := make([]*reading, len(failures))
	for i, failure := range failures {
		sites := failure.sites()
		likeness := likenessOf(sites)
		symptoms := shared[likeness]
		if symptoms == nil {
			diagnostics, err := read(failure.Run)
			if err != nil {
				return nil, err
			}
			symptoms = symptomsOf(sites, diagnostics)
			if likeness != "" && (len(diagnostics) > 0 || !byRustc(sites[0])) {
				shared[likeness] = symptoms
			}
		}
		readings[i] = &reading{Failure: failure, sites: sites, symptoms: symptoms}
	}
	return readings, nil
}

// likenessOf is the same for runs whose errors are the same, and empty where only the log can tell.
func likenessOf(sites []Site) string {
	var likeness strings.Builder
	for _, site := range sites {
		if site.Package.Version == "" {
			return ""
		}
		likeness.WriteString(site.Package.String() + " " + site.Signature + "\n")
	}
	return likeness.String()
}

func symptomsOf(sites []Site, diagnostics []Diagnostic) []*symptom {
	var symptoms []*symptom
	for _, site := range sites {
		symptoms = append(symptoms, new(symptomAt(site, DiagnosticAt(diagnostics, site.Line))))
	}
	for _, diagnostic := range diagnostics {
		atSite := slices.ContainsFunc(sites, func(site Site) bool { return site.Line == diagnostic.Line })
		if !atSite {
			symptoms = append(symptoms, new(compilerSymptom(diagnostic.Text)))
		}
	}
	return symptoms
}

// DiagnosticAt returns the text of the diagnostic that begins at a line of the log, or nil.
func DiagnosticAt(diagnostics []Diagnostic, line int) []string {
	for _, diagnostic := range diagnostics {
		if diagnostic.Line == line {
			return diagnostic.Text
		}
	}
	return nil
}

// gather files each failure under the error that the most failures have.
func (f *Filer) gather(readings []*reading, broken breakage) map[issueKey]*Issue {
	sizes := map[issueKey]int{}
	for _, r := range readings {
		r.keys = f.keysOf(r)
		for site, key := range r.keys[:len(r.sites)] {
			if slices.Index(r.keys, key) == site {
				sizes[key]++
			}
		}
	}

	issues := map[issueKey]*Issue{}
	for _, r := range readings {
		best := 0
		for other, site := range r.sites {
			order := cmp.Or(sizes[r.keys[best]]-sizes[r.keys[other]], broken.compare(site, r.sites[best]))
			if order < 0 {
				best = other
			}
		}
		key := r.keys[best]
		if issues[key] == nil {
			issues[key] = &Issue{key: key}
		}
		r.member = &Member{
			Failure: r.Failure,
			Site:    r.sites[best],
			Root:    broken.root(r.Run, r.sites[best]),
			Issue:   issues[key],
			symptom: r.symptoms[best],
			project: projectAt(r.Run, r.sites[best]),
		}
		issues[key].Members = append(issues[key].Members, r.member)
	}
	return issues
}

func (f *Filer) keysOf(r *reading) []issueKey {
	keys := make([]issueKey, len(r.symptoms))
	for i, s := range r.symptoms {
		var in project
		if i < len(r.sites) {
			in = projectAt(r.Run, r.sites[i])
		}
		keys[i] = f.vocabulary.key(s, in)
	}
	return keys
}
