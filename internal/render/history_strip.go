package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

const (
	longestStrip   = 60 // rounds
	shortestStrip  = 10
	longestJobName = 36
)

// mark is a run in a strip. Each has a shape of its own, so that a strip can be read without colour.
type mark struct {
	shape   string
	tone    Tone
	meaning string
}

var (
	passMark    = mark{shape: "▁", tone: Good, meaning: "passed"}
	failMark    = mark{shape: "█", tone: Bad, meaning: "failed"}
	flakyMark   = mark{shape: "▄", tone: Warning, meaning: "flaky"}
	unknownMark = mark{shape: "?", tone: Faint, meaning: "cut short"}
	noMark      = mark{shape: " "}
)

func markOf(r answer.TimelineRun) mark {
	switch {
	case r.Flaky:
		return flakyMark
	case run.Outcome(r.Outcome).Failed():
		return failMark
	case run.Outcome(r.Outcome) == run.Pass:
		return passMark
	}
	return unknownMark
}

// Rounds returns the length of a project's timeline. A round is the jobs that ran together.
func Rounds(project answer.Project) int {
	rounds := 0
	for _, job := range project.Jobs {
		rounds = max(rounds, job.Runs[len(job.Runs)-1].Round+1)
	}
	return rounds
}

// strip draws a line for each job and a column for each of the latest rounds, with a key under them.
func strip(project answer.Project, width int) [][]Span {
	rounds := Rounds(project)
	nameWidth := 0
	for _, job := range project.Jobs {
		nameWidth = max(nameWidth, min(ansi.StringWidth(Printable(job.Name)), longestJobName))
	}
	const gap = 2
	room := max(shortestStrip, cmp.Or(width, pageWidth)-nameWidth-gap)
	first := max(0, rounds-min(room, longestStrip))

	var lines [][]Span
	used := map[mark]bool{}
	for _, job := range project.Jobs {
		if job.Runs[len(job.Runs)-1].Round < first {
			continue
		}
		marks := slices.Repeat([]mark{noMark}, rounds-first)
		for _, r := range job.Runs {
			if r.Round >= first {
				marks[r.Round-first] = markOf(r)
				used[markOf(r)] = true
			}
		}
		name := ansi.Truncate(Printable(job.Name), nameWidth, ellipsis)
		label := Literal(name + strings.Repeat(" ", nameWidth+gap-ansi.StringWidth(name)))
		lines = append(lines, append([]Span{label}, markSpans(marks)...))
	}
	return append(lines, stripKey(used, first, rounds))
}

// markSpans makes one span of each stretch of equal marks.
func markSpans(marks []mark) []Span {
	var spans []Span
	for start := 0; start < len(marks); {
		end := start + 1
		for end < len(marks) && marks[end] == marks[start] {
			end++
		}
		spans = append(spans, Literal(strings.Repeat(marks[start].shape, end-start)).In(marks[start].tone))
		start = end
	}
	return spans
}

func stripKey(used map[mark]bool, first, rounds int) []Span {
	var parts []string
	for _, m := range []mark{passMark, failMark, flakyMark, unknownMark} {
		if used[m] {
			parts = append(parts, m.shape+" "+m.meaning)
		}
	}
	order := "oldest first"
	if first > 0 {
		order = "the last " + Count(rounds-first, "round") + ", oldest first"
	}
	return []Span{Literal("(" + strings.Join(parts, ", ") + "; " + order + ")").In(Faint)}
}
