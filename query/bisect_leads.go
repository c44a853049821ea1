package query

import (
	"context"
	"errors"
	"slices"

	"depgraph/internal/rebuild"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
	"depgraph/query/answer"
)

// suspicions is what the database's logs say about a lockfile's packages.
type suspicions struct {
	bad      *lockfile.File
	findings []Finding
	breaks   []answer.Break
}

// readLeads returns what saves a search builds: the suspects of blame and of history, and the flaky tests.
func readLeads(ctx context.Context, scope Scope, bad *lockfile.File) (rebuild.Leads, error) {
	blamed, err := Blame(ctx, BlameOptions{Scope: scope, Untraced: true})
	if err != nil {
		return rebuild.Leads{}, err
	}
	known := suspicions{bad: bad, findings: blamed.Findings}
	past, err := History(ctx, HistoryOptions{Scope: scope})
	if errors.Is(err, ErrNoHistory) {
		return rebuild.Leads{Hints: known.hints}, nil
	}
	if err != nil {
		return rebuild.Leads{}, err
	}
	known.breaks = past.Breaks
	leads := rebuild.Leads{Hints: known.hints}
	for _, test := range past.Flaky {
		leads.FlakyTests = append(leads.FlakyTests, test.Test)
	}
	return leads, nil
}

func (s suspicions) holds(name, version string) bool {
	return slices.ContainsFunc(s.bad.Named(name), func(p *lockfile.Package) bool {
		return p.Version == version || p.WithCommit().Version == version
	})
}

// hints returns the locked packages that are suspected of the same failure, or known to cause any.
func (s suspicions) hints(f search.Failure) []search.Hint {
	var hints []search.Hint
	for _, b := range s.breaks {
		sameTest := slices.ContainsFunc(b.Tests, func(test string) bool { return slices.Contains(f.Tests, test) })
		if !sameTest && b.Signature != f.Signature {
			continue
		}
		for _, suspect := range b.Suspects {
			if suspect.RuledOut || !s.holds(suspect.Crate, suspect.To) {
				continue
			}
			hint := search.Hint{Crate: suspect.Crate}
			if suspect.From != nil {
				hint.Works = *suspect.From
			}
			hints = append(hints, hint)
		}
	}
	for _, finding := range s.findings {
		if finding.Signature == f.Signature || finding.Verdict == answer.Culprit {
			hints = append(hints, s.hintsOf(finding)...)
		}
	}
	return hints
}

func (s suspicions) hintsOf(finding Finding) []search.Hint {
	var hints []search.Hint
	for _, version := range finding.Versions {
		if !s.holds(finding.Crate, version) {
			continue
		}
		hints = append(hints, search.Hint{Crate: finding.Crate, Works: finding.WayOut(version)})
	}
	return hints
}
