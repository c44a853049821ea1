package workbench

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"depgraph/internal/rebuild/catalog"
)

// layout says what a tree is to hold. Its keys are the absolute paths that the entries stand for.
type layout map[string]entry

type entryKind int

const (
	folderEntry entryKind = iota + 1
	copyEntry             // a copy of the file at from
	textEntry             // a file with the given text
	linkEntry             // a symbolic link to from
)

type entry struct {
	kind  entryKind
	from  string
	text  string
	stamp stamp // of the file to copy
}

// stamp tells whether a file has changed.
type stamp struct {
	size     int64
	modified int64
	mode     fs.FileMode
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{size: info.Size(), modified: info.ModTime().UnixNano(), mode: info.Mode()}
}

// put adds an entry, and the folders above it.
func (l layout) put(path string, e entry) {
	l[path] = e
	if parent := filepath.Dir(path); parent != path && l[parent].kind != folderEntry {
		l.putFolder(parent)
	}
}

func (l layout) putFolder(path string)       { l.put(path, entry{kind: folderEntry}) }
func (l layout) putLink(path, target string) { l.put(path, entry{kind: linkEntry, from: target}) }

func (l layout) putText(path string, text []byte) {
	l.put(path, entry{kind: textEntry, text: string(text)})
}

func (l layout) has(path string) bool { return l[path].kind != 0 }

// paths returns each folder before what it holds.
func (l layout) paths() []string { return slices.Sorted(maps.Keys(l)) }

// linkTheRest fills each folder with links to the real files that it lacks. Whatever is run in such a tree can write
// through the links, so it must be cargo itself or confined. Cargo's configuration is left to putConfig.
func (l layout) linkTheRest(leftOut ...string) {
	for _, folder := range l.paths() {
		if l[folder].kind != folderEntry {
			continue
		}
		entries, _ := os.ReadDir(folder) // what cannot be listed is not linked, and cargo names what it misses
		for _, found := range entries {
			path := filepath.Join(folder, found.Name())
			isSpecial := found.Name() == ".git" || found.Name() == ".cargo" || filepath.Base(folder) == ".cargo"
			if !isSpecial && !l.has(path) && !slices.Contains(leftOut, path) {
				l.putLink(path, path)
			}
		}
	}
}

// shadow fills a layout with links, so that cargo finds from a folder all that it would find from the real one.
func (t *tree) shadow(
	l layout, folder string, config *catalog.Config, edit func(settings), leftOut ...string,
) (layout, error) {
	l.putFolder(folder)
	for _, file := range config.Files {
		if t.seesOriginal(file) {
			continue
		}
		if err := t.putConfig(l, file, edit); err != nil {
			return nil, err
		}
	}
	l.linkTheRest(leftOut...)
	return l, nil
}
