package triage

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Issue is the failures that one change of the toolchain seems to be behind.
type Issue struct {
	ID IssueID
	// OwnID is what ID would be in a database without the earlier experiments. Most often they are the same.
	OwnID IssueID
	// FormerIDs are the ids under which most of its runs were filed before. See [NoteFormerIDs].
	FormerIDs []IssueID
	Title     string
	Members   []*Member // in the order of their subjects
	// AlsoIn holds the failures that show this issue's error too, and are filed under another.
	AlsoIn []*Member
	// KnownIn names the earlier experiments that had the issue, oldest first.
	KnownIn []string
	// NewSubjects counts the members that it had in none of those.
	NewSubjects int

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

// Runs returns the members' runs.
func (i *Issue) Runs() []*run.Run {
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
	Run   *run.Run
	Site  Site
	Root  crate.Package // the package at fault; zero for an error in a subject that breaks no other
	Issue *Issue
	// Others are the failure's further causes.
	Others []OtherCause

	symptom *symptom
	project project
}

// OtherCause is an error that would still be there if the failure's issue were mended.
type OtherCause struct {
	Issue *Issue // nil where no failure is filed under it
	Title string
	Root  crate.Package // zero where it is not known to be in a dependency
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
	run      *run.Run
	sites    []Site
	symptoms []*symptom // one for each site, then the log's other errors
}

// File returns the issues of an experiment, largest first. Each subject is in one.
func (f *Filer) File(experiment string, failures []Failure, read ReadDiagnostics) ([]*Issue, error) {
	readings, err := readAll(oncePerSubject(failures), read)
	if err != nil {
		return nil, err
	}
	for _, r := range readings {
		for i, site := range r.sites {
			f.vocabulary.note(r.symptoms[i], projectAt(r.run, site))
		}
	}
	f.vocabulary.settle()

	issues := f.gather(readings, countBreakage(failures))
	for _, issue := range issues {
		issue.Title = titleOf(issue.Members)
	}
	slices.SortFunc(issues, func(a, b *Issue) int {
		return cmp.Or(len(b.Members)-len(a.Members), cmp.Compare(a.key, b.key))
	})
	f.register.enter(experiment, issues)
	return issues, nil
}

// readAll reads one log for all the runs in which the same dependencies failed in the same way.
// A popular crate breaks thousands of subjects with one error.
func readAll(failures []Failure, read ReadDiagnostics) ([]reading, error) {
	shared := map[string][]*symptom{}
	readings := make([]reading, len(failures))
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
		readings[i] = reading{run: failure.Run, sites: sites, symptoms: symptoms}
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
func (f *Filer) gather(readings []reading, broken breakage) []*Issue {
	keys := make([][]issueKey, len(readings))
	sizes := map[issueKey]int{}
	for i, r := range readings {
		keys[i] = f.keysOf(r)
		for site, key := range keys[i][:len(r.sites)] {
			if slices.Index(keys[i], key) == site {
				sizes[key]++
			}
		}
	}

	issues := map[issueKey]*Issue{}
	members := make([]*Member, len(readings))
	for i, r := range readings {
		best := 0
		for other, site := range r.sites {
			order := cmp.Or(sizes[keys[i][best]]-sizes[keys[i][other]], broken.compare(site, r.sites[best]))
			if order < 0 {
				best = other
			}
		}
		key := keys[i][best]
		if issues[key] == nil {
			issues[key] = &Issue{key: key}
		}
		members[i] = &Member{
			Run:     r.run,
			Site:    r.sites[best],
			Root:    broken.root(r.run, r.sites[best]),
			Issue:   issues[key],
			symptom: r.symptoms[best],
			project: projectAt(r.run, r.sites[best]),
		}
		issues[key].Members = append(issues[key].Members, members[i])
	}
	for i, member := range members {
		member.noteOtherCauses(readings[i], keys[i], issues)
	}
	return slices.Collect(maps.Values(issues))
}

func (f *Filer) keysOf(r reading) []issueKey {
	keys := make([]issueKey, len(r.symptoms))
	for i, s := range r.symptoms {
		var in project
		if i < len(r.sites) {
			in = projectAt(r.run, r.sites[i])
		}
		keys[i] = f.vocabulary.key(s, in)
	}
	return keys
}

// noteOtherCauses adds every other dependency that fails in another way. A crate's later
// errors mostly follow from its first, so one counts only where it is an issue of its own.
func (m *Member) noteOtherCauses(r reading, keys []issueKey, issues map[issueKey]*Issue) {
	for i, key := range keys {
		if key == m.Issue.key || slices.Index(keys, key) < i {
			continue
		}
		other := OtherCause{Issue: issues[key], Title: r.symptoms[i].title}
		if i < len(r.sites) {
			other.Root = r.sites[i].Package
		} else if other.Issue == nil {
			continue
		}
		if other.Issue != nil {
			other.Issue.AlsoIn = append(other.Issue.AlsoIn, m)
		}
		m.Others = append(m.Others, other)
	}
}
