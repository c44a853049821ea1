package blame

import (
	"cmp"
	"regexp"
	"slices"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// The kinds of id. The first two are the graph's.
type (
	packageID = run.PackageID
	runIndex  = graph.RunIndex
	crateID   int32
	lineID    int32
)

const noPackage = graph.NoPackage

// catalogue sorts the packages into crates and release lines. A release line is the versions that
// Cargo takes as compatible, such as 0.7.x. A build has one version of a line at most, and may have several lines.
type catalogue struct {
	crates []crateEntry
	lines  []lineEntry
	// These are by package. One without a version has a crate, and no line.
	crateOf  []crateID
	lineOf   []lineID
	position []int // among its line's versions
}

type crateEntry struct {
	name     string
	versions []packageID // in semver order, and then those from git
	lines    []lineID
	macro    bool // going by its name
}

type lineEntry struct {
	crate    crateID
	versions []packageID // in semver order
}

// macroName matches the names that crates of procedural macros take by convention. No log or lockfile marks them.
var macroName = regexp.MustCompile(`(?i)(macros?|[-_](derives?|impl|attributes?|codegen))([-_]|$)`)

// noLine has no versions, and is the line of the packages that lack one.
const noLine lineID = 0

func newCatalogue(packages []crate.Package) catalogue {
	c := catalogue{
		lines:    []lineEntry{noLine: {}},
		crateOf:  make([]crateID, len(packages)),
		lineOf:   make([]lineID, len(packages)),
		position: make([]int, len(packages)),
	}
	keys := make([]string, len(packages))
	order := make([]packageID, len(packages))
	for id, p := range packages {
		keys[id] = crate.Fold(p.Name) + " " + p.Commit() + " " + crate.SortKey(p.Version) + " " + p.String()
		order[id] = packageID(id)
	}
	slices.SortFunc(order, func(a, b packageID) int { return cmp.Compare(keys[a], keys[b]) })

	var name, line string
	for i, id := range order {
		p := packages[id]
		if i == 0 || crate.Fold(p.Name) != name {
			name, line = crate.Fold(p.Name), ""
			c.crates = append(c.crates, crateEntry{name: p.Name, macro: macroName.MatchString(p.Name)})
		}
		c.crateOf[id] = crateID(len(c.crates) - 1)
		if p.Version != "" {
			c.addVersion(id, lineName(p) != line)
			c.crates[c.crateOf[id]].name = p.Name // an error's module path may spell it otherwise
			line = lineName(p)
		}
	}
	return c
}

// lineName gives each commit of a git dependency a line of its own, since nothing says in what order they came.
func lineName(p crate.Package) string { return crate.ReleaseLine(p.Version) + p.Commit() }

func (c *catalogue) addVersion(id packageID, startsLine bool) {
	owner := &c.crates[c.crateOf[id]]
	if startsLine {
		owner.lines = append(owner.lines, lineID(len(c.lines)))
		c.lines = append(c.lines, lineEntry{crate: c.crateOf[id]})
	}
	line := &c.lines[len(c.lines)-1]
	c.lineOf[id] = lineID(len(c.lines) - 1)
	c.position[id] = len(line.versions)
	line.versions = append(line.versions, id)
	owner.versions = append(owner.versions, id)
}

func (c *catalogue) hasVersion(id packageID) bool { return c.lineOf[id] != noLine }

// versionRange is consecutive versions of one release line, or else every version of a crate.
type versionRange struct {
	crate       crateID
	line        lineID // noLine for the whole crate
	first, last int    // positions in the line
}

func (r versionRange) isWholeCrate() bool { return r.line == noLine }

func (c *catalogue) wholeLine(line lineID) versionRange {
	return versionRange{crate: c.lines[line].crate, line: line, last: len(c.lines[line].versions) - 1}
}

// isBroad reports whether a range leaves out none of the versions that its users could have had.
func (c *catalogue) isBroad(r versionRange) bool { return r.isWholeCrate() || r == c.wholeLine(r.line) }

func (c *catalogue) linesIn(r versionRange) []lineID {
	if r.isWholeCrate() {
		return c.crates[r.crate].lines
	}
	return []lineID{r.line}
}

func (c *catalogue) versionsIn(r versionRange) []packageID {
	if r.isWholeCrate() {
		return c.crates[r.crate].versions
	}
	return c.lines[r.line].versions[r.first : r.last+1]
}

func (c *catalogue) contains(r versionRange, id packageID) bool {
	if r.isWholeCrate() {
		return id != noPackage && c.crateOf[id] == r.crate
	}
	return c.lineOf[id] == r.line && r.first <= c.position[id] && c.position[id] <= r.last
}
