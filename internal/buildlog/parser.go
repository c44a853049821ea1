// Package buildlog turns one log's text into one run, and says why it failed. It touches no file and no SQL.
//
// A log goes through four stages:
//
//  1. Package unwrap gives back the lines that cargo printed, under their numbers in the file.
//  2. Package dialect says what each line means, as an event.
//  3. The scanner follows the events. It collects packages and steps, and marks each stretch in which a
//     command failed until a retry makes that good. Most logs pass, and end here.
//  4. The diagnosis reads the events of the failed stretch again, closely. It gathers them into errors,
//     finds whose source each is in, and lets the rules say what the machine lacked.
//
// Any stretch of a log is a log, so no stage may count on having seen the start or the end. What a
// stretch does not show stays unknown: a pass needs evidence, and so does a fault of the subject's.
package buildlog

import (
	"strings"
	"unsafe"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/buildlog/unwrap"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Parser reads logs one after another, and reuses its memory. It is not safe for concurrent use.
type Parser struct {
	rules    *Rules
	packages packageList
	scanner  scanner
	setting  run.Setting // of the last log, whose strings the next one will most likely share
}

// NewParser returns a parser that diagnoses with the given rules.
func NewParser(rules *Rules) *Parser { return &Parser{rules: rules, packages: newPackageList()} }

// Parse reads a log that text.Decode returned. It reports false for text that is no
// build log. The run keeps no reference to text.
func (p *Parser) Parse(text []byte) (run.Run, bool) {
	if unwrap.IsSourceCode(view(text)) || unwrap.IsDocument(view(text)) {
		return run.Run{}, false
	}
	log := unwrap.Text(view(text))
	s := &p.scanner
	s.reset(p.rules, &p.packages, unwrap.NewReader(log))
	s.scan()
	if !s.recognised {
		return run.Run{}, false
	}
	result := s.conclude()
	if result.Target == "" {
		result.Target = guessTarget(log)
	}
	if result.Outcome != run.Pass {
		p.rules.applyOwn(log, &result.Failure)
	}
	p.detach(&result)
	return result, true
}

// Lines calls visit with each line of a decoded log as the parser saw it: without
// wrappers and Crater's prefixes, under its number in the file.
func Lines(text []byte, visit func(number int, line []byte) (more bool)) {
	var line []byte
	for lines := unwrap.NewReader(unwrap.Text(view(text))); lines.Next(); {
		line = append(line[:0], lines.Text...)
		if !visit(lines.Number, line) {
			return
		}
	}
}

// view reads a log as a string without the copy, which would cost a tenth of the time of parsing
// it, and its garbage more. The caller may reuse the bytes, so whatever outlives the call must be copied: see detach.
func view(text []byte) string {
	//nolint:gosec // a test overwrites each log that it has parsed
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// detach copies those of a run's strings that are still parts of its log. Evidence, messages
// and test names were made by excerpt, and dependencies are interned, so they are copies already.
func (p *Parser) detach(r *run.Run) {
	r.Subject = clonePackage(r.Subject)
	r.Reported = run.Result(strings.Clone(string(r.Reported)))
	r.Experiment = reuse(&p.setting.Experiment, r.Experiment)
	r.Toolchain = reuse(&p.setting.Toolchain, r.Toolchain)
	r.Target = reuse(&p.setting.Target, r.Target)
	for i := range r.Failure.Implicated {
		implicated := &r.Failure.Implicated[i]
		implicated.Package = clonePackage(implicated.Package)
	}
	for i, lead := range r.Failure.Leads {
		r.Failure.Leads[i] = clonePackage(lead)
	}
	for i := range r.Updates {
		update := &r.Updates[i]
		update.Crate = strings.Clone(update.Crate)
		update.From = strings.Clone(update.From)
		update.To = strings.Clone(update.To)
	}
}

// reuse returns a copy of text, which is the last one where that is the same.
func reuse[S ~string](last *S, text S) S {
	if *last != text {
		*last = S(strings.Clone(string(text)))
	}
	return *last
}

func clonePackage(p crate.Package) crate.Package {
	if p.Version == "" {
		return crate.Package{Name: strings.Clone(p.Name)}
	}
	both := p.Name + " " + p.Version // one allocation
	return crate.Package{Name: both[:len(p.Name)], Version: both[len(p.Name)+1:]}
}

// guessTarget reads the operating system off the paths in a log.
func guessTarget(log string) crate.Target {
	switch {
	case strings.Contains(log, `:\`):
		return crate.SomeWindows
	case strings.Contains(log, "/Users/"):
		return crate.SomeMac
	case match.Any(log, "/home/", "/usr/local/cargo/", "/root/"):
		return crate.SomeLinux
	}
	return ""
}
