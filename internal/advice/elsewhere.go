package advice

import (
	"net/url"
	"slices"
	"strings"

	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// These builds heed no Cargo.lock that the user can change.

// tool returns what `cargo install` was building when it failed, or none.
func (f Failure) tool() run.Tool {
	if f.Run.Failure.Tool.Name == "" && f.Run.Subject.Name == "" {
		return run.Tool{Name: f.Log.Installing}
	}
	return f.Run.Failure.Tool
}

// forInstalledFolder has `cargo install --path` take the project's lockfile, as any other build of it does.
func (f Failure) forInstalledFolder() suggestions {
	failure := &f.Run.Failure
	lacksLockfile := f.Planner.project != nil && len(f.Planner.project.locked.Packages) == 0
	versionsMatter := failure.Cause != run.InEnvironment && buildlog.MismatchOf(failure) != run.CrateTooOld
	if !f.Log.InstallsFolder || f.Log.InstallIsLocked || lacksLockfile || !versionsMatter {
		return nil
	}
	return suggest(answer.InstallLocked, "", "cargo", "install", "--locked", "--path", ".")
}

// forTool mends a `cargo install`. Its one choice is between the newest versions and those in the tool's own lockfile.
func (f Failure) forTool() suggestions {
	failure := &f.Run.Failure
	tool := f.tool()
	locked := suggest(answer.InstallLocked, "", installWords(tool, "--locked")...)
	unlocked := suggest(answer.InstallUnlocked, "", installWords(tool)...)
	if f.Log.InstallIsLocked {
		locked = nil
	}
	if f.resolvedAfresh() {
		unlocked = nil
	}
	switch mismatch := buildlog.MismatchOf(failure); {
	case mismatch == run.NeedsNightly:
		return slices.Concat(suggest(answer.UseNightly, "", slices.Insert(installWords(tool), 1, "+nightly")...), locked)
	case failure.Cause == run.InEnvironment:
		return nil
	case mismatch == run.CrateTooOld:
		return unlocked
	case mismatch == run.RustTooOld && failure.Cause == run.InSubject:
		return f.forOldRust()
	case mismatch == run.RustTooOld && f.Log.Builder == buildlog.Cargo: // the tool's own versions may need a new Rust too
		return slices.Concat(f.newerRust(), locked)
	case mismatch == run.RustTooOld: // whose image or nixpkgs is harder to change
		return slices.Concat(locked, f.newerRust())
	case f.Log.InstallIsLocked:
		return unlocked
	}
	return locked
}

// olderTool installs the release that cargo names as the last for this Rust.
func (f Failure) olderTool() suggestions {
	older := f.Log.Stated.OlderTool
	if older.Name == "" {
		return nil
	}
	return suggest(answer.InstallOlder, older.Name, "cargo", "install", "--locked", older.Name, "--version", older.Version)
}

// installWords installs a tool from where the log took it, since a crate of that name may be someone else's.
func installWords(tool run.Tool, flags ...string) []string {
	words := append([]string{"cargo", "install"}, flags...)
	repository, reference, _ := strings.Cut(string(crate.Source(tool.Origin).Location()), "?")
	if repository != "" {
		words = append(words, "--git", repository)
		kind, name, _ := strings.Cut(reference, "=")
		name, err := url.QueryUnescape(name)
		if err == nil && slices.Contains([]string{"branch", "tag", "rev"}, kind) {
			words = append(words, "--"+kind, name)
		}
	}
	return append(words, tool.Name)
}

func (f Failure) isOfPython() bool {
	return f.Log.Builder == buildlog.Pip || f.Log.Builder == buildlog.UV
}

// forPython mends the build of a Python package from its source, whose Rust versions are its author's choice.
func (f Failure) forPython() suggestions {
	failure := &f.Run.Failure
	mismatch := buildlog.MismatchOf(failure)
	var all suggestions
	if mismatch == run.RustTooOld {
		all = f.newerRust()
	}
	name := f.Log.Distribution
	if name == "" {
		return all
	}
	install := []string{"pip", "install"}
	if f.Log.Builder == buildlog.UV {
		install = []string{"uv", "pip", "install"}
	}
	if mismatch != run.RustTooOld && failure.Cause != run.InEnvironment {
		all = suggest(answer.TryLaterRelease, name, slices.Concat(install, []string{"--upgrade", name})...)
	}
	return append(all, suggest(answer.TakeWheel, name, slices.Concat(install, []string{"--only-binary", name, name})...)...)
}

// forBazel leaves out cargo and rustup, since Bazel's build heeds neither.
func (f Failure) forBazel() suggestions {
	failure := &f.Run.Failure
	failed := withRole(failure, run.Failed)
	mismatch := buildlog.MismatchOf(failure)
	laterMayHelp := mismatch == run.NoMismatch || mismatch == run.CrateTooOld
	if failure.Cause != run.InDependency || len(failed) == 0 || failure.Tool.Name != "" || !laterMayHelp {
		return nil
	}
	return repin(answer.RepinLaterRelease, failed[0], "")
}

// repin has Bazel take a package to a version, or with none to the latest that fits.
func repin(aim answer.Aim, from crate.Package, version string) suggestions {
	build := suggest(aim, "", "bazel", "build", "//...")
	wanted := strings.TrimSuffix(from.Plain().String()+"="+precise(version), "=")
	build[0].Command = "CARGO_BAZEL_REPIN=" + move.ShellLine([]string{wanted}) + " " + build[0].Command
	return build
}
