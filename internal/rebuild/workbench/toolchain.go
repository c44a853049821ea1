package workbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// Toolchain is the compiler that a project is built with.
type Toolchain struct {
	Version string // as `rustc -V` prints it
	Release string // its number alone
	Env     []string

	commit, host string
	sysroot      string
}

// neverInstall keeps rustup from downloading a toolchain that a project or a run names.
const neverInstall = "RUSTUP_AUTO_INSTALL=0"

// FindToolchain returns the toolchain of a name, or with no name the one that applies in a folder.
func FindToolchain(ctx context.Context, folder, name string) (Toolchain, error) {
	if _, err := exec.LookPath("cargo"); err != nil {
		return Toolchain{}, errors.New("cargo is not on the PATH; install Rust from https://rustup.rs")
	}
	usual, err := askRustc(ctx, folder, nil)
	switch {
	case name == "" && err != nil:
		return usual, fmt.Errorf("the toolchain for %s cannot be run (%w); "+
			"install it with `rustup toolchain install` there, or name another with --toolchain", folder, err)
	case name == "" || err == nil && usual.answersTo(name):
		return usual, nil
	}
	if _, err := exec.LookPath("rustup"); err == nil {
		if named, err := askRustc(ctx, folder, []string{"RUSTUP_TOOLCHAIN=" + name}); err == nil {
			return named, nil
		}
	}
	install := "rustup toolchain install " + name
	if commitHash.MatchString(name) {
		install = "rustup-toolchain-install-master " + name
	}
	return Toolchain{}, fmt.Errorf("the toolchain %s is not installed; run `%s`, or name another with --toolchain",
		name, install)
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)

func (t Toolchain) answersTo(name string) bool {
	_, channel, _ := strings.Cut(t.Release, "-")
	channel, _, _ = strings.Cut(cmp.Or(channel, "stable"), ".")
	return name == t.Release || name == t.commit || name == channel
}

func askRustc(ctx context.Context, folder string, env []string) (Toolchain, error) {
	env = append(env, neverInstall)
	described, err := output(ctx, folder, env, "rustc", "-vV")
	if err != nil {
		return Toolchain{}, err
	}
	sysroot, err := output(ctx, folder, env, "rustc", "--print", "sysroot")
	if err != nil {
		return Toolchain{}, err
	}
	t := Toolchain{sysroot: strings.TrimSpace(sysroot)}
	t.Version, _, _ = strings.Cut(described, "\n")
	for line := range strings.Lines(described) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "release":
			t.Release = value
		case "commit-hash":
			t.commit = value
		case "host":
			t.host = value
		}
	}
	// rustup's overrides go by the folder, so a copy would lose them. It takes a path for a toolchain's name.
	t.Env = []string{neverInstall, "RUSTUP_TOOLCHAIN=" + t.sysroot}
	return t, nil
}
