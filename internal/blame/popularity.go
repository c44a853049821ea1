package blame

import "slices"

// warmth is the odds that a build cache hides a package.
type warmth struct {
	shared float64 // A cache that other projects filled hides each by its popularity, and so seldom a rare one.
	own    float64 // A project's own hides any alike.
}

// countBuilds counts the units that are known to have built each package, and finds what is typical of those counts.
func (c *corpus) countBuilds() {
	c.builds = make([]int, len(c.Packages))
	total := 0
	for id := range packageID(len(c.Packages)) {
		for _, user := range c.users.Row(id) {
			c.builds[id] += int(oneIf(user.built()))
		}
		total += c.builds[id]
	}
	sum := 0
	for _, count := range slices.Sorted(slices.Values(c.builds)) {
		sum += count
		if 2*sum >= total {
			c.typicalBuilds = max(count, 1)
			return
		}
	}
}

// popularity is how often logs print a package, as a multiple of what is typical. It has a ceiling: the
// commonest packages are printed about once for each time that a cache is emptied, however many need them.
func (c *corpus) popularity(id packageID) float64 {
	const ceiling = 2
	return min(float64(max(c.builds[id], 1))/float64(c.typicalBuilds), ceiling)
}

// popularityOf is the mean popularity of a line's versions, over the logs that print it.
func (c *corpus) popularityOf(line lineID) float64 {
	var sum, weights float64
	for _, id := range c.lines[line].versions {
		weight := float64(max(c.builds[id], 1))
		sum += weight * c.popularity(id)
		weights += weight
	}
	return sum / weights
}

// visibility is the probability that a log prints a package which its run needs.
func (w warmth) visibility(popularity float64) float64 { return 1 / (1 + w.own + w.shared*popularity) }

// builtUnseen is the probability that a run needed a package which it did not print. By Bayes's rule,
// it needed it and the cache hid it, or it did not need it.
func builtUnseen(prior, visibility float64) float64 {
	return prior * (1 - visibility) / (1 - prior*visibility)
}
