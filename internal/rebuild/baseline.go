package rebuild

import (
	"context"
	"slices"
	"strings"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/rebuild/workbench"
	"depgraph/internal/run"
)

// baseline is what is known of the project's dependencies at an earlier time. Any part may be missing.
// The first that can tell a package's version decides it.
type baseline struct {
	lockfile  *lockfile.File     // tells all
	versions  []crate.Package    // that its logs show
	date      time.Time          // at which Cargo chose the newest releases
	workspace *catalog.Workspace // whose requirements limited that choice

	toolchain string // a version or a channel
}

// baselineOf gathers what some runs of a project show.
func baselineOf(runs ...*run.Run) *baseline {
	b := &baseline{}
	for _, r := range runs {
		shown := r.PackagesIn(run.PhaseLocked, run.PhaseCompiled, run.PhaseCached, run.PhaseDownloaded)
		b.versions = append(b.versions, shown...)
		for _, implicated := range r.Failure.Implicated {
			b.versions = append(b.versions, implicated.Package)
		}
		for _, update := range r.Updates {
			b.versions = append(b.versions, crate.Package{Name: update.Crate, Version: update.To})
		}
	}
	b.versions = slices.DeleteFunc(b.versions, func(p crate.Package) bool { return p.Version == "" })
	return b
}

// rewinder takes a project's lockfile back to a baseline.
type rewinder struct {
	*baseline
	bench   *workbench.Bench
	planner *move.Planner
}

func newRewinder(b *baseline, bench *workbench.Bench) rewinder {
	return rewinder{baseline: b, bench: bench, planner: move.NewPlanner(bench, bench.Bad)}
}

// earlier returns what stood in the place of a parent's dependency, and whether that is certain.
// Where nothing can tell, it is the dependency itself.
func (r rewinder) earlier(parent, id lockfile.ID) (then lockfile.ID, certain bool) {
	if r.lockfile != nil {
		return r.inLockfile(parent, id), true
	}
	if shown := r.inLogs(id); len(shown) > 0 {
		// Logs of several jobs, or of a tool that was installed too, may disagree.
		return shown[len(shown)-1], len(shown) == 1
	}
	if r.date.IsZero() || id.Source.IsHeld() { // a manifest chose that commit, whatever the date
		return id, false
	}
	return r.atDate(parent, id)
}

func (r rewinder) inLockfile(parent, id lockfile.ID) lockfile.ID {
	then := id
	if before := r.lockfile.In(parent.Slot()); before != nil {
		for _, child := range before.Dependencies {
			if child.Slot() == id.Slot() {
				return child
			}
			if child.Name == id.Name && child.Source == id.Source {
				then = child
			}
		}
	}
	return then
}

// inLogs returns the versions of a package that the logs show: on its own release line, or else on any.
func (r rewinder) inLogs(id lockfile.ID) []lockfile.ID {
	var onItsLine, all []lockfile.ID
	for _, p := range r.versions {
		if p.Name != id.Name {
			continue
		}
		other, listed := r.release(id, p)
		if !listed || slices.Contains(all, other) {
			continue
		}
		all = append(all, other)
		if other.Slot() == id.Slot() {
			onItsLine = append(onItsLine, other)
		}
	}
	if len(onItsLine) > 0 {
		return onItsLine
	}
	return all
}

// release finds a package from a log in the catalog. A log has only the first digits of a commit.
func (r rewinder) release(like lockfile.ID, p crate.Package) (lockfile.ID, bool) {
	if like.WithCommit() == p {
		return like, true
	}
	for _, release := range r.bench.Releases(like.Name, like.Source) {
		if release.Version == p.Version || p.Commit() != "" && strings.HasPrefix(release.Commit, p.Commit()) {
			return like.At(release.Precise()), true
		}
	}
	return lockfile.ID{}, false
}

// atDate returns the newest release up to a package's own that had been published by the date. As Cargo does,
// it takes a release whose time is not known for an old one.
func (r rewinder) atDate(parent, id lockfile.ID) (then lockfile.ID, certain bool) {
	releases := r.bench.Releases(id.Name, id.Source)
	own := slices.IndexFunc(releases, func(release catalog.Release) bool { return release.Precise() == id.Precise() })
	for _, release := range slices.Backward(releases[:own+1]) {
		other := id.At(release.Precise())
		if !release.Published.After(r.date) && r.planner.Usable(other, release) && r.wasAllowed(parent, other) {
			return other, !release.Published.IsZero()
		}
	}
	return id, false
}

// wasAllowed reports whether a member's earlier requirements allow a dependency. It is true where they are not known.
func (r rewinder) wasAllowed(parent, id lockfile.ID) bool {
	if r.workspace == nil || !parent.Source.IsPath() {
		return true
	}
	declared := false
	for _, d := range r.workspace.Declarations {
		if d.Owner == parent.Name && d.Name == id.Name {
			declared = true
			if move.Satisfies(id, d) {
				return true
			}
		}
	}
	return !declared
}

// raised returns the declarations of a workspace that forbid the version which they had in the baseline.
// It leaves out one that asks for a feature which that version lacks, since only a requirement is ever rewritten.
func (r rewinder) raised(w *catalog.Workspace) []catalog.Declaration {
	return slices.DeleteFunc(slices.Clone(w.Declarations), func(d catalog.Declaration) bool {
		owner := lockfile.ID{Name: d.Owner}
		return !slices.ContainsFunc(move.Locked(r.bench.Bad, d), func(id lockfile.ID) bool {
			then, _ := r.earlier(owner, id)
			release, listed := catalog.Find(r.bench, then)
			lacks := func(feature string) bool { return !slices.Contains(release.Features, feature) }
			return move.Satisfies(id, d) && !move.Satisfies(then, d) && listed && !slices.ContainsFunc(d.Features, lacks)
		})
	})
}

// rewind returns the settled lockfile that is nearest to the baseline.
func (r rewinder) rewind(ctx context.Context) (*lockfile.File, error) {
	// An older parent may bring other children, so it goes on until nothing moves.
	const passesAllowed = 8
	f := r.bench.Bad
	for range passesAllowed {
		draft := r.planner.MoveAsFarAsAllowed(f, r.wishes(f)...)
		if len(lockfile.Changes(f, draft)) == 0 {
			break
		}
		var err error
		if f, err = r.bench.Settle(ctx, draft); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// wishes returns the changes that would take a lockfile to the baseline, parents first.
// A package that is certain to be right already has one too, so that no later wish moves it.
func (r rewinder) wishes(f *lockfile.File) []lockfile.Change {
	var wishes []lockfile.Change
	for _, p := range f.TopDown() {
		if p.Source.IsPath() {
			continue
		}
		var onItsLine []lockfile.Change
		for _, parent := range f.Parents(p.ID) {
			then, certain := r.earlier(parent.ID, p.ID)
			wish := lockfile.Change{From: p.ID, To: then}
			switch {
			case then.Slot() != p.Slot():
				wish.Parents = []lockfile.Slot{parent.Slot()}
				wishes = append(wishes, wish)
			case (certain || then != p.ID) && (onItsLine == nil || parent.Source.IsPath()):
				onItsLine = []lockfile.Change{wish}
			}
		}
		wishes = append(wishes, onItsLine...)
	}
	return wishes
}

// unvouched returns the packages of a rewound lockfile that may not be as they were.
func (r rewinder) unvouched(f *lockfile.File) []lockfile.ID {
	var ids []lockfile.ID
	for _, p := range f.TopDown() {
		vouches := func(parent *lockfile.Package) bool {
			then, certain := r.earlier(parent.ID, p.ID)
			return certain && then.Precise() == p.Precise()
		}
		if !p.Source.IsPath() && !slices.ContainsFunc(f.Parents(p.ID), vouches) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}
