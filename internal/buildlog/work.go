package buildlog

import (
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/buildlog/match"
)

// work is what a cargo command builds, as far as its words say: the toolchain, the profile, the target, the features
// and the lints. It is empty where the log does not show the command.
type work string

var (
	// echoed matches a command after a shell's prompt, or after the plus signs of `set -x`.
	echoed    = regexp.MustCompile(`^(?:\++|[^\s$]*(?: [^\s$]+)? ?\$) (?:\w+=\S* )*([^|;&<>]*)`)
	shellWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
)

// noteCommand takes in a line that may echo the command whose output follows.
func (s *scanner) noteCommand() {
	text := match.Head(s.lines.Text, longestEvidence)
	if s.crater.rustwide || !strings.HasPrefix(text, "+") && !strings.Contains(text, "$ ") {
		return
	}
	if command := echoed.FindStringSubmatch(text); command != nil {
		s.work = workOf(shellWord.FindAllString(command[1], -1))
	}
}

func workOf(words []string) work {
	if len(words) == 0 || words[0] != "cargo" { // a script or make may run any cargo command
		return ""
	}
	choices := []string{"cargo"}
	for i, word := range words {
		flag, value, isJoined := strings.Cut(word, "=")
		if !isJoined && i+1 < len(words) {
			value = words[i+1]
		}
		switch flag {
		case "--features", "-F":
			for _, feature := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(`, "'`, r) }) {
				choices = append(choices, "--features="+feature)
			}
		case "--release", "-r":
			choices = append(choices, "--profile=release")
		case "--target", "--profile":
			choices = append(choices, flag+"="+value)
		case "--all-features", "--no-default-features", "clippy", "doc":
			choices = append(choices, flag)
		default:
			if i == 1 && strings.HasPrefix(flag, "+") {
				choices = append(choices, flag)
			}
		}
	}
	slices.Sort(choices)
	return work(strings.Join(choices, " "))
}

// differsFrom reports whether both commands are known, and build different things.
func (w work) differsFrom(other work) bool { return w != "" && other != "" && w != other }
