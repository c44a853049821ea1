// Package workbench runs cargo and the user's command for a search, and leaves the user's files as they were.
//
// It keeps two stand-ins for the project. In the first, made of links, cargo resolves and fetches. The second is
// a real copy with its own target folder, where the command runs, and which is restored before each run. They are apart
// so that nothing a build writes, such as a Cargo configuration, is read by a cargo that runs outside the sandbox.
package workbench

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/sandbox"
	"depgraph/query/answer"
)

// Options says how a project is to be built.
type Options struct {
	Command []string
	Env     []string      // for the command, beyond the toolchain's
	Timeout time.Duration // for one run of it; 0 for none
	Ignored []fs.FileInfo // files and folders in the project that are depgraph's own

	Sandbox    sandbox.Kind
	PassEnv    []string // names of variables to let into the sandbox
	OnlyLocked bool     // build no version that neither the project's lockfile nor the good one holds
	Untrusted  bool     // copy no file merely because the project's sources or links point at it
}

// Bench is a project that is set up for trials.
type Bench struct {
	*catalog.Disk
	Bad     *lockfile.File // the project's lockfile, settled
	Remarks []answer.Remark
	// OnlyVendored says that the registry behind a vendor folder is out of reach, so its other releases are unknown.
	OnlyVendored bool
	// HeldBack says that OnlyLocked has kept a lockfile from being built.
	HeldBack bool

	project  *Project
	options  Options
	folder   string
	resolver *tree
	builder  *tree
	parser   *buildlog.Parser

	sources       layout         // the user's files that the copy holds
	originalPaths *regexp.Regexp // for relocate
	command       []string       // as it is run on the copy
	readOnly      []string       // what a confined build may read

	manifests manifests          // as the project has them
	loosened  bool               // trials may rewrite them
	earlier   *catalog.Workspace // whose requirements they go back to; may be nil

	good         *lockfile.File                     // may be nil
	ownLockfiles []*lockfile.File                   // for OnlyLocked
	commits      map[crate.Source][]catalog.Release // of each git dependency's branch
	codeDigests  map[lockfile.ID]string

	fetches    [][]string // ways of fetching, tried in turn
	vendored   bool
	pastVendor bool // the trials take packages from the registry that a vendor folder stands for
}

// New finds out what the trials of a project need. It writes nothing to their folder until Open.
func New(ctx context.Context, folder string, p *Project, options Options) (*Bench, error) {
	rules, err := buildlog.LoadRules(nil)
	if err != nil {
		return nil, err
	}
	b := &Bench{
		project:       p,
		options:       options,
		folder:        folder,
		resolver:      newTree(filepath.Join(folder, "resolve")),
		builder:       newTree(filepath.Join(folder, "build")),
		parser:        buildlog.NewParser(rules),
		originalPaths: p.originalPaths(),
		codeDigests:   map[lockfile.ID]string{},
	}
	if p.Lockfile != nil {
		b.ownLockfiles = []*lockfile.File{p.Lockfile}
	}
	if b.manifests, err = p.readManifests(filepath.Clean); err != nil {
		return nil, err
	}
	if b.sources, err = b.findSources(ctx); err != nil {
		return nil, err
	}
	if b.command, err = b.findCommand(); err != nil {
		return nil, err
	}
	if b.usualConfinement() == confined {
		b.readOnly, err = b.readable()
	}
	return b, err
}

// Digest changes with anything in sight, other than the lockfile on trial, that could change how a build ends.
func (b *Bench) Digest() string {
	hash := sha256.New()
	add := func(values ...any) { _, _ = fmt.Fprintf(hash, "%#v\n", values) } // a hash takes any write
	add(b.project.Dir, b.project.Toolchain.Version, b.command, b.options.Env, b.options.Timeout, b.options.Sandbox)
	for _, variable := range slices.Sorted(slices.Values(b.inherited(b.usualConfinement()))) {
		if !sessionVariables.MatchString(variableName(variable)) {
			add(variable)
		}
	}
	for _, path := range b.sources.paths() {
		add(path, b.sources[path])
	}
	outside := slices.Clone(b.command) // a script is among the command's words
	for _, file := range b.project.config.Files {
		outside = append(outside, file.Path)
	}
	for _, path := range outside {
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && !within(b.folder, path) && !isAmong(b.options.Ignored, info) {
			add(path, stampOf(info))
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Open fetches the project's packages. The dependencies that an earlier call compiled in the folder are kept.
func (b *Bench) Open(ctx context.Context) error {
	if err := b.prepareResolver(ctx); err != nil {
		return err
	}
	b.readCommits(ctx)
	return b.project.repository.putClone(ctx, b.sources, filepath.Join(b.folder, "repository"))
}

// prepareResolver settles the project's own lockfile. A vendor folder holds only the locked
// versions, so the trials go past it to the registry that it stands for, if that can be reached.
func (b *Bench) prepareResolver(ctx context.Context) error {
	b.vendored = b.project.isVendored()
	if b.vendored {
		b.pastVendor = true
		err := b.settleOwn(ctx)
		if err == nil && b.Config.Origin(crate.CratesIO).Kind != catalog.Vendor {
			b.note(answer.PastVendor)
			return nil
		}
		b.pastVendor = false
		b.OnlyVendored = true
		b.note(answer.OnlyVendored)
	}
	if err := b.settleOwn(ctx); err != nil {
		return fmt.Errorf("the packages of %s cannot be fetched: %w; see that `cargo fetch` works there",
			b.project.Root, err)
	}
	return nil
}

func (b *Bench) settleOwn(ctx context.Context) error {
	p := b.project
	// The manifests are copies, since `cargo add` would write through a link.
	copies := layout{}
	for folder, text := range b.manifests {
		copies.putText(filepath.Join(folder, manifestName), text)
	}
	shadow, err := b.resolver.shadow(copies, p.Dir, p.config, b.editSources, p.LockfilePath(), p.targetPath())
	if err != nil {
		return err
	}
	if err := b.resolver.restore(ctx, shadow, ""); err != nil {
		return err
	}
	config, err := catalog.ReadConfig(b.resolver.at(b.project.Dir))
	if err != nil {
		return err
	}
	// Without the network, only what this machine's platform needs is likely to be at hand.
	b.fetches = [][]string{{"fetch"}, {"fetch", "--offline", "--target", b.project.Toolchain.host}}
	var way int
	if b.Bad, way, err = b.fetch(ctx, b.manifests, p.Lockfile); err != nil {
		return err
	}
	b.fetches = b.fetches[way:]
	b.Disk = catalog.Open(b.resolver.at(p.Root), config, b.Bad)
	if p.Lockfile != nil && b.Bad.Fingerprint() != b.project.Lockfile.Fingerprint() {
		b.note(answer.StaleLockfile)
	}
	return b.refreshIndex(ctx, way > 0)
}

// refreshIndex has cargo bring its copies of remote indexes and repositories up to date,
// which a complete lockfile never does.
func (b *Bench) refreshIndex(ctx context.Context, offline bool) error {
	remote := slices.ContainsFunc(b.Bad.Packages, func(p *lockfile.Package) bool {
		return p.Source.IsGit() || p.Source.IsRegistry() && b.Config.Origin(p.Source).Kind == catalog.Remote
	})
	if !remote {
		return nil
	}
	if offline || b.cargo(ctx, "update", "--dry-run") != nil {
		b.note(answer.StaleIndex)
	}
	return ctx.Err()
}

func (b *Bench) note(kind answer.RemarkKind) {
	b.Remarks = append(b.Remarks, answer.Remark{Kind: kind})
}
