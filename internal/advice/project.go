package advice

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/run"
)

const lockfileName = "Cargo.lock"

// project is a workspace on this machine: its manifests, Cargo's configuration and index, and its recent past.
type project struct {
	*catalog.Disk
	past
	root   string
	locked *lockfile.File // empty if it has none
	// afresh says that the build in question resolves the versions anew, so that only a manifest can hold one.
	afresh bool
}

func openProject(root string, locked *lockfile.File) *project {
	config, err := catalog.ReadConfig(root)
	if err != nil {
		return nil // cargo says what is wrong with it, and the advice does without
	}
	if locked == nil {
		locked = lockfile.New(lockfile.Format3, nil)
	}
	return &project{Disk: catalog.Open(root, config, locked), root: root, locked: locked}
}

// ForProject plans from a Cargo.lock or the output of `cargo metadata`, with the manifests and the index that
// lie around it. A pipe has nothing around it.
func ForProject(ctx context.Context, path string, resolution *crate.Resolution) Planner {
	p := ForLockfile(resolution)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return p
	}
	if root, err := filepath.Abs(filepath.Dir(path)); err == nil {
		p.project = openProject(root, p.lockfile)
	}
	if p.project != nil {
		p.project.afresh = readPast(ctx, p.project.root, nil).lockfileIsUntracked
	}
	return p
}

// ForRunIn plans for the workspace that a folder lies in, and reports whether there is one that the run is of.
func ForRunIn(ctx context.Context, folder string, r *run.Run) (Planner, bool) {
	if folder == "" || !r.Outcome.Failed() {
		return Planner{}, false
	}
	folder, err := filepath.Abs(folder)
	root := catalog.FindRoot(folder)
	if err != nil || root == "" {
		return Planner{}, false
	}
	var p Planner
	if data, err := os.ReadFile(filepath.Join(root, lockfileName)); err == nil {
		p.lockfile, _ = lockfile.Parse(data) // a damaged one is as good as none
	}
	p.project = openProject(root, p.lockfile)
	if p.project == nil || !p.isProjectOf(r) {
		return Planner{}, false
	}
	p.project.past = readPast(ctx, root, p.lockfile)
	if !p.hasVersionsOf(r) { // as when CI ran `cargo update`
		p.lockfile = nil
		p.project.past = past{lastCommit: p.project.lastCommit}
	}
	p.project.afresh = p.lockfile == nil || p.project.lockfileIsUntracked
	return p, true
}

// isProjectOf goes by the run's subject. Where a log names none, the project must have the crates that failed.
func (p Planner) isProjectOf(r *run.Run) bool {
	if r.Failure.Tool.Name != "" {
		return false
	}
	if crate.IsName(r.Subject.Name) {
		return slices.ContainsFunc(p.members(), func(name string) bool { return crate.SameName(name, r.Subject.Name) })
	}
	return !slices.ContainsFunc(withRole(&r.Failure, run.Failed), func(failed crate.Package) bool {
		return p.lockfile != nil && len(p.locked(crate.Package{Name: failed.Name})) == 0
	})
}

// hasVersionsOf reports whether the lockfile holds the packages that a run's failure is about.
func (p Planner) hasVersionsOf(r *run.Run) bool {
	if r.Failure.Kind == run.Resolution { // which is about versions that cargo could not take
		return true
	}
	mentioned := slices.Concat(withRole(&r.Failure, run.Failed), withRole(&r.Failure, run.Trigger), r.Failure.Leads)
	return !slices.ContainsFunc(mentioned, func(mention crate.Package) bool {
		return mention.Version != "" && len(p.locked(mention)) == 0
	})
}

func (p Planner) ignoresLockfile() bool { return p.project != nil && p.project.afresh }

// loosened returns a catalog in which the members' requirements hold nothing back.
func (p *project) loosened() *catalog.Disk {
	loose := catalog.Open(p.root, p.Config, p.locked)
	for _, d := range loose.Workspace.Declarations {
		loose.Workspace.Loosen(d)
	}
	return loose
}

var numberedChannel = regexp.MustCompile(`(?m)^\s*(channel\s*=\s*["'])?1\.\d+`)

// pinsRust reports whether the project's toolchain file asks for a release of Rust by its number.
func (p *project) pinsRust() bool {
	return slices.ContainsFunc([]string{"rust-toolchain.toml", "rust-toolchain"}, func(name string) bool {
		data, err := os.ReadFile(filepath.Join(p.root, name))
		return err == nil && numberedChannel.Match(data)
	})
}
