package graph

import (
	"cmp"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Focus is some versions of a crate that an overview is about, with what the analysis says of them.
type Focus struct {
	Crate string
	answer.Range
	WholeLine bool            // no other version of their release line was seen
	Finding   *answer.Finding // that gives them their standing, or nil
	// Users says how some projects get them. It is nil where they are drawn only for what they do to others.
	Users   []UserWay
	Sampled bool // there are more users whose way could have been found
}

// KnownWays returns the ways of the users in which some known edge leads to the versions.
func (f Focus) KnownWays() (ways []Way) {
	for _, user := range f.Users {
		if user.Known() {
			ways = append(ways, user.Way)
		}
	}
	return ways
}

// UserWay is how one run gets a package.
type UserWay struct {
	Run     *run.Run
	Package crate.Package
	Finding int64 // the id of the one that explains the run's failure, or 0
	Way
}

// OverviewOptions says how much an overview shows.
type OverviewOptions struct {
	Families Families
	MaxNodes int
	// NameRuns gives each user a node of its own, in place of counts of projects. It is for a handful of runs.
	NameRuns bool
}

// Overview draws some versions, the dependencies that bring them in, and what they do to each other.
// The foci must fit in the limit, and the earlier get the first of what room is left.
func Overview(foci []Focus, options OverviewOptions) *Excerpt {
	o := overview{
		OverviewOptions: options, foci: foci, excerpt: &Excerpt{Nodes: []Node{}, Edges: []Edge{}},
		byPackage: map[crate.Package]int{}, byLine: map[Line]int{}, edges: map[[2]int]*Edge{}, minor: map[[2]int]bool{},
	}
	var users []UserWay
	for _, f := range foci {
		o.addFocus(f)
		users = append(users, f.Users...)
	}
	o.excerpt.Untraced = len(users) > 0 && !slices.ContainsFunc(users, UserWay.Known)
	o.chooseCarriers(options.MaxNodes - len(foci) - o.roomForUsers())
	o.nameCarriers()
	for place := range foci {
		o.addRoutes(place)
	}
	o.dropMinorEdges()
	for place := range foci {
		if o.NameRuns {
			o.addRuns(place)
		} else {
			o.addGroup(place)
		}
	}
	for place := range foci {
		o.addEffects(place)
	}
	for _, ends := range slices.SortedFunc(maps.Keys(o.edges), func(a, b [2]int) int { return cmp.Or(a[1]-b[1], a[0]-b[0]) }) {
		edge := o.edges[ends]
		edge.From, edge.To = o.excerpt.Nodes[ends[0]].ID, o.excerpt.Nodes[ends[1]].ID
		o.excerpt.Edges = append(o.excerpt.Edges, *edge)
	}
	return o.excerpt
}

// overview is an excerpt in the making. Nodes go by their places in it, and the foci have the first.
type overview struct {
	OverviewOptions
	foci      []Focus
	excerpt   *Excerpt
	byPackage map[crate.Package]int // the foci
	byLine    map[Line]int          // the foci by the lines of their families
	carriers  []Line                // the dependencies that are drawn, whose nodes follow the foci
	edges     map[[2]int]*Edge
	minor     map[[2]int]bool // of the edges
}

func (o *overview) addNode(node Node) int {
	o.excerpt.Nodes = append(o.excerpt.Nodes, node)
	return len(o.excerpt.Nodes) - 1
}

func (o *overview) edge(from, to int) *Edge {
	if o.edges[[2]int{from, to}] == nil {
		o.edges[[2]int{from, to}] = &Edge{}
	}
	return o.edges[[2]int{from, to}]
}

func (o *overview) addFocus(f Focus) {
	first := crate.Package{Name: f.Crate, Version: f.Versions[0]}
	node := versionsNode(f.Crate, f.Versions, f.WholeLine)
	if f.Finding == nil { // a finding is about one crate, and its family must not seem accused
		node.Family = o.Families.Others(f.Crate, lineOf(first).Line)
	}
	node.Standing = f.Standing
	node.Users = &f.Tally
	if f.Finding != nil && f.Standing != answer.IsVictim {
		node.Failed = true
		node.Verdict = f.Finding.Verdict
		node.Cause = f.Finding.Cause
		node.With = slices.DeleteFunc(append([]string{f.Finding.Crate}, f.Finding.With...), func(name string) bool { return name == f.Crate })
	}
	place := o.addNode(node)
	for _, version := range f.Versions {
		o.byPackage[crate.Package{Name: f.Crate, Version: version}] = place
	}
	if f.WholeLine {
		o.byLine[o.Families.LineOf(first)] = place
	}
}

// roomForUsers returns how many nodes the users will take.
func (o *overview) roomForUsers() int {
	runs := map[run.ID]bool{}
	groups := 0
	for _, f := range o.foci {
		for _, user := range f.Users {
			runs[user.Run.ID] = true
		}
		groups += min(len(f.Users), 1)
	}
	if o.NameRuns = o.NameRuns && len(o.foci)+len(runs) <= o.MaxNodes; o.NameRuns {
		return len(runs)
	}
	return groups
}

// nodeOn returns the node that stands for a package on the way to a focus, if it has one.
// A crate that moves with another focus counts as that focus, but one that moves with this focus is what brings it in.
func (o *overview) nodeOn(focus int, p crate.Package) (int, bool) {
	if place, isFocus := o.byPackage[p]; isFocus {
		return place, true
	}
	line := o.Families.LineOf(p)
	if place, isOfFocus := o.byLine[line]; isOfFocus && place != focus {
		return place, true
	}
	at := slices.Index(o.carriers, line)
	return len(o.foci) + at, at >= 0
}

// isShown reports whether the picture has a node through which a user gets a focus.
func (o *overview) isShown(focus int, user UserWay) bool {
	return slices.ContainsFunc(user.Routes, func(route []crate.Package) bool { return len(o.stops(focus, route)) > 1 })
}

// chooseCarriers lets each focus in turn add the dependency that accounts for most of its users who are still left.
func (o *overview) chooseCarriers(room int) {
	for added := true; added; {
		added = false
		for place := range o.foci {
			if len(o.carriers) >= room {
				return
			}
			if line, found := o.nextCarrier(place); found {
				o.carriers = append(o.carriers, line)
				added = true
			}
		}
	}
}

// isMinor reports whether so few of a focus's users take a dependency or an edge that it is not worth its place.
func (o *overview) isMinor(focus, users int) bool {
	const minorShare, many = 0.05, 8
	all := len(o.foci[focus].Users)
	return !o.NameRuns && (float64(users) < minorShare*float64(all) || users == 1 && all >= many)
}

// nextCarrier considers the dependencies that bring a focus in or hold it. Of equals it takes one that projects ask for.
func (o *overview) nextCarrier(focus int) (Line, bool) {
	gains, asked := map[Line]int{}, map[Line]int{}
	for _, user := range o.foci[focus].Users {
		if user.Direct || o.isShown(focus, user) {
			continue
		}
		onRoutes := map[Line]bool{}
		for _, route := range user.Routes {
			onRoutes[o.Families.LineOf(route[0])] = true
			asked[o.Families.LineOf(route[0])]++
		}
		for _, holder := range user.Holders {
			onRoutes[o.Families.LineOf(holder)] = true
		}
		for line := range onRoutes {
			gains[line]++
		}
	}
	if len(gains) == 0 {
		return Line{}, false
	}
	best := slices.MinFunc(slices.Collect(maps.Keys(gains)), func(a, b Line) int {
		return cmp.Or(gains[b]-gains[a], asked[b]-asked[a], cmp.Compare(a.Name, b.Name), cmp.Compare(a.Line, b.Line), answer.TrueFirst(b.FromGit, a.FromGit))
	})
	return best, !o.isMinor(focus, gains[best])
}

// nameCarriers adds their nodes, each under the crate and the versions by which the routes enter it.
func (o *overview) nameCarriers() {
	seen := make([]sightings, len(o.carriers))
	for at := range seen {
		seen[at] = sightings{}
	}
	for place, f := range o.foci {
		for _, user := range f.Users {
			for _, route := range user.Routes {
				for _, stop := range o.stops(place, route) {
					if at := stop.node - len(o.foci); at >= 0 {
						seen[at][stop.entry]++
					}
				}
			}
		}
	}
	for _, packages := range seen {
		name, versions, others := packages.summary(o.Families)
		node := versionsNode(name, versions, !o.hasPartOf(name, versions[0]))
		node.Family = others
		o.addNode(node)
	}
}

// hasPartOf reports whether a focus has other versions of a release line.
func (o *overview) hasPartOf(name, version string) bool {
	return slices.ContainsFunc(o.foci, func(f Focus) bool {
		return f.Crate == name && crate.ReleaseLine(f.Versions[0]) == crate.ReleaseLine(version)
	})
}
