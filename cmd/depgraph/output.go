package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"depgraph/internal/fetch"
	"depgraph/internal/render"
)

// newOutput returns the writer of results, which is fitted and coloured only on a terminal.
func (a *app) newOutput(format render.Format) *render.Output {
	out := render.New(a.stdout, format)
	out.Complete = a.complete
	out.Width = terminalWidth(a.stdout)
	wantsColour := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	out.Colour = wantsColour && out.Width > 0 && format == render.Table
	return out
}

// terminalWidth returns 0 for anything but a terminal.
func terminalWidth(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return cmp.Or(width, 80)
		}
	}
	return 0
}

// warn writes a message on standard error, where failing to has no remedy.
func (a *app) warn(message string) {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = harmless(a.complete.InProse(line))
	}
	_, _ = fmt.Fprintln(a.stderr, "depgraph: "+strings.Join(lines, "\n"))
}

// warnAfter writes a message below an answer.
func (a *app) warnAfter(q question, message string) {
	_ = q.out.Flush() // it remembers an error, for ask to return
	a.warn(message)
}

// harmless returns a line of a message without its secrets, or anything that a terminal would act on.
func harmless(line string) string { return render.Printable(fetch.RedactMessage(line)) }

// noteBesideCSV puts on standard error the notes for which CSV has no place.
func (a *app) noteBesideCSV(q question, notes []string) {
	if q.out.Format != render.CSV {
		return
	}
	for _, note := range notes {
		a.warn(note)
	}
}
