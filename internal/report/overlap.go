package report

import (
	"slices"
	"strconv"
)

// An issue has the subjects that regressed with one error. A finding has all that its versions hurt: on either
// toolchain, and under whichever issue. So their sizes differ, and each says how it relates to the other.

// overlap is the subjects, or for CI the runs, that an issue and a finding share, as one of the two tells it.
type overlap struct {
	ID, Title string // of the other
	Shared    int
	Size      int    // of the other
	Word      string // a finding's verdict
	Measure   measure
	Paired    bool
}

func (p *prose) relateIssuesToFindings() {
	findingsOf := map[int64][]*finding{} // by run
	for i := range p.Index {
		if f := &p.Index[i]; f.Card != nil {
			for _, id := range f.RunIDs {
				findingsOf[id] = append(findingsOf[id], f)
			}
		}
	}
	filed := map[*finding]map[string]bool{} // the subjects of each that are in some issue
	for _, e := range p.Experiments {
		for _, issues := range [][]issue{e.Open, e.Marked} {
			for i := range issues {
				p.relate(&issues[i], findingsOf, filed)
			}
		}
	}
	for f, subjects := range filed {
		f.Card.Elsewhere = max(f.Size-len(subjects), 0)
		slices.SortStableFunc(f.Card.Issues, func(a, b overlap) int { return b.Shared - a.Shared })
	}
}

func (p *prose) relate(one *issue, findingsOf map[int64][]*finding, filed map[*finding]map[string]bool) {
	var findings []*finding
	shared := map[*finding]map[string]bool{}
	members := map[string]bool{}
	for i, regression := range one.Issue.Runs {
		member := one.Issue.Subjects[i]
		if p.Measure == byRuns {
			member = strconv.FormatInt(regression.RunID, 10)
		}
		members[member] = true
		for _, f := range findingsOf[regression.RunID] {
			if shared[f] == nil {
				shared[f] = map[string]bool{}
				findings = append(findings, f)
			}
			if filed[f] == nil {
				filed[f] = map[string]bool{}
			}
			shared[f][member] = true
			filed[f][member] = true
		}
	}
	slices.SortStableFunc(findings, func(a, b *finding) int { return len(shared[b]) - len(shared[a]) })
	for _, f := range findings {
		one.Findings = append(one.Findings, overlap{
			ID: f.ID, Title: f.Title, Word: f.Word, Shared: len(shared[f]), Size: f.Size, Measure: p.Measure, Paired: p.Paired,
		})
		f.Card.Issues = append(f.Card.Issues, overlap{ID: one.ID, Title: one.Title, Shared: len(shared[f]), Size: len(members)})
	}
}
