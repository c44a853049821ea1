// Package sandbox confines a command. The command has no network, reads only the system's programs and libraries and
// what it is given, and writes only where it is allowed to.
//
// Linux has two ways, bubblewrap and Landlock with seccomp, and macOS has sandbox-exec. Each turns a Box into a command
// line, and none is used before it has been seen to work.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// system is what compilers and linkers need of the machine. It is a list of what to show and not of what
// to hide, since a socket such as Docker's can be used even on a read-only file system.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/opt", "/nix/store",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
	"/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/gitconfig", "/etc/gitattributes",
	"/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/hosts", "/etc/localtime", "/etc/os-release",
}

// IsSystem reports whether a path belongs to the system, so that every box shows it.
func IsSystem(path string) bool {
	holdsIt := func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }
	return slices.ContainsFunc(system, holdsIt) || holdsIt("/dev") || holdsIt("/proc")
}

// Box says what a command may see. Every path is absolute, and is the same inside as outside.
type Box struct {
	Folder   string   // where the command starts
	ReadOnly []string // files and folders; those that do not exist are passed over
	Writable []string // folders

	// Wide lets the command read every file. On Linux it also kills a process that opens an IPv4 socket,
	// so that a need for the network cannot go unnoticed.
	Wide bool
}

// Kind is a way of confining a command.
type Kind string

// The kinds.
const (
	None       Kind = ""
	Bubblewrap Kind = "bubblewrap"
	Landlock   Kind = "Landlock"
	Seatbelt   Kind = "sandbox-exec"
)

// kindsBySystem lists the better kind first. Bubblewrap gives a command its own /tmp and loopback network.
var kindsBySystem = map[string][]Kind{
	"linux":  {Bubblewrap, Landlock},
	"darwin": {Seatbelt},
}

// Find returns the best kind that works on this machine, or else an error that says why each does not.
func Find(ctx context.Context) (Kind, error) {
	var reasons []string
	for _, kind := range kindsBySystem[runtime.GOOS] {
		err := kind.Probe(ctx)
		if err == nil {
			return kind, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", kind, err))
	}
	if len(reasons) == 0 {
		return None, errors.New("depgraph has none for " + runtime.GOOS)
	}
	return None, errors.New(strings.Join(reasons, "; "))
}

// Command returns the command line that runs a command in a box. The caller must start it in the box's
// folder, and with no more environment than the command may see.
func (k Kind) Command(box Box, command []string) ([]string, error) {
	switch k {
	case Bubblewrap:
		return bubblewrapCommand(box, command)
	case Landlock:
		return helperCommand(task{Landlock: true, Box: box}, command)
	case Seatbelt:
		return seatbeltCommand(box, command), nil
	default:
		return command, nil
	}
}

// HidesNames reports whether a file outside the box seems not to exist. Under the other kinds it cannot be opened.
func (k Kind) HidesNames() bool { return k == Bubblewrap }
