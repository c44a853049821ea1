package buildlog

import (
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/buildlog/unwrap"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Explanation is what a log says around its failure that a run does not store.
type Explanation struct {
	// RequiredBy leads from the package that asks for the failing one up to the subject, where cargo printed that.
	RequiredBy []crate.Package
	// ConflictsWith leads in the same way from the version that cargo had chosen before, where two conflict.
	ConflictsWith []crate.Package
	// Advice is what rustc, cargo or a build script suggested. A suggestion of rustc's keeps its lines of code.
	Advice []string
	// Builder is what ran the compiler, which decides what commands can mend the build.
	Builder Builder
}

// Builder is a program that builds Rust code.
type Builder uint8

// The builders.
const (
	Cargo  Builder = iota // in a project's folder
	Bazel                 // which pins the versions in a lockfile of its own, and runs no cargo
	Python                // pip or uv, in a temporary copy of a package that it downloaded
)

// Explain reads the error that a failure's evidence belongs to, in the decoded log that it came from.
func Explain(log []byte, failed run.Failure) Explanation {
	var explanation Explanation
	if failed.Line == 0 {
		return explanation
	}
	start := unwrap.NewReader(unwrap.Text(view(log)))
	explanation.Builder = builderOf(view(log))
	said := errorAt(start, failed)
	for _, diagnostic := range Diagnostics(log) {
		if diagnostic.Line == failed.Line && failed.Kind == run.CompileError {
			said = diagnostic.Text
		}
	}
	explanation.RequiredBy = requirers(said)
	explanation.ConflictsWith = rival(said)
	explanation.Advice = adviceIn(said)
	if failed.Cause == run.InDependency { // whose source is not the reader's to edit
		isEdit := func(advice string) bool { return strings.Contains(advice, "\n") }
		explanation.Advice = slices.DeleteFunc(explanation.Advice, isEdit)
	}
	return explanation
}

// builderOf knows the builders by their own errors, and by the folders in which they work.
func builderOf(log string) Builder {
	switch {
	case match.Any(log, "Compiling Rust ", "Running Cargo build script", "bazel-out/", "/_bazel_"), bazelPath.MatchString(log):
		if !match.Any(log, "could not compile `", "failed to run custom build command") { // Bazel may itself run cargo
			return Bazel
		}
	case match.Any(log, "/pip-install-", `\pip-install-`, "/sdists-v", `\sdists-v`):
		return Python
	}
	return Cargo
}

// bazelPath matches the folder of a crate that rules_rust has fetched.
var bazelPath = regexp.MustCompile(`external/[\w~+.-]+__[\w-]+-\d+\.\d+\.\d+`)

// errorAt returns the lines of the error that holds a failure's evidence.
func errorAt(from unwrap.Reader, failed run.Failure) []string {
	for ahead := from; ahead.Next() && ahead.Number < failed.Line-maxBlockLines; {
		from = ahead
	}
	stretch := &failure{from: from, lastLine: failed.Line + maxTestLines}
	if failed.Kind == run.TestFailure { // what follows a panic's message is other tests' output
		stretch.lastLine = failed.Line + maxMessageLines
	}
	var said []string
	for _, b := range readBlocks(stretch).blocks {
		if !slices.ContainsFunc(b.lines, func(l line) bool { return l.number == failed.Line }) {
			continue
		}
		for _, l := range b.lines {
			said = append(said, excerpt(l.text, longestLine))
		}
	}
	return said
}

// requirers reads the first chain of requirements in an error of cargo's.
func requirers(said []string) []crate.Package {
	var chain []crate.Package
	for _, text := range said {
		found, ok := requirerIn(text)
		switch {
		case ok:
			chain = append(chain, found)
		case len(chain) > 0:
			return chain
		}
	}
	return chain
}

// rival reads the version that the resolver could not square with a requirement, and what requires that version.
func rival(said []string) []crate.Package {
	for i, text := range said {
		for _, words := range []string{"previously selected package", "package"} {
			found, ok := match.Form(text, words+" '{name} v{version}")
			if ok && i > 0 && strings.Contains(said[i-1], "conflict") {
				return append([]crate.Package{found.Package}, requirers(said[i+1:])...)
			}
		}
	}
	return nil
}

func requirerIn(text string) (crate.Package, bool) {
	for _, words := range []string{"required by package", " of package", "which is depended on by"} {
		found, ok := match.Form(text, "*"+words+" '{name} v{version}")
		if ok {
			return found.Package, true
		}
	}
	return crate.Package{}, false
}

// NeedsNewerRust reports whether a dependency's signature says that rustc or cargo was too old for it.
func NeedsNewerRust(signature string) bool {
	_, withoutCrate, _ := strings.Cut(signature, ": ")
	return strings.Contains(signature, "requires rustc ") || NeedsNewerCargo(signature) || NeedsNewerCargo(withoutCrate)
}

// NeedsNewerCargo reports whether a failure's message is of a manifest that is newer than the cargo that read it.
func NeedsNewerCargo(message string) bool {
	e := dialect.Recognise(message)
	return e.Type == dialect.Cause && e.Message == dialect.SomeManifest
}
