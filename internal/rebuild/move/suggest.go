package move

import (
	"fmt"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// Advice is how to move a package.
type Advice struct {
	Commands []string // to run in order; none where no command can do it
	Doubt    string   // why they may not work, or why there are none; empty when the requirements allow the move
}

// noReleases is the catalog of someone who has only a lockfile.
type noReleases struct{}

func (noReleases) Releases(string, crate.Source) []catalog.Release { return nil }

// Suggest says how to move a package to another version. The lockfile and the catalog may each be nil:
// the less is known, the more doubt the advice carries.
func Suggest(f *lockfile.File, c catalog.Catalog, from crate.Package, to string) Advice {
	if !crate.IsName(from.Name) || !crate.IsVersion(from.Version) || !crate.IsVersion(to) {
		return Advice{}
	}
	id, found := locked(f, from)
	if !found {
		id = lockfile.ID{Name: from.Name, Version: from.Version}
		step := Step{Change: lockfile.Change{From: id, To: id.At(to)}}
		doubt := fmt.Sprintf("Without the lockfile it cannot be told whether what depends on %s allows %s.", from.Name,
			to)
		return Advice{Commands: []string{step.Command(nil)}, Doubt: doubt}
	}
	if !id.Source.IsRegistry() {
		return Advice{Doubt: fmt.Sprintf("%s does not come from a registry here, so no version can be asked for. "+
			"Choose another commit or folder for it.", id.Name)}
	}
	if c == nil {
		c = noReleases{}
	}
	p := NewPlanner(c, f)
	wish := lockfile.Change{From: id, To: id.At(to)}
	if wish.To.Slot() != id.Slot() {
		for _, parent := range f.Parents(id) {
			wish.Parents = append(wish.Parents, parent.Slot())
		}
	}
	release, listed := catalog.Find(c, wish.To)
	switch {
	case release.Yanked:
		return Advice{Doubt: fmt.Sprintf("%s %s has been yanked.", id.Name, to)}
	case !listed:
		return guess(f, wish)
	}
	return p.advise(f, wish)
}

// locked finds a package, and prefers the published copy where there are several.
func locked(f *lockfile.File, p crate.Package) (id lockfile.ID, found bool) {
	if f == nil {
		return id, false
	}
	for _, entry := range f.Named(p.Name) {
		if entry.Version == p.Version && (!found || entry.Source.IsRegistry()) {
			id = entry.ID
			found = true
		}
	}
	return id, found
}

// advise plans a move from the requirements, and spells its steps until the package has arrived.
func (p *Planner) advise(f *lockfile.File, wish lockfile.Change) Advice {
	target, ok := p.Move(f, wish)
	if !ok {
		return Advice{Doubt: p.whyNot(f, wish)}
	}
	var advice Advice
	for _, change := range lockfile.Changes(f, target) {
		if !p.knowsRequirementsOn(f, change.From) {
			advice.Doubt = unseenRequirements(f, change)
		}
	}
	for range target.Packages { // each step settles one at least
		step, ok := p.NextStep(f, target)
		if !ok {
			break
		}
		advice.Commands = append(advice.Commands, step.Command(f))
		next, ok := p.Move(f, step.Change)
		if !ok {
			break
		}
		if next.Has(wish.To) {
			return advice
		}
		f = next
	}
	return Advice{Doubt: fmt.Sprintf("No series of `cargo update` commands was found that takes %s to %s.",
		wish.To.Name, wish.To.Version)}
}

func (p *Planner) whyNot(f *lockfile.File, wish lockfile.Change) string {
	refusers := p.refusers(f, wish.From, wish.To)
	if len(refusers) == 0 {
		return fmt.Sprintf("What %s %s requires conflicts with the rest of the lockfile.", wish.To.Name,
			wish.To.Version)
	}
	for _, id := range refusers {
		if id.Source.IsPath() {
			return fmt.Sprintf("The Cargo.toml of %s does not allow %s %s; change its requirement first.",
				id.Name, wish.To.Name, wish.To.Version)
		}
	}
	return fmt.Sprintf("%s does not allow %s %s, and no release of it that the project can use does.",
		refusers[0].Name, wish.To.Name, wish.To.Version)
}

// guess does without requirements. Crates that are released together pin each other with `=`,
// and a lockfile shows them as a parent and child with the same version and related names.
func guess(f *lockfile.File, wish lockfile.Change) Advice {
	family := []lockfile.ID{wish.From}
	for i := 0; i < len(family); i++ {
		neighbours := slices.Clone(f.Find(family[i]).Dependencies)
		for _, parent := range f.Parents(family[i]) {
			neighbours = append(neighbours, parent.ID)
		}
		for _, id := range neighbours {
			if releasedTogether(id, wish.From) && !slices.Contains(family, id) {
				family = append(family, id)
			}
		}
	}
	beneath := f.Beneath(family...)
	tops := slices.DeleteFunc(slices.Clone(family), func(id lockfile.ID) bool { return beneath[id] })
	if len(tops) == 0 || len(tops) == 1 && tops[0] == wish.From {
		return Advice{Commands: []string{Step{Change: wish}.Command(f)}, Doubt: unseenRequirements(f, wish)}
	}
	step := Step{Change: lockfile.Change{From: tops[0], To: tops[0].At(wish.To.Version)}, Freed: tops[1:]}
	others := slices.DeleteFunc(slices.Clone(tops), func(id lockfile.ID) bool { return id == wish.From })
	doubt := fmt.Sprintf("%s seems to move in step with %s, but the lockfile cannot show that this move is possible. "+
		"See afterwards that %s is at %s.", wish.To.Name, names(others), wish.To.Name, wish.To.Version)
	return Advice{Commands: []string{step.Command(f)}, Doubt: doubt}
}

func releasedTogether(a, b lockfile.ID) bool {
	firstWord := func(id lockfile.ID) string {
		word, _, _ := strings.Cut(crate.Fold(id.Name), "-")
		return word
	}
	return a.Version == b.Version && a.Source == b.Source && firstWord(a) == firstWord(b)
}

func unseenRequirements(f *lockfile.File, change lockfile.Change) string {
	var parents []lockfile.ID
	for _, parent := range f.Parents(change.From) {
		parents = append(parents, parent.ID)
	}
	return fmt.Sprintf("The lockfile cannot show whether %s %s is allowed by %s. "+
		"If cargo refuses, it names the package that must move first.",
		change.To.Name, change.To.Version, names(parents))
}

func names(ids []lockfile.ID) string {
	const most = 3
	if len(ids) == 0 {
		return "the project"
	}
	var all []string
	for _, id := range ids {
		all = append(all, id.Name)
	}
	return plural.Series(all, most)
}
