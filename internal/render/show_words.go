package render

import (
	"cmp"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query"
	"depgraph/query/answer"
)

// explainRun says in plain sentences what failed and whose fault it is, and no more than the evidence shows.
func explainRun(r *query.ShowResult) string {
	switch {
	case r.Outcome == string(run.Pass):
		return ""
	case r.Outcome == string(run.Unknown) && r.Label == nil:
		return "The log shows neither a failure nor the end of the run."
	}
	cause := run.Cause(deref(r.Cause))
	switch cause {
	case run.InCompiler:
		return "The compiler crashed, which is the compiler's fault whatever the code."
	case run.InInfrastructure:
		return cmp.Or(infrastructureWords[deref(r.Label)], "The machine gave out") + ". That is counted against no package."
	default:
		sentences := []string{
			whatFailed(r, cause), whoseFault(r, cause), triggerWords(r),
			cmp.Or(explanationWords(r), leadWords(r), updateWords(r, cause)),
		}
		return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
	}
}

var infrastructureWords = map[string]string{
	"cancelled":      "The run was cancelled",
	"disk-full":      "The disk filled up",
	"out-of-memory":  "Memory ran out, or the process was killed",
	"timeout":        "The run reached a time limit",
	"process-limit":  "The machine reached a limit on processes or files",
	"docker":         "Docker failed",
	"locked-file":    "Another program held a file that the build needed",
	"never-executed": "A program of the build could not be started",
}

var environmentWords = map[string]string{
	"missing-library":   "The machine lacks a library.",
	"missing-header":    "The machine lacks a C header.",
	"missing-tool":      "The machine lacks a tool.",
	"missing-linker":    "The machine lacks a working linker.",
	"missing-toolchain": "The machine lacks a toolchain, a part of one, or a subcommand of cargo.",
	"missing-target":    "The toolchain lacks the target.",
	"missing-gpu":       "The machine lacks a usable GPU.",
	"missing-display":   "The machine lacks a display.",
	"missing-service":   "A service that it connects to is not running.",
	"old-libc":          "The machine's C library is too old.",
	"damaged-cache":     "Files from an earlier build are damaged, or are another compiler's.",
	"unwritable-output": "The build's output cannot be written.",
	"read-only":         "It writes to a file system that is read-only.",
	"offline":           "Cargo is offline, and has not downloaded what it needs.",
	"no-access":         "The machine lacks the right to fetch it.",
	"no-network":        "It could not reach the network.",

	run.NetworkLabel:      "The network could not be reached.",
	run.MissingCargoLabel: "It builds Rust code, and cargo is not installed or not on the PATH.",
	run.NeedsNightlyLabel: "It uses a flag that only a nightly toolchain takes.",
	run.OldCargoLabel:     "The lockfile is in a newer format than this cargo reads.",
	run.ToolMismatchLabel: "An installed tool and its library in the build must have the same version, and do not.",
}

// packagesInRole returns the implicated packages of one role.
func packagesInRole(r *query.ShowResult, role run.Role) []crate.Package {
	var packages []crate.Package
	for _, i := range r.Implicated {
		if i.Role == string(role) {
			packages = append(packages, crate.ParsePackage(i.Package))
		}
	}
	return packages
}

func spoken(p crate.Package) string { return strings.TrimSpace(p.Name + " " + p.Version) }

// failureWords says what failed. In owned, WHOSE stands for the package or the project; bare is for when that is unknown.
var failureWords = map[run.Kind]struct{ owned, bare string }{
	run.CompileError: {owned: "WHOSE does not compile", bare: "A crate does not compile"},
	run.BuildScript:  {owned: "The build script of WHOSE failed", bare: "A build script failed"},
	run.Linker:       {owned: "Linking failed, on code of WHOSE", bare: "Linking failed"},
	run.Manifest:     {owned: "Cargo cannot use the manifest of WHOSE", bare: "Cargo cannot use a manifest"},
	run.RustVersion:  {owned: "WHOSE needs a newer Rust", bare: "A crate needs a newer Rust"},
	run.Resolution:   {owned: "Cargo finds no release of WHOSE that fits", bare: "Cargo cannot choose the versions"},
	run.Fetch:        {owned: "Cargo cannot fetch WHOSE", bare: "Cargo cannot fetch a package"},
	run.TestFailure:  {owned: "A test or program failed in WHOSE", bare: "A test or program failed"},
}

var mismatchWords = map[run.Mismatch]string{
	run.RustTooOld:   "Such an error usually means that this Rust is too old for it.",
	run.CrateTooOld:  "Such an error usually means that Rust has changed since it was written.",
	run.NeedsNightly: "It uses a feature of nightly Rust.",
}

func whatFailed(r *query.ShowResult, cause run.Cause) string {
	const mostNamed = 3
	kind := run.Kind(deref(r.Kind))
	words, known := failureWords[kind]
	failed := packagesInRole(r, run.Failed)
	text := words.bare
	switch {
	case !known && r.Outcome == string(run.PrepareFail):
		text = "The build stopped before anything was compiled"
	case !known:
		text = "A command failed"
	case len(r.ConflictsWith) > 0 && len(failed) > 0:
		rival := spoken(crate.ParsePackage(r.ConflictsWith[0]))
		text = "Each fitting release of " + failed[0].Name + " conflicts with the build's " + rival
	case kind == run.Resolution && len(failed) > 0 && failed[0].Version != "": // that one is yanked or locked
		text = "Cargo cannot take the dependency " + spoken(failed[0]) + ", and no other release fits"
	case len(failed) > 0:
		text = strings.Replace(words.owned, "WHOSE", "the dependency "+spoken(failed[0]), 1)
	case cause == run.InSubject && kind != run.Resolution && kind != run.Fetch:
		text = strings.Replace(words.owned, "WHOSE", subjectWords(r), 1)
	}
	if len(r.FailedTests) > 0 {
		text = strings.Replace(text, "A test or program", "A test", 1)
	}
	if r.Place != "" {
		text += ", at " + r.Place
	}
	text = strings.ToUpper(text[:1]) + text[1:] + "."
	if r.NeedsNewerCargo() {
		text += " Its edition of Rust is newer than this cargo."
	}
	if kind == run.CompileError && r.Mismatch != nil {
		text += " " + mismatchWords[run.Mismatch(*r.Mismatch)]
	}
	if len(failed) > 1 {
		also := " The build also failed in "
		if kind == run.RustVersion {
			also = " The same goes for "
		}
		text += also + plural.Series(mapped(failed[1:], spoken), mostNamed) + "."
	}
	return text
}

func subjectWords(r *query.ShowResult) string {
	if r.Installing != nil {
		return "the tool " + *r.Installing + " itself"
	}
	if !isOwnFault(r) {
		return "the project"
	}
	return "the project itself"
}

func whoseFault(r *query.ShowResult, cause run.Cause) string {
	kind := run.Kind(deref(r.Kind))
	beforeBuilding := kind == run.Resolution || kind == run.Fetch || kind == run.Other
	switch {
	case cause == run.InEnvironment:
		return cmp.Or(environmentWords[deref(r.Label)], "The machine lacks something that it needs.")
	case cause == run.Unexplained:
		return "The log does not show whose fault that is."
	case cause == run.InSubject && beforeBuilding:
		return "The fault is in the project's manifest, lockfile, configuration or command line."
	case cause == run.InDependency && len(packagesInRole(r, run.Failed)) == 0:
		return "It is a dependency, which the log does not name."
	case cause == run.InDependency && kind == run.TestFailure && (r.Finding == nil || r.Finding.Verdict != answer.Culprit):
		return "That is where it stopped: the project may still have misused it."
	}
	return ""
}

func triggerWords(r *query.ShowResult) string {
	const mostNamed = 3
	triggers := packagesInRole(r, run.Trigger)
	switch {
	case len(triggers) == 0, r.Finding != nil && r.Finding.Verdict == answer.Culprit:
		return ""
	case len(triggers) > 1 && triggers[0].Name == triggers[1].Name:
		return "The error mixes the types of two versions of " + triggers[0].Name + ", " +
			triggers[0].Version + " and " + triggers[1].Version + "."
	case run.Cause(deref(r.Cause)) == run.InSubject: // the subject's errors get a trigger for no other reason
		return "The error may mix the types of two versions of " + triggers[0].Name + "."
	}
	return "Its errors point at " + plural.Series(mapped(triggers, spoken), mostNamed) + ", which may be what broke it."
}

// leadWords is careful, since the project's own mistakes point into its dependencies too.
func leadWords(r *query.ShowResult) string {
	const mostNamed = 3
	leads := mapped(r.Leads, crate.ParsePackage)
	for _, u := range moves(r.Updates) {
		isUpdated := func(lead crate.Package) bool { return run.Mentions(lead, crate.Package{Name: u.Crate, Version: *u.To}) }
		if slices.ContainsFunc(leads, isUpdated) {
			return "The error involves " + u.Crate + ", which the log updates from " + *u.From + " to " + *u.To + "."
		}
	}
	if len(leads) == 0 {
		return ""
	}
	return "The error involves " + plural.Series(mapped(leads, spoken), mostNamed) + ". If this built before, look there for a change."
}

// updateWords keeps a reader from taking a failure in their own code for their own fault, when versions moved too.
func updateWords(r *query.ShowResult, cause run.Cause) string {
	kind := run.Kind(deref(r.Kind))
	isInCode := kind == run.CompileError || kind == run.TestFailure || kind == run.Linker
	updated := len(moves(r.Updates))
	if cause != run.InSubject || !isInCode || updated == 0 {
		return ""
	}
	return "The log also updates " + Count(updated, "package") + ", which may be what broke it."
}
