package buildlog

import (
	"cmp"
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
)

// workspace holds the crates that cargo built from a folder, as opposed to a registry or a repository.
type workspace struct {
	members []member
}

type member struct {
	crate.Package
	folder string
	isRoot bool // `cargo install --path` named it
	ofTool bool // it belongs to a tool that was installed from a repository
}

func (m member) depth() int {
	if m.isRoot {
		return 0
	}
	return strings.Count(strings.TrimPrefix(m.folder, "file://"), "/") + strings.Count(m.folder, `\`)
}

func (s *scanner) addMember(p crate.Package, folder string) {
	if len(s.failures) > 0 {
		s.noteBuilt(p)
	}
	ofTool := s.install.running && strings.Contains(folder, "checkouts")
	if !ofTool { // the end of an install may be missing
		s.endInstall()
	}
	s.workspace.members = append(s.workspace.members, member{Package: p, folder: folder, ofTool: ofTool})
}

// names lists the members as [run.Provenance] has them.
func (w *workspace) names() string {
	var names []string
	for _, m := range w.members {
		if !m.ofTool {
			names = append(names, m.Name)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) < 2 {
		return ""
	}
	return strings.Join(names, " ")
}

// rootOf picks the crate nearest the workspace's root, and of those the last built, since it may depend on the others.
func rootOf(members []member) member {
	var root member
	for _, m := range members {
		if !m.ofTool && (root.Name == "" || m.depth() <= root.depth()) {
			root = m
		}
	}
	return root
}

// subject returns what the run was about, as far as the scan shows. The failure may be nil.
func (s *scanner) subject(f *failure) crate.Package {
	if s.result.Subject.Name != "" {
		return s.result.Subject
	}
	root := rootOf(s.workspace.members)
	if f == nil {
		return cmp.Or(root.Package, s.install.subject)
	}
	// What was built after the failure may be another project.
	failing := rootOf(s.workspace.members[:f.members])
	if failing.Name != "" && !isWithin(failing.folder, root.folder) {
		root = failing
	}
	return cmp.Or(root.Package, s.install.subject)
}

// mentionedMember reads a workspace crate that an error names, as in "required by package `app v1.0.0 (/app)`".
func mentionedMember(text string) (m member, ok bool) {
	for strings.Contains(text, " (") {
		found, ok := match.Form(text, "* '{name} v{version} (")
		if !ok {
			break
		}
		folder, _, _ := strings.Cut(found.Rest, ")")
		if dialect.IsFolder(folder) {
			return member{Package: found.Package, folder: folder}, true
		}
		text = match.Head(found.Rest, longestLine)
	}
	return member{}, false
}
