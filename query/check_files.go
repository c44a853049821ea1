package query

import (
	"context"
	"errors"
	"slices"
	"strings"

	"depgraph/internal/advisory"
	"depgraph/internal/crate"
)

// FindingsFile is a file that `check` read in place of a database.
type FindingsFile struct {
	Name     string `json:"name"`     // its path, or its URL without any secret
	Findings int    `json:"findings"` // that it holds, but for withdrawn ones
}

// checkAgainstFiles refuses to answer unless it can read every file, since a pass would then mean nothing.
func (c *checker) checkAgainstFiles(ctx context.Context, names []string, toolchain string) (*CheckResult, error) {
	var all []Finding
	var files []FindingsFile
	var errs []error
	for _, name := range names {
		findings, err := advisory.Read(ctx, name)
		all = append(all, findings...)
		files = append(files, FindingsFile{Name: advisory.Name(name), Findings: len(findings)})
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	c.toolchain = toolchain
	result := c.check(all)
	result.Files = files
	seen := map[crate.Package]bool{}
	for _, f := range c.findings {
		for _, p := range c.locked(f.Crate, f.Versions) {
			seen[p] = true
		}
	}
	result.Seen = len(seen)
	return result, nil
}

// worksOnlyOn reports whether a finding's versions were seen to work on a toolchain, and never to break there.
// The toolchain may be given by the start of its name.
func worksOnlyOn(f *Finding, toolchain string) bool {
	isIt := func(name string) bool { return strings.HasPrefix(name, toolchain) }
	return toolchain != "" && slices.ContainsFunc(f.WorksOn, isIt) && !slices.ContainsFunc(f.BreaksOn, isIt)
}
