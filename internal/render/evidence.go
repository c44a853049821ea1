package render

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"depgraph/query/answer"
)

// fileAndLine names a log and a line as compilers do.
func fileAndLine(e answer.Evidence) string {
	if e.Line == 0 {
		return e.Source
	}
	return fmt.Sprintf("%s:%d", e.Source, e.Line)
}

// subjectAndLine names the same place in far fewer letters.
func subjectAndLine(e answer.Evidence) string {
	place := cmp.Or(Subject(e.Subject), path.Base(e.Source))
	if e.Line > 0 {
		place += fmt.Sprintf(", line %d", e.Line)
	}
	return place
}

// shortEvidence is an error after its place, to be quoted on one line.
func shortEvidence(e answer.Evidence) string {
	return strings.TrimSuffix(subjectAndLine(e)+": "+e.Message, ": ")
}

func evidenceLink(e answer.Evidence) Span {
	return Literal(subjectAndLine(e)).LinkTo(e.URL)
}
