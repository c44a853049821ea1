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
	Victims map[string][]string // the versions that it breaks, by crate
}

// Excerpt is a part of the graph, small enough to draw. Failures are the last to be left out.
type Excerpt struct {
	Nodes   []Node `json:"nodes"`   // the packages with the most failures first
	Edges   []Edge `json:"edges"`   // between those nodes
	Omitted int    `json:"omitted"` // nodes left out for the limit
	// Untraced is set in an overview of versions that have users, if no known edge leads to any of them.
	Untraced bool `json:"untraced,omitempty"`
}

// The kinds of node.
const (
	RunNode      = "run"
	PackageNode  = "package"  // in an overview it may stand for several versions, and for their family
	ProjectsNode = "projects" // some of those that have a package
)

// Node is a run, a package, or a group of projects.
type Node struct {
	ID        string `json:"id"`                   // a run's id, or name@version; any text for the nodes that stand for many
	Kind      string `json:"kind"`                 // "run", "package" or "projects"
	Name      string `json:"name"`                 // of the crate, or of the run's subject
	Version   string `json:"version"`              // likewise; of several versions the newest
	GitCommit string `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Toolchain string `json:"toolchain,omitempty"`  // of a run
	Outcome   string `json:"outcome,omitempty"`    // of a run
	Failed    bool   `json:"failed"`               // a run that failed, or a package that a failure is put down to

	Verdict  answer.Verdict  `json:"verdict,omitempty"`  // on such a package
	Standing answer.Standing `json:"standing,omitempty"` // of such a package or its victim, and of all that an overview is about

	// These are only in an overview.
	Versions  []string      `json:"versions,omitempty"`   // all that the node stands for, in semver order
	WholeLine bool          `json:"whole_line,omitempty"` // it stands for their release line, and not a part of it
	Family    []string      `json:"family,omitempty"`     // the crates that move with it
	Cause     string        `json:"cause,omitempty"`      // as in its finding: dependency or environment
	With      []string      `json:"with,omitempty"`       // the crates that must be there too for it to break
	Users     *answer.Tally `json:"users,omitempty"`      // how they fared
	Projects  *Projects     `json:"projects,omitempty"`   // for that kind
}

// Projects counts those users of a package that no other edge to it accounts for.
type Projects struct {
	Direct        int `json:"direct"`             // that ask for it themselves
	ThroughOthers int `json:"through_others"`     // that get it only through dependencies which are not drawn
	Untraced      int `json:"untraced"`           // in which no known edge leads to it
	Examined      int `json:"examined,omitempty"` // the size of the sample, if the counts are of one
}

// Edge leads to a package from what needs it, or from what fails because of it.
type Edge struct {
	From   string   `json:"from"`             // a node's id
	To     string   `json:"to"`               // likewise
	Phases []string `json:"phases,omitempty"` // from a run
	Source string   `json:"source,omitempty"` // of a known dependency: lockfile, metadata or index

	// These are only in an overview.
	Projects int    `json:"projects,omitempty"` // that get the package this way
	Examined int    `json:"examined,omitempty"` // the size of the sample, if that count is of one
	Via      string `json:"via,omitempty"`      // where the edge skips crates: the one that most often asks for the package
	Direct   bool   `json:"direct,omitempty"`   // from a run: its project is known to ask for the package itself
	Effect   Effect `json:"effect,omitempty"`   // what the package does to the other
	Runs     int    `json:"runs,omitempty"`     // that fail in it, for that effect
}

// Effect is what an accused package does to another.
type Effect string

// The effects.
const (
	BrokenBy Effect = "broken-by" // the other fails to build because of it
	FailsIn  Effect = "fails-in"  // it explains the run's failure, or most of the failed runs that have the other
)

// packageNode takes the verdict on the package, or "" if no failure is put down to it.
func packageNode(p crate.Package, verdict answer.Verdict) Node {
	return Node{
		ID: p.String(), Kind: PackageNode, Name: p.Name, Version: p.Plain().Version, GitCommit: p.Commit(),
		Failed: verdict != "", Verdict: verdict, Standing: answer.Standing(verdict),
	}
}

// versionsNode stands for some versions of a crate, which are in order.
func versionsNode(name string, versions []string, wholeLine bool) Node {
	node := packageNode(crate.Package{Name: name, Version: versions[len(versions)-1]}, "")
	node.Versions = versions
	node.WholeLine = wholeLine
	if len(versions) > 1 {
		node.ID = name + "@" + versions[0] + ".." + versions[len(versions)-1]
	}
	return node
}

func runNode(id run.ID, subject crate.Package, toolchain string, outcome run.Outcome) Node {
	return Node{
		ID: id.String(), Kind: RunNode, Name: subject.Name, Version: subject.Version,
		Toolchain: toolchain, Outcome: string(outcome), Failed: outcome.Failed(),
	}
}

// breaks reports whether a package is one of the cause's victims.
func (c Cause) breaks(p crate.Package) bool { return slices.Contains(c.Victims[p.Name], p.Version) }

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
			if c.Packages[node] == cause.Package || cause.breaks(c.Packages[node]) {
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
		if cause.breaks(c.Packages[node]) {
			n.Standing = answer.IsVictim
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
			edge := Edge{From: ids[from], To: ids[to], Source: string(c.Source(from, to))}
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
