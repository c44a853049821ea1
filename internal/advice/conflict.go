package advice

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// forConflict mends a failure to choose the versions. Unless the lockfile is in the way, cargo has already tried
// every release that the manifests allow. `cargo update` then fails alike, and a requirement must change.
func (f Failure) forConflict() suggestions {
	failed := withRole(&f.Run.Failure, run.Failed)
	if len(failed) == 0 || f.Run.Failure.Cause != run.InDependency {
		return nil
	}
	var all suggestions
	if f.Log.Locked {
		all = suggest(answer.ResolveAgain, "", "cargo", "update")
	}
	wanted := crate.Package{Name: failed[0].Name, Version: f.Log.Wanted}
	asking := f.upToDirect(slices.Concat([]crate.Package{wanted}, f.Log.RequiredBy))
	chosen := f.upToDirect(f.Log.ConflictsWith)
	switch {
	case len(f.Log.ConflictsWith) == 0 && len(asking) == 1:
		return append(all, f.askForNearest(failed[0])...)
	case len(f.Log.ConflictsWith) == 0:
		return append(all, f.raiseDirect(asking)...)
	}
	behind, ahead := asking, chosen
	if wanted.Version != "" && crate.CompareVersions(wanted.Version, f.Log.ConflictsWith[0].Version) > 0 {
		behind, ahead = chosen, asking
	}
	// Going back is sure to resolve, while a later release may not exist. But it is no remedy for another member.
	var back suggestions
	if f.memberOf(f.Log.RequiredBy) == f.memberOf(f.Log.ConflictsWith) {
		back = f.align(ahead, behind)
	}
	return slices.Concat(all, f.align(behind, ahead), back, f.raiseDirect(behind))
}

// memberOf returns the first of the project's own packages in a chain of dependents, or none.
func (f Failure) memberOf(chain []crate.Package) crate.Package {
	if at := len(f.upToDirect(chain)); at < len(chain) {
		return chain[at]
	}
	return crate.Package{}
}

// upToDirect cuts a chain of dependents after the project's direct dependency.
// Where the chain names no member, its author has most likely left out just their own project.
func (f Failure) upToDirect(chain []crate.Package) []crate.Package {
	member := slices.IndexFunc(chain, func(p crate.Package) bool { return f.Log.Members[p.Name] })
	if member < 0 {
		return chain
	}
	return chain[:member]
}

// align gives the direct dependency of one chain the version that the other chain has of the same crate.
func (f Failure) align(chain, other []crate.Package) suggestions {
	if len(chain) == 0 {
		return nil
	}
	direct := chain[len(chain)-1]
	for _, p := range other {
		if p.Name == direct.Name && p.Version != direct.Version && crate.IsVersion(p.Version) {
			return f.require(answer.UseOneVersion, direct, requirementOn(p.Version))
		}
	}
	return nil
}

// raiseDirect moves on the direct dependency of a chain, since it is what asks for the version that cannot be had.
func (f Failure) raiseDirect(chain []crate.Package) suggestions {
	if len(chain) == 0 {
		return nil
	}
	direct := chain[len(chain)-1]
	switch {
	case direct.Commit() != "":
		return suggest(answer.TryLaterRelease, direct.Name, "cargo", "update", "-p", direct.Name)
	case !crate.IsVersion(direct.Version):
		return nil
	case len(f.Planner.releasesOf(direct)) > 0: // cargo has just read the index, so its copy is current
		return f.raiseToListed(direct)
	}
	return f.require(answer.RaiseRequirement, direct, ">"+requirementOn(direct.Version))
}

// askForNearest replaces a requirement of the project's own that no release meets.
func (f Failure) askForNearest(missing crate.Package) suggestions {
	declared := crate.Package{Name: missing.Name}
	if choices := f.Planner.choices(missing, f.rustToKeep()); len(choices) > 0 {
		older, _ := f.Planner.neighbours(missing, f.rustToKeep())
		nearest := slices.Concat(older, choices)[0] // one on the same line asks for no change to the code
		return f.require(answer.AskForExisting, declared, requirementOn(nearest.Version))
	}
	switch {
	case f.Log.Nearest != "":
		return f.require(answer.AskForExisting, declared, requirementOn(f.Log.Nearest))
	case missing.Version != "": // it is yanked, as is any later one that the requirement allows
		return f.require(answer.AskForExisting, declared, crate.ReleaseLine(missing.Version))
	}
	return nil
}
