package graph

import (
	"cmp"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/query/answer"
)

// Carriers counts the dependencies that bring a package in or hold it there, given one way for each project.
// The crates of a family count as one. Those that bear on the most projects come first.
func Carriers(ways []Way, families Families) []answer.Carrier {
	counts := map[Line]*carrierCount{}
	for _, way := range ways {
		var own []crate.Package
		for _, route := range way.Routes {
			own = append(own, route[0])
		}
		slices.SortFunc(own, families.compareProminence)
		counted := map[Line]bool{}
		for _, p := range own {
			line := families.LineOf(p)
			if !counted[line] {
				counted[line] = true
				see(counts, line, p).bringsIn++
			}
		}
		for _, p := range way.Holders {
			see(counts, families.LineOf(p), p).holds++
		}
	}

	carriers := []answer.Carrier{}
	for _, count := range counts {
		name, versions, others := count.packages.summary(families)
		carriers = append(carriers, answer.Carrier{
			Crate: name, Versions: versions, Family: others, BringsIn: count.bringsIn, Holds: count.holds,
		})
	}
	slices.SortFunc(carriers, func(a, b answer.Carrier) int {
		return cmp.Or(
			max(b.BringsIn, b.Holds)-max(a.BringsIn, a.Holds), b.BringsIn-a.BringsIn, b.Holds-a.Holds,
			cmp.Compare(a.Crate, b.Crate), crate.CompareVersions(a.Versions[0], b.Versions[0]))
	})
	return carriers
}

type carrierCount struct {
	packages        sightings
	bringsIn, holds int
}

func see(counts map[Line]*carrierCount, line Line, p crate.Package) *carrierCount {
	if counts[line] == nil {
		counts[line] = &carrierCount{packages: sightings{}}
	}
	counts[line].packages[p]++
	return counts[line]
}

// sightings counts how often each package of one line of a family was seen.
type sightings map[crate.Package]int

// summary returns the crate that stands for them all, its versions in order, and the other crates.
// That is the one that the family is named after if it was seen, and else the commonest.
func (s sightings) summary(families Families) (name string, versions, others []string) {
	byCrate := map[string]int{}
	for p, count := range s {
		byCrate[p.Name] += count
	}
	others = slices.Sorted(maps.Keys(byCrate))
	name = slices.MaxFunc(others, func(a, b string) int { return byCrate[a] - byCrate[b] })
	if family := families.Name(name); byCrate[family] > 0 {
		name = family
	}
	for _, p := range slices.SortedFunc(maps.Keys(s), crate.Compare) {
		if p.Name == name {
			versions = append(versions, p.Version)
		}
	}
	return name, versions, slices.DeleteFunc(others, func(other string) bool { return other == name })
}
