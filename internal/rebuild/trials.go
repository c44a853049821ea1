package rebuild

import (
	"cmp"
	"context"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/rebuild/workbench"
	"depgraph/query/answer"
)

// journalled is the project as a search sees it: a bench whose builds are counted, shown and remembered.
type journalled struct {
	*workbench.Bench
	journal   *journal
	progress  answer.BisectProgress
	maxBuilds int
	confined  bool // in a sandbox that the user could open

	trials  []finishedTrial
	builds  int
	stopped bool // by maxBuilds
	doubted bool // the sandbox has been named as a possible cause
}

// finishedTrial is a run of the command that has been made.
type finishedTrial struct {
	answer.BisectTrial
	result   workbench.Result
	lockfile lockfile.Fingerprint
	replayed bool
}

// experiment is a run of the command that is still to be made.
type experiment struct {
	key     lockfile.Fingerprint // under which the journal keeps it; empty for a run that is always made anew
	trial   answer.BisectTrial
	left    int
	private bool // nothing of its output may be shown or kept
	build   func(context.Context) (workbench.Result, error)
}

// Build implements search.Project.
func (p *journalled) Build(ctx context.Context, trial search.Trial) (search.Outcome, error) {
	result, err := p.run(ctx, experiment{
		key:   trial.Lockfile.Fingerprint(),
		trial: trial.Answer(),
		left:  trial.Left,
		build: func(ctx context.Context) (workbench.Result, error) { return p.Bench.Build(ctx, trial.Lockfile) },
	})
	return result.Outcome, err
}

func (p *journalled) run(ctx context.Context, e experiment) (workbench.Result, error) {
	if result, ok := p.journal.replay(e.key); ok {
		p.addTrial(e, result, true)
		return result, nil
	}
	if p.maxBuilds > 0 && p.builds == p.maxBuilds {
		p.stopped = true
		return workbench.Result{}, search.Stop(answer.Remark{Kind: answer.OutOfBuilds, Count: p.builds, Left: e.left + 1})
	}
	p.builds++
	p.progress.Began(len(p.trials)+1, e.left, e.trial)
	result, err := e.build(ctx)
	if err != nil {
		return result, err
	}
	shown := result
	if e.private {
		shown.Outcome = search.Outcome{Status: result.Status}
	}
	p.progress.Ended(shown.Status, cmp.Or(shown.Reason, shown.Failure.Signature))
	p.addTrial(e, shown, false)
	if len(p.trials) == 1 && p.confined && result.Signs != (workbench.Signs{}) { // a search may take hours
		p.progress.Say(answer.Remark{Kind: answer.SomethingMissing})
	}
	if e.key == "" {
		return result, nil
	}
	return result, p.journal.add(journalLine{Lockfile: e.key, Result: result})
}

func (p *journalled) addTrial(e experiment, result workbench.Result, replayed bool) {
	e.trial.Moved = answer.List(e.trial.Moved)
	e.trial.Base = cmp.Or(e.trial.Base, answer.OnProject)
	e.trial.Outcome = result.Status
	e.trial.Message = answer.Nullable(cmp.Or(result.Failure.Message, result.Reason))
	p.trials = append(p.trials, finishedTrial{BisectTrial: e.trial, result: result, lockfile: e.key, replayed: replayed})
}

// addTrialsTo lists the trials in a result, and counts them.
func (p *journalled) addTrialsTo(result *answer.BisectResult) {
	for _, trial := range p.trials {
		result.Trials = append(result.Trials, trial.BisectTrial)
		if trial.replayed {
			result.Resumed++
		} else {
			result.Builds++
		}
	}
}
