package history

import (
	"maps"
	"slices"
	"time"

	"depgraph/internal/crate"
	"depgraph/query/answer"
)

// timeline lists a project's runs by job. It marks those in which a flaky test failed, and no break did.
func (p *project) timeline() answer.Project {
	flaky := map[int64]bool{}
	for _, test := range p.flaky {
		for _, id := range test.Runs {
			flaky[id] = true
		}
	}
	for _, b := range p.breaks {
		for _, id := range b.Runs {
			delete(flaky, id)
		}
	}
	result := p.result
	result.Jobs = make([]answer.JobTimeline, len(p.jobs))
	crates := map[string]bool{}
	for i, j := range p.jobs {
		result.Jobs[i].Name = j.name
		for _, b := range j.builds {
			if crate.IsName(b.Subject.Name) {
				crates[b.Subject.Name] = true
			}
			result.Jobs[i].Runs = append(result.Jobs[i].Runs, answer.TimelineRun{
				ID:        int64(b.ID),
				StartedAt: b.start(),
				Round:     b.round.number,
				Outcome:   string(b.Outcome),
				Flaky:     flaky[int64(b.ID)],
				URL:       b.URL,
			})
		}
	}
	result.Crates = answer.List(slices.Sorted(maps.Keys(crates)))
	return result
}

func (b *build) start() time.Time { return b.StartedAt.UTC().Truncate(time.Second) }

func (b *build) dated() *answer.DatedRun {
	return &answer.DatedRun{
		ID:        int64(b.ID),
		Job:       b.Job,
		StartedAt: b.start(),
		Commit:    answer.Nullable(b.Commit),
		Rustc:     answer.Nullable(b.Rustc),
		Runner:    answer.Nullable(b.Runner),
		URL:       answer.Nullable(b.URL),
	}
}

func idsOf(builds []*build) []int64 {
	ids := make([]int64, len(builds))
	for i, b := range builds {
		ids[i] = int64(b.ID)
	}
	return ids
}
