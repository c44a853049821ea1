package blame

import (
	"cmp"
	"slices"
	"strings"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"depgraph/internal/crate"
)

type projectID int32

// project is one code base. Its releases, workspace siblings, forks and CI runs
// fail together for reasons of their own, so they are one piece of evidence.
type project struct {
	first, end unitID // its units
}

// kinship is a graph with an edge between each two units that are known to be one project.
type kinship struct{ *simple.UndirectedGraph }

func (k kinship) join(a, b unitID) {
	if a != b {
		k.SetEdge(simple.Edge{F: simple.Node(a), T: simple.Node(b)})
	}
}

// findProjects joins the units that are one code base, and puts each project's units together.
// Taking two projects for one only costs evidence, while taking one for two makes evidence up.
func (c *corpus) findProjects() {
	kin := kinship{simple.NewUndirectedGraph()}
	c.joinByName(kin)
	c.joinByPlace(kin)
	c.joinByDependencies(kin)

	members := map[unitID][]unit{} // by the first
	for _, component := range topo.ConnectedComponents(kin) {
		slices.SortFunc(component, func(a, b gonum.Node) int { return cmp.Compare(a.ID(), b.ID()) })
		first := unitID(component[0].ID())
		for _, node := range component {
			members[first] = append(members[first], c.units[node.ID()])
		}
	}
	ungrouped := c.units
	c.units = make([]unit, 0, len(ungrouped))
	c.projects = make([]project, 0, len(ungrouped))
	c.projectOf = make([]projectID, 0, len(ungrouped))
	for u := range unitID(len(ungrouped)) {
		if kin.Node(int64(u)) == nil {
			c.addProject(ungrouped[u])
		} else if units := members[u]; units != nil {
			c.addProject(units...)
		}
	}
}

func (c *corpus) addProject(members ...unit) {
	first := unitID(len(c.units))
	c.units = append(c.units, members...)
	for range members {
		c.projectOf = append(c.projectOf, projectID(len(c.projects)))
	}
	c.projects = append(c.projects, project{first: first, end: unitID(len(c.units))})
}

func (c *corpus) unitsIn(p projectID) []unit { return c.units[c.projects[p].first:c.projects[p].end] }

// nameOf returns a unit's repository or else its subject, or "" where no log names one.
func (c *corpus) nameOf(u unit) string {
	return cmp.Or(c.Repository(u.runs[0]), c.Subject(u.runs[0]).Name)
}

func (c *corpus) isNamed(u unit) bool { return c.nameOf(u) != "" }

// baseName is the part of a subject's or a repository's name that its forks keep.
func baseName(name string) string {
	return crate.Fold(name[strings.IndexByte(name, '/')+1:])
}

// stem returns the first word of a name, which the crates of one workspace tend to share.
func stem(name string) string {
	first, _, _ := strings.Cut(baseName(name), "-")
	return first
}

// joinByName joins the releases of a crate, and the runs of a repository whatever their subject.
func (c *corpus) joinByName(kin kinship) {
	first := make(map[string]unitID, len(c.units))
	for u := range unitID(len(c.units)) {
		joinUnder(kin, first, baseName(c.subjectOf(u).Name), u)
		for _, r := range c.units[u].runs {
			joinUnder(kin, first, baseName(c.Repository(r)), u)
		}
	}
}

// joinByPlace joins units that fail in the same words at the same line of their own source: they share that source.
func (c *corpus) joinByPlace(kin kinship) {
	type place struct{ signature, line, test string }
	first := map[place]unitID{}
	for u := range unitID(len(c.units)) {
		for _, r := range c.units[u].runs {
			// A path from the root is in a macro or the standard library, which others use too.
			if f := c.Failure(r); f != nil && f.Place != "" && f.Place[0] != '/' {
				joinUnder(kin, first, place{signature: f.Signature, line: f.Place, test: c.FailedTest(r)}, u)
			}
		}
	}
}

// joinUnder joins a unit to the first that had the same key, unless the key is empty.
func joinUnder[Key comparable](kin kinship, first map[Key]unitID, key Key, u unitID) {
	var empty Key
	if other, known := first[key]; known {
		kin.join(u, other)
	} else if key != empty {
		first[key] = u
	}
}

// countProjects counts the independent projects among some runs. A log that fails before it names its subject
// could be anyone's, so it counts only if its packages show that it is none of the others.
func (c *corpus) countProjects(runs []runIndex) int {
	sameProject := func(a, b unitID) bool { return c.projectOf[a] == c.projectOf[b] }
	var counted, nameless []unitID
	for _, u := range slices.CompactFunc(c.unitsOf(runs), sameProject) {
		if !slices.ContainsFunc(c.unitsIn(c.projectOf[u]), c.isNamed) {
			nameless = append(nameless, u)
		} else {
			counted = append(counted, u)
		}
	}
	for _, u := range nameless {
		compared := counted[:min(len(counted), c.limits.maxCandidates)]
		if !slices.ContainsFunc(compared, func(other unitID) bool { return c.couldBeSame(u, other) }) {
			counted = append(counted, u)
		}
	}
	return len(counted)
}

// couldBeSame reports whether one unit has nearly all the crates of the other.
func (c *corpus) couldBeSame(a, b unitID) bool {
	const ownCrates = 5 // a night's updates change versions, and bring in fewer new crates than this
	inA := map[crateID]bool{}
	for _, use := range c.units[a].uses {
		inA[c.crateOf[use.Package()]] = true
	}
	shared := 0
	for _, use := range c.units[b].uses {
		if inA[c.crateOf[use.Package()]] {
			shared++
		}
	}
	return min(len(c.units[a].uses), len(c.units[b].uses))-shared < ownCrates
}

// byProject parts some units, which must be in order.
func (c *corpus) byProject(units []unitID) [][]unitID {
	var projects [][]unitID
	for i, u := range units {
		if i == 0 || c.projectOf[u] != c.projectOf[units[i-1]] {
			projects = append(projects, nil)
		}
		projects[len(projects)-1] = append(projects[len(projects)-1], u)
	}
	return projects
}
