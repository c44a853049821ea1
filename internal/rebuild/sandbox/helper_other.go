//go:build !linux

package sandbox

import "errors"

func confineAndExec(task, []string) error { return errors.New("only Linux has Landlock and seccomp") }
