package plant

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/synth"
)

// topics is how many kinds of project there are. Each prefers crates of its own.
const topics = 8

// invention is a registry of invented crates. The earlier a crate is, the more popular.
type invention struct {
	random *rand.Rand
	crates []inventedCrate
}

type inventedCrate struct {
	name     string
	family   string // the name of the first of the crates that are released together
	needs    []int
	releases []release // oldest first
}

// release is a version and its date, from 0 for long ago to 1 for today.
type release struct {
	version string
	date    float64
}

// Invent makes up an ecosystem of so many projects. Many have several revisions, and a few have forks.
func Invent(seed uint64, projects int) Ecosystem {
	registry := &invention{random: rand.New(rand.NewPCG(seed, 1))}
	for len(registry.crates) < 2*projects {
		registry.addCrate()
	}
	var subjects Ecosystem
	for n := range projects {
		subjects = append(subjects, registry.project(n)...)
	}
	return subjects.finish()
}

func word(n int) string { return strings.TrimPrefix(synth.CrateName(n), "made-") }

// choose returns up to so many crates. Half are popular with everyone, and half with one topic.
func (v *invention) choose(count, topic int) []int {
	var chosen []int
	for range min(count, len(v.crates)) {
		n := int(math.Pow(float64(len(v.crates)), v.random.Float64()))
		if v.random.IntN(2) == 0 {
			n = int(math.Pow(float64(len(v.crates)/topics+1), math.Sqrt(v.random.Float64())))*topics + topic
		}
		chosen = append(chosen, min(n, len(v.crates))-1)
	}
	slices.Sort(chosen)
	return slices.Compact(chosen)
}

// addCrate adds a crate, and sometimes first a macro or a core that is released with it.
func (v *invention) addCrate() {
	n := len(v.crates)
	c := inventedCrate{name: word(n), family: word(n), releases: v.releases(), needs: v.choose(v.random.IntN(6), n%topics)}
	if suffix := pick(v.random, []string{"-derive", "-core", "", "", "", "", "", "", "", ""}); suffix != "" {
		part := c
		part.name += suffix
		v.crates = append(v.crates, part)
		c.needs = []int{n}
	}
	v.crates = append(v.crates, c)
}

func (v *invention) releases() []release {
	minor, patch := 1, 0
	all := []release{{version: "0.1.0"}}
	gap := 0.04 + 0.4*v.random.Float64()
	for date := gap * v.random.ExpFloat64(); date < 1; date += gap * v.random.ExpFloat64() {
		patch++
		if v.random.IntN(6) == 0 {
			minor, patch = minor+1, 0
		}
		all = append(all, release{version: fmt.Sprintf("0.%d.%d", minor, patch), date: date})
	}
	return all
}

func (v *invention) project(n int) []*Subject {
	name, topic := word(n)+"app", v.random.IntN(topics)
	direct := v.choose(3+int(10*v.random.ExpFloat64()), topic)
	date := v.random.Float64()
	var revisions []*Subject
	for revision := range 1 + int(2*v.random.ExpFloat64()) {
		subject := crate.Package{Name: name, Version: fmt.Sprintf("1.%d.0", revision)}
		if revision > 0 && v.random.IntN(8) == 0 {
			subject.Name = word(n) + "fork"
		}
		revisions = append(revisions, v.lock(subject, name, direct, date))
		direct = slices.Concat(direct, v.choose(v.random.IntN(2), topic))
		date += (1 - date) * 0.3 * v.random.Float64()
	}
	return revisions
}

// lock resolves a subject on a date. A project leaves some crates behind, and always the same ones.
func (v *invention) lock(subject crate.Package, project string, direct []int, date float64) *Subject {
	s := &Subject{Package: subject, Project: project, Needs: map[crate.Package][]crate.Package{}}
	locked := map[int]crate.Package{}
	var resolve func(from crate.Package, needs []int)
	resolve = func(from crate.Package, needs []int) {
		for _, n := range needs {
			if _, done := locked[n]; !done {
				c := v.crates[n]
				lag := max(5*chance(project, c.family)-4, 0) // one in five lags
				locked[n] = crate.Package{Name: c.name, Version: c.latest(date * (1 - lag))}
				s.Locked = append(s.Locked, locked[n])
				resolve(locked[n], c.needs)
			}
			s.Needs[from] = append(s.Needs[from], locked[n])
		}
	}
	resolve(subject, direct)
	return s
}

func (c inventedCrate) latest(date float64) string {
	version := c.releases[0].version
	for _, r := range c.releases {
		if r.date <= date {
			version = r.version
		}
	}
	return version
}
