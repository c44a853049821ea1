package move

import (
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// Advice is how to move a package.
type Advice struct {
	Commands []string        // to run in order; none where no command can do it
	Obstacle answer.Obstacle // zero when the requirements allow the move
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
		return Advice{Commands: []string{step.Command(nil)}, Obstacle: obstacle(answer.UnseenLockfile, step.To)}
	}
	if !id.Source.IsRegistry() {
		return Advice{Obstacle: obstacle(answer.NotInRegistry, id.At(to))}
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
		return Advice{Obstacle: obstacle(answer.YankedRelease, wish.To)}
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
		return Advice{Obstacle: p.whyNot(f, wish)}
	}
	var advice Advice
	for _, change := range lockfile.Changes(f, target) {
		if !p.knowsRequirementsOn(f, change.From) {
			advice.Obstacle = unseenRequirements(f, change)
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
	return Advice{Obstacle: obstacle(answer.NoSteps, wish.To)}
}

func (p *Planner) whyNot(f *lockfile.File, wish lockfile.Change) answer.Obstacle {
	refusers := p.refusers(f, wish.From, wish.To)
	if len(refusers) == 0 {
		return obstacle(answer.NeedsConflict, wish.To)
	}
	for _, id := range refusers {
		if id.Source.IsPath() {
			return obstacle(answer.OwnRequirement, wish.To, id)
		}
	}
	return obstacle(answer.HeldByDependent, wish.To, refusers[0])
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
		return Advice{Commands: []string{Step{Change: wish}.Command(f)}, Obstacle: unseenRequirements(f, wish)}
	}
	step := Step{Change: lockfile.Change{From: tops[0], To: tops[0].At(wish.To.Version)}, Freed: tops[1:]}
	others := slices.DeleteFunc(slices.Clone(tops), func(id lockfile.ID) bool { return id == wish.From })
	commands := []string{step.Command(f)}
	// A family that does not pin its members leaves each where it is. Where it does, these commands change nothing.
	for _, p := range f.TopDown() {
		isOnTheWay := p.ID == wish.From || slices.Contains(family, p.ID) && f.Beneath(p.ID)[wish.From]
		if isOnTheWay && p.ID != step.From {
			commands = append(commands, UpdateCommand(looseSpec(f, p.ID), wish.To.Version))
		}
	}
	return Advice{Commands: commands, Obstacle: obstacle(answer.GuessedFamily, wish.To, others...)}
}

// looseSpec names a package that may already have moved along its release line.
func looseSpec(f *lockfile.File, id lockfile.ID) string {
	if len(f.Named(id.Name)) == 1 {
		return id.Name
	}
	return id.Name + "@" + crate.ReleaseLine(id.Version)
}

func releasedTogether(a, b lockfile.ID) bool {
	firstWord := func(id lockfile.ID) string {
		word, _, _ := strings.Cut(crate.Fold(id.Name), "-")
		return word
	}
	return a.Version == b.Version && a.Source == b.Source && firstWord(a) == firstWord(b)
}

func unseenRequirements(f *lockfile.File, change lockfile.Change) answer.Obstacle {
	var parents []lockfile.ID
	for _, parent := range f.Parents(change.From) {
		parents = append(parents, parent.ID)
	}
	return obstacle(answer.UnseenRequirements, change.To, parents...)
}

func obstacle(kind answer.ObstacleKind, to lockfile.ID, others ...lockfile.ID) answer.Obstacle {
	o := answer.Obstacle{Kind: kind, Crate: to.Name, Version: to.Version}
	for _, id := range others {
		o.Others = append(o.Others, id.Name)
	}
	return o
}
