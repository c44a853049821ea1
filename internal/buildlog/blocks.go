package buildlog

import (
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/run"
)

// These bounds keep the close reading of a failure linear in the size of the log.
const (
	longestLine   = 2000
	maxBlockLines = 2000
	maxBlocks     = 200 // past these, only cargo's verdicts on crates are kept
	maxVerdicts   = 200
	maxLooseLines = 500
)

// block is one error with the lines that belong to it, less quoted source code.
type block struct {
	lines
	event    dialect.Event // of its first line
	kind     run.Kind
	headless bool     // the log begins inside it
	quoted   []string // the first lines of its source and their labels, which only hint at leads
	owner    owner    // known from the start in JSON output only
}

func (b *block) headline() line { return b.lines[0] }

// isVerdict finds cargo's "could not compile", which names the crate that the errors before it were in.
func (b *block) isVerdict() bool {
	return b.kind == run.CompileError && b.event.Name != "" && b.cause() == ""
}

// cause returns whose the error is, where its message alone says.
func (b *block) cause() run.Cause {
	if b.event.Message == nil {
		return ""
	}
	return b.event.Message.Cause
}

// unwrapCause turns an error such as cargo install's `failed to compile` into the one that caused it.
func (b *block) unwrapCause() {
	for i := 2; b.kind == run.Other && b.cause() == "" && i < len(b.lines); i++ {
		if b.lines[i-1].text != "Caused by:" {
			continue
		}
		cause := dialect.Explain(b.lines[i].text)
		if cause.Kind() != run.Other && cause.Kind() != run.CompileError {
			b.event = cause
			b.kind = cause.Kind()
			b.lines = b.lines[i:]
		}
	}
}

// rootCause returns the last reason in a chain of `Caused by:`.
func (b *block) rootCause() line {
	cause := b.headline()
	for i, l := range b.lines[:len(b.lines)-1] {
		if l.text == "Caused by:" {
			cause = b.lines[i+1]
		}
	}
	return cause
}

// isCargos tells cargo's errors from rustc's by their first line.
func (b *block) isCargos() bool {
	switch {
	case b.kind == run.ICE || strings.HasPrefix(b.headline().text, "error["):
		return false
	case b.headless || b.event.Message != nil:
		return true
	}
	return match.AnyPrefix(b.event.Detail, "failed to ", "could not ")
}
