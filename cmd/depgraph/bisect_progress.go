package main

import (
	"fmt"
	"io"

	"depgraph/internal/render"
	"depgraph/query/answer"
)

// trialLines gives each trial a line, which is begun when the build starts and finished when it ends.
type trialLines struct {
	out    io.Writer
	inLine bool
}

func (t *trialLines) print(text string) {
	_, _ = io.WriteString(t.out, text) // failing to has no remedy
}

func (t *trialLines) endLine() {
	if t.inLine {
		t.print("\n")
	}
	t.inLine = false
}

func (t *trialLines) Say(remark answer.Remark) {
	t.endLine()
	t.print(render.Printable(render.Remark(remark)) + "\n")
}

func (t *trialLines) Began(number, left int, trial answer.BisectTrial) {
	estimate := fmt.Sprintf("about %d more", left)
	if left == 0 {
		estimate = "likely the last"
	}
	t.print(fmt.Sprintf("Build %d (%s): %s ... ", number, estimate, render.Printable(render.Trial(trial))))
	t.inLine = true
}

func (t *trialLines) Ended(outcome answer.TrialOutcome, detail string) {
	t.print(string(outcome))
	if detail != "" {
		t.print(fmt.Sprintf(": %.70s", render.Printable(detail)))
	}
	t.endLine()
}
