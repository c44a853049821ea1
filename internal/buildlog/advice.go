package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
)

// adviceWords are how a suggestion begins.
var adviceWords = []string{
	"help: ", "hint: ", "HINT: ", "note: perhaps ", "perhaps ", "Perhaps ", "Consider ", "consider ", "Try ",
	"Either upgrade ", "Please ", "please ", "You may need ", "You need ", "Make sure ", "Ensure ", "Install ",
	"To install ", "For example, ", "As a reminder", "This package requires ", "The file `",
	"Only one package in the dependency graph",
}

// remarks begin as a suggestion does, and only describe the error further.
var remarks = []string{
	"help: this indicates", "help: see http", "help: <", "help: alloc{n}", "help: trait impl with same name",
	"help: the following other types", "help: the trait * is ", "help: within ",
}

// adviceIn picks the suggestions out of an error's lines.
func adviceIn(said []string) []string {
	const most = 5
	var advice []string
	for i := 0; i < len(said) && len(advice) < most; i++ {
		text := adviceLine(said[i])
		if text == "" {
			continue
		}
		for ; i+1 < len(said) && goesOn(text, said[i+1]); i++ {
			text += " " + strings.TrimSpace(said[i+1])
		}
		text = excerpt(text, longestEvidence)
		if strings.HasPrefix(said[i], "help: ") {
			text += suggestedCode(said[i+1:])
		}
		if !slices.Contains(advice, text) {
			advice = append(advice, text)
		}
	}
	return advice
}

// adviceLine returns the suggestion that a line is, or that stands beside its markers, or "".
func adviceLine(text string) string {
	text = strings.TrimSpace(text)
	if dialect.IsQuotedSource(text) {
		text = strings.TrimLeft(text, "|^-_ ")
		if !strings.HasPrefix(text, "help: ") {
			return ""
		}
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "= "), "cargo:warning=")
	namesCommand := strings.HasPrefix(text, "note: ") && match.Any(text, "`cargo update", "`rustup ")
	suggests := namesCommand || match.AnyPrefix(text, adviceWords...)
	if !suggests || match.Is(text, remarks...) {
		return ""
	}
	return text
}

// goesOn reports whether a line is the rest of a sentence.
func goesOn(sentence, next string) bool {
	next = strings.TrimSpace(next)
	if next == "" || len(sentence) > longestEvidence || strings.HasSuffix(sentence, ".") || adviceLine(next) != "" {
		return false
	}
	isLowerCase := next[0] >= 'a' && next[0] <= 'z'
	isNew := match.AnyPrefix(next, "note: ", "help: ", "failed to ", "for more ", "cargo:", "thread '", "stack backtrace")
	return (isLowerCase || next[0] == '`') && !isNew
}

// suggestedCode returns the numbered lines of code under a `help:`, each after a line break.
func suggestedCode(below []string) string {
	const most = 4
	var code strings.Builder
	taken := 0
	for _, text := range below {
		text = strings.TrimSpace(text)
		if !dialect.IsQuotedSource(text) || taken == most {
			break
		}
		if match.Digits(text) > 0 {
			code.WriteString("\n" + excerpt(text, longestEvidence))
			taken++
		}
	}
	return code.String()
}
