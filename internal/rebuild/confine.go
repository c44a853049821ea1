package rebuild

import (
	"context"
	"errors"
	"fmt"

	"depgraph/internal/rebuild/sandbox"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/rebuild/workbench"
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
		j.Progress.Say(fmt.Sprintf("No sandbox works on this machine (%v), "+
			"so only the versions in the project's own lockfiles are built.", j.unconfinable))
	}
	return nil
}

// noteConfinement says where the sandbox, or the lack of one, has limited an answer.
func (j *job) noteConfinement(found *search.Result, p *journalled) {
	if p.HeldBack {
		j.notes = append(j.notes, "No sandbox works on this machine, so only the versions in the project's lockfile "+
			"and in the good one were built. --no-sandbox goes further, and runs other releases' code unconfined.")
	}
	if !p.confined || len(p.trials) == 0 || p.doubted {
		return
	}
	first := p.trials[0]
	lacksSomething := first.signs != workbench.Signs{} || first.Outcome.Status == search.Untestable
	if found.Verdict == search.Passes || found.Verdict == search.Inconclusive && lacksSomething {
		j.notes = append(j.notes, "It ran in the sandbox, without the network, your other files and most of the "+
			"environment. If it ends otherwise outside, "+sandboxRemedy)
	}
}

const sandboxRemedy = "let a variable in with --env NAME, or build unconfined with --no-sandbox."
