package report

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/render"
	"depgraph/query"
	"depgraph/query/answer"
)

// plot shows a finding's claim: how many projects fail in its way, with each version of its crate and without it.
type plot struct {
	Claim    []rate // the counts of the finding's sentence
	Versions []rate // every one, in order
	Folded   int    // how many of them are hidden until the reader asks
}

// rate is a row of a plot.
type rate struct {
	Name            string
	Failed, Exposed int
	Runs            int // that had the version, whether or not they can be compared
	Passed          int // of those
	Accused         bool
	WayOut          bool
	Folded          bool
	// The rate and its interval, in percent.
	Value, Low, Width float64
}

func newRate(name string, failed, exposed int) rate {
	r := rate{Name: name, Failed: failed, Exposed: exposed}
	if estimate := query.FailureRate(failed, exposed); estimate != nil {
		r.Value = 100 * estimate.Value
		r.Low = 100 * estimate.Low
		r.Width = 100 * (estimate.High - estimate.Low)
	}
	return r
}

func (r rate) sameAs(other rate) bool {
	return r.Accused == other.Accused && r.Failed == other.Failed && r.Exposed == other.Exposed
}

// foldFrom is the number of versions from which a plot folds away those that tell least.
const foldFrom = 15

func newPlot(f query.Finding, blamed *query.BlameResult) plot {
	var p plot
	counts := f.Comparison
	if counts.Exposed > 0 {
		p.Claim = append(p.Claim, newRate("with it", counts.Failed, counts.Exposed))
		p.Claim[0].Accused = true
	}
	if counts.OtherVersions > 0 {
		p.Claim = append(p.Claim, newRate("other versions", counts.OtherVersionsFailed, counts.OtherVersions))
	}
	if counts.Others > 0 {
		p.Claim = append(p.Claim, newRate("without it", counts.OthersFailed, counts.Others))
	}

	ways := render.WaysOut(f)
	tallies := talliesByVersion(blamed, f.Crate)
	for _, count := range f.ByVersion {
		r := newRate(count.Version, count.Failed, count.Exposed)
		r.Accused = slices.Contains(f.Versions, count.Version)
		r.WayOut = slices.Contains(ways, count.Version)
		r.Runs = tallies[count.Version].Runs
		r.Passed = r.Runs - tallies[count.Version].FailedRuns
		if r.Runs+r.Exposed > 0 { // else only an edge names it
			p.Versions = append(p.Versions, r)
		}
	}
	if len(p.Claim) == 1 && slices.ContainsFunc(p.Versions, p.Claim[0].sameAs) {
		p.Claim = nil // that version's row says it all
	}
	if len(p.Versions) >= foldFrom {
		p.fold()
	}
	return p
}

func talliesByVersion(blamed *query.BlameResult, name string) map[string]answer.Tally {
	tallies := map[string]answer.Tally{}
	if at := slices.IndexFunc(blamed.Crates, func(c query.BlameCrate) bool { return crate.SameName(c.Name, name) }); at >= 0 {
		for _, row := range blamed.Crates[at].Each {
			tallies[row.Versions[0]] = row.Tally
		}
	}
	return tallies
}

// HasIncomparable reports whether some version has runs, and no project that bears on the finding.
func (p plot) HasIncomparable() bool {
	return slices.ContainsFunc(p.Versions, func(r rate) bool { return r.Exposed == 0 })
}

// fold keeps the versions that are accused, fail or are a way out, with their neighbours.
func (p *plot) fold() {
	telling := func(r rate) bool { return r.Accused || r.WayOut || r.Failed > 0 }
	for i := range p.Versions {
		neighbourhood := p.Versions[max(i-1, 0):min(i+2, len(p.Versions))]
		if !slices.ContainsFunc(neighbourhood, telling) {
			p.Versions[i].Folded = true
			p.Folded++
		}
	}
}
