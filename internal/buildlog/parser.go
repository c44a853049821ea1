package buildlog

import (
	"slices"

	"depgraph/internal/crate"
)

// Parser reads logs one after another. It is not safe for concurrent use.
type Parser struct {
	rules     *Rules
	catalog   catalog
	logs      uint32
	sightings [PhaseCached + 1][]*Dependency
	lines     []line // reused by each diagnosis
}

// NewParser returns a parser that diagnoses with the given rules.
func NewParser(rules *Rules) *Parser { return &Parser{rules: rules, catalog: newCatalog()} }

// Parse reads a log that Decode returned. It reports false for text that is no
// build log. The run keeps no reference to text.
func (p *Parser) Parse(text []byte) (Run, bool) {
	text = unwrap(text)
	s := scanner{Parser: p, lines: newLineReader(text)}
	s.forgetPackages()
	s.scan()
	if !s.recognised {
		return Run{}, false
	}
	run := s.run
	if run.Subject.Name == "" {
		run.Subject = s.workspaceRoot()
	}
	if run.Target == "" {
		run.Target = s.guessTarget(text)
	}
	for phase, seen := range p.sightings {
		if len(seen) > 0 {
			run.Packages[phase] = slices.Clone(seen)
		}
	}
	if s.failure == nil && s.complete() {
		run.Outcome = Pass
		return run, true
	}
	run.Outcome, run.Failure = Unknown, Failure{Cause: Unexplained}
	if s.failure != nil {
		d := diagnosis{scanner: &s, subject: run.Subject}
		run.Outcome, run.Failure = d.conclude()
	}
	p.rules.applyOwn(text, &run.Failure)
	return run, true
}

// guessTarget reads the operating system off the paths in a log.
func (s *scanner) guessTarget(text []byte) crate.Target {
	switch {
	case s.rustwide:
		return crate.CraterTarget
	case contains(text, `:\`):
		return crate.SomeWindows
	case contains(text, "/Users/"):
		return crate.SomeMac
	case containsAny(text, "/home/", "/usr/local/cargo/", "/root/"):
		return crate.SomeLinux
	}
	return ""
}
