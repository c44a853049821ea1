package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/crate"
)

var infrastructureReasons = []string{"oom", "no-space", "timeout", "docker"}

func spuriousReport(result string) bool {
	_, reason, _ := strings.Cut(result, ":")
	return slices.Contains(infrastructureReasons, reason) || reason == "network-access" || reason == "compiler-diagnostic-change"
}

// Settle records Crater's own result, and lets it decide what the log left unknown.
func (r *Run) Settle(result string) {
	if result == "" {
		return
	}
	r.Reported = result
	class, reason, _ := strings.Cut(result, ":")
	if r.Outcome == Unknown {
		r.settleOutcome(class)
	}
	if !r.Outcome.Failed() || r.Failure.Cause != Unexplained {
		return
	}
	f := &r.Failure
	name, details, _ := strings.Cut(strings.TrimSuffix(reason, ")"), "(")
	switch {
	case slices.Contains(infrastructureReasons, name):
		f.Cause = InInfrastructure
	case name == "network-access":
		f.Cause, f.Label = InEnvironment, NetworkLabel
	case name == "ice":
		f.Cause, f.Kind = InCompiler, ICE
	case name == "compiler-error":
		f.Cause, f.Kind = InSubject, CompileError
	case name == "cargo-toml" || name == "invalid-cargo-lock":
		f.Cause, f.Kind = InSubject, Manifest
	case name == "yanked" || name == "missing-deps" || name == "broken-deps":
		f.Cause, f.Kind = InDependency, Resolution
	case name == "depends-on":
		f.Cause, f.Kind = InDependency, CompileError
		for id := range strings.SplitSeq(details, ",") {
			if p := parseCraterID(strings.TrimSpace(id)); p.Name != "" {
				f.Implicated = append(f.Implicated, Implicated{Package: p, Role: Failed, Kind: f.Kind, Cause: f.Cause,
					Signature: p.Name + ": does not compile", Message: "does not compile"})
			}
		}
	default:
		return
	}
	if f.Signature == "" {
		f.Signature, f.Message = "reported: "+reason, "reported: "+reason
	}
}

func (r *Run) settleOutcome(class string) {
	switch class {
	case "test-pass", "test-skipped":
		r.Outcome, r.Failure = Pass, Failure{}
		r.Progress = max(r.Progress, Compiled)
		if class == "test-pass" && r.Mode == "build-and-test" {
			r.Progress = TestsPassed
		}
	case "build-fail":
		r.Outcome, r.Failure.Step = BuildFail, Build
	case "test-fail":
		r.Outcome, r.Failure.Step, r.Progress = TestFail, Test, TestsStarted
	case "prepare-fail", "broken":
		r.Outcome, r.Failure.Step = PrepareFail, Prepare
	}
}

// parseCraterID reads `reg/NAME/VERSION` or `gh/ORG/REPO/COMMIT`.
func parseCraterID(id string) crate.Package {
	source, rest, _ := strings.Cut(id, "/")
	if name, version, _ := strings.Cut(rest, "/"); source == "reg" && crate.IsName(name) && crate.IsVersion(version) {
		return crate.Package{Name: name, Version: version}
	}
	if source == "gh" {
		return ParseSubject(rest)
	}
	return crate.Package{}
}
