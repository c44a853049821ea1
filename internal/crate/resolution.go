package crate

import "slices"

// EdgeSource says where a dependency edge was read.
type EdgeSource string

// The sources of edges.
const (
	FromLockfile EdgeSource = "lockfile"
	FromMetadata EdgeSource = "metadata"
	FromIndex    EdgeSource = "index"
)

// Resolution is a workspace's resolved dependency graph, from Cargo.lock or `cargo metadata`.
type Resolution struct {
	Source EdgeSource `json:"source"`
	Nodes  []Resolved `json:"nodes"`
	// Format is what the `version` line of a Cargo.lock states, or 0. Only ParseSoundLockfile reads it.
	Format int `json:"-"`
}

// Resolved is one package of a Resolution. Deps are indexes into its Nodes.
type Resolved struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Member  bool   `json:"member,omitempty"`
	Deps    []int  `json:"deps,omitempty"`
	Line    int    `json:"-"` // of its name in a Cargo.lock that was read, and 0 otherwise
	// Origin is nil in a Resolution from a database, which does not keep it. Lockfiles share it, so it must not change.
	Origin *Origin `json:"-"`
}

// Origin is what a lockfile says of a package besides its identity and its edges.
type Origin struct {
	Source   Source
	Checksum string
	Replaced bool // by the manifest's [replace]; its one dependency is then the replacement
}

// Package returns the node's name and version.
func (n Resolved) Package() Package { return Package{n.Name, n.Version} }

// Roots returns the workspace member that is the subject. For a subject that is
// none of them, such as a repository, it returns every member.
func (r *Resolution) Roots(subject Package) []int {
	var members []int
	for i, n := range r.Nodes {
		if !n.Member {
			continue
		}
		if SameName(n.Name, subject.Name) {
			return []int{i}
		}
		members = append(members, i)
	}
	return members
}

// Reach returns the roots and what they depend on, nearest first.
// Ingest calls it for every lockfile that may be a run's, and gonum's walk takes longer than parsing the file does.
func (r *Resolution) Reach(roots []int) []int {
	seen := make([]bool, len(r.Nodes))
	for _, root := range roots {
		seen[root] = true
	}
	order := slices.Clone(roots)
	for i := 0; i < len(order); i++ {
		for _, dep := range r.Nodes[order[i]].Deps {
			if !seen[dep] {
				seen[dep] = true
				order = append(order, dep)
			}
		}
	}
	return order
}

// Dependencies returns what the subject reaches, without the workspace's own crates.
func (r *Resolution) Dependencies(subject Package) []Package {
	var reached []Package
	for _, i := range r.Reach(r.Roots(subject)) {
		if !r.Nodes[i].Member {
			reached = append(reached, r.Nodes[i].Package())
		}
	}
	return reached
}
