package blame

import "math"

// versionsByAge returns, for each age of lockfile, the running share of a crate's users over its versions.
func (c *corpus) versionsByAge(crate int32) *[ageBins][]float64 {
	if known := c.byAge[crate]; known != nil {
		return known
	}
	versions := c.versions[crate]
	usage := make([][ageBins]float64, len(versions))
	for i, id := range versions {
		var counts [ageBins]float64
		for _, u := range c.users.Row(id) {
			counts[c.units[u].age]++
		}
		for age := range ageBins {
			usage[i][age] = 0.2 / ageBins
			for other, count := range counts { // neighbouring ages fill in for a rare version
				usage[i][age] += count * math.Pow(0.25, math.Abs(float64(other-age)))
			}
		}
	}
	var shares [ageBins][]float64
	for age := range shares {
		running := make([]float64, len(versions)+1)
		for i := range versions {
			running[i+1] = running[i] + usage[i][age]
		}
		for i := range running {
			running[i] /= running[len(versions)]
		}
		shares[age] = running
	}
	c.byAge[crate] = &shares
	return &shares
}
