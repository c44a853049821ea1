package move

import (
	"slices"
	"strings"

	"depgraph/internal/rebuild/lockfile"
)

// Step is one `cargo update`.
type Step struct {
	lockfile.Change
	// Freed are the packages that must give way too. Cargo binds --precise to the first
	// package alone, and takes these to the newest release that fits it.
	Freed []lockfile.ID
}

// Arguments returns cargo's arguments for the step, in a lockfile.
func (s Step) Arguments(f *lockfile.File) []string {
	arguments := []string{"update", "-p", spec(f, s.From)}
	for _, id := range s.Freed {
		arguments = append(arguments, "-p", spec(f, id))
	}
	return append(arguments, "--precise", s.To.Precise())
}

// Command returns the step as a line for a shell.
func (s Step) Command(f *lockfile.File) string {
	return ShellLine(append([]string{"cargo"}, s.Arguments(f)...))
}

// UpdateCommand returns the line for a shell that takes the package of a spec to a version or a commit.
func UpdateCommand(spec, to string) string {
	return ShellLine([]string{"cargo", "update", "-p", spec, "--precise", to})
}

// spec names a package for -p. A bare name fails when it is locked twice, and so does a version from two sources.
func spec(f *lockfile.File, id lockfile.ID) string {
	if f != nil && f.HasTwin(id) {
		return string(id.Source.Location()) + "#" + id.Package().String()
	}
	return id.Package().String()
}

// NextStep returns a step that takes a lockfile nearer to a target, or false if there is none.
// Parents go first, since Cargo moves the children that must follow and never a parent.
func (p *Planner) NextStep(f, target *lockfile.File) (Step, bool) {
	changes := lockfile.Changes(f, target)
	for _, change := range changes {
		if len(p.refusers(f, change.From, change.To)) == 0 {
			return Step{Change: change, Freed: p.inTheWay(f, target, change, changes)}, true
		}
	}
	return Step{}, false
}

// inTheWay returns the packages that hold what a change drags along. Siblings that pin one child are the usual case.
func (p *Planner) inTheWay(f, target *lockfile.File, change lockfile.Change, changes []lockfile.Change) []lockfile.ID {
	alone, ok := p.Move(f, change)
	if !ok {
		alone = target
	}
	var freed []lockfile.ID
	beneath := f.Beneath(change.From) // Cargo frees these by itself
	for _, forced := range lockfile.Changes(f, alone) {
		wanted := slices.ContainsFunc(changes, func(c lockfile.Change) bool { return c.From == forced.From })
		follows := beneath[forced.From] || slices.Contains(fromSameRepository(f, change.From), forced.From)
		if wanted && forced.From != change.From && !follows {
			freed = append(freed, forced.From)
		}
	}
	// Only the topmost need naming.
	implied := f.Beneath(freed...)
	return slices.DeleteFunc(freed, func(id lockfile.ID) bool { return implied[id] })
}

// knowsRequirementsOn reports whether the catalog holds what every parent of a package asks of it.
func (p *Planner) knowsRequirementsOn(f *lockfile.File, id lockfile.ID) bool {
	for _, parent := range f.Parents(id) {
		if !p.asksFor(parent.ID, id) {
			return false
		}
	}
	return true
}

// ShellLine writes a command so that a shell reads back the same words.
func ShellLine(words []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=@:,./"
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
