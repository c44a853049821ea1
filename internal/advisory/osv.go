package advisory

import (
	"time"

	"depgraph/query/answer"
)

// Format is the version of what a record keeps for depgraph. It must rise with any new condition on a finding,
// since a reader that ignored one would accuse falsely.
const Format = 1

// Record is one entry of an OSV database. A file of findings is an array of them.
type Record struct {
	SchemaVersion string      `json:"schema_version"`
	ID            string      `json:"id"`
	Modified      string      `json:"modified"`
	Withdrawn     string      `json:"withdrawn,omitempty"` // its author may add this, to take it back
	Summary       string      `json:"summary"`
	Details       string      `json:"details"` // in CommonMark
	Affected      []affected  `json:"affected"`
	References    []Reference `json:"references,omitempty"`
	Specific      specific    `json:"database_specific"`
}

// Reference is a link of a record.
type Reference struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

// specific holds what OSV has no field for, such as a finding's conditions.
type specific struct {
	Format  int              `json:"depgraph_format"`
	Finding *answer.Advisory `json:"finding"`
}

type affected struct {
	Package  osvPackage `json:"package"`
	Ranges   []osvRange `json:"ranges,omitempty"`
	Versions []string   `json:"versions"`
}

type osvPackage struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
}

type osvRange struct {
	Type   string  `json:"type"`
	Events []event `json:"events"`
}

// event has one of its fields set.
type event struct {
	Introduced   string `json:"introduced,omitempty"`
	Fixed        string `json:"fixed,omitempty"`
	LastAffected string `json:"last_affected,omitempty"`
}

// NewRecord returns a finding's record, which still lacks its words and its references.
func NewRecord(f *answer.Finding, modified time.Time) Record {
	return Record{
		SchemaVersion: "1.7.0",
		ID:            ID(f.Crate, f.ID),
		Modified:      modified.UTC().Format(time.RFC3339),
		Affected:      affectedBy(f),
		Specific:      specific{Format: Format, Finding: new(publish(f))},
	}
}

// affectedBy gives a finding's versions as scanners read them. A commit of a git dependency is no release of
// crates.io, so they do not see those.
func affectedBy(f *answer.Finding) []affected {
	releases := Releases(f.Versions)
	if len(releases) == 0 {
		return []affected{}
	}
	a := affected{Package: osvPackage{Ecosystem: "crates.io", Name: f.Crate}, Versions: releases}
	for _, span := range Spans(f) {
		end := event{Fixed: span.FixedIn}
		if span.FixedIn == "" {
			end = event{LastAffected: span.LastBad}
		}
		a.Ranges = append(a.Ranges, osvRange{Type: "SEMVER", Events: []event{{Introduced: span.FirstBad}, end}})
	}
	return []affected{a}
}
