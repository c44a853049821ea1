package advice

import (
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

func suggest(purpose string, words ...string) answer.Suggestion {
	return answer.Suggestion{Purpose: purpose, Command: move.ShellLine(words)}
}

var newerRust = suggest("To try a newer Rust", "rustup", "update")

// suggestionsByLabel are for what the machine lacks. Only a build script knows how to install its library.
var suggestionsByLabel = map[string][]answer.Suggestion{
	"out-of-memory":     {suggest("To build in less memory", "cargo", "build", "--jobs", "1")},
	"disk-full":         {suggest("To free the build's space", "cargo", "clean")},
	"damaged-cache":     {suggest("To start afresh", "cargo", "clean")},
	"missing-target":    {suggest("To list the targets that rustup can add", "rustup", "target", "list")},
	"missing-toolchain": {suggest("To see which toolchains are installed", "rustup", "show")},
	"offline":           {suggest("To download it all while online", "cargo", "fetch")},
	run.NetworkLabel:    {suggest("To try the downloads again", "cargo", "fetch")},
}

// ForFailure returns the commands that are worth trying on a failure by its log alone, the likeliest first.
func (p Planner) ForFailure(r *run.Run, explanation buildlog.Explanation) []answer.Suggestion {
	f := &r.Failure
	switch {
	case !r.Outcome.Failed():
		return nil
	case explanation.Builder == buildlog.Bazel:
		return p.bazelSuggestions(r)
	case f.Cause == run.InCompiler:
		return []answer.Suggestion{suggest("To rule out a damaged cache", "cargo", "clean"), newerRust}
	case f.Cause == run.InInfrastructure, f.Cause == run.InEnvironment && !hasProject(r, explanation.Builder):
		return suggestionsByLabel[f.Label]
	case f.Tool.Name != "":
		return []answer.Suggestion{lockedInstall(f.Tool), newerRust}
	case explanation.Builder == buildlog.Python:
		return []answer.Suggestion{newerRust}
	}
	all := slices.Clone(suggestionsByLabel[f.Label])
	if f.Cause == run.InDependency {
		all = append(all, p.movesFor(r)...)
	}
	all = append(all, inspections(r, explanation)...)
	if f.Cause != run.InDependency && (f.Kind == run.RustVersion || buildlog.NeedsNewerCargo(f.Message)) {
		all = append(all, newerRust)
	}
	return all
}

// hasProject reports whether a failure was in a folder and a lockfile that the user can change.
func hasProject(r *run.Run, builder buildlog.Builder) bool {
	return r.Failure.Tool.Name == "" && builder != buildlog.Python
}

// bazelSuggestions leaves out cargo and rustup, since Bazel's build heeds neither.
func (p Planner) bazelSuggestions(r *run.Run) []answer.Suggestion {
	failed := withRole(&r.Failure, run.Failed)
	if r.Failure.Cause != run.InDependency || len(failed) == 0 {
		return nil
	}
	return p.SuggestMove(r, buildlog.Bazel, "To try a later release", failed[0], "")
}

// SuggestMove takes a package to a version, or with none to the latest that fits, if the user has the means to.
func (p Planner) SuggestMove(
	r *run.Run, builder buildlog.Builder, purpose string, from crate.Package, version string,
) []answer.Suggestion {
	switch {
	case !hasProject(r, builder):
		return nil
	case builder == buildlog.Bazel:
		repin := suggest(purpose+", by repinning", "bazel", "build", "//...")
		wanted := strings.TrimSuffix(from.Plain().String()+"="+precise(version), "=")
		repin.Command = "CARGO_BAZEL_REPIN=" + move.ShellLine([]string{wanted}) + " " + repin.Command
		return []answer.Suggestion{repin}
	}
	return p.suggestPin(purpose, from, version)
}

// lockedInstall installs a tool from where the log took it, since a crate of that name may be someone else's.
func lockedInstall(tool run.Tool) answer.Suggestion {
	words := []string{"cargo", "install", "--locked"}
	if tool.Origin != "" {
		address, _, _ := strings.Cut(tool.Origin, "#")
		repository, choice, _ := strings.Cut(address, "?")
		words = append(words, "--git", repository)
		kind, name, _ := strings.Cut(choice, "=")
		if slices.Contains([]string{"branch", "tag", "rev"}, kind) {
			words = append(words, "--"+kind, name)
		}
	}
	return suggest("To build it with the versions in its own lockfile", append(words, tool.Name)...)
}

// withRole returns the packages that a failure implicates in one role.
func withRole(f *run.Failure, role run.Role) []crate.Package {
	var packages []crate.Package
	for _, i := range f.Implicated {
		if i.Role == role {
			packages = append(packages, i.Package)
		}
	}
	return packages
}

// movesFor suggests other versions for a failure in a dependency.
func (p Planner) movesFor(r *run.Run) []answer.Suggestion {
	f := &r.Failure
	var all []answer.Suggestion
	for _, i := range f.Implicated {
		moved := slices.IndexFunc(r.Updates, func(u run.Update) bool {
			return u.Crate == i.Package.Name && u.From != "" && u.To != "" && u.To == i.Package.Version
		})
		if moved >= 0 {
			back := r.Updates[moved].From
			all = append(all, p.suggestPin("To undo this log's update of "+i.Package.Name, i.Package, back)...)
		}
	}
	failed := withRole(f, run.Failed)
	switch {
	case f.Kind == run.RustVersion:
		fitting := suggest("To take versions that fit this Rust (Cargo 1.84 and later)",
			"cargo", "update", "--config", `resolver.incompatible-rust-versions="fallback"`)
		return append(all, newerRust, fitting)
	case f.Kind == run.Manifest:
		return append(all, newerRust)
	case len(failed) == 0 || len(all) > 0:
		return all
	case f.Kind == run.Resolution && failed[0].Version == "":
		return append(all, suggest("To resolve again without the lockfile's choices", "cargo", "update"))
	}
	return append(all, suggest("To try a later release", "cargo", "update", "-p", failed[0].Plain().String()))
}

// suggestPin returns the commands that make a move as one line, if any can.
func (p Planner) suggestPin(purpose string, from crate.Package, version string) []answer.Suggestion {
	command := p.plan(from, version).line()
	if command == "" {
		return nil
	}
	return []answer.Suggestion{{Purpose: purpose, Command: command}}
}

var errorCode = regexp.MustCompile(`^error\[(E\d{4})\]`)

// inspections suggests the commands that show more, and change nothing.
func inspections(r *run.Run, explanation buildlog.Explanation) []answer.Suggestion {
	f := &r.Failure
	var all []answer.Suggestion
	failed := withRole(f, run.Failed)
	resolves := r.Outcome != run.PrepareFail // else `cargo tree` fails in the same way
	if len(failed) > 0 && resolves && len(explanation.RequiredBy) == 0 {
		all = append(all, suggest("To see what requires it", "cargo", "tree", "--invert", failed[0].Plain().String()))
	}
	triggers := withRole(f, run.Trigger)
	isClash := len(triggers) > 1 && triggers[0].Name == triggers[1].Name
	if isClash || len(triggers) > 0 && f.Cause == run.InSubject { // the subject's errors have no other triggers
		all = append(all, suggest("To see what requires each version", "cargo", "tree", "--duplicates"))
	} else if len(triggers) > 0 {
		purpose := "To see what requires " + triggers[0].Name
		all = append(all, suggest(purpose, "cargo", "tree", "--invert", triggers[0].Plain().String()))
	}
	code := errorCode.FindStringSubmatch(f.Message)
	if code != nil && f.Cause == run.InSubject {
		all = append(all, suggest("To read about the error", "rustc", "--explain", code[1]))
	}
	if len(r.FailedTests) > 0 {
		all = append(all, rerun(r.FailedTests[0]))
	}
	return all
}

func rerun(test string) answer.Suggestion {
	if strings.Contains(test, " (line ") {
		return suggest("To run the doctests alone", "cargo", "test", "--doc")
	}
	alone := suggest("To run the test alone", "cargo", "test", "--", "--exact", test)
	alone.Command = "RUST_BACKTRACE=1 " + alone.Command
	return alone
}
