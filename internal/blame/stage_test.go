package blame

import (
	"testing"

	"depgraph/internal/run"
)

func TestARunIsEvidenceOnlyOfWhatItReached(t *testing.T) {
	inTestBuild := fails(run.TestBuild, run.CompileError, "error[E0308]: mismatched types")
	for name, c := range map[string]struct {
		change     change
		lastPassed stage
	}{
		"a pass":                      {all(), running},
		"a check":                     {onlyChecked, compiling},
		"a failing test":              {unconnected, linking},
		"a result without a log":      {func(r *run.Run) { r.Log = run.Log{} }, noStage},
		"the subject's tests":         {inTestBuild, compiling},
		"a dev-dependency":            {all(inTestBuild, in("mock@1.0.0")), noStage},
		"the subject, in a build":     {miscompiled, buildingDependencies},
		"the subject, in a check too": {all(onlyChecked, miscompiled), noStage},
	} {
		w := newWorld(t, 0)
		w.projects(1, "", c.change)
		expect(t, name, w.corpus().results[0].lastPassed, c.lastPassed)
	}
}

func TestADevDependencyIsNotBuiltByARunThatStopsBeforeIt(t *testing.T) {
	w := newWorld(t, 20)
	for range 3 {
		subject, common := w.newProject()
		w.add(subject, common+"mock@1.1.0")
		w.add(subject, common, on("beta"), miscompiled, at("src/lib.rs:1:1"))
	}
	w.regressions(3, "mock@1.1.0", brokenIn("mock@1.1.0"))
	expect(t, "exposed", w.convicts("mock 1.1.0")["mock"].Comparison.Exposed, 3)
}
