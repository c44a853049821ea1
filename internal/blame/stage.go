package blame

import (
	"slices"
	"strings"

	"depgraph/internal/run"
)

// stage is where in a build a failure strikes. A run is evidence only about the stages that it reached.
type stage int8

const (
	buildingDependencies stage = iota
	compiling
	linking
	running

	noStage stage = -1
)

func stageOf(step run.Step, kind run.Kind) stage {
	switch {
	case step == run.Test || kind == run.TestFailure:
		return running
	case step == run.TestBuild || kind == run.Linker:
		return linking
	}
	return compiling
}

// inDependency reports whether a failure surfaced in a dependency.
func inDependency(f *run.Failure) bool {
	return f != nil && slices.ContainsFunc(f.Implicated, func(i run.Implicated) bool { return i.Role == run.Failed })
}

// result is how far a run got.
type result struct {
	lastPassed stage
	failedIn   stage // only for a failure in the subject, where no log says which dependency is behind it, if any
}

func (c *corpus) readResults() {
	c.results = make([]result, c.RunCount())
	for r := range c.Runs() {
		c.results[r] = result{lastPassed: c.lastPassed(r), failedIn: c.unnamedFailure(r)}
	}
}

func (c *corpus) lastPassed(r runIndex) stage {
	progress, f := c.Progress(r), c.Failure(r)
	switch {
	case !c.Counts(r):
		return noStage
	case progress >= run.TestsPassed:
		return running
	case progress >= run.Linked:
		return linking
	case inDependency(f): // a dev-dependency can fail after the library has built
		return noStage
	case progress == run.Compiled:
		return compiling
	case f == nil || f.Cause != run.InSubject || f.Kind != run.CompileError:
		return noStage
	case strings.HasPrefix(c.Setting(r).Mode, "build"): // a check may fail while a dev-dependency is still at work
		return buildingDependencies
	}
	return noStage
}

func (c *corpus) unnamedFailure(r runIndex) stage {
	f := c.Failure(r)
	if f == nil || !c.Counts(r) || c.Spurious(r) || inDependency(f) || f.Step == run.Prepare || f.Signature == "" {
		return noStage
	}
	return stageOf(f.Step, f.Kind)
}

// passed reports whether a run got past a stage.
func (c *corpus) passed(r runIndex, s stage) bool { return c.results[r].lastPassed >= s }

func (c *corpus) toolchainOf(r runIndex) string { return c.Setting(r).Toolchain }

// toolchainsOf returns the toolchains of some runs, in order.
func (c *corpus) toolchainsOf(runs []runIndex) []string {
	var toolchains []string
	for _, r := range runs {
		if toolchain := c.toolchainOf(r); !slices.Contains(toolchains, toolchain) {
			toolchains = append(toolchains, toolchain)
		}
	}
	slices.Sort(toolchains)
	return toolchains
}

// worksOn returns the other toolchains on which the very units that failed get past the stage.
func (c *corpus) worksOn(failures []runIndex, s stage) []string {
	breaksOn := c.toolchainsOf(failures)
	var passes []runIndex
	for _, u := range c.unitsOf(failures) {
		for _, r := range c.units[u].runs {
			if c.passed(r, s) && !slices.Contains(breaksOn, c.toolchainOf(r)) {
				passes = append(passes, r)
			}
		}
	}
	return c.toolchainsOf(passes)
}
