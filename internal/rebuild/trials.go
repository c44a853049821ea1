package rebuild

import (
	"cmp"
	"context"
	"fmt"

	"depgraph/internal/plural"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/rebuild/workbench"
)

// journalled is the project as a search sees it: a bench whose builds are counted, shown and remembered.
type journalled struct {
	*workbench.Bench
	journal   *journal
	progress  Progress
	maxBuilds int
	confined  bool // in a sandbox that the user could open

	trials  []Trial
	builds  int
	stopped bool // by maxBuilds
	doubted bool // the sandbox has been named as a possible cause
}

// experiment is a run of the command that is still to be made.
type experiment struct {
	key     lockfile.Fingerprint // under which the journal keeps it; empty for a run that is always made anew
	purpose string
	left    int
	private bool // nothing of its output may be shown or kept
	build   func(context.Context) (workbench.Result, error)
}

// Build implements search.Project.
func (p *journalled) Build(ctx context.Context, trial search.Trial) (search.Outcome, error) {
	result, err := p.run(ctx, experiment{
		key:     trial.Lockfile.Fingerprint(),
		purpose: trial.Purpose,
		left:    trial.Left,
		build:   func(ctx context.Context) (workbench.Result, error) { return p.Bench.Build(ctx, trial.Lockfile) },
	})
	return result.Outcome, err
}

func (p *journalled) run(ctx context.Context, e experiment) (workbench.Result, error) {
	if result, ok := p.journal.replay(e.key); ok {
		p.trials = append(p.trials,
			Trial{Purpose: e.purpose, Outcome: result.Outcome, lockfile: e.key, signs: result.Signs, replayed: true})
		return result, nil
	}
	if p.maxBuilds > 0 && p.builds == p.maxBuilds {
		p.stopped = true
		return workbench.Result{}, search.Stop(fmt.Sprintf("--max-builds stopped it after %s, with about %d to go; "+
			"the same command goes on from here.", plural.Count(p.builds, "build"), e.left+1))
	}
	p.builds++
	p.progress.Began(len(p.trials)+1, e.left, e.purpose)
	result, err := e.build(ctx)
	if err != nil {
		return result, err
	}
	shown := result.Outcome
	if e.private {
		shown = search.Outcome{Status: result.Status}
	}
	p.progress.Ended(string(shown.Status), cmp.Or(shown.Reason, shown.Failure.Signature))
	p.trials = append(p.trials, Trial{Purpose: e.purpose, Outcome: shown, lockfile: e.key, signs: result.Signs})
	if len(p.trials) == 1 && p.confined && result.Signs != (workbench.Signs{}) { // a search may take hours
		p.progress.Say("Something was missing or refused. If that is not the failure you mean, " + sandboxRemedy)
	}
	if e.key == "" {
		return result, nil
	}
	return result, p.journal.add(journalLine{Lockfile: e.key, Result: result})
}

// resumed returns how many of the trials came from the journal.
func (p *journalled) resumed() int {
	count := 0
	for _, trial := range p.trials {
		if trial.replayed {
			count++
		}
	}
	return count
}
