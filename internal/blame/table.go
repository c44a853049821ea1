package blame

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"depgraph/internal/crate"
	"depgraph/query/answer"
)

// falseDiscoveries is the q below which some versions' users are said to fail more than their peers.
const falseDiscoveries = 0.05

// versionTable tallies every crate: each version, each range of versions with like evidence, and the whole.
// The findings must be ranked. No verdict rests on the table, so it can say which verdict explains each row.
func (c *corpus) versionTable(findings []*finding, explained explanations) []answer.Crate {
	t := table{peers: c.newPeers(findings, explained), standings: standingsIn(findings)}
	crates := slices.DeleteFunc(inParallel(c.crates, t.crate), func(c answer.Crate) bool { return len(c.Each) == 0 })
	var wholes []*answer.Tally
	var ranges, versions []*answer.Range
	for i := range crates {
		wholes = append(wholes, &crates[i].Tally)
		ranges = appendPointers(ranges, crates[i].Ranges)
		versions = appendPointers(versions, crates[i].Each)
	}
	addQ(wholes)
	markBystanders(ranges)
	markBystanders(versions)
	return crates
}

type table struct {
	*peers
	standings map[packageID]standing
}

type standing struct {
	is      answer.Standing
	finding int64
}

// standingsIn gives each version that a finding is about its standing, by the highest ranked one.
func standingsIn(findings []*finding) map[packageID]standing {
	standings := map[packageID]standing{}
	give := func(packages []packageID, is answer.Standing, f *finding) {
		for _, id := range packages {
			standings[id] = standing{is: is, finding: f.ID}
		}
	}
	for _, f := range slices.Backward(findings) {
		switch {
		case f.Is(answer.Refuted):
		case f.Basis == answer.BrokenByAnother:
			give(f.packages, answer.IsVictim, f)
		case len(f.With) > 0:
			give(slices.Concat(f.packages, f.partners), answer.Standing(f.Verdict), f)
		default:
			give(f.packages, answer.Standing(f.Verdict), f)
			if f.Verdict == answer.Culprit {
				give(f.partners, answer.IsVictim, f)
			}
		}
	}
	return standings
}

func (t table) crate(entry crateEntry) answer.Crate {
	c := answer.Crate{Name: entry.name}
	for _, versions := range t.linesOf(entry) {
		each := make([]answer.Range, len(versions))
		for i := range versions {
			each[i] = t.row(versions[i : i+1])
		}
		c.Each = append(c.Each, each...)
		for _, part := range splitLine(each) {
			if len(part) == 1 {
				c.Ranges = append(c.Ranges, part[0])
			} else {
				c.Ranges = append(c.Ranges, t.row(versions[:len(part)]))
			}
			versions = versions[len(part):]
		}
	}
	if len(c.Ranges) == 1 {
		c.Tally = c.Ranges[0].Tally
	} else {
		c.Tally = t.tally(entry.versions)
	}
	return c
}

// linesOf returns a crate's versions by release line. Those from git follow the registry's, as a line of their own.
func (t table) linesOf(entry crateEntry) [][]packageID {
	byLine := map[string][]packageID{}
	for _, id := range slices.SortedFunc(slices.Values(entry.versions), t.comparePackages) {
		if p := t.Packages[id]; !t.isUnseen(id) {
			order := fmt.Sprint(crate.SortKey(firstOfLine(p.Version)), p.Commit() != "")
			byLine[order] = append(byLine[order], id)
		}
	}
	var lines [][]packageID
	for _, order := range slices.Sorted(maps.Keys(byLine)) {
		lines = append(lines, byLine[order])
	}
	return lines
}

// firstOfLine returns such a version as 0.7.0 for 0.7.6.
func firstOfLine(version string) string {
	line := crate.ReleaseLine(version)
	return line + strings.Repeat(".0", max(2-strings.Count(line, "."), 0))
}

// isUnseen holds for a package that only an edge names.
func (t table) isUnseen(id packageID) bool {
	_, isAccused := t.standings[id]
	return len(t.users.Row(id))+len(t.downloads.Row(id)) == 0 && !isAccused
}

// row tallies some versions that have one standing.
func (t table) row(versions []packageID) answer.Range {
	row := answer.Range{Standing: answer.IsUnaccused, Tally: t.tally(versions)}
	if s, isAccused := t.standings[versions[0]]; isAccused {
		row.Standing = s.is
		row.Finding = s.finding
	}
	for _, id := range versions {
		row.Versions = append(row.Versions, t.Packages[id].Version)
		row.Built = row.Built || slices.ContainsFunc(t.users.Row(id), user.built)
	}
	return row
}

// splitLine cuts a release line wherever the finding changes, and the rest where the failure rate does.
func splitLine(versions []answer.Range) (parts [][]answer.Range) {
	for len(versions) > 0 {
		first := versions[0]
		end := slices.IndexFunc(versions, func(v answer.Range) bool { return v.Finding != first.Finding })
		if end < 0 {
			end = len(versions)
		}
		if first.Finding == 0 {
			parts = append(parts, splitByRate(versions[:end])...)
		} else {
			parts = append(parts, versions[:end])
		}
		versions = versions[end:]
	}
	return parts
}

// splitByRate is binary segmentation: it cuts where the likelihood ratio for two rates is highest, if that is
// significant after Bonferroni's correction, and does the same to each side.
func splitByRate(versions []answer.Range) [][]answer.Range {
	const significance = 0.01
	logLikelihood := func(failed, expected float64) float64 { return xLogY(failed, failed/expected) }
	var failed, expected float64
	for _, v := range versions {
		failed += float64(v.FailedProjects)
		expected += v.Expected
	}
	var failedBefore, expectedBefore, best float64
	cut := 0
	for i, v := range versions[:len(versions)-1] {
		failedBefore += float64(v.FailedProjects)
		expectedBefore += v.Expected
		if min(expectedBefore, expected-expectedBefore) < 1 {
			continue // the test's approximation does not hold for so few
		}
		apart := logLikelihood(failedBefore, expectedBefore) + logLikelihood(failed-failedBefore, expected-expectedBefore)
		if gain := apart - logLikelihood(failed, expected); gain > best {
			best, cut = gain, i+1
		}
	}
	if cut == 0 || (distuv.ChiSquared{K: 1}).Survival(2*best) > significance/float64(len(versions)-1) {
		return [][]answer.Range{versions}
	}
	return slices.Concat(splitByRate(versions[:cut]), splitByRate(versions[cut:]))
}

// markBystanders gives some rows their q, and marks those that go with failure though no finding is on them.
func markBystanders(rows []*answer.Range) {
	tallies := make([]*answer.Tally, len(rows))
	for i, row := range rows {
		tallies[i] = &row.Tally
	}
	addQ(tallies)
	for _, row := range rows {
		if row.Standing == answer.IsUnaccused && row.Q != nil && *row.Q < falseDiscoveries {
			row.Standing = answer.IsBystander
		}
	}
}

func addQ(tallies []*answer.Tally) {
	tested := slices.DeleteFunc(tallies, func(t *answer.Tally) bool { return t.P == nil })
	p := make([]float64, len(tested))
	for i, t := range tested {
		p[i] = *t.P
	}
	for i, q := range benjaminiHochberg(p) {
		tested[i].Q = &q
	}
}

func appendPointers(pointers []*answer.Range, rows []answer.Range) []*answer.Range {
	for i := range rows {
		pointers = append(pointers, &rows[i])
	}
	return pointers
}
