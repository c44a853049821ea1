package render

import (
	"strings"

	"depgraph/ingest"
)

// Ingested is what an ingest did.
type Ingested struct {
	Database string `json:"database"` // its path
	ingest.Summary
	Notices []ingest.Notice `json:"notices"` // every problem, in order
}

// Ingested writes an ingest's summary, in one line unless as JSON.
func (o *Output) Ingested(result Ingested) {
	if o.Format == JSON {
		o.Answer(Answer{Data: result})
		return
	}
	s := result.Summary
	parts := []string{Count(s.Added, "run") + " added" + howManyFailed(s)}
	add := func(count int, noun, what string) {
		if count > 0 {
			parts = append(parts, Count(count, noun)+" "+what)
		}
	}
	add(s.Replaced, "stored run", "replaced")
	add(s.Duplicates, "log", "already there")
	add(s.Copies, "log", "met twice")
	add(s.Lockfiles, "lockfile", "read")
	add(s.Reparsed, "log", "diagnosed again")
	add(s.Inferred, "run", "filled in from the index")
	add(s.GitHub.Known, "workflow run", "fetched before")
	add(s.GitHub.PullRequests, "pull request run", "left out")
	add(s.GitHub.WithoutCargo, "job", "without cargo")
	add(s.GitHub.Expired, "log", "expired")
	add(s.GitHub.Unfinished, "job", "still running")
	add(s.Skipped, "other file", "skipped")
	add(s.Refused, "input", "refused")
	o.Lines([]string{result.Database + ": " + strings.Join(parts, ", ") + "."})
}

// howManyFailed keeps the failures of the infrastructure apart, so that its count agrees with blame's.
func howManyFailed(s ingest.Summary) string {
	if s.Added == 0 {
		return ""
	}
	text := " (" + number(s.Failed) + " failed"
	if s.Uncounted > 0 {
		text += "; " + number(s.Uncounted) + " more for the infrastructure or without a log"
	}
	return text + ")"
}
