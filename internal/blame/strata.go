package blame

import (
	"slices"
)

// Big projects and old ones fail more whatever they depend on, so each is compared with its like.
const (
	ageBins    = 100
	ageStrata  = 5
	sizeStrata = 3
	strata     = ageStrata * sizeStrata
)

// stratify gives each unit its age and its stratum. No log gives a release's date, so a version is first dated by its
// place among its crate's. A unit is then as old as its versions, and a version as old as its units.
func (c *corpus) stratify() {
	const rounds = 2 // after which the ages hardly move
	dates := c.datesByVersionOrder()
	ages := c.agesFrom(dates)
	for range rounds {
		c.redate(dates, ages)
		ages = c.agesFrom(dates)
	}
	sizes := make([]float32, len(c.units))
	for u := range c.units {
		sizes[u] = float32(len(c.units[u].uses))
	}
	toQuantiles(sizes)
	for u := range c.units {
		c.units[u].age = uint8(ages[u] * ageBins)
		c.units[u].stratum = uint8(sizes[u]*sizeStrata)*ageStrata + uint8(ages[u]*ageStrata)
	}
}

// date is when a version was in use, from 0 to 1, and how much that says of a unit that has it.
type date struct{ when, weight float32 }

func (c *corpus) datesByVersionOrder() []date {
	dates := make([]date, len(c.Packages))
	for _, entry := range c.crates {
		var total, before float32
		for _, id := range entry.versions {
			total += float32(len(c.users.Row(id)))
		}
		for _, id := range entry.versions {
			share := float32(len(c.users.Row(id))) / max(total, 1)
			dates[id] = date{when: before + share/2, weight: 1 - share}
			before += share
		}
	}
	return dates
}

// redate moves each version to the mean age of its users. It weighs by the square of its precision,
// since the many long-lived versions of a lockfile err together, and would outvote the few that date it well.
func (c *corpus) redate(dates []date, ages []float32) {
	const uniformVariance = 1.0 / 12
	for id := range packageID(len(dates)) {
		var n, sum, squares float64
		for _, user := range evenSample(c.users.Row(id), c.limits.maxSample) {
			age := float64(ages[user.unit()])
			n++
			sum += age
			squares += age * age
		}
		if n < 2 {
			continue
		}
		variance := (squares - sum*sum/n + uniformVariance) / n
		precision := uniformVariance / variance
		dates[id] = date{when: float32(sum / n), weight: float32(precision * precision)}
	}
}

func (c *corpus) agesFrom(dates []date) []float32 {
	ages := inParallel(c.units, func(u unit) float32 {
		var sum, weights float32 = 0.5, 1 // a unit that printed nothing is of middling age
		for _, use := range u.uses {
			d := dates[use.Package()]
			sum += d.when * d.weight
			weights += d.weight
		}
		return sum / weights
	})
	toQuantiles(ages)
	return ages
}

// toQuantiles replaces each value by the share of the values that are below it. A sample gives that closely enough.
func toQuantiles(values []float32) {
	const mostCompared = 100 * ageBins
	sorted := slices.Sorted(slices.Values(evenSample(values, mostCompared)))
	for i, value := range values {
		below, _ := slices.BinarySearch(sorted, value)
		values[i] = float32(below) / float32(len(sorted)+1)
	}
}

// versionsByAge holds, for each age of unit, the cumulative distribution of its version over one line.
type versionsByAge [ageBins][]float32

// probability returns the probability that a unit of some age with the line has a version in a range.
func (v *versionsByAge) probability(age uint8, r versionRange) float64 {
	if r.isWholeCrate() {
		return 1
	}
	return float64(v[age][r.last+1] - v[age][r.first])
}

// newVersionsByAge is for the units whose version the cache hid, so it favours the popular versions.
func (c *corpus) newVersionsByAge(line lineID) *versionsByAge {
	versions := c.lines[line].versions
	var cumulative versionsByAge
	for age := range cumulative {
		cumulative[age] = make([]float32, len(versions)+1)
	}
	for i, id := range versions {
		var users [ageBins]float32
		for _, user := range c.users.Row(id) {
			users[c.units[user.unit()].age]++
		}
		for age, density := range smoothed(users) {
			cumulative[age][i+1] = cumulative[age][i] + density*float32(c.popularity(id))
		}
	}
	for _, sums := range cumulative {
		for i := range sums {
			sums[i] /= sums[len(versions)]
		}
	}
	return &cumulative
}

// smoothed spreads counts over the ages with a heavy-tailed kernel, since some lockfiles lag far behind.
func smoothed(counts [ageBins]float32) (densities [ageBins]float32) {
	kernel := func(distance int) float32 { return 1 / float32((1+distance)*(1+distance)*(1+distance)) }
	for age := range densities {
		densities[age] = kernel(ageBins) // so that no version is impossible
	}
	for from, count := range counts {
		for age := 0; count > 0 && age < ageBins; age++ {
			densities[age] += count * kernel(max(age-from, from-age))
		}
	}
	return densities
}
