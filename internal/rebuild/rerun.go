package rebuild

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/rebuild/workbench"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// craterOption begins one of the options that follow a toolchain's name in Crater, whose values may hold spaces.
var craterOption = regexp.MustCompile(`\+(target|rustflags|rustdocflags|cargoflags|patch)=`)

// toolchainWord is what rustup may be given as a name. A path, which it also takes, must not come from a log.
var toolchainWord = regexp.MustCompile(`^\w[\w.-]*$`)

// toolchainName returns the toolchain that is asked for, or "" for the folder's own.
func (j *job) toolchainName() string {
	if j.Toolchain != "" || j.Run == nil {
		return j.Toolchain
	}
	name := craterOption.Split(j.Run.Toolchain, 2)[0]
	if _, commit, ok := strings.Cut(name, "#"); ok {
		name = commit
	}
	if name == "" {
		name, _, _ = strings.Cut(strings.TrimPrefix(j.Run.Rustc, "rustc "), " ")
	}
	if !toolchainWord.MatchString(name) {
		j.note(answer.Remark{Kind: answer.RunNamesNoToolchain})
		return ""
	}
	return name
}

// flagsOf returns the compiler flags in a Crater toolchain, as environment variables.
func flagsOf(toolchain string) []string {
	var env []string
	values := craterOption.Split(toolchain, -1)[1:]
	for i, option := range craterOption.FindAllStringSubmatch(toolchain, -1) {
		switch option[1] {
		case "rustflags", "rustdocflags":
			env = append(env, strings.ToUpper(option[1])+"="+values[i])
		case "target":
			env = append(env, "CARGO_BUILD_TARGET="+values[i])
		}
	}
	return env
}

// usualCommand returns `cargo test`, or for a run that tested nothing, what it did.
func usualCommand(r *run.Run) []string {
	mode := ""
	if r != nil {
		mode = r.Mode
	}
	switch mode {
	case "check-only":
		return []string{"cargo", "check", "--all-targets"}
	case "clippy":
		return []string{"cargo", "clippy", "--all-targets"}
	case "rustdoc":
		return []string{"cargo", "doc", "--no-deps", "--document-private-items"}
	case "build-only":
		return []string{"cargo", "test", "--no-run"}
	}
	return []string{"cargo", "test"}
}

// asInRun takes the subject's lockfile to the versions that its run is known to have had.
func (j *job) asInRun(ctx context.Context, bench *workbench.Bench) (*lockfile.File, error) {
	r := newRewinder(baselineOf(j.Run), bench)
	f, err := r.rewind(ctx)
	if err != nil {
		return nil, fmt.Errorf("the versions of run %s cannot be fetched: %w", j.Run.ID, err)
	}
	if unknown := len(r.unvouched(f)); unknown > 0 {
		j.note(answer.Remark{Kind: answer.RunLacksVersions, Count: unknown})
	}
	return f, nil
}

// noteOtherFailure warns when a rebuild has not reproduced its run. Its proofs then bear another signature.
func (j *job) noteOtherFailure(result *search.Result) {
	if j.Run == nil || !j.Run.Outcome.Failed() || result.First.Signature == j.Run.Failure.Signature {
		return
	}
	j.note(answer.Remark{Kind: answer.RunFailedOtherwise, Detail: j.Run.Failure.Message})
}
