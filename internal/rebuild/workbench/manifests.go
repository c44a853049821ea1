package workbench

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
)

// manifests holds the texts of the Cargo.toml files that a trial or a repair may change, by their folders.
type manifests map[string][]byte

// readManifests reads those of the workspace and its members. At gives the place of each.
func (p *Project) readManifests(at func(path string) string) (manifests, error) {
	texts := manifests{}
	for _, folder := range append(slices.Collect(maps.Values(p.workspace.Members)), p.Root) {
		text, err := os.ReadFile(at(filepath.Join(folder, manifestName)))
		if err != nil {
			return nil, err
		}
		texts[folder] = text
	}
	return texts, nil
}

// Loosen lets trials have versions that a declaration forbids. Their manifests are then rewritten to fit,
// with the requirement of an earlier workspace if that will do. It may be nil.
func (b *Bench) Loosen(d catalog.Declaration, earlier *catalog.Workspace) {
	b.Workspace.Loosen(d)
	b.earlier = earlier
	b.loosened = true
}

// editsFor returns the edits that a lockfile needs. So a lockfile alone says what a trial is.
func (b *Bench) editsFor(f *lockfile.File) []move.Edit {
	edits := b.revisionEdits(f)
	if b.loosened {
		edits = append(edits, move.EditsToAllow(f, b.project.workspace, b.earlier)...)
	}
	return edits
}

// manifestsFor returns the manifests that go with a lockfile.
func (b *Bench) manifestsFor(f *lockfile.File) (manifests, error) {
	texts := maps.Clone(b.manifests)
	for _, edit := range b.editsFor(f) {
		text, _, err := editText(texts[edit.Folder], func(all settings) { setRequirement(all, edit) })
		if err != nil {
			return nil, err
		}
		texts[edit.Folder] = text
	}
	return texts, nil
}

// setRequirement makes an edit for a trial. A commit is chosen by the lockfile, and may have any version.
func setRequirement(all settings, d move.Edit) {
	path := []string{string(d.Table)}
	if d.Inherited {
		path = []string{"workspace", string(catalog.NormalTable)}
	} else if d.Target != "" {
		path = []string{"target", d.Target, string(d.Table)}
	}
	table := all
	for _, key := range path {
		table, _ = table[key].(settings) // the declaration was read from there
	}
	switch entry, isTable := table[d.Key].(settings); {
	case d.Git != "":
		delete(entry, "version")
	case isTable:
		entry["version"] = d.Requirement
	case table != nil:
		table[d.Key] = d.Requirement
	}
}

// putInResolver gives the stand-in that is for resolving its manifests and a lockfile, or none if that is nil.
func (b *Bench) putInResolver(texts manifests, f *lockfile.File) error {
	for folder, text := range texts {
		if err := b.resolver.replace(filepath.Join(folder, manifestName), text); err != nil {
			return err
		}
	}
	if f == nil {
		return b.removeLockfile()
	}
	return b.resolver.replace(b.project.LockfilePath(), f.Bytes())
}

func (b *Bench) removeLockfile() error {
	err := os.Remove(b.resolver.at(b.project.LockfilePath()))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
