package workbench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
)

// cargo runs cargo in the stand-in that is for resolving.
func (b *Bench) cargo(ctx context.Context, args ...string) error {
	_, err := output(ctx, b.resolver.at(b.project.Dir), b.project.Toolchain.Env, "cargo", args...)
	return err
}

// cargoOrOffline tries again without the network, since what is needed may be at hand.
func (b *Bench) cargoOrOffline(ctx context.Context, args ...string) error {
	err := b.cargo(ctx, args...)
	if err != nil && b.cargo(ctx, append(args, "--offline")...) == nil {
		return nil
	}
	return err
}

func (b *Bench) readLockfileBack() (*lockfile.File, error) {
	data, err := os.ReadFile(b.resolver.at(b.project.LockfilePath()))
	if err != nil {
		return nil, err
	}
	return lockfile.Parse(data)
}

// Settle implements search.Project.
func (b *Bench) Settle(ctx context.Context, draft *lockfile.File) (*lockfile.File, error) {
	for _, p := range draft.Packages {
		if !p.Source.IsRegistry() || b.Config.Origin(p.Source).Kind != catalog.Vendor {
			continue
		}
		if _, vendored := catalog.Find(b, p.ID); !vendored { // cargo would put another in its place, and exit 0
			return nil, search.Refusal(fmt.Sprintf("the vendor folder lacks %s and the registry cannot be reached; "+
				"run this where it can", p.ID))
		}
	}
	if err := b.checkMayRun(draft); err != nil {
		return nil, err
	}
	settled, err := b.complete(ctx, draft)
	if refused, ok := errors.AsType[toolError](err); ok {
		return nil, search.Refusal(refused.Error() +
			"; see that the registry or repository can be reached, and has those releases")
	}
	if err != nil {
		return nil, err
	}
	if err := b.checkMayRun(settled); err != nil { // cargo may have added to the draft
		return nil, err
	}
	return settled, nil
}

// complete has cargo finish a draft, under the manifests that go with it.
func (b *Bench) complete(ctx context.Context, draft *lockfile.File) (*lockfile.File, error) {
	texts, err := b.manifestsFor(draft)
	if err != nil {
		return nil, err
	}
	draft, err = b.checkOutCommits(ctx, texts, b.withSpares(draft))
	if err != nil {
		return nil, err
	}
	settled, _, err := b.fetch(ctx, texts, draft)
	return settled, err
}

// SetGood gives the good lockfile, whose versions are preferred to the newest.
// If the project really had it, its versions may be built even where nothing can confine them.
func (b *Bench) SetGood(f *lockfile.File, wasProjects bool) {
	b.good = f
	if wasProjects {
		b.ownLockfiles = append(b.ownLockfiles, f)
	}
}

// checkMayRun returns a search.Refusal if a lockfile has a version whose code must not run here.
func (b *Bench) checkMayRun(f *lockfile.File) error {
	if !b.options.OnlyLocked {
		return nil
	}
	for _, p := range f.Packages {
		isLocked := slices.ContainsFunc(b.ownLockfiles, func(own *lockfile.File) bool { return own.Has(p.ID) })
		if !isLocked && !p.Source.IsPath() {
			b.HeldBack = true
			return search.Refusal(fmt.Sprintf("%s is in none of the project's lockfiles, and nothing here can "+
				"confine its build; --no-sandbox builds it all the same", p.ID))
		}
	}
	return nil
}

// withSpares adds the known packages that a draft does without. If a feature turns out to need one, cargo
// takes that version and not the newest. It drops the rest.
func (b *Bench) withSpares(draft *lockfile.File) *lockfile.File {
	packages := slices.Clone(draft.Packages)
	added := map[lockfile.Slot]bool{}
	for _, known := range []*lockfile.File{b.Bad, b.good} {
		if known == nil {
			continue
		}
		for _, p := range known.Packages {
			if p.Source.IsRegistry() && draft.In(p.Slot()) == nil && !added[p.Slot()] {
				added[p.Slot()] = true
				packages = append(packages, &lockfile.Package{ID: p.ID, Checksum: p.Checksum})
			}
		}
	}
	return lockfile.New(draft.Format, packages)
}

// fetch has cargo complete a lockfile, or make one of nil, and download its packages.
// It also returns which way of fetching worked.
func (b *Bench) fetch(
	ctx context.Context, texts manifests, draft *lockfile.File,
) (settled *lockfile.File, way int, err error) {
	var firstErr error
	for way, args := range b.fetches {
		if err := b.putInResolver(texts, draft); err != nil {
			return nil, 0, err
		}
		err := b.cargo(ctx, args...)
		if err == nil || isUnreadableManifest(err) {
			settled, err = b.readLockfileBack()
			return settled, way, err
		}
		if ctx.Err() != nil {
			return nil, 0, ctx.Err()
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, 0, firstErr
}

// isUnreadableManifest reports whether a release was fetched, and is too new for this cargo.
// That may be the very failure to be explained, so it is left for the build to show.
func isUnreadableManifest(err error) bool {
	failed, _ := errors.AsType[toolError](err)
	isDownload := strings.Contains(failed.printed, "failed to download")
	return isDownload && manifestComplaint.MatchString(failed.printed)
}

// manifestComplaint is how cargo refuses a manifest: in words, or by pointing at a line of it.
var manifestComplaint = regexp.MustCompile(`failed to parse manifest|--> .*Cargo\.toml:\d+`)
