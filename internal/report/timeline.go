package report

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"depgraph/internal/render"
	"depgraph/internal/run"
	"depgraph/query"
	"depgraph/query/answer"
)

// minuteLayout writes a time so that it sorts as text.
const minuteLayout = "2006-01-02 15:04"

// project is one project's history: a row for each job, and a column for each round of runs.
type project struct {
	ID, Name, Summary string
	Rounds            int
	OpensOn           cell // the first bad run of the leading break, or else the last run
	Dates             []stretch
	Jobs              []job
	Breaks            []fault
	Flaky             []flakyTest
}

type job struct {
	Name  string
	Cells []cell
}

type cell struct {
	Column int // from 1, as in CSS
	Run    int64
	Class  string
	Title  string
}

// stretch is a label over some columns.
type stretch struct {
	Column, Span int
	Label        string
}

// fault is a break, with the stretch of the timeline that it lasted.
type fault struct {
	stretch // no columns, where it is older than those shown
	ID      string
	Title   string // its label, with its dates
	Open    bool
	Runs    int
	Text    template.HTML
}

type flakyTest struct {
	answer.FlakyTest
	Set string
}

// openBreak is a line of the overview.
type openBreak struct {
	ID, Subject, Since, Label, Signature string
}

func (p *prose) addProjects(history *query.HistoryResult) {
	breaks := map[string][]answer.Break{}
	for _, b := range history.Breaks {
		breaks[b.Subject] = append(breaks[b.Subject], b)
	}
	flaky := map[string][]answer.FlakyTest{}
	for _, test := range history.Flaky {
		flaky[test.Subject] = append(flaky[test.Subject], test)
	}
	shown, left := first(p, render.RedFirst(history), mostProjects)
	p.leftOut.add(left, "timeline", " of projects.")
	for i, from := range shown {
		added := project{ID: fmt.Sprintf("project-%d", i+1), Name: from.Subject, Summary: render.ProjectSummary(from)}
		columnOf := p.addJobs(&added, from)
		p.addBreaks(&added, breaks[from.Subject], columnOf)
		added.OpensOn = added.openingCell(breaks[from.Subject])
		tests, left := first(p, flaky[from.Subject], mostBreaks)
		p.leftOut.add(left, "flaky test", " of "+from.Subject+".")
		for n, test := range tests {
			set := fmt.Sprintf("%s-flaky-%d", added.ID, n+1)
			p.sets[set] = runSet{title: "the flaky test " + test.Test, anchor: added.ID, runs: test.Runs}
			added.Flaky = append(added.Flaky, flakyTest{FlakyTest: test, Set: set})
		}
		p.Projects = append(p.Projects, added)
	}
}

// addJobs lays out the latest rounds, and returns the column of each run in them.
func (p *prose) addJobs(to *project, from answer.Project) map[int64]int {
	began, skipped := first(p, make([]time.Time, render.Rounds(from)), mostRounds)
	to.Rounds = len(began)
	p.leftOut.add(skipped, "earlier round", " of the timeline of "+from.Subject+". Their runs are in the table.")
	jobs, left := first(p, from.Jobs, mostJobs)
	p.leftOut.add(left, "job", " of the timeline of "+from.Subject+". Their runs are in the table.")

	columnOf := map[int64]int{}
	for i, j := range from.Jobs {
		row := job{Name: j.Name}
		for _, r := range j.Runs {
			if r.Round < skipped {
				continue
			}
			columnOf[r.ID] = r.Round - skipped + 1
			began[r.Round-skipped] = r.StartedAt
			row.Cells = append(row.Cells, newCell(j.Name, r, columnOf[r.ID]))
		}
		if i < len(jobs) && len(row.Cells) > 0 {
			to.Jobs = append(to.Jobs, row)
		}
	}
	to.Dates = dateLabels(began)
	return columnOf
}

func newCell(jobName string, r answer.TimelineRun, column int) cell {
	c := cell{Column: column, Run: r.ID, Class: r.Outcome}
	outcome := r.Outcome
	switch {
	case r.Flaky:
		c.Class = "flaky"
		outcome = "failed for a flaky test"
	case run.Outcome(r.Outcome).Failed():
		c.Class = "failed"
	}
	c.Title = fmt.Sprintf("%s UTC: %s %s", r.StartedAt.Format(minuteLayout), jobName, outcome)
	return c
}

// openingCell takes the breaks in their order: the open ones first, and then the latest.
func (t project) openingCell(breaks []answer.Break) cell {
	var cells []cell
	for _, j := range t.Jobs {
		cells = append(cells, j.Cells...)
	}
	for _, b := range breaks {
		for _, id := range append([]int64{b.Bad.ID}, b.Runs...) { // its first may be older than the timeline
			if at := slices.IndexFunc(cells, func(c cell) bool { return c.Run == id }); at >= 0 {
				return cells[at]
			}
		}
	}
	if len(cells) == 0 {
		return cell{}
	}
	return slices.MaxFunc(cells, func(a, b cell) int { return a.Column - b.Column })
}

// dateLabels puts a date wherever the day has changed and there is room, so that one is in view even on a phone.
func dateLabels(began []time.Time) (labels []stretch) {
	const narrowest = 3
	for i, moment := range began {
		label := stretch{Column: i + 1, Span: min(narrowest, len(began)), Label: moment.Format("Jan 2")}
		if i == 0 {
			labels = append(labels, label)
			continue
		}
		last := labels[len(labels)-1]
		hasRoom := label.Column >= last.Column+narrowest && i+narrowest <= len(began)
		if hasRoom && label.Label != last.Label {
			labels = append(labels, label)
		}
	}
	return labels
}

// projectNames returns what gives a run the name that its project's timeline has, where its subject has another or
// has a commit after it.
func projectNames(history *query.HistoryResult) func(row) string {
	byRun, byCrate := map[int64]string{}, map[string]string{}
	if history != nil {
		for _, p := range history.Projects {
			for _, name := range p.Crates {
				byCrate[name] = p.Subject // for the runs of other branches, which are on no timeline
			}
			for _, j := range p.Jobs {
				for _, r := range j.Runs {
					byRun[r.ID] = p.Subject
				}
			}
		}
	}
	return func(r row) string {
		name := cmp.Or(byRun[r.id], byCrate[r.subject.Name])
		if r.started == "" || name == r.subject.Name && !strings.Contains(name, "/") {
			return ""
		}
		return name
	}
}

// nameTimedRuns names the failed runs of CI as their timelines do, since a subject does not tell them apart.
func (a *answers) nameTimedRuns() map[int64]string {
	if a.history == nil {
		return nil
	}
	projectOf := projectNames(a.history)
	names := map[int64]string{}
	for _, r := range a.runs.rows {
		if r.started != "" && r.outcome != run.Pass {
			parts := []string{cmp.Or(projectOf(r), r.subject.Name), r.started, r.setting.Job}
			names[r.id] = strings.TrimSpace(strings.Join(parts, " "))
		}
	}
	return names
}

func (p *prose) addBreaks(to *project, breaks []answer.Break, columnOf map[int64]int) {
	shown, left := first(p, breaks, mostBreaks)
	p.leftOut.add(left, "older break", " of "+to.Name+".")
	for i, b := range shown {
		added := fault{
			ID:   fmt.Sprintf("%s-break-%d", to.ID, i+1),
			Open: b.Ended == nil,
			Runs: len(b.Runs),
			Text: template.HTML(render.BreakHTML(b)), //nolint:gosec // render escapes all of its text
		}
		added.stretch = stretchOf(b, columnOf, to.Rounds)
		since := b.FirstBad.Format(time.DateOnly)
		added.Title = added.Label + ": red since " + since
		if b.Ended != nil {
			added.Title = added.Label + ": red from " + since + " to " + b.Ended.Format(time.DateOnly)
		}
		p.sets[added.ID] = runSet{title: "the break of " + to.Name + " on " + since, anchor: added.ID, runs: b.Runs}
		to.Breaks = append(to.Breaks, added)
		if added.Open {
			line := openBreak{ID: added.ID, Subject: to.Name, Since: since, Label: added.Label, Signature: b.Signature}
			p.OpenBreaks = append(p.OpenBreaks, line)
		}
	}
}

// stretchOf ends where the break's text does: at the run that ended it, at today while it is open, or at its last
// run if its jobs have stopped.
func stretchOf(b answer.Break, columnOf map[int64]int, rounds int) stretch {
	s := stretch{Label: whatChanged(b)}
	var columns []int
	for _, id := range b.Runs {
		if column := columnOf[id]; column > 0 {
			columns = append(columns, column)
		}
	}
	if len(columns) == 0 {
		return s
	}
	last := slices.Max(columns)
	if b.End != nil {
		last = max(last, columnOf[b.End.ID])
	} else if !b.Dormant {
		last = rounds
	}
	s.Column = slices.Min(columns)
	s.Span = last - s.Column + 1
	return s
}

// whatChanged labels a break. It names a bump only together with all those that fit as well.
func whatChanged(b answer.Break) string {
	best := b.BestSuspects()
	switch {
	case len(best) == 1:
		return best[0].Bump()
	case len(best) == 2:
		return best[0].Crate + " or " + best[1].Crate
	case b.Changed == answer.DependencyChange:
		return "a dependency"
	case b.Changed == answer.UnknownChange:
		return "cause unknown"
	}
	return "the " + string(b.Changed)
}
