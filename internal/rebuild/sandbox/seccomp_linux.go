package sandbox

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// The fields of the kernel's struct seccomp_data. Of an argument it is the low half, on a little-endian machine.
var (
	loadNumber       = bpf.LoadAbsolute{Off: 0, Size: 4}
	loadArchitecture = bpf.LoadAbsolute{Off: 4, Size: 4}
	loadArgument0    = bpf.LoadAbsolute{Off: 16, Size: 4}
	loadArgument1    = bpf.LoadAbsolute{Off: 24, Size: 4}
)

var (
	allow = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	deny  = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)}
	kill  = bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS}
)

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// x32Bit marks the calls of amd64's second numbering.
const x32Bit = 0x4000_0000

// restrictSystemCalls closes what Landlock leaves open on most kernels: sockets other than TCP's, and the keyring.
//
// The filter is written out because it must deny the calls of another architecture, which go-seccomp-bpf allows.
func restrictSystemCalls(killOnIPv4 bool) error {
	architecture, known := architectures[runtime.GOARCH]
	if !known {
		return errors.New("depgraph has no filter for " + runtime.GOARCH)
	}
	onIPv4 := deny
	if killOnIPv4 {
		onIPv4 = kill
	}
	program, err := bpf.Assemble(slices.Concat(
		[]bpf.Instruction{loadArchitecture},
		when(bpf.JumpNotEqual, architecture, deny),
		[]bpf.Instruction{loadNumber},
		when(bpf.JumpBitsSet, x32Bit, deny),
		when(bpf.JumpEqual, unix.SYS_IO_URING_SETUP, deny), // it can open sockets too
		when(bpf.JumpEqual, unix.SYS_KEYCTL, deny),
		when(bpf.JumpEqual, unix.SYS_ADD_KEY, deny),
		when(bpf.JumpEqual, unix.SYS_REQUEST_KEY, deny),
		when(bpf.JumpEqual, unix.SYS_SOCKET,
			loadArgument0, skipNextUnless(bpf.JumpEqual, unix.AF_INET), onIPv4, deny),
		// Rust starts programs over a pair of sockets. Only a pair for datagrams could also send elsewhere.
		when(bpf.JumpEqual, unix.SYS_SOCKETPAIR,
			loadArgument1, skipNextUnless(bpf.JumpBitsSet, unix.SOCK_DGRAM), deny, allow),
		[]bpf.Instruction{allow},
	))
	if err != nil {
		return err
	}
	filter := make([]unix.SockFilter, len(program))
	for i, raw := range program {
		filter[i] = unix.SockFilter{Code: raw.Op, Jt: raw.Jt, Jf: raw.Jf, K: raw.K}
	}
	header := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	//nolint:gosec // the kernel takes the filter by its address
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return errno
	}
	return nil
}

// when runs some instructions if the loaded value passes a test. They must end by returning.
func when(test bpf.JumpTest, value uint32, then ...bpf.Instruction) []bpf.Instruction {
	return append([]bpf.Instruction{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}}, then...)
}

func skipNextUnless(test bpf.JumpTest, value uint32) bpf.Instruction {
	return bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}
}
