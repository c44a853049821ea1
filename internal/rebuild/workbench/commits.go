package workbench

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
)

// Releases implements catalog.Catalog. To what the disk lists it adds the commits of the git dependencies.
func (b *Bench) Releases(name string, source crate.Source) []catalog.Release {
	if source.IsGit() {
		return b.commits[source.Location()]
	}
	return b.Disk.Releases(name, source)
}

// readCommits lists the history of each git dependency, from Cargo's own clone of its repository.
// One that it cannot list is tried only at the lockfiles' commits.
func (b *Bench) readCommits(ctx context.Context) {
	b.commits = map[crate.Source][]catalog.Release{}
	if !slices.ContainsFunc(b.Bad.Packages, func(p *lockfile.Package) bool { return p.Source.IsGit() }) {
		return
	}
	for source, clone := range b.clones(ctx) {
		if !source.IsHeld() || b.isDeclared(source) {
			b.commits[source.Location()] = mainLine(ctx, clone, source)
		}
	}
}

// clones returns the folder of Cargo's clone of each repository. Its name ends in a hash that only Cargo can make,
// and the checkouts have the same name.
func (b *Bench) clones(ctx context.Context) map[crate.Source]string {
	printed, _ := output(ctx, b.resolver.at(b.project.Dir), b.project.Toolchain.Env, "cargo", "metadata",
		"--format-version=1", "--offline", "--all-features", "--filter-platform", b.project.Toolchain.host)
	var metadata struct {
		Packages []struct {
			Source       crate.Source `json:"source"`
			ManifestPath string       `json:"manifest_path"`
		} `json:"packages"`
	}
	_ = json.Unmarshal([]byte(printed), &metadata) // it prints nothing if it cannot read a manifest
	clones := map[crate.Source]string{}
	for _, p := range metadata.Packages {
		_, checkout, found := strings.Cut(filepath.ToSlash(p.ManifestPath), "/git/checkouts/")
		if found && p.Source.IsGit() {
			name, _, _ := strings.Cut(checkout, "/")
			clones[p.Source] = filepath.Join(catalog.Home(), "git", "db", name)
		}
	}
	return clones
}

// isDeclared reports whether a member itself asks for a git source, so that it can ask for another commit.
func (b *Bench) isDeclared(source crate.Source) bool {
	return slices.ContainsFunc(b.project.workspace.Declarations, func(d catalog.Declaration) bool {
		return slices.ContainsFunc(move.Locked(b.Bad, d), func(id lockfile.ID) bool { return id.Source == source })
	})
}

// mainLine returns a source's commit with its first parents, and the later commits of its branch, oldest first.
// The commits within a merged branch are left out, since they often do not build.
func mainLine(ctx context.Context, clone string, source crate.Source) []catalog.Release {
	list := func(args ...string) []catalog.Release {
		args = append([]string{"--git-dir", clone, "rev-list", "--first-parent", "--reverse", "--timestamp"}, args...)
		printed, _ := output(ctx, clone, nil, "git", args...) // without git, or the branch, there are none
		return parseCommits(printed)
	}
	commits := list("--end-of-options", source.Commit())
	if source.IsHeld() {
		return commits
	}
	later := source.Commit() + "..refs/remotes/origin/" + source.Branch()
	return append(commits, list("--ancestry-path", "--end-of-options", later)...)
}

// InOwnSources returns an earlier lockfile as if it had asked for the same branches, tags and revisions as the project
// does now. Cargo builds the commit that a lockfile has, so a change of tag is then a change of commit like any other.
func (b *Bench) InOwnSources(earlier *lockfile.File) *lockfile.File {
	replaced := map[crate.Source]crate.Source{}
	for _, then := range earlier.Packages {
		for _, now := range b.Bad.Named(then.Name) {
			isSameRepository := now.Source.IsGit() && now.Source.Repository() == then.Source.Repository()
			tookItsPlace := b.Bad.In(then.Slot()) == nil && earlier.In(now.Slot()) == nil
			if isSameRepository && tookItsPlace && b.isDeclared(now.Source) {
				replaced[then.Source] = now.At(then.Precise()).Source
			}
		}
	}
	return earlier.WithSources(replaced)
}

// revisionEdits returns the edits that ask for a lockfile's commits, where a manifest names another by `rev` or `tag`.
func (b *Bench) revisionEdits(f *lockfile.File) []move.Edit {
	var edits []move.Edit
	for _, p := range f.Packages {
		if !p.Source.IsHeld() || b.Bad.In(p.Slot()) == nil || b.Bad.Has(p.ID) {
			continue
		}
		for _, edit := range move.Pins(f, b.project.workspace, b.Config, p.ID) {
			edit.IsPin = false
			edits = append(edits, edit)
		}
	}
	return edits
}

// checkOutCommits has cargo rewrite the entries of a draft's git dependencies that are at a commit of no known
// lockfile. The draft only guesses at their versions and dependencies.
func (b *Bench) checkOutCommits(ctx context.Context, texts manifests, draft *lockfile.File) (*lockfile.File, error) {
	done := map[crate.Source]bool{}
	for _, p := range draft.Packages {
		isKnown := b.Bad.Has(p.ID) || b.good != nil && b.good.Has(p.ID)
		if !p.Source.IsGit() || isKnown || done[p.Source] {
			continue
		}
		done[p.Source] = true
		if err := b.putInResolver(texts, draft); err != nil {
			return nil, err
		}
		step := move.Step{Change: lockfile.Change{From: p.ID, To: p.ID}}
		err := b.cargoOrOffline(ctx, step.Arguments(draft)...)
		if err == nil {
			draft, err = b.readLockfileBack()
		}
		if err != nil {
			return nil, err
		}
	}
	return draft, nil
}
