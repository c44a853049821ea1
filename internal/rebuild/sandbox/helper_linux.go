package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// leastLandlockABI is the first that keeps a command from truncating files. It came with Linux 6.2.
const leastLandlockABI = 3

var (
	// kernelFiles describe the machine. Landlock keeps the environment and memory of other processes out of /proc.
	kernelFiles = []string{"/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm"}
	devices     = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
)

// confineAndExec restricts this process and replaces it with a command. It returns only if it fails.
func confineAndExec(t task, command []string) error {
	runtime.LockOSThread() // capabilities and the filter belong to a thread, which must be the one to call exec
	if t.Landlock {
		if err := restrictFiles(t.Box); err != nil {
			return err
		}
	}
	if err := dropPrivileges(); err != nil {
		return fmt.Errorf("privileges cannot be dropped: %w", err)
	}
	if err := restrictSystemCalls(t.Box.Wide); err != nil {
		return fmt.Errorf("seccomp cannot be used: %w", err)
	}
	err := unix.Exec(command[0], command, os.Environ())
	return fmt.Errorf("%s cannot be started: %w", command[0], err)
}

func restrictFiles(box Box) error {
	// Asked for its best effort, the library would silently do nothing on an old kernel.
	if abi, _ := landlocksys.LandlockGetABIVersion(); abi < leastLandlockABI {
		return fmt.Errorf("it is switched off, or Linux is older than 6.2 (ABI %d)", max(abi, 0))
	}
	rules := []landlock.Rule{
		landlock.RWDirs(box.Writable...).WithRefer(),
		landlock.RWFiles(devices...).IgnoreIfMissing(),
	}
	readable := slices.Concat(system, kernelFiles, box.ReadOnly)
	if box.Wide {
		readable = []string{"/"}
	}
	for _, path := range readable {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.RODirs(path))
		} else if err == nil {
			rules = append(rules, landlock.ROFiles(path))
		}
	}
	return landlock.V11.BestEffort().Restrict(rules...)
}

// dropPrivileges matters to root, as in a container, whose capabilities reach past Landlock.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
