package triage

import (
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/run"
)

// symptom is an error, divided into what a change of the toolchain decides and what may be the project's.
type symptom struct {
	family string // errors of two families are never one issue
	names  []name
	title  string // the error in a line, with its names
	// personal is set when the words would fit any failure, as with a failed assertion.
	// They are then no sign of one cause in two projects.
	personal bool
}

// symptomAt reads the error at a site. The diagnostic is nil where the log was not kept.
func symptomAt(site Site, diagnostic []string) symptom {
	words := strings.TrimPrefix(site.Signature, site.Package.Name+": ")
	switch {
	case site.Hidden:
		// Its victims' errors differ, and blame has already told that they belong together.
		if match := headlinePattern.FindStringSubmatch(words); match != nil {
			words = strings.TrimPrefix(match[1]+": "+match[2], ": ")
		}
		return symptom{family: hiddenFamily(site.Kind), title: words, personal: true}
	case site.Kind == run.ICE:
		return crashSymptom(words, diagnostic)
	case site.Kind != run.Linker && byRustc(site):
		if diagnostic == nil {
			diagnostic = []string{site.Message}
		}
		return compilerSymptom(diagnostic)
	}
	wording, names := splitNames(symbolPattern.ReplaceAllString(words, "undefined symbol `$1`"))
	personal := words == "" || site.Cause == run.Unexplained || stockPattern.MatchString(words)
	return symptom{family: wording, names: names, title: words, personal: personal}
}

// byRustc reports whether a site's message is a compiler's error. A doctest that does not compile has one too.
func byRustc(site Site) bool {
	inDoctest := site.Kind == run.TestFailure && strings.HasPrefix(site.Message, "error[")
	return (site.Kind == run.CompileError || inDoctest) && headlinePattern.MatchString(site.Message)
}

var (
	// symbolPattern covers the words of GNU ld and of lld, which quote a symbol differently or not at all.
	symbolPattern = regexp.MustCompile("undefined (?:reference to `|symbol: )([^' ]+)'?")
	// stockPattern matches what any test or build script says when it fails for a reason of its own.
	stockPattern = regexp.MustCompile(`(?i)assertion|::unwrap(_err)?\(\)|explicit panic|out of (bounds|range)|` +
		`not (yet )?implemented|unreachable code|with overflow|by zero|did not panic|` +
		`tests? .*failed|failed to run custom build|exit (status|code)|signal: |does not compile`)
	compilerFilePattern = regexp.MustCompile(`\b(?:lib)?rustc_\w+/[\w/]+\.rs`)
)

// crashSymptom tells crashes apart by the compiler's file too, since many end in the same `unwrap`.
// The line in that file moves from one beta to the next.
func crashSymptom(words string, diagnostic []string) symptom {
	if len(diagnostic) > 0 {
		if file := compilerFilePattern.FindString(diagnostic[0]); file != "" {
			words += " (in " + file + ")"
		}
	}
	return symptom{family: words, title: words}
}

// relayingLints do not change themselves: they pass on a change to what they name, such as a new deprecation.
var relayingLints = []string{
	"deprecated", "deprecated_in_future", "renamed_and_removed_lints", "stable_features", "unknown_lints",
}

var (
	// borrowPattern matches the borrow checker, whose messages quote only the project's variables.
	borrowPattern = regexp.MustCompile("^[^`]*" + `(\bborrow(ed)?\b|moved value|move out|cannot (assign|return))|` +
		`live long enough|escapes|isn't initialized|possibly-uninitialized`)
	// clashPattern matches errors about a name that the project has, and that the toolchain may now have too.
	clashPattern = regexp.MustCompile(`ambiguous|multiple times|multiple applicable`)
)

func compilerSymptom(diagnostic []string) symptom {
	p := takeApart(diagnostic)
	title := strings.TrimPrefix(p.code+": "+p.headline, ": ")
	if p.lint != "" && !slices.Contains(relayingLints, p.lint) {
		return symptom{family: "lint " + p.lint, title: p.lint + ": " + p.headline}
	}

	if p.code != "" && borrowPattern.MatchString(p.headline) {
		// The code names the rule. The rest says how the project's variables happen to meet it.
		return symptom{family: p.code, title: title}
	}

	wording, names := splitNames(p.headline)
	marked, aboutMarked := p.markedName()
	switch comparison := p.comparison(); {
	case len(names) > 0 && p.code != mismatchCode:
	case aboutMarked:
		names = []name{marked}
		title += " (`" + p.marked + "`)"
	case comparison != "":
		// The headline only says where two types met, so they take its place.
		wording, names = splitNames(comparison)
		names = difference(names)
		title += " (" + comparison + ")"
	case p.code == mismatchCode && p.label == "":
		return symptom{family: p.code, title: title, personal: true} // which types, the log does not say
	case p.code == mismatchCode:
		wording, names = splitNames(p.label)
		title += " (" + p.label + ")"
	case clashPattern.MatchString(p.headline) && p.label != "":
		_, names = splitNames(p.label) // as in "multiple `is_sorted` found"
		title += " (" + p.label + ")"
	}
	claimNames(names, &p)
	return symptom{family: p.code + " " + wording, names: names, title: title}
}

// mismatchCode is that of "mismatched types", which has many headlines for one mismatch.
const mismatchCode = "E0308"

// claimNames gives the project the names that the diagnostic itself shows to be the project's.
func claimNames(names []name, p *parts) {
	if clashPattern.MatchString(p.headline) {
		return
	}
	own := declared(p.source)
	for i, n := range names {
		if own[n.text] && !n.decisive {
			names[i].owner = theProject
		}
	}
}

// hiddenFamily is the family of the failures that a culprit is behind.
func hiddenFamily(kind run.Kind) string { return "behind " + string(kind) }
