package render

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"depgraph/query/answer"
)

const (
	mostSuspects = 10 // that are listed for one break
	mostPins     = 5  // beyond these, bisect is quicker than trying each
	mostNames    = 4  // of jobs or tests in a sentence
)

func breakPage(p Page, b answer.Break) {
	switch {
	case b.Dormant:
		p.Heading(Warning, "Red until its jobs stopped running on "+b.LastBad.Format(time.DateOnly)+": ", whatFails(b)...)
	case b.Ended == nil:
		p.Heading(Bad, "Red since "+b.FirstBad.Format(time.DateOnly)+": ", whatFails(b)...)
	default:
		dates := b.FirstBad.Format(time.DateOnly) + " to " + b.Ended.Format(time.DateOnly)
		p.Heading(Strong, "Ended, "+dates+": ", whatFails(b)...)
	}
	body := p.Indented()
	body.Quote(cmp.Or(b.Message, b.Signature))
	body.Paragraph("", whenItFailed(b)...)
	body.Paragraph("", whatChanged(b)...)
	suspectList(body, b)
	pinList(body, b)
	if b.Install != nil {
		body.Commands(purposeOf(answer.Suggestion{Aim: b.InstallAim})+":", *b.Install)
	}
}

func whatFails(b answer.Break) []Span {
	switch {
	case len(b.Tests) == 1:
		return []Span{Words("the test "), Literal(b.Tests[0])}
	case len(b.Tests) > 1:
		return append([]Span{Words("the tests ")}, someNames(b.Tests, 2)...)
	case b.Installing != nil:
		return []Span{Words("the install of the tool "), Literal(*b.Installing)}
	case b.Failing != nil:
		return []Span{Words("the build of "), Literal(*b.Failing)}
	}
	return []Span{Words("the build")}
}

func someNames(names []string, most int) []Span {
	var spans []Span
	for _, name := range names[:min(len(names), most)] {
		spans = append(spans, Literal(name))
	}
	if len(names) > most {
		return append(Join(spans, ", "), Words(fmt.Sprintf(" and %d more", len(names)-most)))
	}
	last := len(spans) - 1
	if last == 0 {
		return spans
	}
	return append(Join(spans[:last], ", "), Words(" and "), spans[last])
}

func whenItFailed(b answer.Break) []Span {
	const layout = "2006-01-02 15:04"
	var spans []Span
	if b.Good == nil {
		spans = append(spans, Words("First seen "))
	} else {
		spans = append(spans, Words("Last good "), runLink(b.LastGood.Format(layout), b.Good), Words(", first bad "))
	}
	spans = append(spans, runLink(b.FirstBad.Format(layout), &b.Bad), Words(" UTC. "))
	spans = append(spans, Words("It failed in "+Count(len(b.Runs), "run")+" of "))
	spans = append(spans, someNames(b.Jobs, mostNames)...)
	if b.Ended == nil && b.LastBad.Sub(b.FirstBad) > time.Hour {
		spans = append(spans, Words(", last on "+b.LastBad.Format(time.DateOnly)))
	}
	return append(spans, Words("."))
}

func runLink(text string, r *answer.DatedRun) Span {
	return Literal(text).LinkTo(deref(r.URL)).inReport("run", url.Values{"id": {fmt.Sprint(r.ID)}})
}

func whatChanged(b answer.Break) []Span {
	if b.Changed == answer.UnknownChange {
		spans := []Span{Words("What changed: ").In(Strong), Words("not certain. " + b.Reason)}
		return append(spans, otherChanges(b, " These differ: ")...)
	}
	spans := append([]Span{Words("What changed: ").In(Strong)}, describeChange(b, b.Changed)...)
	spans = append(spans, Words("."))
	spans = append(spans, otherChanges(b, " Also changed: ")...)
	return append(spans, Words(" "+b.Reason))
}

func otherChanges(b answer.Break, opening string) []Span {
	var spans []Span
	for i, change := range b.AlsoChanged {
		if i == 0 {
			spans = append(spans, Words(opening))
		} else {
			spans = append(spans, Words("; "))
		}
		spans = append(spans, describeChange(b, change)...)
	}
	if len(spans) == 0 {
		return nil
	}
	return append(spans, Words("."))
}

func describeChange(b answer.Break, change answer.Change) []Span {
	moved := func(what, from, to string) []Span {
		return []Span{Words(what + ", from "), Literal(from), Words(" to "), Literal(to)}
	}
	short := func(commit *string) string { return deref(commit)[:min(len(deref(commit)), shortHash)] }
	switch change {
	case answer.CommitChange:
		return moved("the commit", short(b.Good.Commit), short(b.Bad.Commit))
	case answer.ToolchainChange:
		return moved("the toolchain", deref(b.Good.Rustc), deref(b.Bad.Rustc))
	case answer.RunnerChange:
		return moved("the runner", deref(b.Good.Runner), deref(b.Bad.Runner))
	case b.Changed:
		return []Span{Words("a dependency")}
	default:
		return []Span{Words("package versions")}
	}
}

// leadingSuspects returns those of the first rank.
func leadingSuspects(b answer.Break) []answer.Suspect {
	return slices.DeleteFunc(slices.Clone(b.Suspects), func(s answer.Suspect) bool { return s.Rank > 1 })
}

func suspectList(p Page, b answer.Break) {
	leading := leadingSuspects(b)
	if len(leading) > 1 {
		p.Paragraph(fmt.Sprintf("These %d bumps arrived together and cannot be told apart:", len(leading)))
	}
	listed := 0
	for _, s := range b.Suspects[:min(len(b.Suspects), mostSuspects)] {
		// An ended break needs no second guesses.
		if s.RuledOut || s.Rank > 1 && b.Ended != nil {
			break
		}
		if s.Rank > 1 && listed == len(leading) {
			p.Paragraph("Less likely:")
		}
		suspectItem(p, s)
		listed++
	}
	others := b.Suspects[listed:]
	summary := "Also arrived: " + Count(len(others), "other bump")
	switch {
	case len(others) == 0:
	case p.standsAlone:
		p.Details(summary, func(p Page) {
			for _, s := range others {
				suspectItem(p, s)
			}
		})
	default:
		p.Paragraph(summary + ", which --format json lists.")
	}
	if b.Unseen > 0 && b.Ended == nil {
		p.Paragraph(fmt.Sprintf("A warm cache hid the earlier versions of %s, which may have moved too.",
			Count(b.Unseen, "package")))
	}
}

func suspectItem(p Page, s answer.Suspect) {
	bump := Literal(s.Bump()).In(toneOfRank(s.Rank)).inReport("crate", url.Values{"name": {s.Crate}, "version": {s.To}})
	p.Item("", bump, Words(": "+s.Reason))
}

func toneOfRank(rank int) Tone {
	if rank == 1 {
		return Warning
	}
	return Plain
}

func pinList(p Page, b answer.Break) {
	var pins []string
	leading := leadingSuspects(b)
	for _, s := range leading {
		switch {
		case s.Pin != nil && s.Requirement != nil:
			pins = append(pins, *s.Pin+"  # or in Cargo.toml: "+*s.Requirement)
		case s.Pin != nil:
			pins = append(pins, *s.Pin)
		}
	}
	label := "To prove it by rebuilding:"
	switch {
	case len(pins) == 1:
		p.Commands("The pin to try:", pins...)
	case len(pins) > 1 && len(pins) <= mostPins:
		p.Commands("Try each pin:", pins...)
		label = "Or find the one by rebuilding:"
	}
	if len(pins) <= mostPins {
		p.Paragraph(doubtAbout(leading))
	}
	if b.Bisect != nil {
		p.Commands(label, *b.Bisect)
	}
}

// doubtAbout says why the pins of some suspects may not work. One that can go into Cargo.toml has a second way.
func doubtAbout(suspects []answer.Suspect) string {
	var doubts []string
	for _, s := range suspects {
		if s.Doubt != nil && s.Requirement == nil {
			doubts = append(doubts, *s.Doubt)
		}
	}
	if len(doubts) > 1 {
		return "The logs cannot show that each of these moves is possible. " +
			"If cargo refuses one, it names the package that must move first."
	}
	return strings.Join(doubts, "")
}
