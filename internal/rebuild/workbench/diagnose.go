package workbench

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"depgraph/internal/rebuild/search"
	"depgraph/internal/run"
	"depgraph/internal/secret"
	"depgraph/query/answer"
)

// statusUntestable is how a command says that it cannot judge, as for `git bisect run`.
const statusUntestable = 125

// steadyKinds are the failures that the same sources always give.
var steadyKinds = []run.Kind{run.CompileError, run.Manifest, run.RustVersion, run.Resolution}

// versionNumber is in the signature of a package that needs a newer rustc, and would make each
// release's another failure.
var versionNumber = regexp.MustCompile(`\d+\.\d+(\.\d+)?`)

// timedOut is a failure like any other: where the project hangs it is the one to explain, and elsewhere it is skipped.
func timedOut(limit time.Duration) search.Outcome {
	message := fmt.Sprintf("still running after %s, and ended", limit)
	failure := search.Failure{Signature: "timeout", Message: message, TimedOut: true}
	return search.Outcome{Status: answer.TrialFailed, Failure: failure}
}

// diagnose takes passing or failing from the exit status, and the way of failing from the log.
func (b *Bench) diagnose(state *os.ProcessState, log []byte) search.Outcome {
	switch state.ExitCode() {
	case 0:
		return search.Outcome{Status: answer.TrialPassed}
	case statusUntestable:
		return search.Outcome{Status: answer.TrialUntestable, Reason: "the command exited with 125"}
	}
	// What is read here is shown and stored. But for a variable's value, its signature is the one that ingest would give.
	secret.MaskVariables(log, os.Environ(), b.options.PassEnv)
	secret.Mask(log)
	parsed, _ := b.parser.Parse(log) // of a log that is not cargo's, only the status is known
	if parsed.Failure.Step != run.Test && (parsed.Spurious() || parsed.Failure.Kind == run.Fetch) {
		return search.Outcome{Status: answer.TrialUntestable, Reason: cmp.Or(parsed.Failure.Message, state.String())}
	}
	failure := failureOf(&parsed, state.String())
	if last := lastLine(log); parsed.Failure.Message == "" && last != "" {
		failure.Message += ": " + last // not in the signature, since nothing says which parts of it vary
	}
	return search.Outcome{Status: answer.TrialFailed, Failure: failure}
}

// lastLine is the best guess at why a command failed, when its output is not cargo's.
func lastLine(log []byte) string {
	const longest = 200
	log = bytes.TrimSpace(log)
	line := log[bytes.LastIndexAny(log, "\r\n")+1:]
	return fmt.Sprintf("%.*s", longest, line)
}

func failureOf(parsed *run.Run, status string) search.Failure {
	f := search.Failure{
		Signature: cmp.Or(parsed.Failure.Signature, status),
		Message:   cmp.Or(parsed.Failure.Message, status),
		Tests:     parsed.FailedTests,
		Messages:  map[string]string{},
	}
	switch {
	case parsed.Outcome == run.TestFail || parsed.Outcome == run.Pass: // after a pass, a script's own check has failed
		f.Stage = search.Running
	case parsed.Outcome.Failed():
		f.Stage = search.Compiling
		f.Steady = slices.Contains(steadyKinds, parsed.Failure.Kind)
	}
	f.TooNew = f.Steady && (parsed.Failure.Kind == run.RustVersion || parsed.Failure.Kind == run.Manifest)
	if parsed.Failure.Kind == run.RustVersion {
		f.Others = append(f.Others, versionNumber.ReplaceAllString(f.Signature, "N"))
	}
	f.Leads = parsed.Failure.Leads
	for _, implicated := range parsed.Failure.Implicated {
		f.Named = append(f.Named, implicated.Package)
		if f.TooNew {
			f.Messages[implicated.Package.Name] = implicated.Message
		}
		if implicated.Signature != "" && implicated.Signature != f.Signature {
			f.Others = append(f.Others, implicated.Signature)
		}
	}
	for _, p := range parsed.PackagesIn(run.PhaseCompiled, run.PhaseCached) {
		f.Built = append(f.Built, p.Name)
	}
	return f
}
