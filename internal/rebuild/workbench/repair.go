package workbench

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
	"depgraph/query/answer"
)

// Repair is how a user gets to a repaired lockfile. Every command has been run in the stand-in that is for resolving.
type Repair struct {
	Commands []string
	Remarks  []answer.Remark // on what they change, or on what to do instead
	// Clone is set where a fresh clone of the repaired project gets other packages than the repaired lockfile has.
	Clone *Clone
}

// Clone is the repaired project as Cargo resolves it without a lockfile.
type Clone struct {
	Lockfile  *lockfile.File
	manifests manifests
}

// Pinning says which of the moved packages are pinned, in a project that is resolved afresh.
type Pinning uint8

// The ways to pin.
const (
	PinMovesBack Pinning = iota // one that went forward may go further
	PinEveryMove
)

var errNoCommands = errors.New("no commands make the repair")

// PlanRepair finds the commands that take the project from a lockfile, which is nil if it has none, to a repaired one.
func (b *Bench) PlanRepair(ctx context.Context, from, to *lockfile.File, pinning Pinning) (repair Repair, err error) {
	edits := b.editsFor(to)
	if b.vendored {
		return Repair{Remarks: append(remarksOn(edits), answer.Remark{Kind: answer.VendoredRepair})}, nil
	}
	if b.project.ResolvesAfresh {
		edits, err = b.addPins(ctx, &repair, edits, to, pinning)
	}
	if err == nil {
		repair.Commands, err = b.commands(ctx, from, edits, to)
	}
	if _, refused := errors.AsType[toolError](err); refused || errors.Is(err, errNoCommands) {
		instead := append(remarksOn(b.editsFor(to)), answer.Remark{Kind: answer.NoCommands})
		return Repair{Remarks: append(repair.Remarks, instead...)}, ctx.Err()
	}
	repair.Remarks = remarksOn(edits)
	return repair, err
}

func remarksOn(edits []move.Edit) []answer.Remark {
	var required, inherited []string
	for _, edit := range edits {
		required = append(required, edit.Name+"@"+cmp.Or(edit.Rev, edit.Requirement))
		if edit.Inherited {
			inherited = append(inherited, edit.Name)
		}
	}
	if len(required) == 0 {
		return nil
	}
	remarks := []answer.Remark{{Kind: answer.EditsManifest, Packages: slices.Compact(required)}}
	if slices.ContainsFunc(edits, func(e move.Edit) bool { return e.IsPin }) {
		remarks[0].Kind = answer.PinsInManifest
	}
	if len(inherited) > 0 {
		remarks = append(remarks, answer.Remark{Kind: answer.LeavesWorkspace, Packages: slices.Compact(inherited)})
	}
	return remarks
}

// addPins adds edits until a fresh resolution has the packages that the repair moved where it put them.
// It gives the repair that resolution, or a remark on why there is none.
func (b *Bench) addPins(ctx context.Context, repair *Repair, edits []move.Edit, to *lockfile.File, pinning Pinning) ([]move.Edit, error) {
	moves := lockfile.Changes(b.Bad, to)
	for range len(moves) + 1 {
		clone, err := b.resolveAfresh(ctx, edits)
		if err != nil {
			return nil, err
		}
		strays := b.strays(clone.Lockfile, to, moves, pinning)
		if len(strays) == 0 {
			if !samePackages(clone.Lockfile, to) {
				repair.Clone = clone
			}
			return edits, nil
		}
		for _, id := range strays {
			pins := move.Pins(to, b.project.workspace, b.Config, id)
			if len(pins) == 0 {
				repair.Remarks = []answer.Remark{{Kind: answer.CannotPin, Packages: []string{id.String()}}}
				return nil, errNoCommands
			}
			for _, pin := range pins {
				edits = slices.DeleteFunc(edits, func(e move.Edit) bool { return e.SamePlace(pin.Declaration) })
				edits = append(edits, pin)
			}
		}
	}
	return nil, errNoCommands
}

// strays returns the topmost of the moved packages that a fresh resolution puts elsewhere. Those beneath may follow.
func (b *Bench) strays(fresh, repaired *lockfile.File, moves []lockfile.Change, pinning Pinning) []lockfile.ID {
	planner := move.NewPlanner(b)
	var strays []lockfile.ID
	for _, moved := range moves {
		got := fresh.In(moved.To.Slot())
		if got == nil || got.ID == moved.To || repaired.Beneath(strays...)[moved.To] {
			continue
		}
		if pinning == PinEveryMove || !planner.IsNewer(moved.To, moved.From) || !planner.IsNewer(got.ID, moved.To) {
			strays = append(strays, moved.To)
		}
	}
	return strays
}

func samePackages(a, b *lockfile.File) bool {
	return slices.EqualFunc(a.Packages, b.Packages, func(p, q *lockfile.Package) bool { return p.ID == q.ID })
}

// resolveAfresh makes some edits, and resolves the project as a clone without a lockfile would be.
func (b *Bench) resolveAfresh(ctx context.Context, edits []move.Edit) (*Clone, error) {
	if _, err := b.makeEdits(ctx, nil, edits); err != nil {
		return nil, err
	}
	edited, err := b.project.readManifests(b.resolver.at)
	if err != nil {
		return nil, err
	}
	fresh, _, err := b.fetch(ctx, edited, nil)
	return &Clone{Lockfile: fresh, manifests: edited}, err
}

// makeEdits runs `cargo add` on the project's own manifests and a lockfile, and returns the commands.
func (b *Bench) makeEdits(ctx context.Context, from *lockfile.File, edits []move.Edit) ([]string, error) {
	if err := b.putInResolver(b.manifests, from); err != nil {
		return nil, err
	}
	members := b.project.workspace.Members
	var commands []string
	for _, edit := range edits {
		if len(members) == 1 && members[edit.Owner] == b.project.Dir {
			edit.Owner = ""
		}
		if err := b.cargoOrOffline(ctx, edit.Arguments()...); err != nil {
			return nil, err
		}
		commands = append(commands, edit.Command())
	}
	return commands, nil
}

// commands makes some edits, and then takes the lockfile the rest of the way, if there is one.
func (b *Bench) commands(ctx context.Context, from *lockfile.File, edits []move.Edit, to *lockfile.File) ([]string, error) {
	commands, err := b.makeEdits(ctx, from, edits)
	if err != nil || from == nil {
		return commands, err
	}
	planner := move.NewPlanner(b, to, from)
	// A pin adds an edge, or changes a git dependency's source, so after one only the versions can agree.
	pinned := slices.ContainsFunc(edits, func(e move.Edit) bool { return e.IsPin || e.Git != "" })
	seen := map[lockfile.Fingerprint]bool{}
	for {
		f, err := b.readLockfileBack()
		if err != nil {
			return nil, err
		}
		if f.Fingerprint() == to.Fingerprint() || pinned && len(lockfile.Changes(f, to)) == 0 {
			return commands, nil
		}
		step, ok := planner.NextStep(f, to)
		if !ok || seen[f.Fingerprint()] {
			return nil, errNoCommands
		}
		seen[f.Fingerprint()] = true
		if err := b.cargoOrOffline(ctx, step.Arguments(f)...); err != nil {
			return nil, err
		}
		commands = append(commands, step.Command(f))
	}
}
