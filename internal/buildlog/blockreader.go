package buildlog

import (
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/buildlog/unwrap"
	"depgraph/internal/run"
)

// blockReader splits the stretch of a failed build into errors, and loose lines that belong to no error or warning.
type blockReader struct {
	blocks   []*block
	loose    lines
	verdicts int
	open     [unwrap.StreamCount]openBlock // streams interleave, so each has its own
}

// openBlock is the error or warning that a stream is in the middle of.
type openBlock struct {
	*block
	indent  int
	ignored bool // a warning, or an error that says nothing of its own
	byCargo bool // cargo's errors go on after a blank line; rustc's end there
	flush   bool // a build script's output is not indented: before 2020, under Bazel, or once pasted
	spaced  bool // a blank line has followed the first, as when every line is followed by one
}

func readBlocks(f *failure) *blockReader {
	r := &blockReader{}
	for from := f.from; from.Next() && f.covers(&from); {
		text := match.TrimIndent(from.Text)
		l := line{text: strings.TrimRight(text, " "), number: from.Number}
		switch {
		case from.Stream != unwrap.Harness:
			r.take(&r.open[from.Stream], l, len(from.Text)-len(text))
		case dialect.IsCraterError(text):
			r.loose = r.loose.appendKeepingEnds(l, maxLooseLines)
		}
	}
	return r
}

func (r *blockReader) take(open *openBlock, l line, indent int) {
	if l.text == "" {
		open.blankLine(indent)
		return
	}
	e := dialect.Recognise(l.text)
	if open.spaced && e.Type != dialect.Span {
		*open = openBlock{}
	}
	open.spaced = false
	nested := open.holds(e, indent)
	switch {
	case e.Type == dialect.JSON:
		r.takeJSON(l)
	case isProgress(e) && (!nested || !open.isScripts()): // only a build script's own run of cargo is part of an error
	case open.ignored && e.Type == dialect.Cause && e.Message.Cause != "": // under a tool's word that it failed
		*open = r.begin(e, l, indent)
	case nested:
		open.add(l)
	case e.Type == dialect.Warning, e.Type == dialect.Aftermath, e.Type == dialect.CommandFailed && isErrorLine(l.text):
		*open = openBlock{ignored: true, indent: indent}
		if e.Type != dialect.Warning || e.Message == dialect.ScriptReplayed { // it is the evidence where there is no better
			r.loose = r.loose.appendKeepingEnds(l, maxLooseLines)
		}
	case e.Type == dialect.Error, e.Type == dialect.Panic && e.InCompiler():
		*open = r.begin(e, l, indent)
	case e.Type == dialect.StepFailed, e.Type == dialect.Interrupted:
		*open = openBlock{}
		r.loose = r.loose.appendKeepingEnds(l, maxLooseLines)
	case open.block != nil:
		open.add(l)
	case beginsInside(e):
		*open = r.begin(e, l, indent)
	case dialect.IsQuotedSource(l.text), open.ignored && match.AnyPrefix(l.text, "note: ", "help: ", "...", "--> "):
	default:
		r.loose = r.loose.appendKeepingEnds(l, maxLooseLines)
	}
}

func isErrorLine(text string) bool {
	return strings.HasPrefix(text, "error: ") || strings.HasPrefix(text, "error[")
}

func isProgress(e dialect.Event) bool {
	switch e.Type {
	case dialect.Announce, dialect.Activity, dialect.Update, dialect.Finished, dialect.Program, dialect.Binary:
		return true
	default:
		return false
	}
}

// beginsInside finds the lines of cargo's errors at which a pasted log may begin.
func beginsInside(e dialect.Event) bool {
	switch e.Type {
	case dialect.Cause, dialect.ScriptOutput, dialect.ScriptDirective, dialect.Panic:
		return true
	default:
		return false
	}
}

// isScripts reports whether the open block is a failed build script's.
func (open *openBlock) isScripts() bool { return open.block != nil && open.kind == run.BuildScript }

func (open *openBlock) blankLine(spaces int) {
	switch {
	case open.byCargo:
	case spaces == open.indent+len("error: "): // rustc indents those inside a message
	case open.block != nil && len(open.lines) == 1:
		open.spaced = true
	default:
		*open = openBlock{}
	}
}

// holds reports whether a line belongs to the open block whatever it looks like.
func (open *openBlock) holds(e dialect.Event, indent int) bool {
	if open.block == nil && !open.ignored {
		return false
	}
	if open.isScripts() && e.Type == dialect.ScriptOutput && indent <= open.indent {
		open.flush = true
	}
	if open.flush && indent >= open.indent && !endsScriptOutput(e) {
		return true
	}
	// The first line of a paste often loses its indentation, so cargo's verdicts are nested only in a script's output.
	isVerdict := e.Type == dialect.Error && e.Kind() == run.CompileError
	return indent > open.indent && (!isVerdict || open.byCargo)
}

func endsScriptOutput(e dialect.Event) bool {
	switch e.Type {
	case dialect.Aftermath:
		return !strings.HasPrefix(e.Detail, "aborting") // that is the end of a probe
	case dialect.StepFailed:
		return true
	case dialect.Error:
		return e.Kind() != run.Other
	default:
		return false
	}
}

func (open *openBlock) add(l line) {
	const mostQuoted = 6
	switch {
	case open.block == nil:
	case !dialect.IsQuotedSource(l.text) || dialect.IsTellingLabel(l.text):
		open.lines = open.appendKeepingEnds(l, maxBlockLines)
	case len(open.quoted) < mostQuoted && strings.Contains(l.text, "::"):
		open.quoted = append(open.quoted, l.text)
	}
}

func (r *blockReader) begin(e dialect.Event, l line, indent int) openBlock {
	const usualLines = 6
	b := &block{lines: append(make(lines, 0, usualLines), l), event: e, kind: e.Kind()}
	isCrash := e.Type == dialect.Panic && e.InCompiler()
	scriptFailed := e.Message == dialect.ProcessFailed && dialect.ScriptAt(l.text) >= 0
	b.headless = e.Type != dialect.Error && !isCrash || scriptFailed
	switch {
	case isCrash:
		b.kind = run.ICE
	case b.headless && (e.Message == nil || dialect.ScriptAt(l.text) >= 0):
		b.kind = run.BuildScript
	}
	isVerdict := b.kind == run.CompileError || b.kind == run.BuildScript
	isFull := len(r.blocks)-r.verdicts >= maxBlocks
	if isVerdict {
		isFull = r.verdicts == maxVerdicts
	}
	if isFull {
		return openBlock{ignored: true, indent: indent}
	}
	if isVerdict {
		r.verdicts++
	}
	r.blocks = append(r.blocks, b)
	flush := b.headless && b.kind == run.BuildScript
	return openBlock{block: b, indent: indent, byCargo: b.isCargos(), flush: flush}
}

// takeJSON reads the error that a line of JSON holds, which says whose it is.
func (r *blockReader) takeJSON(l line) {
	record := dialect.ReadJSON(l.text)
	if !record.Failed || record.Name == "" || len(r.blocks) >= maxBlocks {
		return
	}
	before := len(r.blocks)
	var open openBlock
	for rendered := unwrap.NewReader(unwrap.Text(dialect.RenderedError(l.text))); rendered.Next(); {
		text := match.TrimIndent(rendered.Text)
		if text != "" && text[0] != '{' {
			r.take(&open, line{text: text, number: l.number}, len(rendered.Text)-len(text))
		}
	}
	for _, b := range r.blocks[before:] {
		b.owner = dependency(record.Package)
		if record.Folder != "" {
			b.owner = owner{whose: ofSubject}
		}
	}
}
