package move

import (
	"slices"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// Draft is a lockfile that is being planned. It is a graph that is edited in place, with an undo log for
// backtracking. So a move takes time only for the packages that it touches, however large the lockfile is.
type Draft struct {
	NeverDowngrade bool // to resolve a conflict

	planner *Planner
	base    *lockfile.File

	roots      []*node // the path packages, which are always needed
	nodes      map[lockfile.Slot]*node
	redirects  map[route]*node
	nativeLibs map[string][]*node // those that have linked each library at some time
	edges      map[lockfile.ID][]edge

	conflicts []*link // that were broken when last looked at; the topmost parent's is last
	undoLog   []func()
}

// node is a slot, and the package that is chosen for it. It is in the lockfile only while it is needed.
type node struct {
	id        lockfile.ID
	rank      int  // its place in the base, parents first
	fixed     bool // a conflict may not be resolved by moving it
	users     int  // how many links lead to it; a root is its own user
	nativeLib string
	out       []*link
	in        []*link // including those that have been cut
}

func (n *node) needed() bool { return n.users > 0 }

// link is an edge of a package in a draft.
type link struct {
	parent *node
	edge   edge
	child  *node // nil if no release will do
	cut    bool  // its parent has changed, or is no longer needed
}

// route is a parent's edge to a slot. A change of release line redirects it to another slot.
type route struct{ parent, child lockfile.Slot }

// Draft begins a draft that is the same as base.
func (p *Planner) Draft(base *lockfile.File) *Draft {
	d := &Draft{
		planner:    p,
		base:       base,
		nodes:      make(map[lockfile.Slot]*node, len(base.Packages)),
		redirects:  map[route]*node{},
		nativeLibs: map[string][]*node{},
		edges:      make(map[lockfile.ID][]edge, len(base.Packages)),
	}
	for rank, entry := range base.TopDown() {
		n := &node{id: entry.ID, rank: rank}
		d.nodes[entry.Slot()] = n
		if entry.Source.IsPath() {
			n.users = 1
			d.roots = append(d.roots, n)
		}
	}
	for _, root := range d.roots {
		d.addLinks(root)
		d.undoLog = nil
	}
	return d
}

// In returns the package in a slot, or the zero ID.
func (d *Draft) In(slot lockfile.Slot) lockfile.ID {
	if n := d.nodes[slot]; n != nil && n.needed() {
		return n.id
	}
	return lockfile.ID{}
}

// File returns the lockfile as it is planned so far.
func (d *Draft) File() *lockfile.File {
	var packages []*lockfile.Package
	for _, root := range d.roots {
		packages = append(packages, d.entry(root))
	}
	for _, n := range d.nodes {
		isRoot := n.id.Source.IsPath() && d.base.Has(n.id)
		if n.needed() && !isRoot {
			packages = append(packages, d.entry(n))
		}
	}
	return lockfile.New(d.base.Format, packages)
}

func (d *Draft) entry(n *node) *lockfile.Package {
	entry := &lockfile.Package{ID: n.id}
	if known := d.planner.entryOf(d.base, n.id); known != nil {
		entry.Checksum = known.Checksum
		entry.Replacement = known.Replacement
	} else {
		release, _ := catalog.Find(d.planner.catalog, n.id)
		entry.Checksum = release.Checksum
	}
	for _, l := range n.out {
		entry.Dependencies = append(entry.Dependencies, l.child.id)
	}
	return entry
}

// set changes a field of the draft, so that rollBack can restore it.
func set[T any](d *Draft, field *T, value T) {
	old := *field
	d.undoLog = append(d.undoLog, func() { *field = old })
	*field = value
}

// rollBack undoes the edits since the undo log had a length.
func (d *Draft) rollBack(length int) {
	for _, undo := range slices.Backward(d.undoLog[length:]) {
		undo()
	}
	d.undoLog = d.undoLog[:length]
}

func (d *Draft) nodeAt(slot lockfile.Slot) *node {
	if d.nodes[slot] == nil {
		d.nodes[slot] = &node{rank: len(d.base.Packages)}
	}
	return d.nodes[slot]
}

func (d *Draft) edgesOf(id lockfile.ID) []edge {
	edges, known := d.edges[id]
	if !known {
		edges = d.planner.edgesOf(d.base, id)
		d.edges[id] = edges
	}
	return edges
}

// apply makes a change, and leaves the conflicts that it brings unresolved.
func (d *Draft) apply(change lockfile.Change) {
	target := d.fix(change.To)
	for _, other := range fromSameRepository(d.base, change.To) {
		d.fix(d.planner.At(other, change.To.Precise()))
	}
	for _, parent := range change.Parents {
		key := route{parent: parent, child: change.From.Slot()}
		old := d.redirects[key]
		d.undoLog = append(d.undoLog, func() { d.redirects[key] = old })
		d.redirects[key] = target
		d.renewLinks(d.nodeAt(parent))
	}
}

// fix puts a package in its slot.
func (d *Draft) fix(id lockfile.ID) *node {
	n := d.nodeAt(id.Slot())
	set(d, &n.fixed, true)
	if n.id == id {
		return n
	}
	set(d, &n.id, id)
	d.renewLinks(n)
	for _, l := range n.in {
		d.check(l)
	}
	return n
}

// renewLinks adds a node's new links before it cuts the old, so that a child of both is needed throughout.
func (d *Draft) renewLinks(n *node) {
	if !n.needed() {
		return
	}
	old := n.out
	d.addLinks(n)
	d.cutLinks(old)
}

// addLinks links a node to its children, and those that were not needed before to theirs.
func (d *Draft) addLinks(n *node) {
	release, _ := catalog.Find(d.planner.catalog, n.id)
	set(d, &n.nativeLib, release.Links)
	if release.Links != "" && !slices.Contains(d.nativeLibs[release.Links], n) {
		d.nativeLibs[release.Links] = append(d.nativeLibs[release.Links], n)
	}
	var links []*link
	for _, e := range d.edgesOf(n.id) {
		child := d.follow(n, e)
		if child == nil && e.unlisted {
			continue // Cargo will add it
		}
		l := &link{parent: n, edge: e, child: child}
		links = append(links, l)
		if child != nil {
			set(d, &child.in, append(child.in, l))
			set(d, &child.users, child.users+1)
			if child.users == 1 {
				d.addLinks(child)
			}
		}
		d.check(l)
	}
	set(d, &n.out, links)
}

// cutLinks cuts links, and then those of the children that are no longer needed.
func (d *Draft) cutLinks(links []*link) {
	for _, l := range links {
		set(d, &l.cut, true)
		if l.child == nil {
			continue
		}
		set(d, &l.child.users, l.child.users-1)
		if !l.child.needed() {
			d.cutLinks(l.child.out)
		}
	}
}

// follow returns the node that an edge leads to, whether or not its version is allowed. It is nil if there is none.
func (d *Draft) follow(parent *node, e edge) *node {
	if target := d.redirects[route{parent: parent.id.Slot(), child: e.slot}]; target != nil {
		return target
	}
	if e.arrival.IsZero() {
		return nil
	}
	child := d.nodeAt(e.slot)
	if child.id.IsZero() {
		set(d, &child.id, e.arrival)
	}
	return child
}
