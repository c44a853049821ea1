package triage

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// project is the code base in which an error is. Its versions, its repository and that one's forks are one.
type project struct {
	name  string
	owner string // of a repository
}

func projectAt(r *run.Run, site Site) project {
	name := cmp.Or(site.Package.Name, r.Subject.Name)
	if name == "" { // a log that names no subject stands alone
		return project{name: r.ID.String()}
	}
	if owner, repository, found := strings.Cut(name, "/"); found {
		return project{name: crate.Fold(repository), owner: owner}
	}
	return project{name: crate.Fold(name)}
}

// countUnrelated counts projects, with those of one owner as one, and a crate's
// companions (tool-core and tool-macros, beside tool) as that crate.
func countUnrelated(projects map[project]bool) int {
	names := map[string]bool{}
	owners := map[string]bool{}
	count := 0
	for _, p := range slices.SortedFunc(maps.Keys(projects), compareProjects) {
		stem, _, _ := strings.Cut(strings.ReplaceAll(p.name, "_", "-"), "-")
		if !names[p.name] && !names[stem] && !owners[p.owner] {
			count++
		}
		names[p.name] = true
		owners[p.owner] = p.owner != ""
	}
	return count
}

func compareProjects(a, b project) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.owner, b.owner))
}

// slot is a place for names in the errors of one family.
type slot struct {
	family string
	index  int
}

// use is one name in one slot.
type use struct {
	slot slot
	name string
}

// vocabulary learns which undecided names are the compiler's. It forgets nothing,
// so a name is still known in a retry in which only one project is left with it.
type vocabulary struct {
	projects  map[use]map[project]bool
	loners    map[slot]int // how many of the slot's names one project alone has
	unsettled map[use]bool // seen in a new project since the last settle
	compilers map[use]bool
}

func newVocabulary() *vocabulary {
	return &vocabulary{
		projects:  map[use]map[project]bool{},
		loners:    map[slot]int{},
		unsettled: map[use]bool{},
		compilers: map[use]bool{},
	}
}

func (s *symptom) useOf(n name) use {
	return use{slot: slot{family: s.family, index: n.slot}, name: n.text}
}

// note records the names of one project's error.
func (v *vocabulary) note(s *symptom, p project) {
	for _, n := range s.names {
		u := s.useOf(n)
		if n.owner != undecided || v.compilers[u] || v.projects[u][p] {
			continue
		}
		switch len(v.projects[u]) {
		case 0:
			v.projects[u] = map[project]bool{}
			v.loners[u.slot]++
		case 1:
			v.loners[u.slot]--
		}
		v.projects[u][p] = true
		v.unsettled[u] = true
	}
}

// lonersPerRecurrence allows for chance. Among a hundred projects that each name a type of their own, a few
// will both have called it Config. So a name must recur once for every so many names in its slot that do not.
const lonersPerRecurrence = 10

// settle decides on the names noted so far.
func (v *vocabulary) settle() {
	for u := range v.unsettled {
		needed := max(2, v.loners[u.slot]/lonersPerRecurrence)
		if countUnrelated(v.projects[u]) >= needed {
			v.compilers[u] = true
		}
	}
	clear(v.unsettled)
}

// issueKey is what the errors of one issue have in common.
type issueKey string

// key returns a symptom's family with the names that are the compiler's.
func (v *vocabulary) key(s *symptom, p project) issueKey {
	if s.personal {
		return personalKey(s.family, p.name)
	}
	kept := make([]bool, len(s.names))
	key := []string{s.family}
	for i, n := range s.names {
		// What a project's own type is generic over says nothing about the compiler.
		inOwnType := n.within >= 0 && !kept[n.within]
		kept[i] = !inOwnType && (n.owner == theCompiler || n.owner == undecided && v.compilers[s.useOf(n)])
		switch {
		case kept[i] && n.decisive:
			return s.keyAbout(n)
		case kept[i]:
			key = append(key, strconv.Itoa(n.slot)+" "+n.text)
		}
	}
	return issueKey(strings.Join(key, "\n"))
}

// personalKey is the key of an error that joins only one project's failures.
func personalKey(family, project string) issueKey { return issueKey(family + "\nin " + project) }

// keyAbout is the key of an error about one name. A method that has gone is one change, whatever it was called on.
func (s *symptom) keyAbout(n name) issueKey {
	return issueKey(s.family + "\nabout " + n.text)
}
