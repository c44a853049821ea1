package workbench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// Revision is a commit of the project's repository. Its dependencies are read, and never its code.
type Revision struct {
	Commit   string
	Date     time.Time
	Lockfile *lockfile.File // nil if it has none
}

// ErrNoRevision is the error for a name that git does not know.
var ErrNoRevision = errors.New("git does not know it")

func (p *Project) git(ctx context.Context, args ...string) (string, error) {
	return output(ctx, p.Root, nil, "git", args...)
}

// tracks reports whether git tracks a file at the top of the workspace.
func (p *Project) tracks(ctx context.Context, name string) bool {
	_, err := p.git(ctx, "ls-files", "--error-unmatch", "--", name)
	return err == nil
}

// ReadRevision finds a revision by any name that git takes.
func (p *Project) ReadRevision(ctx context.Context, name string) (*Revision, error) {
	if _, err := p.git(ctx, "rev-parse", "--git-dir"); err != nil {
		return nil, fmt.Errorf("%w, since it cannot read a repository at %s (%w)", ErrNoRevision, p.Root, err)
	}
	printed, err := p.git(ctx, "rev-list", "--max-count=1", "--timestamp", "--end-of-options", name+"^{commit}", "--")
	commits := parseCommits(printed)
	if err != nil || len(commits) == 0 {
		return nil, fmt.Errorf("%w, so see `git log -- Cargo.lock`, and in a shallow clone run `git fetch --unshallow`",
			ErrNoRevision)
	}
	r := &Revision{Commit: commits[0].Commit, Date: commits[0].Published}
	data, err := p.fileAt(ctx, r, p.LockfilePath())
	if err != nil {
		return r, ctx.Err()
	}
	if r.Lockfile, err = lockfile.Parse(data); err != nil {
		return nil, fmt.Errorf("the Cargo.lock of %s is not sound: %w; give another revision", name, err)
	}
	return r, nil
}

// parseCommits reads what `git rev-list --timestamp` prints.
func parseCommits(printed string) []catalog.Release {
	var commits []catalog.Release
	for line := range strings.Lines(printed) {
		timestamp, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		if seconds, err := strconv.ParseInt(timestamp, 10, 64); err == nil {
			commits = append(commits, catalog.Release{Commit: commit, Published: time.Unix(seconds, 0)})
		}
	}
	return commits
}

func (p *Project) fileAt(ctx context.Context, r *Revision, path string) ([]byte, error) {
	relative, err := filepath.Rel(p.Root, path)
	if err != nil {
		return nil, err
	}
	text, err := p.git(ctx, "cat-file", "blob", r.Commit+":./"+filepath.ToSlash(relative))
	return []byte(text), err
}

// WorkspaceAt reads the manifests of a revision.
func (p *Project) WorkspaceAt(ctx context.Context, r *Revision) *catalog.Workspace {
	files := map[string][]byte{} // each member asks for the manifests above it
	read := func(path string) ([]byte, error) {
		if _, asked := files[path]; !asked {
			files[path], _ = p.fileAt(ctx, r, path) // it is empty if git has none
		}
		if len(files[path]) == 0 {
			return nil, fs.ErrNotExist
		}
		return files[path], nil
	}
	return catalog.ReadWorkspace(read, p.Root)
}

// toolchainChannel finds the name in a toolchain file: TOML, or the name alone.
var toolchainChannel = regexp.MustCompile(`(?m)^\s*(?:channel\s*=\s*["'])?(\w[\w.-]*)(?:["'].*|\s*)$`)

// OtherToolchainAt returns the toolchain that a revision's toolchain file names, or "" unless today's names another.
func (p *Project) OtherToolchainAt(ctx context.Context, r *Revision) string {
	channelIn := func(read catalog.ReadFile) string {
		for _, name := range []string{"rust-toolchain", "rust-toolchain.toml"} {
			data, _ := read(filepath.Join(p.Root, name)) // most projects have neither
			if match := toolchainChannel.FindSubmatch(data); match != nil {
				return string(match[1])
			}
		}
		return ""
	}
	then := channelIn(func(path string) ([]byte, error) { return p.fileAt(ctx, r, path) })
	if then == channelIn(os.ReadFile) {
		return ""
	}
	return then
}

// RevisionsBeforeChanges names the revisions that came just before the last changes to the manifests or the lockfile,
// the latest first. That is HEAD, since a change may not be committed yet.
func (p *Project) RevisionsBeforeChanges(ctx context.Context) []string {
	const most = 20
	if p.repository.top == "" {
		return nil
	}
	// In a pathspec, * matches a slash too.
	printed, _ := p.git(ctx, "rev-list", "--first-parent", "--max-count="+strconv.Itoa(most), "HEAD", "--",
		lockfileName, "*"+manifestName) // there may be no commit yet
	revisions := []string{"HEAD"}
	for commit := range strings.FieldsSeq(printed) {
		revisions = append(revisions, commit+"^")
	}
	return revisions
}
