package blame

import (
	"cmp"
	"regexp"
	"slices"

	"depgraph/internal/run"
)

// grain is how finely failures are told apart. One fault may give the same text everywhere, or put each
// subject's own names into it, or only make some test fail, so a failure is in one group of each grain.
type grain int8

const (
	sameText  grain = iota
	sameMacro       // whatever the text, from the code that one macro writes
	sameShape       // the same but for the names in it
	sameKind
	grains
)

// group is failures that no log pins on a dependency, and that may have one cause.
type group struct {
	symptom
	runs []runIndex // in the order of their units
}

// symptom is what the failures of a group have in common.
type symptom struct {
	controlKey
	kind        run.Kind
	environment bool
	grain       grain
	text        string
}

// groups returns the groups that enough projects are in, the largest first.
func (c *corpus) groups() []*group {
	var all []*group
	bySymptom := map[symptom]*group{}
	shapes := map[string]string{}
	for _, u := range c.units {
		for _, r := range u.runs {
			for _, s := range c.symptomsOf(r, shapes) {
				if bySymptom[s] == nil {
					bySymptom[s] = &group{symptom: s}
					all = append(all, bySymptom[s])
				}
				bySymptom[s].runs = append(bySymptom[s].runs, r)
			}
		}
	}
	all = slices.DeleteFunc(all, func(g *group) bool { return c.countProjects(g.runs) < c.limits.minProjects })
	// Where two grains gather the same runs, the finer stands for both.
	slices.SortStableFunc(all, func(a, b *group) int {
		return cmp.Or(
			len(b.runs)-len(a.runs),
			cmp.Compare(c.RunID(a.runs[0]), c.RunID(b.runs[0])),
			cmp.Compare(a.grain, b.grain),
		)
	})
	return slices.CompactFunc(all, func(a, b *group) bool { return slices.Equal(a.runs, b.runs) })
}

var identifier = regexp.MustCompile("`[^`]*`|\"[^\"]*\"|\\w*_\\w*|-l\\w+")

// symptomsOf describes a failure at each grain. Shapes remembers each signature without its names.
func (c *corpus) symptomsOf(r runIndex, shapes map[string]string) []symptom {
	if c.results[r].failedIn == noStage {
		return nil
	}
	f := c.Failure(r)
	exact := symptom{controlKey: c.controlKeyOf(r), kind: f.Kind, environment: f.Cause == run.InEnvironment, text: f.Signature}
	if exact.environment { // two things that a machine lacks have nothing in common
		return []symptom{exact}
	}
	if _, known := shapes[f.Signature]; !known {
		shapes[f.Signature] = identifier.ReplaceAllString(f.Signature, "_")
	}
	shape, kind := exact, exact
	shape.grain, shape.text = sameShape, shapes[f.Signature]
	kind.grain, kind.text = sameKind, ""
	if f.Macro == "" {
		return []symptom{exact, shape, kind}
	}
	macro := exact
	macro.grain, macro.text = sameMacro, f.Macro
	return []symptom{exact, shape, kind, macro}
}

// controlKeyOf compares a failure with its own toolchain alone when the same unit passes on another.
func (c *corpus) controlKeyOf(r runIndex) controlKey {
	key := controlKey{stage: c.results[r].failedIn}
	if len(c.passingRuns(c.unitOf[r], key)) > 0 {
		key.toolchains = newToolchainSet(c.toolchainOf(r))
	}
	return key
}
