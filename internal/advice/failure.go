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

// Failure is a run, with what the advice on it rests on.
type Failure struct {
	Run     *run.Run
	Log     buildlog.Explanation
	Planner Planner
}

// suggestions are commands to try, the likeliest first.
type suggestions = []answer.Suggestion

// suggest makes one suggestion of a command's words. The crate is the one that the aim is about, if it is about any.
func suggest(aim answer.Aim, crateName string, words ...string) suggestions {
	return suggestions{{Aim: aim, Crate: crateName, Command: move.ShellLine(words)}}
}

// suggestPlan makes one suggestion of a plan, or none if it has no commands.
func suggestPlan(aim answer.Aim, crateName string, p plan) suggestions {
	if len(p.Commands) == 0 {
		return nil
	}
	return suggestions{{Aim: aim, Crate: crateName, Command: p.line()}}
}

// Suggestions returns the commands that are worth trying, the likeliest first: what the error itself asks for, then
// a move to a version that is known to have worked, then a guess or a rebuild, and last what only shows more.
func (f Failure) Suggestions() []answer.Suggestion {
	failure := &f.Run.Failure
	var all suggestions
	switch {
	case !f.Run.Outcome.Failed():
	case f.Log.Builder == buildlog.Bazel:
		all = f.forBazel()
	case failure.Cause == run.InCompiler:
		all = slices.Concat(suggest(answer.RuleOutCache, "", "cargo", "clean"), f.newerRust())
	case failure.Cause == run.InInfrastructure:
		all = f.forMachine()
	case f.isOfPython():
		all = slices.Concat(f.forMachine(), f.forPython(), f.searchForMissing())
	case f.tool().Name != "":
		all = slices.Concat(f.forMachine(), f.forTool(), f.searchForMissing())
	default:
		all = slices.Concat(f.forMachine(), f.forInstalledFolder(), f.whatTheErrorAsks(), f.forProject(), f.inspections())
	}
	return withoutRepeats(all)
}

func withoutRepeats(all suggestions) suggestions {
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(s answer.Suggestion) bool {
		isRepeat := seen[s.Command]
		seen[s.Command] = true
		return isRepeat
	})
}

// forProject chooses among the ways to mend a build in a folder that the user can change.
func (f Failure) forProject() suggestions {
	failure := &f.Run.Failure
	switch mismatch := buildlog.MismatchOf(failure); {
	case mismatch == run.RustTooOld:
		return f.forOldRust()
	case mismatch == run.NeedsNightly:
		return f.forStableRust()
	case failure.Cause == run.InEnvironment: // a new release may want what the old one did without
		return f.undo(f.failed())
	case failure.Kind == run.Resolution:
		return f.forConflict()
	case failure.Cause == run.InDependency:
		return f.forDependency()
	}
	return f.forOwnCode()
}

// PutWayOutFirst puts the move to a version that is known to work before some suggestions, if the user can make it.
func (f Failure) PutWayOutFirst(others []answer.Suggestion, bad crate.Package, wayOut string) []answer.Suggestion {
	switch {
	case wayOut == "", f.tool().Name != "", f.isOfPython():
		return others
	case f.Log.Builder == buildlog.Bazel:
		return withoutRepeats(slices.Concat(repin(answer.RepinWorkingVersion, bad, wayOut), others))
	}
	first := suggestPlan(answer.TakeWorkingVersion, "", f.Planner.plan(bad, wayOut))
	others = slices.DeleteFunc(others, func(s answer.Suggestion) bool {
		return len(first) > 0 && s.Aim == answer.FindRelease && s.Crate == bad.Name // it has been found
	})
	return withoutRepeats(slices.Concat(first, others))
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

// failed returns the dependencies in which the failure surfaced.
func (f Failure) failed() []crate.Package { return f.complete(withRole(&f.Run.Failure, run.Failed)) }

// suspects returns the other dependencies that the error points at, the likeliest first.
func (f Failure) suspects() []crate.Package {
	mentions := f.complete(slices.Concat(f.Run.Failure.Leads, withRole(&f.Run.Failure, run.Trigger)))
	return slices.DeleteFunc(mentions, func(p crate.Package) bool { // a name alone may be a module's
		return p.Version == "" && f.Planner.lockfile != nil && len(f.Planner.locked(p)) == 0
	})
}

func (f Failure) complete(mentions []crate.Package) []crate.Package {
	for i, mention := range mentions {
		mentions[i] = f.Planner.complete(mention)
	}
	return mentions
}

var errorCode = regexp.MustCompile(`^error\[(E\d{4})\]`)

// inspections are the commands that show more, and change nothing.
func (f Failure) inspections() suggestions {
	failure := &f.Run.Failure
	all := f.searchForMissing()
	failed := f.failed()
	resolves := f.Run.Outcome != run.PrepareFail // else `cargo tree` fails in the same way
	if len(failed) > 0 && resolves && len(f.Log.RequiredBy) == 0 {
		all = append(all, suggest(answer.SeeDependents, "", "cargo", "tree", "--invert", f.spec(failed[0]))...)
	}
	triggers := f.complete(withRole(failure, run.Trigger))
	if f.mayMixVersions() {
		all = append(all, suggest(answer.SeeDuplicates, "", "cargo", "tree", "--duplicates")...)
	} else if len(triggers) > 0 {
		all = append(all, suggest(answer.SeeDependentsOf, triggers[0].Name, "cargo", "tree", "--invert", f.spec(triggers[0]))...)
	}
	all = append(all, f.seeCaller()...)
	code := errorCode.FindStringSubmatch(failure.Message)
	if code != nil && failure.Cause == run.InSubject {
		all = append(all, suggest(answer.ReadAboutError, "", "rustc", "--explain", code[1])...)
	}
	if len(f.Run.FailedTests) > 0 {
		all = append(all, f.rerun(f.Run.FailedTests[0])...)
	}
	return all
}

// seeCaller asks for a backtrace where a panic shows only the crate that refused its input, and not whose input it was.
func (f Failure) seeCaller() suggestions {
	failure := &f.Run.Failure
	site := f.Log.PanicSite
	isInScriptsCrate := slices.ContainsFunc(f.failed(), func(p crate.Package) bool { return crate.SameName(p.Name, site) })
	var verb string
	switch {
	case site == "", failure.Cause == run.InEnvironment:
		return nil
	case failure.Kind == run.BuildScript && !isInScriptsCrate:
		verb = "build"
	case failure.Kind == run.TestFailure && len(f.Run.FailedTests) == 0 && f.Log.InMain:
		verb = "run"
	case failure.Kind == run.TestFailure && len(f.Run.FailedTests) == 0: // a paste of the panic alone
		verb = "test"
	default:
		return nil
	}
	command := "RUST_BACKTRACE=1 cargo " + verb + " 2>&1 | depgraph show -"
	return suggestions{{Aim: answer.SeeCaller, Crate: site, Command: command}}
}

// spec names a package for cargo. Where the versions are resolved anew, the log's may no longer be among them.
func (f Failure) spec(p crate.Package) string {
	if f.Planner.project != nil && f.Planner.lockfile == nil {
		return p.Name
	}
	return p.Plain().String()
}

// mayMixVersions holds where rustc says so. It often does not, when the project's type misses a dependency's trait bound.
func (f Failure) mayMixVersions() bool {
	failure := &f.Run.Failure
	triggers := withRole(failure, run.Trigger)
	if failure.Cause == run.InSubject { // whose errors have triggers for no other reason
		return len(triggers) > 0 || len(failure.Leads) > 0 && strings.HasPrefix(failure.Message, "error[E0277]: the trait bound")
	}
	return len(triggers) > 1 && triggers[0].Name == triggers[1].Name
}

// cargoTest names the member whose tests failed, since a plain `cargo test` may leave it out.
func (f Failure) cargoTest(arguments ...string) []string {
	words := []string{"cargo", "test"}
	if f.Log.TestedMember != "" {
		words = append(words, "-p", f.Log.TestedMember)
	}
	return append(words, arguments...)
}

func (f Failure) rerun(test string) suggestions {
	if strings.Contains(test, " (line ") {
		return suggest(answer.RunDoctests, "", f.cargoTest("--doc")...)
	}
	alone := suggest(answer.RunTestAlone, "", f.cargoTest("--", "--exact", test)...)
	alone[0].Command = "RUST_BACKTRACE=1 " + alone[0].Command
	return alone
}
