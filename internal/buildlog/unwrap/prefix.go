package unwrap

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
)

// A prefix that no table lists is learnt from the log. Wherever one of cargo's lines begins inside
// another, what stands before it is a candidate. A candidate that leads other lines too is a prefix.

// sighting is a line of Rust's tools that begins inside a line of the log.
type sighting struct {
	before    string // all that stands before it
	neighbour [2]string
}

// findings is where a log has lines that only Rust's tools print.
type findings struct {
	tail         string // the part of the log that was surveyed
	bare         int    // lines that begin as they should
	bareFailure  bool   // one of those tells of a failure
	inside       []sighting
	insideAtTail int // how many of those come after the last bare one
	lines        int // that are not blank
}

// tailOf returns the end of a log that holds its last few bare lines, or all of a log that has fewer.
// Where so many are bare, the log has no prefix, and only a later command can have had one.
func tailOf(log string) string {
	const enough = 20
	bare := 0
	start := len(log)
	for start > 0 && bare < enough {
		end := start - 1
		start = strings.LastIndexByte(log[:end], '\n') + 1
		event := dialect.Recognise(match.TrimIndent(log[start:end]))
		if event.Sure && event.Type != dialect.LinkerError {
			bare++
		}
	}
	return log[start:]
}

func survey(log string) findings {
	const mostSightings = 500
	found := findings{tail: tailOf(log)}
	previous := ""
	for rest := found.tail; rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		if isBlank(line) {
			continue
		}
		found.lines++
		at, event := locate(line)
		switch {
		case at == 0:
			found.bare++
			found.bareFailure = found.bareFailure || isFailure(event)
			found.insideAtTail = 0
		case at > 0 && !isInnerOutput(line[:at], found.bare > 0):
			if len(found.inside) == mostSightings {
				found.inside = slices.Delete(found.inside, mostSightings/4, mostSightings*3/4)
			}
			next, _, _ := strings.Cut(rest, "\n")
			found.inside = append(found.inside, sighting{before: line[:at], neighbour: [2]string{previous, next}})
			found.insideAtTail++
		}
		previous = line
	}
	return found
}

// locate returns where in a line one of Rust's tools begins to speak: 0 at its start, and -1 nowhere.
func locate(line string) (int, dialect.Event) {
	text, stream := splitStream(line)
	if stream == Stdout || stream == Stderr || stream == Harness && dialect.Rustwide(text).Type != dialect.Text {
		return 0, dialect.Recognise(match.TrimIndent(text))
	}
	event := dialect.Recognise(match.TrimIndent(line))
	switch {
	case event.Type == dialect.LinkerError: // which is found anywhere in a line, and so is no sign of where that begins
		return afterMargin(line), event
	case event.Sure:
		return 0, event
	}
	crater := strings.Index(match.Head(line, longestPrefix), "[INFO] [std")
	if crater > 0 {
		return crater, dialect.Event{}
	}
	if event.Type == dialect.Warning {
		return -1, event
	}
	return dialect.Find(line)
}

// afterMargin returns the position after what would pass for rustc's margin or for Crater's level, or -1.
func afterMargin(line string) int {
	rest := match.TrimIndent(line)
	indented := len(rest)
	hasBar := func(text string) bool { return strings.Contains(text, "|") && dialect.IsQuotedSource(text) }
	for hasBar(rest) || match.AnyPrefix(rest, "[INFO]", "[WARN]", "[ERROR]") {
		rest = match.TrimIndent(rest[strings.IndexAny(rest, "|]")+1:])
	}
	if len(rest) == indented {
		return -1
	}
	return len(line) - len(rest)
}

func isFailure(event dialect.Event) bool {
	switch event.Type {
	case dialect.Error, dialect.Panic, dialect.TestVerdict, dialect.LinkerError:
		return event.Sure
	default:
		return false
	}
}

// isInnerOutput finds what cargo and rustc themselves put before other text: quoted source, or a build script's output.
func isInnerOutput(before string, cargoIsBare bool) bool {
	before = match.TrimIndent(before)
	if match.Any(before, "cargo:warning=", "cargo::warning=", "= note: ", "= help: ") {
		return true
	}
	isSource := dialect.IsQuotedSource(before) && strings.TrimSpace(before) != "|" // a bar alone is BitBake's prefix
	return cargoIsBare && (isSource || match.Is(before, "[{name} {version}] "))
}

// prefix is a candidate with what varies between lines left open: any number stands for any
// other, as does any log level, and a run of spaces may have any length.
type prefix struct {
	sample string
	spaced bool // a space follows it
	margin int  // the spaces after it that every line has
}

var levels = []string{"info", "warn", "warning", "error", "err", "debug", "trace", "notice", "stdout", "stderr", "out"}

func isLevel(word string) bool {
	return slices.ContainsFunc(levels, func(level string) bool { return strings.EqualFold(level, word) })
}

// length returns how much of a line the prefix covers, or -1.
func (p *prefix) length(line string) int {
	rest := match.TrimIndent(line)
	for sample := p.sample; sample != ""; {
		want, got := token(sample), token(rest)
		if !alike(want, got) {
			return -1
		}
		sample = sample[len(want):]
		rest = rest[len(got):]
		if match.TrimIndent(sample) != "" { // a padded number or level may lose all of its padding
			sample = match.TrimIndent(sample)
			rest = match.TrimIndent(rest)
		}
	}
	if p.spaced && rest != "" && rest[0] != ' ' && rest[0] != '\t' {
		return -1
	}
	return len(line) - len(rest)
}

var plainWord = match.WordWith("")

// token returns the word, or else the byte, with which text begins.
func token(text string) string {
	word := plainWord.Prefix(text)
	if word == "" {
		return match.Head(text, 1)
	}
	return word
}

func alike(a, b string) bool {
	switch {
	case a == b:
		return true
	case strings.ContainsAny(a, digits):
		return strings.ContainsAny(b, digits)
	}
	return isLevel(a) && isLevel(b)
}

// isDoubtful finds what could as well be a comment in source code, an item of a list or the start of a sentence.
func (p *prefix) isDoubtful() bool {
	words := strings.Fields(p.sample)
	isProse := !slices.ContainsFunc(words, func(word string) bool {
		return isLevel(word) || strings.ContainsAny(word, digits+":|>[]()=")
	})
	return isProse || strings.ContainsAny(p.sample[len(p.sample)-1:], "\"'`(")
}

// repeatedPrefixes returns the prefixes under which a log holds cargo's lines, the longest first.
func repeatedPrefixes(found findings) []*prefix {
	const mostCandidates = 16
	sightings := found.inside
	if len(sightings) <= found.bare { // those before a bare line are quoted by it, or are some test's output
		sightings = sightings[len(sightings)-min(found.insideAtTail, len(sightings)):]
	}
	var candidates, prefixes []*prefix
	for _, s := range sightings {
		sample := strings.TrimSpace(s.before)
		known := slices.ContainsFunc(candidates, func(p *prefix) bool { return p.covers(s) })
		if sample == "" || known || len(candidates) == mostCandidates {
			continue
		}
		candidate := &prefix{sample: sample, spaced: !strings.HasSuffix(s.before, sample)}
		candidates = append(candidates, candidate)
		if candidate.isRepeated(found) {
			prefixes = append(prefixes, candidate)
		}
	}
	all := slices.Clone(prefixes)
	prefixes = slices.DeleteFunc(prefixes, func(p *prefix) bool { return p.endsInScriptsTag(all) })
	slices.SortStableFunc(prefixes, func(a, b *prefix) int { return len(b.sample) - len(a.sample) })
	return prefixes
}

// endsInScriptsTag reports whether the prefix is another one and then cargo's own mark of a build script's output.
func (p *prefix) endsInScriptsTag(others []*prefix) bool {
	return slices.ContainsFunc(others, func(other *prefix) bool {
		n := other.length(p.sample)
		return n >= 0 && match.Is(match.TrimIndent(p.sample[n:]), "[{name} {version}]$")
	})
}

// covers reports whether the prefix is all that stands before a sighting.
func (p *prefix) covers(s sighting) bool {
	n := p.length(s.before)
	return n >= 0 && isBlank(s.before[n:])
}

// isRepeated judges a candidate, and measures its margin.
func (p *prefix) isRepeated(found findings) bool {
	const fewest = 2 // once is no repetition
	led := 0
	p.margin = longestPrefix
	for line := range strings.SplitSeq(found.tail, "\n") {
		n := p.length(line)
		if n < 0 {
			continue
		}
		led++
		if !isBlank(line[n:]) {
			p.margin = min(p.margin, len(line[n:])-len(match.TrimIndent(line[n:])))
		}
	}
	leadsShare := func(percent int) bool { return led >= fewest && led*100 >= found.lines*percent }
	const nearlyAll, half = 90, 50
	if p.isDoubtful() {
		return leadsShare(nearlyAll)
	}
	votes := 0
	if leadsShare(half) {
		votes++
	}
	for _, s := range found.inside {
		if !p.covers(s) {
			continue
		}
		votes++
		if p.length(s.neighbour[0]) >= 0 || p.length(s.neighbour[1]) >= 0 {
			votes++
		}
	}
	return votes >= fewest
}

func stripPrefixes(log string, prefixes []*prefix) string {
	return rewrite(log, func(line string) string {
		for _, p := range prefixes {
			n := p.length(line)
			if n < 0 {
				continue
			}
			rest := line[n:]
			indent := len(rest) - len(match.TrimIndent(rest))
			return stripWrapped(rest[min(indent, p.margin):])
		}
		return line
	})
}
