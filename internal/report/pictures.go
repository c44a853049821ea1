package report

import (
	"context"
	"html/template"

	"depgraph/graph"
	"depgraph/internal/render"
	"depgraph/query"
)

const (
	mostPictures     = 50 // of single findings, each of which reads the graphs of some projects
	nodesInAPicture  = 12
	fewestInOverview = 2 // findings; the picture of one is in its card
)

// pictures are those of `depgraph graph`. One is empty where no known edge leads to what it is about.
type pictures struct {
	ofAll     template.HTML
	byFinding map[int64]template.HTML
}

func drawPictures(ctx context.Context, scope query.Scope, blamed *query.BlameResult) (pictures, error) {
	drawn := pictures{byFinding: map[int64]template.HTML{}}
	if !blamed.HasEdges {
		return drawn, nil
	}
	var ids []int64
	for _, f := range blamed.Findings[:min(len(blamed.Findings), mostPictures)] {
		ids = append(ids, f.ID)
	}
	excerpts, err := query.FindingGraphs(ctx, scope, ids, nodesInAPicture)
	for id, excerpt := range excerpts {
		drawn.byFinding[id] = svgOf(excerpt)
	}
	if err != nil || len(blamed.Findings) < fewestInOverview {
		return drawn, err
	}
	all, err := query.Graph(ctx, query.GraphOptions{Scope: scope})
	if err == nil {
		drawn.ofAll = svgOf(all)
	}
	return drawn, err
}

func svgOf(excerpt *graph.Excerpt) template.HTML {
	if excerpt.Untraced || len(excerpt.Edges) == 0 {
		return ""
	}
	return template.HTML(render.GraphSVG(excerpt)) //nolint:gosec // render escapes all of its text
}
