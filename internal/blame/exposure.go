package blame

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// lineExposure says who built one release line. A log prints only what was not cached,
// and a lockfile lists more than is built, so for many units that is a probability.
type lineExposure struct {
	holders    []holder       // in order of unit
	byAge      *versionsByAge // nil unless some holder is a guess
	popularity float64        // of its versions, on average
	anyDistant bool
}

// holder is a unit that has, or may have, a version of a line.
type holder struct {
	unit    unitID
	version packageID // noPackage where nothing shows it
	distant bool      // by its lockfile, the subject cannot name it, even through a crate that re-exports it
	age     uint8     // the unit's, where nothing shows the version

	built     float32 // for a unit that lists the line: the probability that it built it
	printRate float32 // for any other: how often units like it print the line
}

// builtIf is the probability that a holder built its line, if the logs print such a share of what is needed.
func (h holder) builtIf(visibility float64) float64 {
	const surest = 0.95 // features differ, so no guess makes it certain that a unit needs a line
	if h.printRate == 0 {
		return float64(h.built)
	}
	return builtUnseen(min(float64(h.printRate)/visibility, surest), visibility)
}

// assumption is what a hypothesis takes for granted about who is exposed. Its Bayes factor averages over them.
type assumption struct {
	warmth
	nearOnly bool // the fault strikes only code that can name the crate, as that of a macro does
}

// exposed is a unit with the probability that it built what a hypothesis accuses.
type exposed struct {
	unit        unitID
	probability float64
}

// exposureCache keeps each line's exposure once it has been worked out. It is safe for concurrent use.
type exposureCache struct {
	locks   *lockReader
	guesser *guesser

	mutex   sync.Mutex
	byLine  map[lineID]func() *lineExposure
	holders atomic.Int64 // in all of them
}

func (c *corpus) newExposureCache() *exposureCache {
	return &exposureCache{byLine: map[lineID]func() *lineExposure{}, locks: c.newLockReader(), guesser: c.newGuesser()}
}

// forget frees the cache's memory. The caller must hold its mutex, or be alone.
func (cache *exposureCache) forget() {
	clear(cache.byLine)
	cache.holders.Store(0)
}

func (c *corpus) exposureTo(line lineID) *lineExposure {
	const mostHolders = 1 << 20 // 20 MB
	cache := c.exposures
	cache.mutex.Lock()
	exposure := cache.byLine[line]
	if exposure == nil {
		if cache.holders.Load() > mostHolders {
			cache.forget()
		}
		exposure = sync.OnceValue(func() *lineExposure {
			x := c.newLineExposure(line)
			cache.holders.Add(int64(len(x.holders)))
			return x
		})
		cache.byLine[line] = exposure
	}
	cache.mutex.Unlock()
	return exposure()
}

func (c *corpus) newLineExposure(line lineID) *lineExposure {
	buffer := c.holderBuffers.borrow()
	defer c.holderBuffers.giveBack(buffer)
	holders := slices.Grow((*buffer)[:0], c.lineUsers[line])
	for _, id := range c.lines[line].versions {
		for _, user := range c.users.Row(id) {
			holders = append(holders, c.exposures.locks.holder(user, id))
		}
	}
	x := &lineExposure{popularity: c.popularityOf(line)}
	if hidden := c.exposures.guesser.hiddenHolders(line, holders); len(hidden) > 0 {
		holders = append(holders, hidden...)
		x.byAge = c.newVersionsByAge(line)
	}
	*buffer = holders
	x.holders = inOrderOfUnit(holders, len(c.units))
	x.anyDistant = slices.ContainsFunc(x.holders, func(h holder) bool { return h.distant })
	return x
}

// inOrderOfUnit returns a sorted copy of some holders, and writes over them. It is a radix sort,
// which takes a tenth of the time of a general one on the holders of a popular line.
func inOrderOfUnit(holders []holder, units int) []holder {
	digitBits := bits.Len(uint(units))/2 + 1 // so that it takes two passes
	sorted := make([]holder, len(holders))
	sortByDigit(sorted, holders, 0, digitBits)
	copy(holders, sorted)
	sortByDigit(sorted, holders, digitBits, digitBits)
	return sorted
}

// sortByDigit is a counting sort by some bits of the unit.
func sortByDigit(sorted, holders []holder, shift, digitBits int) {
	mask := unitID(1)<<digitBits - 1
	next := make([]int32, mask+2) // by digit: where its next holder goes
	for _, h := range holders {
		next[h.unit>>shift&mask+1]++
	}
	for digit := range mask {
		next[digit+1] += next[digit]
	}
	for _, h := range holders {
		digit := h.unit >> shift & mask
		sorted[next[digit]] = h
		next[digit]++
	}
}

// probabilityIn is the probability that a holder of a line built a version in a range.
func (c *corpus) probabilityIn(r versionRange, a assumption, x *lineExposure, h *holder) float64 {
	switch {
	case h.distant && a.nearOnly:
		return 0
	case h.version == noPackage:
		return h.builtIf(a.visibility(x.popularity)) * x.byAge.probability(h.age, r)
	case c.contains(r, h.version):
		return h.builtIf(a.visibility(x.popularity))
	}
	return 0
}

// exposedTo returns the units that may have built a version in a range, in order.
func (c *corpus) exposedTo(r versionRange, a assumption) []exposed {
	return c.exposedToOne(nil, r, a)
}

// exposedToOne is exposedTo, with a buffer to write over.
func (c *corpus) exposedToOne(buffer []exposed, r versionRange, a assumption) []exposed {
	units := buffer[:0]
	for _, line := range c.linesIn(r) {
		x := c.exposureTo(line)
		earlier := slices.Clone(units) // to the crate's other lines
		units = slices.Grow(units[:0], len(earlier)+len(x.holders))
		for i := range x.holders {
			h := &x.holders[i]
			for ; len(earlier) > 0 && earlier[0].unit <= h.unit; earlier = earlier[1:] {
				units = append(units, earlier[0])
			}
			if p := c.probabilityIn(r, a, x, h); p > negligible {
				units = appendExposed(units, exposed{unit: h.unit, probability: p})
			}
		}
		units = append(units, earlier...)
	}
	return units
}

// appendExposed keeps one entry for a unit that has two versions of a crate.
func appendExposed(units []exposed, e exposed) []exposed {
	if last := len(units) - 1; last >= 0 && units[last].unit == e.unit {
		units[last].probability = max(units[last].probability, e.probability)
		return units
	}
	return append(units, e)
}

// exposedToAll returns the units that may have built a version in every one of some ranges, in order.
// It writes over the buffer, which may be nil.
func (c *corpus) exposedToAll(buffer []exposed, ranges []versionRange, a assumption) []exposed {
	units := c.exposedToOne(buffer, ranges[0], a)
	for _, r := range ranges[1:] {
		inRange := make([]float64, len(units))
		for _, line := range c.linesIn(r) {
			x := c.exposureTo(line)
			holders := x.holders
			for i, e := range units { // both lists are in order
				for ; len(holders) > 0 && holders[0].unit <= e.unit; holders = holders[1:] {
					if holders[0].unit == e.unit {
						inRange[i] = max(inRange[i], c.probabilityIn(r, a, x, &holders[0]))
					}
				}
			}
		}
		for i := range units {
			units[i].probability *= inRange[i]
		}
		units = slices.DeleteFunc(units, func(e exposed) bool { return e.probability <= negligible })
	}
	return units
}

// probabilityOf looks a unit up in a list that is in order.
func probabilityOf(units []exposed, u unitID) float64 {
	at, found := slices.BinarySearchFunc(units, u, func(e exposed, u unitID) int { return cmp.Compare(e.unit, u) })
	if !found {
		return 0
	}
	return units[at].probability
}

// assumptionsFor returns the assumptions that make a difference to some ranges. They are equally likely beforehand.
func (c *corpus) assumptionsFor(at stage, ranges []versionRange) []assumption {
	anyGuessed := false
	anyDistant := c.exposures.guesser.anyIncomplete // only a lockfile shows who is near
	for _, r := range ranges {
		for _, line := range c.linesIn(r) {
			anyGuessed = anyGuessed || c.exposureTo(line).byAge != nil
			anyDistant = anyDistant || c.exposureTo(line).anyDistant
		}
	}
	all := []assumption{{warmth: c.limits.cold}}
	if anyGuessed {
		all = append(all, assumption{warmth: c.limits.warm}, assumption{warmth: c.limits.hot})
	}
	if anyDistant && at == compiling { // what is linked or run can be at any depth
		for _, a := range slices.Clone(all) {
			all = append(all, assumption{warmth: a.warmth, nearOnly: true})
		}
	}
	return all
}
