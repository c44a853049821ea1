package workbench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"depgraph/internal/rebuild/catalog"
)

// downloadFolders returns the folders in Cargo's home that a confined build may read.
func downloadFolders() []string {
	home := catalog.Home()
	return []string{filepath.Join(home, "bin"), filepath.Join(home, "git"), filepath.Join(home, "registry")}
}

// layOut returns what the copy holds when a trial of a lockfile begins.
func (b *Bench) layOut(lock []byte, texts manifests, level confinement) (layout, error) {
	l := maps.Clone(b.sources)
	l.putText(b.project.LockfilePath(), lock)
	if err := errors.Join(b.putManifests(l, texts), b.putConfigs(l, level)); err != nil {
		return nil, err
	}
	switch level {
	case confined:
		putCargoHome(l)
	case widened:
		l.linkTheRest(b.project.targetPath())
	case unconfined:
	}
	return l, nil
}

// putManifests puts in a trial's manifests, and points the absolute paths of path dependencies at their copies.
func (b *Bench) putManifests(l layout, texts manifests) error {
	for _, folder := range b.project.workspace.Folders {
		path, _ := filepath.EvalSymlinks(filepath.Join(folder, manifestName)) // it has been read already
		if !l.has(path) {
			continue
		}
		relocate := func(all settings) { mapStrings(all, b.relocate) }
		text, changed, err := editSettings(path, relocate)
		if !bytes.Equal(texts[folder], b.manifests[folder]) {
			text, _, err = editText(texts[folder], relocate)
			changed = true
		}
		if err != nil {
			return err
		}
		if changed {
			l.putText(path, text)
		}
	}
	return nil
}

func (b *Bench) putConfigs(l layout, level confinement) error {
	for _, file := range b.project.config.Files {
		if b.buildReadsOriginal(file, level) {
			if file.Path == file.Via {
				delete(l, file.Path) // Cargo would read it twice, and join the lists in it
			}
			continue
		}
		err := b.builder.putConfig(l, file, func(all settings) {
			b.editSources(all)
			mapStrings(all, b.relocate)
			if level == confined {
				dropSecrets(all)
			}
			if level == confined && isInCargoHome(file) {
				delete(all, "env") // the user's, not the project's
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// buildReadsOriginal reports whether Cargo finds a configuration file in its real place, so that the copy needs none.
func (b *Bench) buildReadsOriginal(file catalog.File, level confinement) bool {
	if level != confined {
		return b.builder.seesOriginal(file)
	}
	return b.builder.liesBelow(file) && !b.options.Sandbox.HidesNames()
}

// putCargoHome gives a confined build a Cargo home of its own, with the real one's downloads and no credentials.
func putCargoHome(l layout) {
	home := catalog.Home()
	// CI often keeps Cargo's home in the project, and then it has been taken as a source.
	leftOut := append(downloadFolders(), filepath.Join(home, "credentials"), filepath.Join(home, "credentials.toml"))
	maps.DeleteFunc(l, func(path string, _ entry) bool { return strings.HasPrefix(path, home) && isUnderAny(leftOut, path) })
	for _, folder := range downloadFolders() {
		l.putLink(folder, folder)
	}
}

// restoreCopy undoes all that the last trial did to the copy, but for what it compiled.
func (b *Bench) restoreCopy(ctx context.Context, l layout) error {
	p := b.project
	err := b.builder.restore(ctx, l, p.targetPath(), p.LockfilePath(), p.repository.gitPath(), catalog.Home())
	if err == nil || ctx.Err() != nil || errors.Is(err, errEdited) {
		return err
	}
	return fmt.Errorf("the project cannot be copied: %w; free some space, or set DEPGRAPH_CACHE to another folder", err)
}
