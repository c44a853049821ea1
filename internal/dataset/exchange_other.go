//go:build !linux && !darwin

package dataset

import "errors"

// exchange fails, since this system cannot swap two folders atomically.
func exchange(_, _ string) error { return errors.ErrUnsupported }
