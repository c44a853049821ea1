package dialect

import (
	"strings"

	"depgraph/internal/buildlog/match"
)

var nextestShapes = append([]shape{
	{start: "Starting ", read: when(Event{Type: NextestBegin, Sure: true}, "{n} test across ", "{n} tests across ")},
	{start: "Summary [", read: nextestSummary},
	{start: "TRY ", read: nextestTry},
	{start: "SIG", read: nextestSignal},
	{start: "ABORT SIG ", read: nextestSignal}, // a signal that has only a number
	{start: "SETUP FAIL [", read: nextestSetup},
}, nextestStatusShapes()...)

// nextestStatuses says which statuses are failures. The short forms make room for the number of a try.
var nextestStatuses = map[string]bool{
	"PASS": false, "LEAK": false,
	"FAIL": true, "FAIL+LEAK": true, "FAIL + LEAK": true, "FL+LK": true, "LEAK-FAIL": true, "LKFAIL": true,
	"XFAIL": true, "ABORT": true, "ABRT": true, "SEGV": true, "KILL": true, "TIMEOUT": true, "TMT": true,
}

func nextestStatusShapes() []shape {
	var all []shape
	for status, failed := range nextestStatuses {
		read := func(rest string) Event { return nextestTest(rest, failed) }
		all = append(all, shape{start: status + " [", read: read})
	}
	return all
}

// nextestTest reads ` 0.1s] (3/9) BINARY TEST`, in which the count may be missing.
func nextestTest(rest string, failed bool) Event {
	timed, ok := match.Form(match.TrimIndent(rest), "{n}.{n}s] ")
	if !ok {
		return Event{}
	}
	test := strings.TrimSpace(timed.Rest)
	if strings.HasPrefix(test, "(") {
		_, test, _ = strings.Cut(test, ") ")
	}
	binary, name, _ := strings.Cut(match.TrimIndent(test), " ")
	event := Event{Type: NextestTest, Sure: failed, Failed: failed, Detail: binary}
	event.Name = match.TrimIndent(name)
	return event
}

func nextestTry(rest string) Event {
	try, ok := match.Form(rest, "{n} ")
	status, rest, _ := strings.Cut(try.Rest, " [")
	failed, known := nextestStatuses[status]
	if strings.HasPrefix(status, "SIG") {
		failed, known = true, true
	}
	if !ok || !known {
		return Event{}
	}
	event := nextestTest(rest, failed)
	event.Retry = true
	return event
}

func nextestSignal(rest string) Event {
	signal, ok := match.Form(rest, "{name} [")
	if !ok {
		signal, ok = match.Form(rest, "{n} [")
	}
	if !ok {
		return Event{}
	}
	return nextestTest(signal.Rest, true)
}

// nextestSetup reads the failure of a setup script, which is no test and so has no name.
func nextestSetup(rest string) Event {
	event := nextestTest(rest, true)
	event.Name = ""
	return event
}

func nextestSummary(rest string) Event {
	if !match.Is(rest, "*s] * run: * skipped") { // else it was cut
		return Event{}
	}
	failed := false
	for tally := range strings.SplitSeq(match.Head(rest, longestLine), ", ") {
		counted := match.Is(tally, "{n} failed", "{n} timed out", "{n} exec failed")
		failed = failed || counted && tally[0] != '0'
	}
	return Event{Type: NextestEnded, Sure: true, Failed: failed, Detail: rest}
}

// NextestDeath returns the status in nextest's line on a test whose process was killed, such as SIGSEGV, or "".
func NextestDeath(line string) string {
	if try, isRetry := match.Form(line, "TRY {n} "); isRetry {
		line = try.Rest
	}
	status, _, isStatus := strings.Cut(line, " [")
	if !isStatus || !match.AnyPrefix(status, "SIG", "ABORT", "ABRT", "SEGV", "KILL") {
		return ""
	}
	return status
}
