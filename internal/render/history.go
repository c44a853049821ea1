package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"depgraph/query"
	"depgraph/query/answer"
)

// History writes each project's breaks, its flaky tests and a strip of its runs. For
// people it writes at most limit of a project's ended breaks, or all of them for 0.
func (o *Output) History(r *query.HistoryResult, limit int) {
	AddHistoryWords(r)
	o.Answer(Answer{
		Data:  r,
		Sheet: func() *Sheet { return breakSheet(r.Breaks) },
		Page: func(p Page) {
			for _, project := range RedFirst(r) {
				projectPage(p, r, project, limit, o.Width)
			}
			p.Notes(r.Notes)
		},
		Annotations: func() []Annotation { return historyAnnotations(r) },
	})
}

func breakSheet(breaks []answer.Break) *Sheet {
	sheet := NewSheet("subject", "last_good", "first_bad", "ended", "jobs", "tests", "signature", "changed", "suspects")
	exact := func(moment *time.Time) string {
		if moment == nil {
			return ""
		}
		return moment.Format(time.RFC3339)
	}
	for _, b := range breaks {
		suspects := mapped(leadingSuspects(b), answer.Suspect.Bump)
		sheet.Add(b.Subject, exact(b.LastGood), exact(&b.FirstBad), exact(b.Ended), strings.Join(b.Jobs, "; "),
			strings.Join(b.Tests, "; "), b.Signature, string(b.Changed), strings.Join(suspects, "; "))
	}
	return sheet
}

// RedFirst returns the projects, with those that have an open break first.
func RedFirst(r *query.HistoryResult) []answer.Project {
	red := map[string]bool{}
	for _, b := range r.Breaks {
		red[b.Subject] = red[b.Subject] || b.Ended == nil
	}
	var first, rest []answer.Project
	for _, project := range r.Projects {
		if red[project.Subject] {
			first = append(first, project)
		} else {
			rest = append(rest, project)
		}
	}
	return append(first, rest...)
}

func projectPage(p Page, r *query.HistoryResult, project answer.Project, limit, width int) {
	p.Title("", Literal(cmp.Or(project.Subject, "unnamed project")), Words(describeProject(project)))
	if len(project.Jobs) == 0 {
		p.Paragraph(runsLeftOut(project, howToSeeBranches))
		return
	}
	p.CodeLines(strip(project, width)...)

	var open, ended []answer.Break
	for _, b := range r.Breaks {
		switch {
		case b.Subject != project.Subject:
		case b.Ended == nil:
			open = append(open, b)
		default:
			ended = append(ended, b)
		}
	}
	for _, b := range open {
		breakPage(p, b)
	}
	if len(open) == 0 {
		p.Heading(Good, "No break is open.")
	}
	shown, earlier := upTo(ended, limit)
	for _, b := range shown {
		breakPage(p, b)
	}
	if len(earlier) > 0 {
		p.Gap()
		p.Paragraph(fmt.Sprintf("And %s, which --limit 0 lists.", Count(len(earlier), "earlier break")))
	}
	flakyPage(p, slices.DeleteFunc(slices.Clone(r.Flaky), func(f answer.FlakyTest) bool {
		return f.Subject != project.Subject
	}))
	p.Gap()
	p.Paragraph(runsLeftOut(project, howToSeeBranches))
}

// ProjectSummary says how many runs of which jobs a project's timeline has, and what it leaves out.
func ProjectSummary(project answer.Project) string {
	summary := strings.TrimSpace(strings.TrimPrefix(describeProject(project), ":"))
	return strings.TrimSpace(summary + ". " + runsLeftOut(project, ""))
}

func describeProject(project answer.Project) string {
	var times []time.Time
	runs := 0
	for _, job := range project.Jobs {
		runs += len(job.Runs)
		times = append(times, job.Runs[0].StartedAt, job.Runs[len(job.Runs)-1].StartedAt)
	}
	text := ""
	if project.Branch != nil {
		text = " on " + *project.Branch
	}
	if runs == 0 {
		return text + ": no runs"
	}
	first := slices.MinFunc(times, time.Time.Compare).Format(time.DateOnly)
	last := slices.MaxFunc(times, time.Time.Compare).Format(time.DateOnly)
	return fmt.Sprintf("%s: %s of %s, %s to %s", text, Count(runs, "run"), Count(len(project.Jobs), "job"), first, last)
}

const howToSeeBranches = ", which --branch follows"

func runsLeftOut(project answer.Project, remedy string) string {
	var parts []string
	if project.PullRequests > 0 {
		parts = append(parts, Count(project.PullRequests, "run")+" of pull requests")
	}
	if project.OtherBranches > 0 {
		parts = append(parts, Count(project.OtherBranches, "run")+" of other branches"+remedy)
	}
	if len(parts) == 0 {
		return ""
	}
	return "Left out: " + strings.Join(parts, ", and ") + "."
}

func flakyPage(p Page, tests []answer.FlakyTest) {
	if len(tests) == 0 {
		return
	}
	p.Heading(Warning, "Flaky tests")
	for _, f := range tests {
		record := fmt.Sprintf(" failed in %d of %s, last on %s.",
			f.Failures, Count(f.Tries, "run"), f.LastFailed.Format(time.DateOnly))
		p.Indented().Item("", Literal(f.Test), Words(record))
	}
}
