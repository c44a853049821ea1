package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"depgraph/internal/advice"
	"depgraph/internal/crate"
	"depgraph/internal/history"
	"depgraph/internal/run"
	"depgraph/internal/store"
)

func newHistoryResult(ctx context.Context, db *store.DB, projects []*history.Project) (HistoryResult, error) {
	breaks, err := listBreaks(ctx, db, projects)
	result := HistoryResult{Breaks: breaks, Flaky: []FlakyTest{}, Notes: []string{}}
	for _, p := range projects {
		result.Projects = append(result.Projects, newProject(p))
		for _, flaky := range p.Flaky {
			result.Flaky = append(result.Flaky, FlakyTest{
				Subject:    p.Name,
				Test:       flaky.Test,
				Failures:   len(flaky.Failures),
				Tries:      flaky.Runs,
				Jobs:       flaky.Jobs,
				LastFailed: startOf(flaky.Failures[len(flaky.Failures)-1]),
				Runs:       idsOf(flaky.Failures),
			})
		}
	}
	return result, err
}

func listBreaks(ctx context.Context, db *store.DB, projects []*history.Project) ([]Break, error) {
	type entry struct {
		*history.Break
		project string
	}
	var entries []entry
	for _, p := range projects {
		for _, b := range p.Breaks {
			entries = append(entries, entry{Break: b, project: p.Name})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return history.CompareBreaks(a.Break, b.Break) })
	breaks := make([]Break, len(entries))
	for i, e := range entries {
		breaks[i] = newBreak(e.project, e.Break)
		if e.Ended == nil && len(e.Suspects) > 0 {
			lock, err := db.LockfileOf(ctx, e.LastBad())
			if err != nil {
				return nil, err
			}
			breaks[i].advise(e.Break, lock)
		}
	}
	return breaks, nil
}

func newBreak(project string, b *history.Break) Break {
	result := Break{
		Subject:     project,
		Jobs:        b.Jobs,
		Tests:       list(b.Tests),
		Failing:     nullable(b.Failing.String()),
		Installing:  nullable(b.Tool.Name),
		Signature:   b.Signature,
		Message:     b.Message,
		FirstBad:    startOf(b.FirstBad()),
		LastBad:     startOf(b.LastBad()),
		Bad:         *newDatedRun(cmp.Or(b.Compared, b.FirstBad())),
		Dormant:     b.Dormant,
		Runs:        idsOf(b.Failures),
		Changed:     string(b.Changed),
		AlsoChanged: []string{},
		Reason:      b.Reason,
		Suspects:    []Suspect{},
		Unseen:      b.Unseen,
	}
	if b.Tool.Name != "" && b.Ended == nil && b.LastBad().Failure.Cause != run.InEnvironment {
		result.Install = new(advice.LockedInstall(b.Tool).Command)
	}
	if b.LastGood != nil {
		result.Good = newDatedRun(b.LastGood)
		result.LastGood = &result.Good.StartedAt
	}
	if b.Ended != nil {
		result.End = newDatedRun(b.Ended)
		result.Ended = &result.End.StartedAt
	}
	for _, change := range b.AlsoChanged {
		result.AlsoChanged = append(result.AlsoChanged, string(change))
	}
	for _, s := range b.Suspects {
		result.Suspects = append(result.Suspects, Suspect{
			Crate:     s.Crate,
			From:      nullable(s.From),
			To:        s.To,
			Rank:      s.Rank,
			Reason:    s.Reason,
			RuledOut:  s.RuledOut,
			Proven:    s.Proven,
			AlsoBroke: list(s.AlsoBroke),
			EndedAt:   nullable(s.EndedAt),
		})
	}
	return result
}

func newDatedRun(r *run.Run) *DatedRun {
	return &DatedRun{
		ID:        int64(r.ID),
		Job:       r.Job,
		StartedAt: startOf(r),
		Commit:    nullable(r.Commit),
		Rustc:     nullable(r.Rustc),
		Runner:    nullable(r.Runner),
		URL:       nullable(r.URL),
	}
}

func newProject(p *history.Project) Project {
	// A run is flaky when a flaky test failed in it, and no break did.
	flaky := map[*run.Run]bool{}
	for _, test := range p.Flaky {
		for _, r := range test.Failures {
			flaky[r] = true
		}
	}
	for _, b := range p.Breaks {
		for _, r := range b.Failures {
			delete(flaky, r)
		}
	}
	project := Project{
		Subject:       p.Name,
		Branch:        nullable(p.Branch),
		Jobs:          []JobTimeline{},
		PullRequests:  p.PullRequests,
		OtherBranches: p.OtherBranches,
	}
	crates := map[string]bool{}
	for _, j := range p.Jobs {
		timeline := JobTimeline{Name: j.Name, Runs: make([]TimelineRun, len(j.Runs))}
		for i, r := range j.Runs {
			if crate.IsName(r.Subject.Name) {
				crates[r.Subject.Name] = true
			}
			timeline.Runs[i] = TimelineRun{
				ID:        int64(r.ID),
				StartedAt: startOf(r.Run),
				Round:     r.Round,
				Outcome:   string(r.Outcome),
				Flaky:     flaky[r.Run],
				URL:       r.URL,
			}
		}
		project.Jobs = append(project.Jobs, timeline)
	}
	project.Crates = list(slices.Sorted(maps.Keys(crates)))
	return project
}

func startOf(r *run.Run) time.Time { return r.StartedAt.UTC().Truncate(time.Second) }

func idsOf(runs []*run.Run) []int64 {
	ids := make([]int64, len(runs))
	for i, r := range runs {
		ids[i] = int64(r.ID)
	}
	return ids
}
