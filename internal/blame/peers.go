package blame

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/bits-and-blooms/bitset"

	"depgraph/query/answer"
)

// peers tallies the users of any versions against projects of their size and age, whatever they failed of.
// This is indirect standardisation, with the project as the unit of analysis.
type peers struct {
	*corpus
	outcomes []outcome // each once
	// outcomeOf has each unit's place in outcomes. A tally of a million units waits mostly for memory, and this is small.
	outcomeOf []int32
	rates     [strata]float64
	enough    bool           // there are projects enough, and failures, for a comparison
	causes    []answer.Share // each explanation once, without its count

	tallySpace *scratchPool[tallySpace]
}

// tallySpace is the scratch space for one tally. It is all zero between two.
type tallySpace struct {
	counted   *bitset.BitSet // by unit
	byProject []projectOutcome
	byCause   []int
}

// outcome is how a unit's counted runs ended. Many units have the same.
type outcome struct {
	runs    int
	causes  []int32 // of each failed run, as places in the peers' causes
	stratum uint8
	isAlone bool // in its project
}

func (o *outcome) failed() bool { return len(o.causes) > 0 }

// appendKey appends what tells an outcome from every other.
func (o *outcome) appendKey(key []byte) []byte {
	key = strconv.AppendBool(append(key, o.stratum), o.isAlone)
	key = binary.AppendUvarint(key, uint64(o.runs))
	for _, cause := range o.causes {
		key = binary.AppendUvarint(key, uint64(cause))
	}
	return key
}

// projectOutcome sums those of a project's units that have the versions.
type projectOutcome struct{ units, failed, expected float64 }

func (c *corpus) newPeers(findings []*finding, explained explanations) *peers {
	p := &peers{corpus: c, outcomeOf: make([]int32, len(c.units))}
	p.readOutcomes(findings, explained)
	p.tallySpace = newScratchPool(func() *tallySpace {
		return &tallySpace{
			counted:   bitset.New(uint(len(c.units))),
			byProject: make([]projectOutcome, len(c.projects)),
			byCause:   make([]int, len(p.causes)),
		}
	})
	p.estimateRates()
	return p
}

func (p *peers) readOutcomes(findings []*finding, explained explanations) {
	places := map[answer.Share]int32{}
	crates := map[int64]*string{}
	for _, f := range findings {
		crates[f.ID] = &f.Crate
	}
	known := map[string]int32{}
	var key []byte
	for u, unit := range p.units {
		o := outcome{stratum: p.peerStratum(unit.stratum), isAlone: p.alone.Test(uint(u))}
		for _, r := range unit.runs {
			if !p.Counts(r) {
				continue
			}
			o.runs++
			if !p.Outcome(r).Failed() {
				continue
			}
			e := explained.of(r)
			cause := answer.Share{Kind: e.Kind, Crate: crates[e.Finding], Finding: e.Finding}
			if _, known := places[cause]; !known {
				places[cause] = int32(len(p.causes))
				p.causes = append(p.causes, cause)
			}
			o.causes = append(o.causes, places[cause])
		}
		key = o.appendKey(key[:0])
		if _, isKnown := known[string(key)]; !isKnown {
			known[string(key)] = int32(len(p.outcomes))
			p.outcomes = append(p.outcomes, o)
		}
		p.outcomeOf[u] = known[string(key)]
	}
}

// peerStratum merges the strata where the projects are too few to fill them. A version's users would otherwise be
// most of their own peers.
func (p *peers) peerStratum(stratum uint8) uint8 {
	const perStratum = 20
	switch {
	case len(p.projects) >= perStratum*strata:
		return stratum
	case len(p.projects) >= perStratum*sizeStrata:
		return stratum / ageStrata
	}
	return 0
}

// estimateRates gives each stratum the mean failure rate of its projects, shrunk toward that of all.
func (p *peers) estimateRates() {
	var projects, failed [strata]float64
	var allProjects, allFailed float64
	for _, project := range p.projects {
		var units, failedUnits [strata]float64
		for u := project.first; u < project.end; u++ {
			// A unit that shows no package is nobody's user, and so nobody's peer.
			if o := &p.outcomes[p.outcomeOf[u]]; o.runs > 0 && len(p.units[u].uses) > 0 {
				units[o.stratum]++
				failedUnits[o.stratum] += oneIf(o.failed())
			}
		}
		for s, n := range units {
			if n > 0 {
				projects[s]++
				failed[s] += failedUnits[s] / n
				allProjects++
				allFailed += failedUnits[s] / n
			}
		}
	}
	overall := allFailed / max(allProjects, 1)
	for s := range p.rates {
		p.rates[s] = (failed[s] + p.limits.pseudoCount*overall) / (projects[s] + p.limits.pseudoCount)
	}
	p.enough = len(p.projects) >= FewProjects && overall > 0
}

// FewProjects is the number below which projects have no peers to be compared with.
const FewProjects = 10

// tallier sums the units that have some packages.
type tallier struct {
	*peers
	space *tallySpace
	answer.Tally
	failed   float64     // projects, each by the share of its units
	projects []projectID // of several units, whose sums are in byProject
	causes   []int32     // whose counts are in byCause
}

// tally counts the units that list or downloaded any of some packages. It leaves Q to the caller.
func (p *peers) tally(packages []packageID) answer.Tally {
	t := tallier{peers: p, space: p.tallySpace.borrow()}
	defer p.tallySpace.giveBack(t.space)
	for _, id := range packages {
		for _, user := range p.users.Row(id) {
			t.add(user.unit())
		}
		for _, u := range p.downloads.Row(id) {
			t.add(u)
		}
	}
	t.space.counted.ClearAll()
	// Each project gives one outcome and one expected rate: the means over its units.
	for _, project := range t.projects {
		sum := t.space.byProject[project]
		t.addProject(sum.failed/sum.units, sum.expected/sum.units)
		t.space.byProject[project] = projectOutcome{}
	}
	t.FailedProjects = int(max(math.Round(t.failed), oneIf(t.failed > 0)))
	t.Expected = math.Round(t.Expected*1e4) / 1e4 // the sums have no more digits that mean anything
	t.ExplainedBy = t.takeShares()
	if p.enough && t.Projects >= p.limits.minProjects {
		compareWithPeers(&t.Tally)
	}
	return t.Tally
}

func (t *tallier) add(u unitID) {
	o := &t.outcomes[t.outcomeOf[u]]
	if o.runs == 0 || t.space.counted.Test(uint(u)) {
		return
	}
	t.space.counted.Set(uint(u))
	t.Runs += o.runs
	t.FailedRuns += len(o.causes)
	for _, cause := range o.causes {
		if t.space.byCause[cause] == 0 {
			t.causes = append(t.causes, cause)
		}
		t.space.byCause[cause]++
	}
	if o.isAlone {
		t.addProject(oneIf(o.failed()), t.rates[o.stratum])
		return
	}
	sum := &t.space.byProject[t.projectOf[u]]
	if sum.units == 0 {
		t.projects = append(t.projects, t.projectOf[u])
	}
	sum.units++
	sum.failed += oneIf(o.failed())
	sum.expected += t.rates[o.stratum]
}

func (t *tallier) addProject(failed, expected float64) {
	t.Projects++
	t.failed += failed
	t.Expected += expected
}

// takeShares returns the counts of its causes, and clears them.
func (t *tallier) takeShares() []answer.Share {
	shares := make([]answer.Share, len(t.causes))
	for i, cause := range t.causes {
		shares[i] = t.peers.causes[cause]
		shares[i].Runs = t.space.byCause[cause]
		t.space.byCause[cause] = 0
	}
	slices.SortFunc(shares, func(a, b answer.Share) int {
		return cmp.Or(b.Runs-a.Runs, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Finding, b.Finding))
	})
	return shares
}

// compareWithPeers fills in a tally's statistics from its counts.
func compareWithPeers(t *answer.Tally) {
	if t.Expected == 0 {
		return
	}
	rate := t.Expected / float64(t.Projects)
	observed := Wilson(t.FailedProjects, t.Projects, 0.95)
	t.Ratio = &answer.Estimate{Value: observed.Value / rate, Low: observed.Low / rate, High: observed.High / rate}
	t.OddsRatio = new(oddsRatio(t.FailedProjects, t.Projects, t.Expected))
	t.P = new(binomialTail(t.FailedProjects, t.Projects, rate))
}
