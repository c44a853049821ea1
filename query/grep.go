package query

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"depgraph/internal/buildlog"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// GrepOptions is a search of the kept logs.
type GrepOptions struct {
	Scope
	Pattern string // a regular expression in Go's syntax, for one line without its wrappers
}

// GrepResult is the runs whose logs match.
type GrepResult struct {
	Searched   int              `json:"searched"`   // how many kept logs there were
	Matches    []Match          `json:"matches"`    // in order of subject
	Signatures []SignatureCount `json:"signatures"` // of those runs, commonest first
}

// Match is a run whose log matches, with the first line that does as its Message.
type Match struct {
	answer.Evidence
	Lines int `json:"lines"` // how many lines match
}

// SignatureCount is how many matching runs have one signature.
type SignatureCount struct {
	Signature string `json:"signature"` // empty for the runs that have none
	Runs      int    `json:"runs"`      // that match and have it
}

// Grep searches the logs that were kept.
func Grep(ctx context.Context, options GrepOptions) (*GrepResult, error) {
	pattern, err := buildlog.CompilePattern(options.Pattern)
	if err != nil {
		return nil, err
	}
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (*GrepResult, error) {
		return grep(ctx, db, filter, pattern)
	})
}

func grep(ctx context.Context, db *store.DB, filter store.Filter, pattern *buildlog.Pattern) (*GrepResult, error) {
	known, err := experiments(ctx, db, filter)
	if err != nil {
		return nil, err
	}
	result := &GrepResult{Matches: []Match{}}
	runsBySignature := map[string]int{}
	var text []byte
	err = db.KeptLogs(ctx, filter, func(r *run.Run) (err error) {
		result.Searched++
		text, err = store.LogText(r, text)
		var match Match
		buildlog.Lines(text, func(number int, line []byte) bool {
			if !pattern.Matches(line) {
				return true
			}
			if match.Lines == 0 {
				match.Evidence = evidenceOf(r, known[r.Experiment])
				match.Line = number
				match.Message = buildlog.Excerpt(bytes.TrimSpace(line), longestShownLine)
			}
			match.Lines++
			return true
		})
		if match.Lines > 0 {
			result.Matches = append(result.Matches, match)
			runsBySignature[r.Failure.Signature]++
		}
		return err
	})
	slices.SortFunc(result.Matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.RunID, b.RunID))
	})
	result.Signatures = commonestFirst(runsBySignature)
	return result, err
}

func commonestFirst(runsBySignature map[string]int) []SignatureCount {
	counts := []SignatureCount{}
	for signature, runs := range runsBySignature {
		counts = append(counts, SignatureCount{Signature: signature, Runs: runs})
	}
	slices.SortFunc(counts, func(a, b SignatureCount) int {
		return cmp.Or(b.Runs-a.Runs, cmp.Compare(a.Signature, b.Signature))
	})
	return counts
}
