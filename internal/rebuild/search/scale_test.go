package search_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/rebuild/search"
	"depgraph/query/answer"
)

// largeModel makes a project that uses every crate directly. Each crate has 12 releases and up to 4 dependencies,
// and all differ between the lockfiles. If tight, each release requires its dependencies' releases of its own time.
func largeModel(crates int, tight bool) *model {
	m := &model{
		random:    rand.New(rand.NewPCG(1, 1)),
		verdict:   answer.BisectProven,
		truths:    map[*madeup.Crate]truth{},
		mostMoves: crates,
	}
	for i := range crates {
		c := m.Add(fmt.Sprintf("c%d", i), 12, 1, 10)
		m.Use(c)
		for range min(i, 4) {
			child := m.Crates[m.random.IntN(i)]
			c.Need(child, 0, 0)
			for release := 1; tight && release < len(c.Releases); release++ {
				c.Need(child, release, release)
			}
		}
	}
	m.breaks(m.Crates[7], testFails("steady"))
	return m
}

// metered is a project that notes the most memory that the process has held at a build.
type metered struct {
	*model
	peak uint64
}

func (m *metered) Build(ctx context.Context, trial search.Trial) (search.Outcome, error) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	m.peak = max(m.peak, stats.Sys-stats.HeapReleased)
	return m.model.Build(ctx, trial)
}

// BenchmarkPlanning times whole searches whose builds take no time. 1,000 packages should take under 5 s and 200 MB.
func BenchmarkPlanning(b *testing.B) {
	shapes := []struct {
		name                  string
		tight, noGood, pinned bool
	}{
		{name: "loose"},
		{name: "loose-without-good", noGood: true},
		{name: "tight", tight: true},
		{name: "tight-without-good", tight: true, noGood: true},
		{name: "tight-and-pinned", tight: true, noGood: true, pinned: true},
	}
	for _, crates := range []int{250, 1000, 4000} {
		for _, shape := range shapes {
			b.Run(fmt.Sprintf("%d/%s", crates, shape.name), func(b *testing.B) {
				project := &metered{model: largeModel(crates, shape.tight)}
				if shape.pinned { // every other crate needs the first, so every move to a newer release fails deep down
					project.Needs[0].Requirement = "<=" + project.Crates[0].Version(project.Crates[0].Bad)
				}
				var good *lockfile.File
				if !shape.noGood {
					good = project.GoodLock()
				}
				for b.Loop() {
					project.trials = nil
					result, err := search.Run(b.Context(), project, search.Options{Bad: project.BadLock(), Good: good})
					if err != nil {
						b.Fatal(err)
					}
					if wrong := project.faultsOf(result); len(wrong) > 0 {
						b.Fatal(wrong)
					}
				}
				b.ReportMetric(float64(len(project.trials)), "builds")
				b.ReportMetric(float64(project.peak)/1e6, "peak-MB")
			})
		}
	}
}
