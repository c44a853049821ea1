// Package report builds one HTML page that needs nothing beside it, from the results of package query.
//
// What a reader comes for is written as HTML: outcomes, issues, findings and timelines. What they look up
// (any run, any crate) is too much for that, and travels as compressed blocks which the page's script
// unpacks: the table of runs, the excerpts of failures, each package's runs, each run's paths, each crate's
// version table and what brings it in, and each issue's Markdown.
//
// Its reader has no database, so the page suggests no command that needs one.
//
// The page has a size limit. Each part gets a share of it and is cut down until it fits, the least useful
// first, and the page says what it left out.
package report

import (
	"context"
	"errors"
	"io"
	"strings"

	"depgraph/internal/render"
	"depgraph/query"
)

// Page is a report, ready to write.
type Page struct {
	html     []byte
	runs     int
	findings int
	leftOut  leftOut
}

// answers are the results of query that a page shows.
type answers struct {
	blamed  *query.BlameResult
	triages []*query.TriageResult // oldest first
	history *query.HistoryResult  // nil where no run has a time
	runs    *inventory
	traces  traces
	grid    *grid // nil unless the runs are few
}

// Build gathers the report on the runs in a scope.
func Build(ctx context.Context, options query.TriageOptions) (*Page, error) {
	return build(ctx, options, pageBudget)
}

func build(ctx context.Context, options query.TriageOptions, limits budget) (*Page, error) {
	var a answers
	var err error
	if a.blamed, err = query.Blame(ctx, query.BlameOptions{Scope: options.Scope, EveryCrate: true, Untraced: true}); err != nil {
		return nil, err
	}
	render.AddPageWords(a.blamed)
	if a.triages, err = query.TriageAll(ctx, options); err != nil {
		return nil, err
	}
	a.history, err = query.History(ctx, query.HistoryOptions{Scope: options.Scope})
	if err != nil && !errors.Is(err, query.ErrNoHistory) {
		return nil, err
	}
	if a.history != nil {
		render.AddHistoryWords(a.history)
	}
	if a.runs, err = takeInventory(ctx, options, a.blamed, limits); err != nil {
		return nil, err
	}
	if a.traces, err = trace(ctx, options.Scope, a.blamed, limits); err != nil {
		return nil, err
	}
	if a.grid, err = a.readGrid(ctx, options.Scope); err != nil {
		return nil, err
	}
	return a.layOut(limits)
}

// layOut fits the prose into its share, and gives the rest of the page to the data.
func (a *answers) layOut(limits budget) (*Page, error) {
	var shown *prose
	sections, _, err := fit(limits.prose, fullDetail, func(detail int) ([]byte, error) {
		shown = a.prose(detail)
		return writeSections(shown)
	})
	if err != nil {
		return nil, err
	}
	page := &Page{runs: a.blamed.Runs, findings: len(a.blamed.Findings), leftOut: shown.leftOut}
	data, err := a.pack(shown, limits, len(sections), &page.leftOut)
	if err != nil {
		return nil, err
	}
	page.html, err = writePage(shown, sections, data, page.leftOut)
	return page, err
}

// Summary says in a line what the page holds.
func (p *Page) Summary() string {
	text := render.Count(p.runs, "run") + " and " + render.Count(p.findings, "finding") + "."
	if len(p.leftOut) > 0 {
		text += " Left out: " + strings.Join(p.leftOut, " ")
	}
	return text
}

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	_, err := w.Write(p.html)
	return err
}

// leftOut is a sentence for each thing that the page has no room for.
type leftOut []string

func (l *leftOut) add(count int, noun, rest string) {
	if count > 0 {
		*l = append(*l, render.Count(count, noun)+rest)
	}
}
