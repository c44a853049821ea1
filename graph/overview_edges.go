package graph

import (
	"cmp"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// stop is a node of an overview that a route comes to.
type stop struct {
	node  int
	entry crate.Package // by which the route enters it
	via   string        // the crate just before it, if that is in no node
}

// stops returns the nodes that a route to a focus goes through, the focus last.
func (o *overview) stops(focus int, route []crate.Package) []stop {
	var stops []stop
	via := ""
	for _, p := range route {
		node, isDrawn := o.nodeOn(focus, p)
		if isDrawn && (len(stops) == 0 || stops[len(stops)-1].node != node) {
			stops = append(stops, stop{node: node, entry: p, via: via})
		}
		via = p.Name
		if isDrawn {
			via = ""
		}
	}
	return stops
}

// traffic counts the users of one focus whose routes take an edge.
type traffic struct {
	users int
	via   map[string]int
}

// addRoutes adds the edges by which a focus's users get it.
func (o *overview) addRoutes(focus int) {
	f := o.foci[focus]
	taken := map[[2]int]*traffic{}
	for _, user := range f.Users {
		counted := map[[2]int]bool{}
		for _, route := range user.Routes {
			stops := o.stops(focus, route)
			for i, to := range stops[1:] {
				ends := [2]int{stops[i].node, to.node}
				if taken[ends] == nil {
					taken[ends] = &traffic{via: map[string]int{}}
				}
				if !counted[ends] {
					counted[ends] = true
					taken[ends].users++
					taken[ends].via[to.via]++
				}
			}
		}
	}
	for ends, t := range taken {
		// An edge that is also on the way to another focus has the count of the one that it ends in, or else of the first.
		if o.edges[ends] != nil && ends[1] != focus {
			continue
		}
		edge := o.edge(ends[0], ends[1])
		edge.Via = slices.MaxFunc(slices.Sorted(maps.Keys(t.via)), func(a, b string) int { return t.via[a] - t.via[b] })
		o.minor[ends] = o.isMinor(focus, t.users)
		if !o.NameRuns {
			edge.Projects = t.users
			edge.Examined = f.examinedInSample()
		}
	}
}

// dropMinorEdges leaves every node its busiest edge.
func (o *overview) dropMinorEdges() {
	busiest := map[int]int{}
	for ends, edge := range o.edges {
		busiest[ends[0]] = max(busiest[ends[0]], edge.Projects)
	}
	maps.DeleteFunc(o.edges, func(ends [2]int, edge *Edge) bool { return o.minor[ends] && edge.Projects < busiest[ends[0]] })
}

// examinedInSample returns how many users the counts are of, or 0 where they are of all.
func (f Focus) examinedInSample() int {
	if f.Sampled {
		return len(f.Users)
	}
	return 0
}

// addGroup adds one node for the projects that no other edge accounts for.
func (o *overview) addGroup(focus int) {
	f := o.foci[focus]
	group := Projects{Examined: f.examinedInSample()}
	endsInAnEdge := func(route []crate.Package) bool {
		stops := o.stops(focus, route)
		return len(stops) > 1 && o.edges[[2]int{stops[len(stops)-2].node, focus}] != nil
	}
	traced := 0
	for _, user := range f.Users {
		switch {
		case !user.Known():
			continue
		case user.Direct:
			group.Direct++
		case !slices.ContainsFunc(user.Routes, endsInAnEdge):
			group.ThroughOthers++
		}
		traced++
	}
	if !f.Sampled && traced > 0 {
		group.Untraced = max(f.Projects-traced, 0)
	}
	if group.Direct+group.ThroughOthers+group.Untraced > 0 && len(o.excerpt.Nodes) < o.MaxNodes {
		o.edge(o.addNode(Node{ID: "users of " + o.excerpt.Nodes[focus].ID, Kind: ProjectsNode, Projects: &group}), focus)
	}
}

// addRuns joins each run that has a focus to the first node on each of its routes.
func (o *overview) addRuns(focus int) {
	for _, user := range o.foci[focus].Users {
		from := o.runNode(user.Run)
		phases := phasesOf(user.Run)
		if user.Direct || !user.Known() {
			*o.edge(from, focus) = Edge{Phases: phases[user.Package].Names(), Direct: user.Direct}
		}
		for _, route := range user.Routes {
			first := o.stops(focus, route)[0]
			if o.edges[[2]int{from, first.node}] == nil && (first.node != focus || !o.isShown(focus, user)) {
				*o.edge(from, first.node) = Edge{Phases: phases[first.entry].Names(), Via: first.via, Direct: first.via == ""}
			}
		}
	}
}

// runNode returns a run's node, and adds it if it is new.
func (o *overview) runNode(r *run.Run) int {
	if place := slices.IndexFunc(o.excerpt.Nodes, func(n Node) bool { return n.ID == r.ID.String() }); place >= 0 {
		return place
	}
	return o.addNode(runNode(r.ID, r.Subject, r.Toolchain, r.Outcome))
}

// addEffects joins an accused focus to the foci that it breaks, and to the runs that fail in it.
// Where runs are not drawn, it joins those foci whose users mostly do.
func (o *overview) addEffects(accused int) {
	finding := o.foci[accused].Finding
	if finding == nil || o.foci[accused].Standing == answer.IsVictim {
		return
	}
	isFirst := accused == slices.IndexFunc(o.foci, func(f Focus) bool { return f.Finding == finding && f.Crate == finding.Crate })
	for place, f := range o.foci {
		share, isMain := MainCause(f.Range)
		switch {
		case f.Crate == o.foci[accused].Crate:
		case IsVictimOf(finding, f.Crate, f.Range):
			o.edge(place, accused).Effect = BrokenBy
		case !o.NameRuns && isFirst && isMain && f.Finding == nil && share.Finding == finding.ID:
			edge := o.edge(place, accused)
			edge.Effect = FailsIn
			edge.Runs = share.Runs
		}
	}
	for _, user := range o.foci[accused].Users {
		if o.NameRuns && user.Finding == finding.ID {
			o.edge(o.runNode(user.Run), accused).Effect = FailsIn
		}
	}
}

// IsVictimOf reports whether a finding says that it breaks any of some versions of a crate.
func IsVictimOf(finding *answer.Finding, name string, versions answer.Range) bool {
	return slices.ContainsFunc(finding.VictimVersions[name], func(version string) bool { return slices.Contains(versions.Versions, version) })
}

// MainCause returns the finding that explains more than half of the failed runs that had some versions, if one does.
func MainCause(versions answer.Range) (answer.Share, bool) {
	if len(versions.ExplainedBy) == 0 {
		return answer.Share{}, false
	}
	share := slices.MaxFunc(versions.ExplainedBy, func(a, b answer.Share) int { return cmp.Compare(a.Runs, b.Runs) })
	return share, share.Kind == answer.ByFinding && 2*share.Runs > versions.FailedRuns
}
