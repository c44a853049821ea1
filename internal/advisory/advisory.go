// Package advisory hands findings to others. It says which findings may travel, and writes and reads them as OSV
// records (https://ossf.github.io/osv-schema/).
package advisory

import (
	"fmt"
	"maps"
	"slices"

	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Select returns the findings that may travel: the culprits, but for those that only needed something of a machine.
func Select(findings []answer.Finding) []answer.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f answer.Finding) bool {
		return f.Verdict != answer.Culprit || f.Cause == string(run.InEnvironment) || len(f.Versions) == 0
	})
}

// ID names a finding to other tools. OSV keeps the prefix x_ for databases that are not registered with it.
func ID(name string, finding int64) string { return fmt.Sprintf("x_DEPGRAPH-%s-%d", name, finding) }

// NeedsNewerRust reports whether a finding's error says that the toolchain was too old for the crate.
// Such a finding holds only on some toolchains, even if no run tried another.
func NeedsNewerRust(f *answer.Finding) bool { return buildlog.NeedsNewerRust(f.Signature) }

// NeedsNightly reports whether it says that the crate used a feature which only a nightly toolchain has.
func NeedsNightly(f *answer.Finding) bool { return buildlog.NeedsNightly(f.Signature) }

// Releases returns those of some versions that are a registry's, and not commits of a git dependency.
func Releases(versions []string) []string {
	return slices.DeleteFunc(slices.Clone(versions), isCommit)
}

// Commits returns the versions that Releases leaves out.
func Commits(versions []string) []string {
	return slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return !isCommit(version) })
}

func isCommit(version string) bool { return version != crate.PlainVersion(version) }

// publish returns the part of a finding that travels.
func publish(f *answer.Finding) answer.Advisory {
	examples := slices.Clone(f.Examples)
	for i := range examples {
		examples[i].Source = "" // it is a path on the author's machine
	}
	return answer.Advisory{
		ID: f.ID, Crate: f.Crate, Versions: f.Versions, Ranges: f.Ranges,
		Proof: f.Proof, Reason: f.Reason, Basis: f.Basis, Cause: f.Cause, Step: f.Step, Signature: f.Signature,
		WithVersions: f.WithVersions, VictimVersions: f.VictimVersions, BreaksOn: f.BreaksOn, WorksOn: f.WorksOn,
		Clean: f.Clean, Subjects: f.Subjects, Projects: f.Projects, Comparison: f.Comparison, Examples: examples,
		WithOneOf: f.WithOneOf, InseparableFrom: f.InseparableFrom, MayBeVictim: f.MayBeVictim,
	}
}

// receive undoes publish, as far as it can be undone.
func receive(a *answer.Advisory) answer.Finding {
	return answer.Finding{
		ID: a.ID, Crate: a.Crate, Versions: a.Versions, Ranges: a.Ranges, Verdict: answer.Culprit,
		Proof: a.Proof, Reason: a.Reason, Basis: a.Basis, Cause: a.Cause, Step: a.Step, Signature: a.Signature,
		With: slices.Sorted(maps.Keys(a.WithVersions)), Victims: slices.Sorted(maps.Keys(a.VictimVersions)),
		WithVersions: a.WithVersions, VictimVersions: a.VictimVersions, BreaksOn: a.BreaksOn, WorksOn: a.WorksOn,
		Clean: a.Clean, Subjects: a.Subjects, Projects: a.Projects, Comparison: a.Comparison, Examples: a.Examples,
		WithOneOf: a.WithOneOf, InseparableFrom: a.InseparableFrom, MayBeVictim: a.MayBeVictim,
	}
}
