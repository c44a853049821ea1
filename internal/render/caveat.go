package render

import (
	"fmt"
	"slices"
	"strings"

	"depgraph/query/answer"
)

// Notes puts each caveat in words.
func Notes(caveats []answer.Caveat) []string {
	return mapped(caveats, func(c answer.Caveat) string {
		if c.Experiment != "" {
			return c.Experiment + ": " + caveatWords(c)
		}
		return caveatWords(c)
	})
}

// remedies are what the owner of the database can do about the caveats that a report has too.
var remedies = map[answer.CaveatKind]string{
	answer.SelectedLogs: " Ingest all.tar.zst for true rates.",
	answer.MissingLogs:  " Ingest the report's logs-archives/all.tar.zst.",
	answer.OneSideOnly:  " Ingest the other side too (for plain logs, with --side start or --side end).",
	answer.UnpairedRuns: " To pair them, ingest them with --label.",
}

// PageNotes is Notes for a reader who lacks the database.
func PageNotes(caveats []answer.Caveat) []string { return mapped(caveats, caveatFacts) }

func caveatWords(c answer.Caveat) string { return caveatFacts(c) + remedies[c.Kind] }

func caveatFacts(c answer.Caveat) string {
	notFlagged := c.About + " " + c.Version + " is not flagged: "
	switch c.Kind {
	case answer.SelectedLogs:
		return "The logs of " + strings.Join(c.Others, ", ") + " were selected by their outcome, so failure rates from " +
			"them are inflated and mean nothing, and statistics have no fair controls. What the logs name still holds."
	case answer.CountsOnly:
		return "These counts come from Trino. Findings, projects and their peers need the runs in a database, so none were sought."
	case answer.UndatedRuns:
		return "Left out for lack of a time: " + Count(c.Count, "run") + ". " +
			"`depgraph ingest LOG --started-at TIME` gives a plain log one."
	case answer.UnseenBranch:
		return "No log says that it is of the branch " + c.About + ". These are the runs whose logs name none."
	case answer.OneSideOnly:
		return "There is only one side here, so regressions cannot be told from old failures; these are all of its failures."
	case answer.UnpairedRuns:
		return fmt.Sprintf("%s of %s were left unpaired, since a side has several and no job or label says which go "+
			"together. None of them counts as a regression.",
			Count(c.Count, "run"), Count(c.Subjects, "subject"))
	case answer.MissingLogs:
		return "No log was read for " + Count(c.Count, "regression") + ", so nothing shows which go together."
	case answer.NotCompared:
		return fmt.Sprintf("Not compared: %s of %s. %s did not run them, or with no result that tells: "+
			"a spurious failure, one on its start side too, no error in a log, or no run of the tests.", Count(c.Count, "regression"), c.About, c.Others[0])
	case answer.JobChosen:
		return fmt.Sprintf("This is the job %q; --job chooses another.", c.About)
	case answer.UnknownCommit:
		return "One run does not show the commit of " + c.About + ", which may have moved."
	case answer.SeveralLockfiles:
		return fmt.Sprintf("%d lockfiles fit %s, so it has only the packages that they agree on. "+
			"`depgraph ingest LOG --lockfile FILE` gives a log its own.", c.Count, c.About)
	case answer.CacheHides:
		return "A log prints only what was not cached, so a package printed in one run may be in the other too. " +
			"Ingest both runs' lockfiles to see what was added and dropped."
	case answer.ClearedByRebuild:
		return notFlagged + "it was suspected, and rebuilding has refuted that."
	case answer.VictimNotLocked:
		return notFlagged + "it is seen to break only other versions of " + strings.Join(c.Others, " and ") + "."
	case answer.TriggerNotLocked:
		return notFlagged + "it fails only beside a version of " + strings.Join(c.Others, " or ") + " that is not locked here."
	case answer.WorksOnToolchain:
		return notFlagged + "it is seen to work on " + c.Others[0] + "."
	case answer.NeedsOfMachine:
		return notFlagged + "it failed only for something that the machine lacked, which yours may have."
	}
	return string(c.Kind)
}

func hasCaveat(caveats []answer.Caveat, kind answer.CaveatKind) bool {
	return slices.ContainsFunc(caveats, func(c answer.Caveat) bool { return c.Kind == kind })
}
