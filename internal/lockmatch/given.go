package lockmatch

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Beside matches the lockfiles that lay beside a run's log. That is a hint, so they must
// hold all that the log shows, and its subject too where that is a crate.
func Beside(r *run.Run, lockfiles []Lockfile) (match Match, used []run.LockfileID) {
	isCrate := r.Subject.Name != "" && !r.Subject.IsRepository()
	var plausible []Lockfile
	for _, lockfile := range lockfiles {
		if !isCrate || hasMember(lockfile, r.Subject) {
			plausible = append(plausible, lockfile)
		}
	}
	candidates := NewCandidates(r.Subject, plausible)
	return candidates.Match(r, nil), candidates.Used()
}

func hasMember(lockfile Lockfile, subject crate.Package) bool {
	return slices.ContainsFunc(lockfile.Nodes, func(node crate.Resolved) bool {
		return node.Member && node.Name == subject.Name && (subject.Version == "" || node.Version == subject.Version)
	})
}

// Outright matches the lockfiles that were said to be a run's. The log may show packages that they lack,
// since a job can build a second workspace, but not another version of one that they have.
// A lockfile from before the job's own `cargo update` is brought up to date.
func Outright(r *run.Run, lockfiles []Lockfile) (match Match, used []run.LockfileID) {
	var agreed []crate.Package
	for _, lockfile := range withoutOlderCopies(lockfiles) {
		completed := lockfile.missingCommits(r).complete(lockfile.Resolution)
		lockfile.Resolution = cmp.Or(completed, lockfile.Resolution)
		locked, updated := afterUpdates(lockfile.Dependencies(r.Subject), r.Updates)
		if contradicts(lockfile, r) {
			continue
		}
		used = append(used, lockfile.ID)
		match.Fitting++
		if match.Fitting > 1 {
			match.Own, match.Completed = 0, nil
			agreed = common(agreed, locked)
			continue
		}
		agreed = locked
		if !updated { // else its edges are not the run's
			match.Own, match.Completed = lockfile.ID, completed
		}
	}
	match.Locked = run.Dependencies(agreed)
	return match, used
}

func afterUpdates(packages []crate.Package, updates []run.Update) (after []crate.Package, changed bool) {
	after = slices.Clone(packages)
	for _, u := range updates {
		after = applyUpdate(after, u)
	}
	unchanged := len(after) == len(packages) && len(common(after, packages)) == len(packages)
	return after, !unchanged
}

// contradicts reports whether the log shows a package that the lockfile lacks, in place of a version that it has.
func contradicts(lockfile Lockfile, r *run.Run) bool {
	var held []crate.Package
	for _, node := range lockfile.Nodes {
		held = append(held, node.Package())
	}
	held, _ = afterUpdates(held, r.Updates)
	mayBeFromGit := func(p crate.Package) bool {
		return slices.ContainsFunc(held, func(h crate.Package) bool { return h != p && h.Plain() == p })
	}
	printed := append(shown(r), tooNew(r, mayBeFromGit)...)
	isHeld, isPrinted := set(held), set(printed)

	strangers := map[string]bool{}
	for _, p := range printed {
		if !isHeld[p] {
			strangers[p.Name] = true
		}
	}
	return slices.ContainsFunc(held, func(p crate.Package) bool { return strangers[p.Name] && !isPrinted[p] })
}

func common(a, b []crate.Package) []crate.Package {
	inB := set(b)
	return slices.DeleteFunc(slices.Clone(a), func(p crate.Package) bool { return !inB[p] })
}

func set(packages []crate.Package) map[crate.Package]bool {
	members := make(map[crate.Package]bool, len(packages))
	for _, p := range packages {
		members[p] = true
	}
	return members
}
