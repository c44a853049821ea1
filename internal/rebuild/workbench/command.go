package workbench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// findCommand returns the user's command as it is run on the copy, and makes sure that its program exists.
func (b *Bench) findCommand() ([]string, error) {
	program := b.options.Command[0]
	if !filepath.IsAbs(program) && filepath.Base(program) != program {
		program = filepath.Join(b.project.Dir, program)
		if !exists(program) {
			// This fails only without a working folder, and then so does LookPath.
			program, _ = filepath.Abs(b.options.Command[0])
		}
	}
	program, err := exec.LookPath(program)
	if err != nil {
		return nil, fmt.Errorf("the command %s is not there or cannot be run; give one that works in %s",
			b.options.Command[0], b.project.Dir)
	}
	command := []string{b.relocate(program)}
	for _, word := range b.options.Command[1:] {
		command = append(command, b.relocate(word))
	}
	return command, nil
}

// ownFolders returns the workspace, its repository and the path dependencies outside it.
func (p *Project) ownFolders() []string {
	folders := []string{p.Root}
	for _, folder := range append([]string{p.repository.top}, p.workspace.Folders...) {
		if folder != "" && !within(p.Root, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// originalPaths returns a pattern for a path that begins with one of the project's folders, and for what is before it.
func (p *Project) originalPaths() *regexp.Regexp {
	var folders []string
	for _, folder := range p.ownFolders() {
		folders = append(folders, regexp.QuoteMeta(folder))
	}
	const delimiters = `\s"'=:;,()<>&|`
	pattern := regexp.MustCompile(`(^|[` + delimiters + `])((?:` + strings.Join(folders, "|") + `)[^` + delimiters + `]*)`)
	pattern.Longest()
	return pattern
}

// relocate points the absolute paths in a text at the copy. A command that is given `cd /home/me/app`, or a variable
// with a file in it, would otherwise build the original and write there.
func (b *Bench) relocate(text string) string {
	return b.originalPaths.ReplaceAllStringFunc(text, func(match string) string {
		parts := b.originalPaths.FindStringSubmatch(match)
		before, path := parts[1], parts[2]
		if !b.isInCopy(filepath.Clean(path)) {
			return match
		}
		return before + b.builder.top + strings.TrimPrefix(path, filepath.VolumeName(path))
	})
}

// isInCopy reports whether the copy has a path, or is the place for one that does not exist yet.
func (b *Bench) isInCopy(path string) bool {
	isNew := !exists(path) && isUnderAny(b.project.ownFolders(), path)
	return b.sources.has(path) || isNew || within(b.project.targetPath(), path)
}
