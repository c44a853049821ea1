package graph

import (
	"slices"

	gonum "gonum.org/v1/gonum/graph"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Cause is the package that a run's failure is put down to, with the verdict on it.
type Cause struct {
	Package crate.Package
	Verdict answer.Verdict
}

// Excerpt is a part of the graph, small enough to draw. Failures are the last to be left out.
type Excerpt struct {
	Nodes   []Node `json:"nodes"`   // the packages with the most failures first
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
	Failed    bool   `json:"failed"`               // a run that failed, or a package that a failure is put down to

	Verdict answer.Verdict `json:"verdict,omitempty"` // on such a package
}

// Edge leads from a run or a package to a package that it needs.
type Edge struct {
	From   string   `json:"from"`             // a node's id
	To     string   `json:"to"`               // likewise
	Phases []string `json:"phases,omitempty"` // from a run
	Source string   `json:"source,omitempty"` // of a known dependency: lockfile, metadata or index
}

// packageNode takes the verdict on the package, or "" if no failure is put down to it.
func packageNode(p crate.Package, verdict answer.Verdict) Node {
	return Node{
		ID: p.String(), Kind: "package", Name: p.Name, Version: p.Plain().Version, GitCommit: p.Commit(),
		Failed: verdict != "", Verdict: verdict,
	}
}

func runNode(id run.ID, subject crate.Package, toolchain string, outcome run.Outcome) Node {
	return Node{
		ID: id.String(), Kind: "run", Name: subject.Name, Version: subject.Version,
		Toolchain: toolchain, Outcome: string(outcome), Failed: outcome.Failed(),
	}
}

// Describe says what a node of the graph stands for.
func (g *Graph) Describe(n gonum.Node) Node {
	if r, isRun := g.RunAt(n); isRun {
		return g.runNode(r)
	}
	return packageNode(g.Packages[n.ID()], "")
}

func (g *Graph) runNode(r RunIndex) Node {
	return runNode(g.RunID(r), g.Subject(r), g.Setting(r).Toolchain, g.Outcome(r))
}

// Excerpt returns up to so many nodes of a run's closure: what leads to some targets, or with none all of it.
func (c *Closure) Excerpt(r *run.Run, targets []int32, cause Cause, most int) *Excerpt {
	const pathsFirst = 40
	rest := c.LeadingTo(targets)
	if len(targets) == 0 {
		for node := SubjectNode + 1; int(node) < len(c.Packages); node++ { // a closure lists the nearest first
			rest = append(rest, node)
			if c.Packages[node] == cause.Package {
				targets = append(targets, node)
			}
		}
	}
	// The shortest paths come first, so that the targets are joined to the subject however few nodes are kept.
	paths, _ := c.Paths(targets, min(most, pathsFirst))
	order := distinct(slices.Concat([]int32{SubjectNode}, slices.Concat(paths...), rest))
	e := c.draw(r, cause, order[:min(len(order), most)])
	e.Omitted = max(len(order)-most, 0)
	return e
}

// draw returns some nodes of a run's graph, with the edges among them.
func (c *Closure) draw(r *run.Run, cause Cause, nodes []int32) *Excerpt {
	e := &Excerpt{Edges: []Edge{}}
	ids := map[int32]string{}
	for _, node := range nodes {
		n := packageNode(c.Packages[node], "")
		if c.Packages[node] == cause.Package {
			n = packageNode(cause.Package, cause.Verdict)
		}
		if node == SubjectNode {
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
			if from == SubjectNode {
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
