package report

import "slices"

// An issue has the subjects that regressed with one error. A finding has all that its versions hurt: on either
// toolchain, and under whichever issue. So their sizes differ, and each says how it relates to the other.

// overlap is the subjects that an issue and a finding share, as one of the two tells it.
type overlap struct {
	ID, Title string // of the other
	Shared    int
	Size      int // the other's subjects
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
				relate(&issues[i], findingsOf, filed)
			}
		}
	}
	for f, subjects := range filed {
		f.Card.Elsewhere = max(f.Subjects-len(subjects), 0)
		slices.SortStableFunc(f.Card.Issues, func(a, b overlap) int { return b.Shared - a.Shared })
	}
}

func relate(one *issue, findingsOf map[int64][]*finding, filed map[*finding]map[string]bool) {
	var findings []*finding
	shared := map[*finding]map[string]bool{}
	for i, regression := range one.Issue.Runs {
		for _, f := range findingsOf[regression.RunID] {
			if shared[f] == nil {
				shared[f] = map[string]bool{}
				findings = append(findings, f)
			}
			if filed[f] == nil {
				filed[f] = map[string]bool{}
			}
			shared[f][one.Issue.Subjects[i]] = true
			filed[f][one.Issue.Subjects[i]] = true
		}
	}
	subjects := len(slices.Compact(slices.Sorted(slices.Values(one.Issue.Subjects)))) // a project's CI has one for many runs
	slices.SortStableFunc(findings, func(a, b *finding) int { return len(shared[b]) - len(shared[a]) })
	for _, f := range findings {
		one.Findings = append(one.Findings, overlap{ID: f.ID, Title: f.Title, Shared: len(shared[f]), Size: f.Subjects})
		f.Card.Issues = append(f.Card.Issues, overlap{ID: one.ID, Title: one.Title, Shared: len(shared[f]), Size: subjects})
	}
}
