package workbench

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/rebuild/catalog"
)

// buildVariables matches the variables that a confined build gets unasked. They change what is built, and hold no secret.
var buildVariables = anyOf(
	`PATH|LANG|LC_\w+|TZ|USER|CI`,
	`RUSTFLAGS|RUSTDOCFLAGS|RUSTC_BOOTSTRAP|RUST_(BACKTRACE|MIN_STACK|TEST_THREADS)`,
	`CARGO_(BUILD|PROFILE|TARGET|UNSTABLE|RESOLVER|ENCODED)_\w+|CARGO_INCREMENTAL|CARGO_REGISTRIES_\w+_INDEX`,
	`CC|CXX|AR|(C|CXX|CPP|LD)FLAGS|(LD_)?LIBRARY_PATH|CPATH|PKG_CONFIG_PATH|LIBCLANG_PATH|SDKROOT`,
)

// gitVariables matches what git sets for a hook, and would lead a trial's git to the real repository.
var gitVariables = anyOf(`GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)`)

// sessionVariables matches those that differ from one terminal to the next, and so must not start a search afresh.
var sessionVariables = anyOf(
	`_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|STY|WINDOW|WINDOWID|GPG_TTY|DISPLAY|DEPGRAPH_\w+`,
	`(SSH|TMUX|TERM|XDG_SESSION|DBUS_SESSION|ITERM|KITTY|WEZTERM|ALACRITTY|GNOME_TERMINAL|KONSOLE|VSCODE|WT)(_\w+)?`,
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)$`)
}

func variableName(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}

// inherited returns the user's variables that a run of the command gets.
func (b *Bench) inherited(level confinement) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name := variableName(variable)
		isLetIn := level != confined || buildVariables.MatchString(name) || slices.Contains(b.options.PassEnv, name)
		return !isLetIn || gitVariables.MatchString(name)
	})
}

// environment returns the variables for one run of the command, which has temporary folders of its own.
func (b *Bench) environment(level confinement, temp, home string) []string {
	var env []string
	for _, variable := range b.inherited(level) {
		env = append(env, b.relocate(variable))
	}
	cargoHome := catalog.Home()
	if level == confined {
		cargoHome = b.builder.at(cargoHome)
		env = append(env, "HOME="+home, "GIT_CONFIG_NOSYSTEM=1")
	}
	if level != unconfined {
		// A wrapper such as sccache could not reach its server.
		env = append(env, "CARGO_NET_OFFLINE=true", "RUSTC_WRAPPER=")
	}
	target := b.builder.at(b.project.targetPath())
	return slices.Concat(env, b.project.Toolchain.Env, b.options.Env, []string{
		"CARGO_HOME=" + cargoHome,
		"RUSTUP_HOME=" + rustupHome(),
		"CARGO_TARGET_DIR=" + target,
		"CARGO_BUILD_BUILD_DIR=" + target, // a configured one would write into the original
		"PWD=" + b.builder.at(b.project.Dir),
		"TMPDIR=" + temp,
		"TMP=" + temp, // on Windows
	})
}
