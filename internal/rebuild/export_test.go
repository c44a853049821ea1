package rebuild

import (
	"context"
	"errors"
	"testing"

	"depgraph/internal/rebuild/sandbox"
)

// WithoutSandbox makes this machine seem one where nothing can confine a build.
func WithoutSandbox(t *testing.T) {
	findSandbox = func(context.Context) (sandbox.Kind, error) { return sandbox.None, errors.New("there is none") }
	t.Cleanup(func() { findSandbox = sandbox.Find })
}
