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

// echoedCargo matches a cargo command after a shell's prompt, or after the plus signs of `set -x`.
var echoedCargo = regexp.MustCompile(`^(?:\++|[^\s$]*(?: [^\s$]+)? ?\$) (?:\w+=\S* )*cargo ([^|;&<>]*)`)

// noteCommand takes in a line that may echo the command whose output follows.
func (s *scanner) noteCommand() {
	if s.crater.rustwide {
		return
	}
	text := match.Head(s.lines.Text, longestEvidence)
	switch {
	case strings.Contains(text, " cargo ") && echoedCargo.MatchString(text):
		s.work = workOf(strings.Fields(echoedCargo.FindStringSubmatch(text)[1]))
	case match.AnyPrefix(text, "+ ", "$ "): // a script or make, which may run any cargo command
		s.work = ""
	}
}

func workOf(arguments []string) work {
	choices := []string{"cargo"}
	for i, argument := range arguments {
		flag, value, isJoined := strings.Cut(argument, "=")
		if !isJoined && i+1 < len(arguments) {
			value = arguments[i+1]
		}
		switch flag {
		case "--features", "-F", "--target", "--profile":
			choices = append(choices, flag+"="+value)
		case "--release", "--all-features", "--no-default-features", "clippy", "doc":
			choices = append(choices, flag)
		default:
			if i == 0 && strings.HasPrefix(flag, "+") {
				choices = append(choices, flag)
			}
		}
	}
	slices.Sort(choices)
	return work(strings.Join(choices, " "))
}

// differsFrom reports whether both commands are known, and build different things.
func (w work) differsFrom(other work) bool { return w != "" && other != "" && w != other }
