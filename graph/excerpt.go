package graph

import (
	"cmp"
	"context"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/rungraph"
	"depgraph/internal/store"
)

// DefaultMaxNodes is about as many nodes as a drawing can hold and still be read.
const DefaultMaxNodes = 40

const (
	noLimit           = 1 << 30 // more nodes than any graph has, with room to add to it
	subjectNode int32 = 0       // in a run's closure
)

// ExcerptOptions chooses a part of the graph: one run's, the neighbourhood of some crates, or with neither the whole.
type ExcerptOptions struct {
	Scope
	Run      string
	Crates   []string
	MaxNodes int // DefaultMaxNodes when 0; no limit when negative
}

// Excerpt is a part of the graph, small enough to draw. Failures are the last to be left out.
type Excerpt struct {
	Nodes   []Node `json:"nodes"`   // the most implicated packages first
	Edges   []Edge `json:"edges"`   // between those nodes
	Omitted int    `json:"omitted"` // nodes left out for the limit
}

// Node is a run or a package.
type Node struct {
	ID        string `json:"id"`                   // a run's id, or name@version
	Kind      string `json:"kind"`                 // "run" or "package"
	Name      string `json:"name"`                 // of the crate, or of the run's subject
	Version   string `json:"version"`              // likewise
	GitCommit string `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Toolchain string `json:"toolchain,omitempty"`  // of a run
	Outcome   string `json:"outcome,omitempty"`    // of a run
	Failed    bool   `json:"failed"`               // a run that failed, or a package that a failure points at
}

// Edge leads from a run or a package to a package that it needs.
type Edge struct {
	From   string   `json:"from"`             // a node's id
	To     string   `json:"to"`               // likewise
	Phases []string `json:"phases,omitempty"` // from a run
	Source string   `json:"source,omitempty"` // of a known dependency: lockfile, metadata or index
}

func packageNode(p crate.Package) Node {
	return Node{ID: p.String(), Kind: "package", Name: p.Name, Version: p.Plain().Version, GitCommit: p.Commit()}
}

func runNode(id run.ID, subject crate.Package, toolchain string, outcome run.Outcome) Node {
	return Node{
		ID: id.String(), Kind: "run", Name: subject.Name, Version: subject.Version,
		Toolchain: toolchain, Outcome: string(outcome), Failed: outcome.Failed(),
	}
}

func nodeOfRun(g *rungraph.Graph, r rungraph.RunIndex) Node {
	return runNode(g.RunID(r), g.Subject(r), g.Setting(r).Toolchain, g.Outcome(r))
}

// Extract returns a part of the graph.
func Extract(ctx context.Context, options ExcerptOptions) (*Excerpt, error) {
	most := cmp.Or(options.MaxNodes, DefaultMaxNodes)
	if most < 0 {
		most = noLimit
	}
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (*Excerpt, error) {
		if options.Run != "" {
			return extractRun(ctx, db, filter, options, most)
		}
		g, err := db.Graph(ctx, filter)
		if err != nil {
			return nil, err
		}
		selected, err := crate.Select(options.Crates, g.Packages)
		if err != nil {
			return nil, err
		}
		n := newNeighbourhood(g, packagesInScope(g, filter))
		if len(selected) == 0 {
			return n.whole(most), nil
		}
		var focus []run.PackageID
		for _, id := range selected {
			focus = append(focus, run.PackageID(id))
		}
		return n.around(focus, most), nil
	})
}

func extractRun(
	ctx context.Context, db *store.DB, filter store.Filter, options ExcerptOptions, most int,
) (*Excerpt, error) {
	r, c, err := findClosure(ctx, db, filter, options.Run)
	if err != nil {
		return nil, err
	}
	targets, err := crate.Select(options.Crates, c.Packages)
	if err != nil {
		return nil, err
	}
	rest := leadingTo(c, targets)
	if len(options.Crates) == 0 {
		for node := subjectNode + 1; int(node) < len(c.Packages); node++ { // a closure lists the nearest first
			rest = append(rest, node)
			if pointsAt(r, c.Packages[node]) {
				targets = append(targets, node)
			}
		}
	}
	// The shortest paths come first, so that the targets are joined to the subject however few nodes are kept.
	paths, _ := c.Paths(targets, min(most, DefaultMaxNodes))
	order := distinct(slices.Concat([]int32{subjectNode}, slices.Concat(paths...), rest))
	e := drawClosure(r, c, order[:min(len(order), most)])
	e.Omitted = max(len(order)-most, 0)
	return e, nil
}

// leadingTo returns the targets and all that depends on them, nearest to them first.
func leadingTo(c *rungraph.Closure, targets []int32) []int32 {
	nodes := slices.Clone(targets)
	seen := map[int32]bool{}
	for i := 0; i < len(nodes); i++ {
		if !seen[nodes[i]] {
			seen[nodes[i]] = true
			nodes = append(nodes, c.Parents(nodes[i])...)
		}
	}
	return distinct(nodes)
}

func pointsAt(r *run.Run, p crate.Package) bool {
	return slices.ContainsFunc(r.Failure.Implicated, func(i run.Implicated) bool { return i.Package == p })
}

// drawClosure returns some nodes of a run's graph, with the edges among them.
func drawClosure(r *run.Run, c *rungraph.Closure, nodes []int32) *Excerpt {
	e := &Excerpt{Edges: []Edge{}}
	ids := map[int32]string{}
	for _, node := range nodes {
		n := packageNode(c.Packages[node])
		n.Failed = pointsAt(r, c.Packages[node])
		if node == subjectNode {
			n = runNode(r.ID, r.Subject, r.Toolchain, r.Outcome)
		}
		ids[node] = n.ID
		if !slices.ContainsFunc(e.Nodes, func(old Node) bool { return old.ID == n.ID }) {
			e.Nodes = append(e.Nodes, n)
		}
	}
	phases := phasesOf(r)
	for _, from := range nodes {
		for _, to := range c.Needs(from) {
			if ids[to] == "" {
				continue
			}
			edge := Edge{From: ids[from], To: ids[to], Source: string(c.Sources[[2]int32{from, to}])}
			if from == subjectNode {
				edge.Phases = phases[c.Packages[to]].Names()
			}
			e.Edges = append(e.Edges, edge)
		}
	}
	return e
}

// distinct keeps the first of each id.
func distinct[ID comparable](ids []ID) []ID {
	seen := map[ID]bool{}
	return slices.DeleteFunc(ids, func(id ID) bool {
		again := seen[id]
		seen[id] = true
		return again
	})
}
