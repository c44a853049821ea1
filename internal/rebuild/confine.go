package rebuild

import (
	"context"
	"errors"
	"fmt"

	"depgraph/internal/rebuild/sandbox"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/rebuild/workbench"
	"depgraph/query/answer"
)

// findSandbox is replaced by the tests that need a machine without one.
var findSandbox = sandbox.Find

// chooseSandbox confines the trials unless told not to. Where nothing can, they keep to the project's own versions.
func (j *job) chooseSandbox(ctx context.Context) error {
	if j.Run != nil {
		j.Sandbox = true // it is a stranger's code
	}
	if j.NoSandbox && j.Sandbox {
		return errors.New("--no-sandbox cannot go with --sandbox or --run, which always build in the sandbox")
	}
	if j.NoSandbox {
		return nil
	}
	j.sandbox, j.unconfinable = findSandbox(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case j.unconfinable != nil && j.Sandbox:
		return fmt.Errorf("no sandbox works on this machine (%w); use Linux 6.2 or later, "+
			"or install bubblewrap and allow it user namespaces", j.unconfinable)
	case j.unconfinable != nil:
		j.Progress.Say(answer.Remark{Kind: answer.NoSandbox, Detail: j.unconfinable.Error()})
	}
	return nil
}

// noteConfinement says where the sandbox, or the lack of one, has limited an answer.
func (j *job) noteConfinement(found *search.Result, p *journalled) {
	if p.HeldBack {
		j.note(answer.Remark{Kind: answer.HeldBack})
	}
	if !p.confined || len(p.trials) == 0 || p.doubted {
		return
	}
	first := p.trials[0]
	lacksSomething := first.result.Signs != workbench.Signs{} || first.Outcome == answer.TrialUntestable
	if found.Verdict == answer.BisectPasses || found.Verdict == answer.BisectInconclusive && lacksSomething {
		j.note(answer.Remark{Kind: answer.RanInSandbox})
	}
}
