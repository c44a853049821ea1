package buildlog

import (
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
)

// Conflict is what cargo says when it cannot choose a version of a crate.
type Conflict struct {
	// RequiredBy leads from the package that asks for the crate up to the subject, where cargo printed that.
	RequiredBy []crate.Package
	// ConflictsWith leads in the same way from the version that cargo had chosen before, where two conflict.
	ConflictsWith []crate.Package
	// Members holds the names in those chains that are the project's own packages.
	Members map[string]bool
	// Wanted is the newest release that meets the requirement, and Nearest the newest that does not.
	Wanted, Nearest string
	// Locked says that the lockfile held one of the choices.
	Locked bool
}

func conflictIn(said []string) Conflict {
	c := Conflict{RequiredBy: requirers(said), ConflictsWith: rival(said), Members: map[string]bool{}}
	for _, text := range said {
		c.Locked = c.Locked || strings.Contains(text, "(locked to ") && !strings.Contains(text, "path dependency")
		if m, ok := mentionedMember(text); ok {
			c.Members[m.Name] = true
		}
		if found, ok := match.Form(text, "versions that meet the requirements * are: {version}"); ok {
			c.Wanted = found.Version
		}
		if found, ok := match.Form(text, "candidate versions found which didn't match: {version}"); ok {
			c.Nearest = found.Version
		}
	}
	return c
}

// requirers reads the first chain of requirements in an error of cargo's.
func requirers(said []string) []crate.Package {
	var chain []crate.Package
	for _, text := range said {
		found, ok := requirerIn(text)
		switch {
		case ok:
			chain = append(chain, found)
		case len(chain) > 0:
			return chain
		}
	}
	return chain
}

// rival reads the version that the resolver could not square with a requirement, and what requires that version.
func rival(said []string) []crate.Package {
	for i, text := range said {
		for _, words := range []string{"previously selected package", "package"} {
			found, ok := match.Form(text, words+" '{name} v{version}")
			if ok && i > 0 && strings.Contains(said[i-1], "conflict") {
				return append([]crate.Package{found.Package}, requirers(said[i+1:])...)
			}
		}
	}
	return nil
}

func requirerIn(text string) (crate.Package, bool) {
	for _, words := range []string{"required by package", " of package", "which is depended on by"} {
		found, ok := match.Form(text, "*"+words+" '{name} v{version}")
		if ok {
			return dialect.AtOrigin(found.Package, match.Between(found.Rest, " (", ")")), true
		}
	}
	return crate.Package{}, false
}
