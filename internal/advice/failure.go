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

func suggest(aim answer.Aim, words ...string) answer.Suggestion {
	return answer.Suggestion{Aim: aim, Command: move.ShellLine(words)}
}

var newerRust = suggest(answer.TryNewerRust, "rustup", "update")

// suggestionsByLabel are for what the machine lacks. Only a build script knows how to install its library.
var suggestionsByLabel = map[string][]answer.Suggestion{
	"out-of-memory":     {suggest(answer.SaveMemory, "cargo", "build", "--jobs", "1")},
	"disk-full":         {suggest(answer.FreeSpace, "cargo", "clean")},
	"damaged-cache":     {suggest(answer.StartAfresh, "cargo", "clean")},
	"missing-target":    {suggest(answer.ListTargets, "rustup", "target", "list")},
	"missing-toolchain": {suggest(answer.ListToolchains, "rustup", "show")},
	"offline":           {suggest(answer.FetchWhileOnline, "cargo", "fetch")},
	run.NetworkLabel:    {suggest(answer.RetryDownloads, "cargo", "fetch")},
}

// Failure is a run, with what the advice on it rests on.
type Failure struct {
	Run     *run.Run
	Log     buildlog.Explanation
	Planner Planner
}

// Suggestions returns the commands that are worth trying by the log alone, the likeliest first.
func (f Failure) Suggestions() []answer.Suggestion {
	failure := &f.Run.Failure
	switch {
	case !f.Run.Outcome.Failed():
		return nil
	case f.Log.Builder == buildlog.Bazel:
		return bazelSuggestions(failure)
	case failure.Cause == run.InCompiler:
		return []answer.Suggestion{suggest(answer.RuleOutCache, "cargo", "clean"), newerRust}
	case failure.Cause == run.InInfrastructure, failure.Cause == run.InEnvironment && !f.hasProject():
		return slices.Clone(suggestionsByLabel[failure.Label])
	case failure.Tool.Name != "":
		return []answer.Suggestion{lockedInstall(failure.Tool), newerRust}
	case f.Log.Builder == buildlog.Python:
		return []answer.Suggestion{newerRust}
	}
	all := slices.Clone(suggestionsByLabel[failure.Label])
	if failure.Cause == run.InDependency {
		all = append(all, f.Planner.movesFor(f.Run)...)
	}
	all = append(all, inspections(f.Run, f.Log)...)
	if failure.Cause != run.InDependency && (failure.Kind == run.RustVersion || buildlog.NeedsNewerCargo(failure.Message)) {
		all = append(all, newerRust)
	}
	return all
}

// hasProject reports whether the failure was in a folder and a lockfile that the user can change.
func (f Failure) hasProject() bool {
	return f.Run.Failure.Tool.Name == "" && f.Log.Builder != buildlog.Python
}

// bazelSuggestions leaves out cargo and rustup, since Bazel's build heeds neither.
func bazelSuggestions(f *run.Failure) []answer.Suggestion {
	failed := withRole(f, run.Failed)
	if f.Cause != run.InDependency || len(failed) == 0 || f.Tool.Name != "" {
		return nil
	}
	return []answer.Suggestion{repin(answer.RepinLaterRelease, failed[0], "")}
}

// repin has Bazel take a package to a version, or with none to the latest that fits.
func repin(aim answer.Aim, from crate.Package, version string) answer.Suggestion {
	s := suggest(aim, "bazel", "build", "//...")
	wanted := strings.TrimSuffix(from.Plain().String()+"="+precise(version), "=")
	s.Command = "CARGO_BAZEL_REPIN=" + move.ShellLine([]string{wanted}) + " " + s.Command
	return s
}

// PutWayOutFirst puts the move to a version that is known to work before some suggestions, if the user can make it.
func (f Failure) PutWayOutFirst(others []answer.Suggestion, bad crate.Package, wayOut string) []answer.Suggestion {
	if wayOut == "" || !f.hasProject() {
		return others
	}
	first := answer.Suggestion{Aim: answer.TakeWorkingVersion, Command: f.Planner.plan(bad, wayOut).line()}
	if f.Log.Builder == buildlog.Bazel {
		first = repin(answer.RepinWorkingVersion, bad, wayOut)
	}
	if first.Command == "" {
		return others
	}
	others = slices.DeleteFunc(others, func(s answer.Suggestion) bool { return s.Command == first.Command })
	return slices.Insert(others, 0, first)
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
	return suggest(answer.InstallLocked, append(words, tool.Name)...)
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
		if moved < 0 {
			continue
		}
		if command := p.plan(i.Package, r.Updates[moved].From).line(); command != "" {
			all = append(all, answer.Suggestion{Aim: answer.UndoUpdate, Crate: i.Package.Name, Command: command})
		}
	}
	failed := withRole(f, run.Failed)
	switch {
	case f.Kind == run.RustVersion:
		fitting := suggest(answer.FitThisRust,
			"cargo", "update", "--config", `resolver.incompatible-rust-versions="fallback"`)
		return append(all, newerRust, fitting)
	case f.Kind == run.Manifest:
		return append(all, newerRust)
	case len(failed) == 0 || len(all) > 0:
		return all
	case f.Kind == run.Resolution && failed[0].Version == "":
		return append(all, suggest(answer.ResolveAgain, "cargo", "update"))
	}
	return append(all, suggest(answer.TryLaterRelease, "cargo", "update", "-p", failed[0].Plain().String()))
}

var errorCode = regexp.MustCompile(`^error\[(E\d{4})\]`)

// inspections suggests the commands that show more, and change nothing.
func inspections(r *run.Run, explanation buildlog.Explanation) []answer.Suggestion {
	f := &r.Failure
	var all []answer.Suggestion
	failed := withRole(f, run.Failed)
	resolves := r.Outcome != run.PrepareFail // else `cargo tree` fails in the same way
	if len(failed) > 0 && resolves && len(explanation.RequiredBy) == 0 {
		all = append(all, suggest(answer.SeeDependents, "cargo", "tree", "--invert", failed[0].Plain().String()))
	}
	triggers := withRole(f, run.Trigger)
	isClash := len(triggers) > 1 && triggers[0].Name == triggers[1].Name
	if isClash || len(triggers) > 0 && f.Cause == run.InSubject { // the subject's errors have no other triggers
		all = append(all, suggest(answer.SeeDuplicates, "cargo", "tree", "--duplicates"))
	} else if len(triggers) > 0 {
		tree := suggest(answer.SeeDependentsOf, "cargo", "tree", "--invert", triggers[0].Plain().String())
		tree.Crate = triggers[0].Name
		all = append(all, tree)
	}
	code := errorCode.FindStringSubmatch(f.Message)
	if code != nil && f.Cause == run.InSubject {
		all = append(all, suggest(answer.ReadAboutError, "rustc", "--explain", code[1]))
	}
	if len(r.FailedTests) > 0 {
		all = append(all, rerun(r.FailedTests[0]))
	}
	return all
}

func rerun(test string) answer.Suggestion {
	if strings.Contains(test, " (line ") {
		return suggest(answer.RunDoctests, "cargo", "test", "--doc")
	}
	alone := suggest(answer.RunTestAlone, "cargo", "test", "--", "--exact", test)
	alone.Command = "RUST_BACKTRACE=1 " + alone.Command
	return alone
}
