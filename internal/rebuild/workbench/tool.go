package workbench

import (
	"bytes"
	"context"
	"os/exec"
	"strings"

	"depgraph/internal/secret"
)

// toolError is a program's own account of why it failed.
type toolError struct{ printed string }

// Error returns the error lines alone, as one line.
func (e toolError) Error() string {
	const longest = 600
	printed := secret.MaskString(e.printed)
	if start := strings.Index(printed, "error:"); start >= 0 {
		printed = printed[start+len("error:"):]
	}
	printed = strings.Join(strings.Fields(strings.ReplaceAll(printed, "Caused by:", ":")), " ")
	printed = strings.ReplaceAll(printed, " : ", ": ")
	if len(printed) > longest {
		return strings.ToValidUTF8(printed[:longest], "") + "..."
	}
	return printed
}

// output runs cargo, rustc or git, and returns its standard output.
func output(ctx context.Context, folder string, env []string, program string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = folder
	command.Env = append(append(command.Environ(), env...), "CARGO_TERM_COLOR=never")
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.WaitDelay = gracePeriod
	err := command.Run()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil && stderr.Len() > 0 {
		return "", toolError{printed: stderr.String()}
	}
	return stdout.String(), err
}
