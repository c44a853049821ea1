package registry

import (
	"context"
	"maps"
	"slices"
	"strings"

	"depgraph/internal/crate"
)

// Build is what is known of one cargo build.
type Build struct {
	Subject crate.Package
	Target  crate.Target
	Tests   bool            // the subject's dev-dependencies were built too
	Built   []crate.Package // printed as compiled or fresh
	Hints   []crate.Package // versions known to be in its lockfile, built or not
}

// Needs is what the index says that a build must have used.
type Needs struct {
	Packages []crate.Package // with those that were printed, and without the subject
	Edges    map[crate.Package][]crate.Package
}

// Infer follows features, targets and dependency kinds from the subject and from each
// printed package. Where several versions could have been meant, it resolves the build
// with the oldest and with the newest, and keeps only what both need.
func (x *Index) Infer(ctx context.Context, b Build) (Needs, error) {
	oldest, err := x.resolve(ctx, b, false)
	if err != nil {
		return Needs{}, err
	}
	newest := oldest
	if len(oldest.guessed) > 0 {
		if newest, err = x.resolve(ctx, b, true); err != nil {
			return Needs{}, err
		}
	}
	certain := func(p crate.Package) bool {
		return oldest.nodes[p] != nil && newest.nodes[p] != nil && !oldest.guessed[p] && !newest.guessed[p]
	}
	needs := Needs{Edges: map[crate.Package][]crate.Package{}}
	link := func(from crate.Package, n *node) {
		for _, to := range n.enabled {
			if to != nil && certain(to.pkg) {
				needs.Edges[from] = append(needs.Edges[from], to.pkg)
			}
		}
	}
	if oldest.root != nil {
		link(b.Subject, oldest.root)
	}
	for _, p := range slices.SortedFunc(maps.Keys(oldest.nodes), crate.Compare) {
		if certain(p) {
			needs.Packages = append(needs.Packages, p)
			link(p, oldest.nodes[p])
		}
	}
	return needs, nil
}

// resolver activates packages and features as Cargo's second resolver does, which never
// builds more than the first. Features are not kept apart for host and target.
type resolver struct {
	*Index
	build   Build
	newest  bool
	known   map[string][]string // versions by crate: the built ones, then the hints
	built   map[crate.Package]bool
	nodes   map[crate.Package]*node
	root    *node
	guessed map[crate.Package]bool
	queue   []request
}

type node struct {
	pkg      crate.Package
	release  *crate.Release // nil when the index lacks it
	features map[string]bool
	enabled  map[int]*node       // by index into release.Deps; nil until its version is chosen
	asked    map[string][]string // the features wanted of each dependency, once it is enabled
}

// request is a dependency that is enabled and has no version yet.
type request struct {
	from *node
	dep  int
}

func (x *Index) resolve(ctx context.Context, b Build, newest bool) (*resolver, error) {
	r := &resolver{Index: x, build: b, newest: newest, known: map[string][]string{}, built: map[crate.Package]bool{},
		nodes: map[crate.Package]*node{}, guessed: map[crate.Package]bool{}}
	var names []string
	for _, p := range b.Built {
		r.built[p], names = true, append(names, p.Name)
	}
	for _, p := range slices.Concat(b.Built, b.Hints) {
		if !slices.Contains(r.known[p.Name], p.Version) {
			r.known[p.Name] = append(r.known[p.Name], p.Version)
		}
	}
	if crate.IsVersion(b.Subject.Version) {
		names = append(names, b.Subject.Name)
	}
	if err := x.load(ctx, names); err != nil {
		return nil, err
	}
	if x.release(b.Subject) != nil {
		r.root = r.newNode(b.Subject, b.Tests)
		r.enableFeature(r.root, "default")
	}
	for _, p := range b.Built {
		r.activate(p)
	}
	for len(r.queue) > 0 { // a level at a time, so that its files are fetched together
		level := r.queue
		r.queue, names = nil, names[:0]
		for _, q := range level {
			names = append(names, q.from.release.Deps[q.dep].Crate())
		}
		if err := x.load(ctx, names); err != nil {
			return nil, err
		}
		for _, q := range level {
			r.satisfy(q)
		}
	}
	return r, nil
}

func (r *resolver) activate(p crate.Package) *node {
	if r.nodes[p] == nil {
		r.nodes[p] = r.newNode(p, false)
	}
	return r.nodes[p]
}

func (r *resolver) newNode(p crate.Package, withDev bool) *node {
	n := &node{pkg: p, release: r.release(p), features: map[string]bool{}, enabled: map[int]*node{}, asked: map[string][]string{}}
	if n.release != nil {
		for i, dep := range n.release.Deps {
			if !dep.Optional && (dep.Kind != "dev" || withDev) {
				r.enableDep(n, i)
			}
		}
	}
	return n
}

func (r *resolver) enableDep(n *node, i int) {
	if _, done := n.enabled[i]; !done && r.applies(r.build.Target, n.release.Deps[i].Target) {
		n.enabled[i] = nil
		r.queue = append(r.queue, request{n, i})
	}
}

func (r *resolver) satisfy(q request) {
	dep := q.from.release.Deps[q.dep]
	p, ok := r.choose(dep)
	if !ok {
		return
	}
	to := r.activate(p)
	q.from.enabled[q.dep] = to
	if dep.DefaultFeatures == nil || *dep.DefaultFeatures {
		r.enableFeature(to, "default")
	}
	for _, feature := range slices.Concat(dep.Features, q.from.asked[dep.Name]) {
		r.enableFeature(to, feature)
	}
}

// choose picks the version that the run printed, else one known from its lockfile, else one from the index.
func (r *resolver) choose(dep crate.Dependency) (crate.Package, bool) {
	name := dep.Crate()
	var fitting []string
	for _, version := range r.known[name] {
		if r.accepts(dep.Req, version) && (len(fitting) == 0 || r.built[crate.Package{Name: name, Version: version}] == r.built[crate.Package{Name: name, Version: fitting[0]}]) {
			fitting = append(fitting, version)
		}
	}
	if len(fitting) == 0 {
		for _, release := range r.releases[name] {
			if r.accepts(dep.Req, release.Version) {
				fitting = append(fitting, release.Version)
			}
		}
	} else {
		slices.SortFunc(fitting, crate.CompareVersions)
	}
	if len(fitting) == 0 {
		return crate.Package{}, false
	}
	p := crate.Package{Name: name, Version: fitting[0]}
	if r.newest || r.built[p] { // of two that were built, Cargo prefers the newer
		p.Version = fitting[len(fitting)-1]
	}
	if len(fitting) > 1 && !r.built[p] && r.nodes[p] == nil {
		r.guessed[p] = true
	} else if len(fitting) == 1 {
		delete(r.guessed, p) // a stricter requirement settles it
	}
	return p, true
}

func (r *resolver) enableFeature(n *node, feature string) {
	if n.release == nil || n.features[feature] {
		return
	}
	n.features[feature] = true
	if name, wanted, nested := strings.Cut(feature, "/"); nested {
		name, weak := strings.CutSuffix(name, "?")
		n.asked[name] = append(n.asked[name], wanted)
		for i, dep := range n.release.Deps {
			if to := n.enabled[i]; dep.Name == name && to != nil {
				r.enableFeature(to, wanted)
			}
			if dep.Name == name && dep.Optional && !weak && r.applies(r.build.Target, dep.Target) {
				r.enableDep(n, i)
				r.enableFeature(n, name)
			}
		}
		return
	}
	if implied, defined := n.release.Features[feature]; defined {
		for _, other := range implied {
			r.enableFeature(n, other)
		}
		return
	}
	for i, dep := range n.release.Deps {
		if dep.Optional && dep.Name == strings.TrimPrefix(feature, "dep:") {
			r.enableDep(n, i)
		}
	}
}
