package rebuild

import "context"

// SandboxFlags carries two options from the command line, for which query.BisectOptions has no fields yet.
type SandboxFlags struct {
	NoSandbox bool
	Env       []string
}

type flagsKey struct{}

// In returns a context from which Run takes the flags.
func (f SandboxFlags) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, flagsKey{}, f)
}
