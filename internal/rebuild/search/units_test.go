package search

import (
	"slices"
	"testing"
)

func TestAUnitIsNotPickedWithoutWhatItNeeds(t *testing.T) {
	heavy := &unit{weight: 10}
	dependent, free := &unit{weight: 1, needs: []*unit{heavy}}, &unit{weight: 1}
	picked := pickToGoal([]*unit{heavy, dependent, free}, 2, func(u *unit) float64 { return u.weight })
	if !slices.Equal(picked, []*unit{free}) {
		t.Errorf("picked %d units", len(picked))
	}
}
