package run

import "depgraph/internal/crate"

// Failure is the diagnosis of a run that did not pass.
type Failure struct {
	Step       Step
	Kind       Kind
	Cause      Cause
	Label      string // of the rule that matched
	Signature  string // the error without what varies between runs
	Message    string // the error as printed
	Evidence   string // the line that shows it
	Line       int    // that line's number
	Place      string // file and line, where that is in the subject's own source
	Macro      string // the macro in which a compile error originates, without its path
	Implicated []Implicated
	// Leads are other dependencies that the error touches, the likeliest first. One that has just moved is the
	// first suspect. By itself a lead is no evidence, since the subject's own mistakes point into its dependencies too.
	Leads []crate.Package
	Tool  Tool // set where the failure is of `cargo install`, and so of no project's own build
}

// Tool is a program that `cargo install` was asked for.
type Tool struct {
	Name   string
	Origin string // its repository as cargo prints that, or empty for a registry
}

// Implicated is a dependency that a failure points at. Several can fail in one
// run, so each has its own diagnosis; a trigger has that of the package it broke.
type Implicated struct {
	Package   crate.Package
	Role      Role
	Line      int
	Kind      Kind
	Cause     Cause
	Signature string
	Message   string
}

// Cause says to whom a failure belongs.
type Cause string

// The causes.
const (
	InDependency     Cause = "dependency"
	InSubject        Cause = "subject"
	InEnvironment    Cause = "environment"
	InInfrastructure Cause = "infrastructure"
	InCompiler       Cause = "compiler"
	Unexplained      Cause = "unknown"
)

// Kind is the form that a failure takes in the log.
type Kind string

// The kinds of failure.
const (
	CompileError Kind = "compile"
	BuildScript  Kind = "build-script"
	Linker       Kind = "linker"
	Manifest     Kind = "manifest"
	RustVersion  Kind = "rust-version"
	Resolution   Kind = "resolution"
	Fetch        Kind = "fetch"
	TestFailure  Kind = "test"
	ICE          Kind = "ice"
	Other        Kind = "other"
)

// Mismatch says which of a crate and a toolchain is behind the other. The remedies are opposite.
type Mismatch string

// The mismatches.
const (
	NoMismatch   Mismatch = ""              // the error does not show one
	RustTooOld   Mismatch = "rust-too-old"  // the code uses what a later Rust brought
	CrateTooOld  Mismatch = "crate-too-old" // the code relies on what Rust has since changed
	NeedsNightly Mismatch = "needs-nightly" // the code or the command uses what no stable Rust has
)

// Role is how a failure points at a dependency.
type Role string

// The roles.
const (
	Failed  Role = "failed"  // the failure surfaced there
	Trigger Role = "trigger" // the error points at it as what broke the other
)

// The labels that mean something to more than one package.
const (
	NetworkLabel      = "network"       // the network could not be reached, which Crater counts as spurious
	MissingCargoLabel = "missing-cargo" // a tool such as pip found no cargo to run
	NeedsNightlyLabel = "needs-nightly" // a stable toolchain was given a flag of nightly's
	OldCargoLabel     = "old-cargo"     // the lockfile is in a later format than cargo reads
	ToolMismatchLabel = "tool-mismatch" // a program must have the same version as a library in the build, and has not
)

// Mentions reports whether a package is the one that an error points at, which may lack its version.
func Mentions(mention, p crate.Package) bool {
	return crate.SameName(mention.Name, p.Name) && (mention.Version == "" || mention.Version == p.Version)
}
