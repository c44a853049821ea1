package workbench

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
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

// readCommits lists the branch that each git dependency follows, from Cargo's own clone of its repository.
// One that it cannot list is tried only at the lockfiles' commits.
func (b *Bench) readCommits(ctx context.Context) {
	b.commits = map[crate.Source][]catalog.Release{}
	if !slices.ContainsFunc(b.Bad.Packages, func(p *lockfile.Package) bool { return p.Source.IsGit() }) {
		return
	}
	for source, clone := range b.clones(ctx) {
		if ref := followedRef(source); ref != "" {
			b.commits[source.Location()] = mainLine(ctx, clone, source.Commit(), ref)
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

// followedRef returns the ref in Cargo's clone that a source follows. It is "" where a manifest names a tag or a commit.
func followedRef(source crate.Source) string {
	_, query, _ := strings.Cut(string(source.Location()), "?")
	values, _ := url.ParseQuery(query) // Cargo wrote it
	if values.Has("tag") || values.Has("rev") {
		return ""
	}
	return "refs/remotes/origin/" + cmp.Or(values.Get("branch"), "HEAD")
}

// mainLine returns the first parents of a commit, itself, and the commits after it on a ref, oldest first.
// The commits within a merged branch are left out, since they often do not build.
func mainLine(ctx context.Context, clone, commit, ref string) []catalog.Release {
	list := func(args ...string) []catalog.Release {
		args = append([]string{"--git-dir", clone, "rev-list", "--first-parent", "--reverse", "--timestamp"}, args...)
		printed, _ := output(ctx, clone, nil, "git", args...) // without git, or the ref, there are none
		return parseCommits(printed)
	}
	return append(list("--end-of-options", commit), list("--ancestry-path", "--end-of-options", commit+".."+ref)...)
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
