package workbench

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// repository is the git repository that a project belongs to. It is zero where there is none, or no git.
type repository struct {
	top     string
	objects string
	tracked []string // the files that it tracks outside the workspace
}

// findRepository passes over a repository that merely lies above a project, as one for the home folder does.
func findRepository(ctx context.Context, root string) repository {
	printed, err := output(ctx, root, nil, "git", "rev-parse", "--show-toplevel", "--git-path", "objects")
	top, objects, _ := strings.Cut(strings.TrimSpace(printed), "\n")
	r := repository{top: filepath.Clean(top), objects: objects}
	if err != nil || !within(r.top, root) {
		return repository{}
	}
	if !filepath.IsAbs(objects) {
		r.objects = filepath.Join(root, objects)
	}
	if r.top == root {
		return r
	}
	printed, _ = output(ctx, r.top, nil, "git", "ls-files", "-z") // without a list the project is not on it
	for name := range strings.FieldsFuncSeq(printed, func(c rune) bool { return c == 0 }) {
		r.tracked = append(r.tracked, filepath.Join(r.top, name))
	}
	if !slices.Contains(r.tracked, filepath.Join(root, manifestName)) {
		return repository{}
	}
	r.tracked = slices.DeleteFunc(r.tracked, func(path string) bool { return within(root, path) })
	return r
}

func (r repository) gitPath() string { return filepath.Join(r.top, ".git") }

// putClone gives a layout a repository of its own that borrows the real one's objects, since build scripts often ask
// git for the commit. The clone is made in a folder outside the tree, from which each trial gets it afresh.
func (r repository) putClone(ctx context.Context, l layout, folder string) error {
	if err := os.RemoveAll(folder); err != nil || r.top == "" {
		return err
	}
	_, err := output(ctx, r.top, nil, "git", "clone", "--quiet", "--shared", "--no-checkout", "--template=", r.top, folder)
	if err != nil {
		return ctx.Err() // the copy does without
	}
	clone := filepath.Join(folder, ".git")
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(clone, "index")}
	_, _ = output(ctx, folder, index, "git", "--git-dir", clone, "read-tree", "HEAD") // there may be no commit yet
	return filepath.Walk(clone, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if place := r.gitPath() + path[len(clone):]; info.IsDir() {
			l.putFolder(place)
		} else {
			l.put(place, entry{kind: copyEntry, from: path, stamp: stampOf(info)})
		}
		return nil
	})
}
