package search

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// Outcome is the result of one run of the command.
type Outcome struct {
	Status  answer.TrialOutcome `json:"status"`           // how it ended
	Failure Failure             `json:"failure,omitzero"` // when it failed
	Reason  string              `json:"reason,omitempty"` // when it is untestable
}

// Stage is how far a build got before it failed.
type Stage int

// The stages, in order.
const (
	UnknownStage Stage = iota
	Compiling
	Running
)

// Failure describes a failure well enough to know it again, and to guess at its cause.
type Failure struct {
	Stage     Stage             `json:"stage"`               // at which it failed
	Signature string            `json:"signature"`           // the first error, without what varies between runs
	Others    []string          `json:"others,omitempty"`    // the signatures of packages that failed beside it
	Tests     []string          `json:"tests,omitempty"`     // that failed
	Message   string            `json:"message"`             // the first error as printed
	Steady    bool              `json:"steady,omitempty"`    // of a kind that always repeats, as a compile error does
	Named     []crate.Package   `json:"named,omitempty"`     // dependencies that the log points at, versions if known
	Leads     []crate.Package   `json:"leads,omitempty"`     // those that it only touches, which are worth trying first
	Built     []string          `json:"built,omitempty"`     // the crates that this run compiled
	TimedOut  bool              `json:"timed_out,omitempty"` // it was ended, and may only have been slow
	TooNew    bool              `json:"too_new,omitempty"`   // cargo refused a package that needs a newer Rust
	Messages  map[string]string `json:"messages,omitempty"`  // the error of each of those packages, by its name

	anyMessage bool // its tests' messages have been seen to vary from run to run
}

// sameAs reports whether another failure shows this one. Packages and tests
// run side by side, so which of several comes first in a log means nothing.
func (f Failure) sameAs(other Failure) bool {
	if len(f.Tests) > 0 && len(other.Tests) > 0 {
		onlyOne := len(f.Tests) == 1 && len(other.Tests) == 1
		if onlyOne && !f.anyMessage && f.Signature != other.Signature {
			return false
		}
		return overlap(f.Tests, other.Tests)
	}
	return overlap(f.signatures(), other.signatures())
}

func (f Failure) signatures() []string { return append([]string{f.Signature}, f.Others...) }

// names reports whether the log points at a package.
func (f Failure) names(id lockfile.ID) bool { return isAmong(f.Named, id) }

func isAmong(mentioned []crate.Package, id lockfile.ID) bool {
	return slices.ContainsFunc(mentioned, func(p crate.Package) bool {
		return crate.SameName(p.Name, id.Name) && (p.Version == "" || crate.PlainVersion(p.Version) == id.Version)
	})
}

// laterThan reports whether this build got past the stage at which another failed.
func (f Failure) laterThan(other Failure) bool {
	return other.Stage != UnknownStage && f.Stage > other.Stage
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(text string) bool { return slices.Contains(b, text) })
}

// reading is what a trial says about the failure that is being searched for.
type reading int

const (
	absent      reading = iota // it passed
	present                    // it failed in the same way
	passedStage                // it got further, and failed there
	unclear                    // it failed in another way, or could not be tested
	impossible                 // no lockfile has these versions, so nothing was built
)

func (s *search) read(outcome Outcome) reading {
	switch {
	case outcome.Status == answer.TrialPassed:
		return absent
	case outcome.Status != answer.TrialFailed:
		return unclear
	case s.target.sameAs(outcome.Failure):
		return present
	case outcome.Failure.laterThan(s.target):
		return passedStage
	}
	return unclear
}

// free reports whether the failure is known not to be there.
func (r reading) free() bool { return r == absent || r == passedStage }
