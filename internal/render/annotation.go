package render

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"depgraph/query"
	"depgraph/query/answer"
)

// Annotation is a part of an answer that a CI system shows on its own.
type Annotation struct {
	level level
	place place
	page  func(Page) // it begins with a heading
}

// level is how grave an annotation is, in GitHub's words.
type level string

const (
	levelError   level = "error"
	levelWarning level = "warning"
	levelNotice  level = "notice"
)

// place is some lines of a file. The lines are 0 where they are not known, and the file is empty where it is not.
type place struct {
	file                string
	firstLine, lastLine int
}

// text returns the annotation as a terminal without colour would show it.
func (a Annotation) text(complete Completer) string {
	const longestQuote = 400
	var text strings.Builder
	out := New(&text, Table)
	out.Width = longestQuote
	out.Complete = complete
	out.Answer(Answer{Page: a.page})
	_ = out.Flush() // a strings.Builder takes every write
	return strings.TrimSpace(text.String())
}

// These are the most that GitHub shows: of each level in one step, and of one message.
const (
	mostAnnotations   = 10
	longestAnnotation = 4096
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// workflowCommands writes annotations for GitHub Actions. Each is one line, so no text in it can begin another command.
func (o *Output) workflowCommands(annotations []Annotation) {
	counts := map[level]int{}
	hidden := 0
	for _, a := range annotations {
		counts[a.level]++
		if counts[a.level] > mostAnnotations {
			hidden++
		}
	}
	if hidden > 0 {
		o.workflowCommand(notice("This step's log has " + Count(hidden, "more annotation") + " than GitHub shows."))
	}
	for _, a := range annotations {
		o.workflowCommand(a)
	}
}

func (o *Output) workflowCommand(a Annotation) {
	const longestTitle = 200
	text := a.text(o.Complete)
	heading, _, hasBody := strings.Cut(text, "\n")
	title := "depgraph"
	if hasBody {
		title = ansi.Truncate(heading, longestTitle, ellipsis)
	}
	var properties []string
	if a.place.file != "" {
		properties = append(properties, "file="+escapeProperty(Printable(filepath.ToSlash(a.place.file))))
	}
	if a.place.firstLine > 0 {
		properties = append(properties, fmt.Sprintf("line=%d,endLine=%d", a.place.firstLine, a.place.lastLine))
	}
	properties = append(properties, "title="+escapeProperty(title))
	if len(text) > longestAnnotation {
		text = strings.ToValidUTF8(text[:longestAnnotation-len(ellipsis)], "") + ellipsis
	}
	o.line("::", string(a.level), " ", strings.Join(properties, ","), "::", escapeMessage(text))
}

func notice(text string) Annotation {
	return Annotation{level: levelNotice, page: func(p Page) { p.Heading(Plain, text) }}
}

func checkAnnotations(r *query.CheckResult) []Annotation {
	annotations := mapped(r.Findings, func(w answer.Warning) Annotation { return warningAnnotation(r.Lockfile, w) })
	annotations = append(annotations, notice(checkSummary(r)))
	return append(annotations, mapped(r.Notes, notice)...)
}

// warningAnnotation marks a package's name and version, which Cargo writes on two lines.
func warningAnnotation(lockfile string, w answer.Warning) Annotation {
	a := Annotation{level: levelWarning, place: place{file: lockfile}, page: func(p Page) { warningSection(p, w) }}
	if w.Verdict == answer.Culprit {
		a.level = levelError
	}
	if w.Line > 0 {
		a.place.firstLine = w.Line
		a.place.lastLine = w.Line + 1
	}
	return a
}

// historyAnnotations leaves out the breaks that have ended.
func historyAnnotations(r *query.HistoryResult) []Annotation {
	var annotations []Annotation
	for _, b := range r.Breaks {
		if b.Ended != nil {
			continue
		}
		a := Annotation{level: levelError, page: func(p Page) {
			breakPage(p, b)
			if len(r.Projects) > 1 {
				p.Indented().Paragraph("Project: ", Literal(b.Subject))
			}
		}}
		if b.Dormant {
			a.level = levelWarning
		}
		annotations = append(annotations, a)
	}
	if len(annotations) == 0 {
		annotations = append(annotations, notice("No break is open."))
	}
	if len(r.Flaky) > 0 {
		annotations = append(annotations, Annotation{level: levelWarning, page: func(p Page) { flakyPage(p, r.Flaky) }})
	}
	return append(annotations, mapped(r.Notes, notice)...)
}

// showAnnotations leaves out the excerpt, since the job's own log has it.
func showAnnotations(r *query.ShowResult) []Annotation {
	if r.Signature == nil {
		return []Annotation{notice(strings.TrimSpace(runTitle(r.Run) + ". " + explainRun(r)))}
	}
	return []Annotation{{level: levelError, place: parsePlace(r.Place), page: func(p Page) {
		p.Heading(Bad, runTitle(r.Run))
		p.Paragraph(explainRun(r))
		p.Quote(deref(r.Message))
		nextSteps(p, r)
	}}}
}

// parsePlace reads FILE:LINE:COLUMN.
func parsePlace(text string) place {
	file, rest, _ := strings.Cut(text, ":")
	number, _, _ := strings.Cut(rest, ":")
	line, err := strconv.Atoi(number)
	if err != nil {
		return place{}
	}
	return place{file: file, firstLine: line, lastLine: line}
}
