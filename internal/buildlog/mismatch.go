package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/run"
)

// A published crate has compiled for its author. So where no other crate is involved, these errors in it
// are the compiler's doing. The forms are in the notation of match.Form.
var (
	errorsOfOldRust = []string{
		"error[E0015]", "*is not yet stable as a const fn", "error[E0723]", "error: prefix '*' is unknown",
		"error: expected *, found ", "error: unknown start of token", "error[E0433]: failed to resolve: could not find * in 'core'",
		"*unresolved import* 'std::", "*unresolved import* 'core::", "*unresolved import* 'alloc::", "* in 'std'$",
		"* in module 'std::", "* in module 'core::", "*cannot find function 'size_of", "*cannot find function 'align_of",
		"error[E0599]: * found for enum 'Option", "error[E0599]: * found for enum 'Result", "error[E0599]: * found for enum 'std::",
		"error[E0599]: * found for struct 'std::", "error[E0599]: * found for struct 'Vec<", "error[E0599]: * found for type '",
		"error[E0599]: * found for reference '&str'", "error[E0599]: * found for reference '&[",
		"*the 'cargo::' syntax for build script output", "*unsupported output in build script",
		"*inimum supported rustc version", "*inimum supported Rust version", "*requires Rust 1.", "*requires at least Rust",
	}
	errorsOfOldCrates = []string{
		"error[E0635]", "error[E0557]", "error[E0522]", "error[E0512]", "error[E0713]", "error[E0793]", "error[E0282]",
		"error[E0283]", "error[E0034]", "error[E0499]", "error[E0502]", "error[E0503]", "error[E0506]", "error[E0642]",
		"*cannot find macro 'llvm_asm", "*cannot find macro 'asm'", "* in crate 'proc_macro'", "*unresolved import 'proc_macro::",
		"*incompatible with current versions of Rust",
	}
)

// featureOnStable begins the error for a #![feature] that a stable or beta toolchain meets.
const featureOnStable = "error[E0554]"

// MismatchOf says whether the toolchain or the crate is behind. It goes by the diagnosis alone,
// so that it also serves runs whose logs were not kept.
func MismatchOf(f *run.Failure) run.Mismatch {
	hasTrigger := slices.ContainsFunc(f.Implicated, func(i run.Implicated) bool { return i.Role == run.Trigger })
	switch {
	case f.Label == run.NeedsNightlyLabel, match.Is(f.Message, featureOnStable):
		return run.NeedsNightly
	case f.Kind == run.RustVersion, f.Label == run.OldCargoLabel, NeedsNewerCargo(f.Message), match.Is(f.Message, "error[E0658]"):
		return run.RustTooOld
	case f.Cause != run.InDependency, hasTrigger, len(f.Leads) > 0:
		return run.NoMismatch
	case f.Kind == run.Manifest, match.Is(f.Message, errorsOfOldRust...):
		return run.RustTooOld
	case match.Is(f.Message, errorsOfOldCrates...):
		return run.CrateTooOld
	}
	return run.NoMismatch
}

// NeedsNewerRust reports whether a dependency's signature says that rustc or cargo was too old for it.
func NeedsNewerRust(signature string) bool {
	_, withoutCrate, _ := strings.Cut(signature, ": ")
	return strings.Contains(signature, "requires rustc ") || NeedsNewerCargo(signature) || NeedsNewerCargo(withoutCrate)
}

// NeedsNightly reports whether a signature says that only a nightly toolchain would do.
func NeedsNightly(signature string) bool { return strings.Contains(signature, featureOnStable) }

// NeedsNewerCargo reports whether a failure's message is of a manifest that is newer than the cargo that read it.
func NeedsNewerCargo(message string) bool {
	e := dialect.Recognise(message)
	return e.Type == dialect.Cause && e.Message == dialect.SomeManifest
}
