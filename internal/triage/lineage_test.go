package triage_test

import (
	"slices"
	"strings"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

// filed files failures given as SUBJECT:FEATURE[:CULPRIT], each of which lacks its feature.
func filed(t *testing.T, failures string) triage.Filing {
	var e experiment
	var culprits []string
	for failure := range strings.FieldsSeq(failures) {
		parts := strings.Split(failure+":", ":")
		e.fails(parts[0], "error[E0635]: unknown feature `"+parts[1]+"`")
		culprits = append(culprits, parts[2])
	}
	byError := e.issues(t)
	for i, culprit := range culprits {
		e.failures[i].Culprit = crate.ParsePackage(culprit)
	}
	return triage.Filing{Issues: e.issues(t), ByError: byError}
}

func TestAMarkFollowsItsRuns(t *testing.T) {
	// The first issue of `before` is marked, and `want` lists the issues of the last experiment that take the mark over.
	for name, c := range map[string]struct {
		before string
		after  []string
		want   string
	}{
		"a culprit is found":     {"a:x b:x", []string{"a:x:gear b:x:gear"}, "a b"},
		"for some of the runs":   {"a:x b:x c:x", []string{"a:x:gear b:x:gear c:x"}, "a b"},
		"it is replaced":         {"a:x:gear b:y:gear", []string{"a:x:axle b:y:axle"}, "a b"},
		"it is cleared":          {"a:x:gear b:x:gear c:y:gear", []string{"a:x b:x c:y d:z"}, "a b | c"},
		"after the issue grew":   {"a:x:gear", []string{"a:x b:x c:x"}, "a b c"},
		"in a later experiment":  {"a:x:gear b:y:gear", []string{"a:x b:y", "c:z d:z e:y"}, "e"},
		"the error is reworded":  {"a:x b:x", []string{"a:y b:y"}, "a b"},
		"it joins a larger one":  {"a:x", []string{"a:x:gear b:y:gear c:y:gear"}, ""},
		"one stray run":          {"a:x:gear b:x:gear c:y:gear", []string{"a:x b:x c:y d:y e:y"}, "a b"},
		"the culprit still does": {"a:x:gear b:x:gear", []string{"a:x:gear b:x:gear c:x", "d:z e:z f:z g:x"}, ""},
	} {
		marked := filed(t, c.before).Issues[0]
		markOf := map[run.ID]answer.IssueID{}
		for _, r := range marked.FailedRuns() {
			markOf[r.ID] = marked.ID
		}
		var experiments []triage.Filing
		for i, failures := range c.after {
			filing := filed(t, failures)
			for _, issue := range filing.Issues {
				for _, r := range issue.FailedRuns() {
					r.ID += run.ID(100 * i)
				}
			}
			experiments = append(experiments, filing)
		}
		triage.NoteFormerIDs(experiments, markOf)
		heirs := slices.DeleteFunc(experiments[len(experiments)-1].Issues, func(issue *triage.Issue) bool {
			return !slices.Contains(issue.FormerIDs, marked.ID)
		})
		expect(t, name, partition(heirs), c.want)
	}
}

func TestAMarkWithoutRunsPassesOnlyWhenNoIssueStillHasItsID(t *testing.T) {
	for failures, want := range map[string]bool{"a:x:gear b:x:gear c:x": false, "a:x:gear b:x:gear c:x:gear": true} {
		filing := filed(t, failures)
		triage.NoteFormerIDs([]triage.Filing{filing}, nil)
		expect(t, failures, slices.Contains(filing.Issues[0].FormerIDs, filing.ByError[0].ID), want)
	}
}

func TestAClearedCulpritsVictimsAreFoundOnlyWhereTheyStandOut(t *testing.T) {
	expect(t, "the id", filed(t, "a:x:gear").Issues[0].ID, triage.CulpritID("gear", run.CompileError))
	filing := filed(t, "a:x b:x c:x d:y e:y f:z")
	var all []run.ID
	for _, issue := range filing.Issues {
		for _, r := range issue.FailedRuns() {
			all = append(all, r.ID)
		}
	}
	for users, want := range map[int]int{1: 0, 2: 2, 4: 3, 6: 0} {
		victims := triage.FormerVictims([]triage.Filing{filing}, slices.Clone(all[:users]))
		expect(t, "the number of victims", len(victims), want)
	}
}
