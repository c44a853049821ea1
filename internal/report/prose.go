package report

import (
	"cmp"
	"html/template"
	"regexp"
	"slices"

	"depgraph/internal/render"
	"depgraph/query"
	"depgraph/query/answer"
)

// The most that the prose shows at full detail.
const (
	mostBars        = 24
	mostExperiments = 12
	mostIssues      = 300 // in each experiment, and as many groups in each list beside them
	mostSubjects    = 24  // of each issue or group
	mostCrates      = 30  // among an issue's roots
	mostFindings    = 200 // with a card
	mostIndexed     = 2000
	mostProjects    = 200
	mostBreaks      = 30  // of each project
	mostJobs        = 40  // of each project
	mostRounds      = 400 // of each project
)

// fullDetail is the detail at which the limits above hold. A page that is too large has less.
const fullDetail = 100

// measure is what gives issues and findings their size, so that the page has one answer to what is largest.
type measure string

const (
	bySubjects measure = "subject"
	byRuns     measure = "run" // for CI, where a subject is one commit of a project
)

func (m measure) of(f query.Finding) int {
	if m == byRuns {
		return f.Runs
	}
	return f.Subjects
}

// prose is the part of a page that is written as HTML.
type prose struct {
	Title string
	Notes []string

	Runs, Failed, Uncounted, Regressed, Fixed, Issues, Culprits int

	Paired  bool // some experiment has two sides, so that regressions are known
	Measure measure
	Grid    *grid
	Picture template.HTML // of all the findings

	Outcomes    []outcomeBar
	Experiments []experiment // the latest first
	Index       []finding    // those with the most subjects first; the strongest have cards
	Leading     []finding    // those for the overview
	Projects    []project
	OpenBreaks  []openBreak

	detail    int
	timedRuns map[int64]string // their names, by id
	sets      map[string]runSet
	toFile    []fileable
	leftOut   leftOut
}

func (a *answers) prose(detail int) *prose {
	p := &prose{
		Title:     "Build failures",
		Notes:     a.blamed.Notes,
		Runs:      a.blamed.Runs,
		Failed:    a.blamed.Failed,
		Uncounted: a.runs.uncounted,
		Paired:    slices.ContainsFunc(a.triages, func(result *query.TriageResult) bool { return result.Paired }),
		Measure:   bySubjects,
		timedRuns: a.nameTimedRuns(),
		Grid:      a.grid,
		Picture:   a.traces.overview,
		detail:    detail,
		sets:      map[string]runSet{},
	}
	switch {
	case len(a.triages) == 1 && a.triages[0].Experiment != "":
		p.Title = a.triages[0].Experiment
	case a.history != nil && len(a.history.Projects) == 1:
		p.Title = a.history.Projects[0].Subject
	}
	if a.history != nil && !p.Paired {
		p.Measure = byRuns
	}
	p.addOutcomes(a.runs.outcomes)
	p.addFindings(a)
	if a.history != nil {
		p.addProjects(a.history)
	}
	p.addExperiments(a.triages, a.blamed.Findings)
	p.relateIssuesToFindings()
	return p
}

// namedRun is a link to a run.
type namedRun struct {
	ID   int64
	Name string
}

func (p *prose) nameRun(e answer.Evidence) namedRun {
	return namedRun{ID: e.RunID, Name: cmp.Or(p.timedRuns[e.RunID], render.Subject(e.Subject), e.Source)}
}

// first returns as much of a list as the page's detail allows, and how much that leaves out.
func first[T any](p *prose, values []T, most int) (shown []T, left int) {
	count := min(len(values), max(most*p.detail/fullDetail, 1))
	return values[:count], len(values) - count
}

var unsafeInID = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// slug makes a name fit for an element's id and an address.
func slug(name string) string { return unsafeInID.ReplaceAllString(name, "-") }
