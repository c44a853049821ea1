package report

import (
	"context"
	"html/template"
	"slices"

	"depgraph/graph"
	"depgraph/internal/render"
	"depgraph/query"
	"depgraph/query/answer"
)

const (
	mostTraced       = 50 // findings, each of which reads the graphs of some projects
	nodesInAPicture  = 12
	fewestInOverview = 2 // findings; the picture of one is in its card
)

// traces is what `depgraph graph` and `depgraph why` show. A picture is empty where no known edge leads to what it is about.
type traces struct {
	overview template.HTML
	pictures map[int64]template.HTML        // by finding
	usages   map[string][]answer.RangeUsage // by crate
}

// trace also fills in the reach of the findings that it draws.
func trace(ctx context.Context, scope query.Scope, blamed *query.BlameResult, limits budget) (traces, error) {
	if !blamed.HasEdges {
		return traces{}, nil
	}
	options := query.TraceOptions{Scope: scope, MaxNodes: nodesInAPicture, Crates: cratesToTrace(blamed, limits.ways)}
	drawn := blamed.Findings[:min(len(blamed.Findings), mostTraced)]
	for _, f := range drawn {
		options.Findings = append(options.Findings, f.ID)
	}
	found, err := query.Trace(ctx, options)
	if err != nil {
		return traces{}, err
	}
	t := traces{pictures: map[int64]template.HTML{}, usages: found.Usages}
	for i, f := range drawn {
		if picture := found.Pictures[f.ID]; picture != nil {
			t.pictures[f.ID] = svgOf(picture)
			drawn[i].Reach = found.Reaches[f.ID]
		}
	}
	if len(blamed.Findings) >= fewestInOverview {
		t.overview = svgOf(found.Overview)
	}
	return t, nil
}

// cratesToTrace returns the crates of the findings that are drawn, and then as many of the others as so many ways allow.
// A way is how one project gets one row of a crate.
func cratesToTrace(blamed *query.BlameResult, ways int) (names []string) {
	drawn := blamed.Findings[:min(len(blamed.Findings), mostTraced)]
	for _, c := range byImportance(blamed.Crates) {
		cost := 0
		for _, row := range c.Ranges {
			cost += min(row.Projects, graph.MostExamined)
		}
		isDrawn := isAccused(c) && slices.ContainsFunc(drawn, func(f query.Finding) bool { return f.Crate == c.Name })
		if isDrawn || cost <= ways {
			names = append(names, c.Name)
			ways -= cost
		}
	}
	return names
}

func svgOf(excerpt *graph.Excerpt) template.HTML {
	if excerpt.Untraced || len(excerpt.Edges) == 0 {
		return ""
	}
	return template.HTML(render.GraphSVG(excerpt)) //nolint:gosec // render escapes all of its text
}
