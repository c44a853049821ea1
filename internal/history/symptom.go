package history

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/run"
)

// symptom is what stays the same while a fault lasts. A run can show several.
type symptom struct {
	kind symptomKind
	name string
}

type symptomKind int

const (
	failedTest     symptomKind = iota // named after the test
	failedCrate                       // a dependency that does not build, named after it
	failedTool                        // that `cargo install` does not build, named after it
	missingLibrary                    // named after the library
	mishap                            // of the machine or the network, named after the signature
	otherError                        // named after the signature
)

// libraryName finds the library that pkg-config or a linker lacks. One fault shows
// in either way, depending on whether the cache holds the build script's result.
var libraryName = regexp.MustCompile("(?:system library `|(?:find|find library|found for) -l)(?:lib)?([\\w+.-]+)")

// symptomsOf describes a run's failure.
func symptomsOf(r *run.Run) []symptom {
	if !r.Outcome.Failed() {
		return nil
	}
	if r.Spurious() {
		return []symptom{{kind: mishap, name: r.Failure.Signature}}
	}
	if r.Failure.Tool.Name != "" {
		return []symptom{{kind: failedTool, name: r.Failure.Tool.Name}}
	}
	var found []symptom
	if r.Outcome == run.TestFail {
		for _, test := range r.FailedTests {
			found = append(found, symptom{kind: failedTest, name: test})
		}
	} else {
		found = buildSymptoms(r.Failure)
	}
	if len(found) == 0 {
		return []symptom{{kind: otherError, name: r.Failure.Signature}}
	}
	slices.SortFunc(found, compareSymptoms)
	return slices.Compact(found)
}

func buildSymptoms(failure run.Failure) []symptom {
	if failure.Cause == run.InEnvironment {
		match := libraryName.FindStringSubmatch(failure.Signature)
		if match != nil {
			return []symptom{{kind: missingLibrary, name: match[1]}}
		}
	}
	var found []symptom
	for _, implicated := range failure.Implicated {
		if implicated.Role == run.Failed {
			found = append(found, symptom{kind: failedCrate, name: implicated.Package.Name})
		}
	}
	return found
}

func compareSymptoms(a, b symptom) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), strings.Compare(a.name, b.name))
}

// failedInTool reports whether the run failed in `cargo install`, which builds packages that are not the project's.
func (b *build) failedInTool() bool { return b.Failure.Tool.Name != "" }

func (b *build) testSteps() (count int) {
	for _, s := range b.Steps {
		if s.Step == run.Test {
			count++
		}
	}
	return count
}

func (b *build) shows(s symptom) bool {
	_, found := slices.BinarySearchFunc(b.symptoms, s, compareSymptoms)
	return found
}

// trail is every run of a project that showed one symptom.
type trail struct {
	symptom
	failures []*build // oldest first
	// companions are the tests that have failed in the same run as this one. Cargo
	// stops after the first test binary that fails, so any other test may hide it.
	companions map[symptom]bool
}

func (t *trail) hasCompanion(s symptom) bool {
	known, asked := t.companions[s]
	if !asked {
		known = slices.ContainsFunc(t.failures, func(b *build) bool { return b.shows(s) })
		t.companions[s] = known
	}
	return known
}

// inOneBinary reports whether two tests failed in the source of one test binary, so that neither hides the other.
func inOneBinary(a, b run.Failure) bool {
	return a.Place != "" && b.Place != "" && binaryOf(a.Place) == binaryOf(b.Place)
}

// binaryOf names the test binary of a place: a crate's unit tests share one, and each other file has its own.
func binaryOf(place string) string {
	file, _, _ := strings.Cut(strings.ReplaceAll(place, `\`, "/"), ".rs")
	folder, _, _ := strings.Cut("/"+file, "/src/")
	return folder
}

// isFreeOf reports whether a run got past the point at which another showed a
// symptom. A run that stopped earlier, for any reason, says nothing either way.
func (b *build) isFreeOf(t *trail, failed *build) bool {
	switch {
	case b.shows(t.symptom):
		return false
	case b.Outcome == run.Pass:
		return failed.Outcome != run.TestFail || b.Progress >= run.TestsStarted
	case t.kind == failedTest && b.Outcome == run.TestFail:
		return inOneBinary(b.Failure, failed.Failure) || slices.ContainsFunc(b.symptoms, t.hasCompanion)
	case t.kind == failedTest && b.Outcome == run.BuildFail && b.testSteps() > 0: // as when clippy comes after the tests
		return b.testSteps() >= failed.testSteps()
	case b.failedInTool(): // whatever it compiled may have been the tool's
		return b.Progress > failed.Progress
	case failed.Outcome == run.PrepareFail && !failed.failedInTool():
		return b.Outcome != run.PrepareFail && len(b.Packages[run.PhaseCompiled]) > 0
	}
	return b.Progress > failed.Progress
}
