package buildlog

import (
	"slices"
	"strings"
	"unicode"

	"depgraph/internal/buildlog/match"
)

// complaint is an error line that nothing recognises. Programs print such lines and carry on, so once
// cargo has succeeded one is weighed by its form, and by whether it is the last thing said:
//
//	                   The log ends with it   Other output follows
//	error:, Error:     a failure              doubtful
//	ERROR:, fatal:     doubtful               harmless
//
// A doubtful one is a failure if the diagnosis finds its cause, and otherwise leaves the outcome unknown.
type complaint uint8

const (
	noComplaint    complaint = iota
	rustsComplaint           // `error:` or `Error:`, with which cargo and Rust's programs exit
	otherComplaint           // `ERROR:` or `fatal:`, as loggers, scripts and git write
)

// complain takes in a complaint. Beside any other sign of failure it is one more sign.
func (s *scanner) complain(form complaint) {
	earlier := s.openFailure()
	isAlone := earlier == nil || earlier.complaint != noComplaint
	s.fail(s.currentStep(), unlisted)
	f := s.openFailure()
	if f != nil && isAlone && s.crater.step == "" && !s.install.running {
		f.complaint = form
		f.wentOn = false
	}
}

// noteOtherOutput takes in a line of ordinary text, which may show that the run went on from a complaint.
func (s *scanner) noteOtherOutput() {
	f := s.openFailure()
	if f == nil || f.complaint == noComplaint || s.lines.Text == "" || s.indent() > 0 {
		return
	}
	elaborates := match.AnyPrefix(s.lines.Text, "hint:", "help:", "note:", "Usage:", "Location:", "Stack backtrace:")
	isRule := !strings.ContainsFunc(s.lines.Text, unicode.IsLetter)
	f.wentOn = f.wentOn || !elaborates && !isRule
}

// dropHarmlessComplaints forgets the complaints from which a run went on.
func (s *scanner) dropHarmlessComplaints() {
	if s.cargoSucceeded() {
		isHarmless := func(f *failure) bool { return f.complaint == otherComplaint && f.wentOn }
		s.failures = slices.DeleteFunc(s.failures, isHarmless)
	}
}

// hasOnlyDoubtfulComplaints reports whether nothing shows for certain that the run failed.
func (s *scanner) hasOnlyDoubtfulComplaints() bool {
	return s.cargoSucceeded() && !slices.ContainsFunc(s.failures, func(f *failure) bool {
		return f.complaint == noComplaint || f.complaint == rustsComplaint && !f.wentOn
	})
}

// cargoSucceeded reports whether the last build or test binary that began came to its end.
func (s *scanner) cargoSucceeded() bool {
	inTests := s.tests.open || s.tests.awaited && s.tests.binary != ""
	return (s.command.finished || s.tests.seen) && !s.command.building && !inTests
}
