package move_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/rebuild/move"
)

const releasesEach = 3

// randomWorld makes a few crates whose releases need, pin or do without the later crates. All are locked at release 1.
func randomWorld(random *rand.Rand) *madeup.World {
	w := &madeup.World{}
	for i := range 5 {
		w.Add(fmt.Sprintf("c%d", i), releasesEach, 1, 1)
	}
	w.Use(w.Crates[:2]...)
	for i, parent := range w.Crates {
		for _, child := range w.Crates[i+1:] {
			for release := range releasesEach {
				least := random.IntN(releasesEach)
				if release == 1 {
					least = 1
				}
				switch random.IntN(5) {
				case 0:
					parent.Require(release, child.Name, "="+child.Version(least))
				case 1:
					parent.Require(release, child.Name, child.Version(least))
				}
			}
		}
	}
	return w
}

// Each draft takes a series of wishes, so that one which is refused or only asked about must leave no trace.
func TestADraftKeepsEveryRequirementAndEveryGrantedWish(t *testing.T) {
	granted, refused := 0, 0
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		w := randomWorld(random)
		base := w.BadLock()
		draft := move.NewPlanner(w, base).Draft(base)
		var wished []lockfile.ID
		for _, i := range random.Perm(len(w.Crates)) {
			c := w.Crates[i]
			wish := lockfile.Change{From: c.ID(1), To: c.ID(random.IntN(releasesEach))}
			before := draft.File().Fingerprint()
			draft.Blockers(wish)
			can := draft.CanMove(wish)
			if draft.File().Fingerprint() != before || draft.Move(wish) != can {
				t.Fatalf("seed %d: asking about %s changed the draft", seed, wish.To)
			}
			after := draft.File()
			if can {
				granted++
				wished = append(wished, wish.To)
			} else {
				refused++
			}
			if can && !after.Has(wish.To) || !can && after.Fingerprint() != before {
				t.Fatalf("seed %d: %s was granted (%t), and gave\n%s", seed, wish.To, can, after.Bytes())
			}
			isUndone := func(id lockfile.ID) bool { return after.In(id.Slot()) != nil && !after.Has(id) }
			resolved := w.Lock(func(c *madeup.Crate) int { return c.In(after) })
			isValid := resolved != nil && resolved.Fingerprint() == after.Fingerprint()
			if !isValid || slices.ContainsFunc(wished, isUndone) {
				t.Fatalf("seed %d: after %v it has\n%s", seed, wished, after.Bytes())
			}
		}
	}
	if granted == 0 || refused == 0 {
		t.Errorf("%d wishes were granted, and %d refused", granted, refused)
	}
}

// The helper never allows the older leaf, and the older parent does without the helper.
func TestAConflictEndsWithThePackageThatIsNoLongerNeeded(t *testing.T) {
	var w madeup.World
	parent, helper, leaf := w.Add("parent", 2, 1, 1), w.Add("helper", 1, 0, 0), w.Add("leaf", 2, 1, 1)
	parent.Need(leaf, 0, 0)
	parent.Need(leaf, 1, 1)
	parent.Need(helper, 0, 1)
	helper.Need(leaf, 1, 0)
	w.Use(parent)
	base := w.BadLock()
	moved, ok := move.NewPlanner(&w, base).Move(base, lockfile.Change{From: leaf.ID(1), To: leaf.ID(0)})
	if !ok || parent.In(moved) != 0 || helper.In(moved) >= 0 {
		t.Errorf("granted: %t", ok)
	}
}

func TestAMoveMayForceAnyNumberOfOthers(t *testing.T) {
	var w madeup.World
	w.Use(w.Add("c0", 2, 1, 1))
	for i := range 400 {
		w.Crates[i].Pin(w.Add(fmt.Sprintf("c%d", i+1), 2, 1, 1))
	}
	base, last := w.BadLock(), w.Crates[400]
	moved, ok := move.NewPlanner(&w, base).Move(base, lockfile.Change{From: last.ID(1), To: last.ID(0)})
	if !ok || len(lockfile.Changes(base, moved)) != len(w.Crates) {
		t.Errorf("granted: %t", ok)
	}
}

func TestTheOtherUserOfANativeLibraryBlocksAChange(t *testing.T) {
	var w madeup.World
	old, young := w.AddLine("z-sys", "0.1.%d", 1, 0, 0), w.AddLine("z-sys", "0.2.%d", 1, 0, 0)
	old.Releases[0].Links, young.Releases[0].Links = "z", "z"
	reader, writer := w.Add("reader", 2, 0, 1), w.Add("writer", 2, 0, 1)
	for _, c := range []*madeup.Crate{reader, writer} {
		c.Need(old, 0, 0)
		c.Need(young, 0, 1)
	}
	w.Use(reader, writer)
	base := w.GoodLock()
	blockers := move.NewPlanner(&w, base).Draft(base).Blockers(lockfile.Change{From: reader.ID(0), To: reader.ID(1)})
	if !slices.Contains(blockers, writer.ID(0)) {
		t.Errorf("got %v", blockers)
	}
}
