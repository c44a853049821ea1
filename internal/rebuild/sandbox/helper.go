package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
)

// Landlock and seccomp bind the process that asks for them, and Go can run no code between fork and exec. So this
// program starts itself again as a helper, which confines itself and then becomes the command. The probe is a
// helper too. It is all done in init, so that it works in any program that imports this package.

// helperFlag is a helper's first argument. The second is its task, and the rest are the command.
const helperFlag = "--depgraph-sandbox-helper"

// statusCannotRun is what a shell exits with when it cannot run a command.
const statusCannotRun = 126

// task is what a helper is to do.
type task struct {
	Probe    *probe // if set, it makes these attempts and does nothing else
	Landlock bool   // restrict files as well as system calls
	Box      Box
}

func helperCommand(t task, command []string) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(t)
	return append([]string{self, helperFlag, string(encoded)}, command...), err
}

func init() {
	if len(os.Args) < 3 || os.Args[1] != helperFlag {
		return
	}
	if err := runHelper(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(statusCannotRun)
	}
	os.Exit(0)
}

func runHelper(encoded string, command []string) error {
	var t task
	if err := json.Unmarshal([]byte(encoded), &t); err != nil {
		return err
	}
	if t.Probe != nil {
		return t.Probe.attempt()
	}
	return confineAndExec(t, command)
}
