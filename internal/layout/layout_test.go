package layout

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// slack allows for rounding.
const slack = 1e-6

func overlap(a, b Box) bool {
	return a.X+slack < b.X+b.W && b.X+slack < a.X+a.W && a.Y+slack < b.Y+b.H && b.Y+slack < a.Y+a.H
}

// randomGraph has cycles, loops, parallel edges and loose boxes.
func randomGraph(random *rand.Rand) (sizes []Size, edges []Edge) {
	for range 1 + random.IntN(25) {
		sizes = append(sizes, Size{W: 20 + 200*random.Float64(), H: 10 + 80*random.Float64()})
	}
	for range random.IntN(2 * len(sizes)) {
		e := Edge{From: random.IntN(len(sizes)), To: random.IntN(len(sizes))}
		if random.IntN(2) == 0 {
			e.Label = Size{W: 10 + 100*random.Float64(), H: 16}
		}
		edges = append(edges, e)
	}
	return sizes, edges
}

func TestNothingOverlaps(t *testing.T) {
	for seed := range uint64(100) {
		sizes, edges := randomGraph(rand.New(rand.NewPCG(seed, 1)))
		d := Layered(sizes, edges)
		if !reflect.DeepEqual(d, Layered(sizes, edges)) {
			t.Fatalf("seed %d: the same graph was laid out in two ways", seed)
		}
		filled := slices.Clone(d.Boxes)
		for i, route := range d.Routes {
			if edges[i].From != edges[i].To && edges[i].Label.W > 0 {
				filled = append(filled, route.Label)
			}
		}
		for i, box := range filled {
			if box.X < -slack || box.Y < -slack || box.X+box.W > d.W+slack || box.Y+box.H > d.H+slack {
				t.Fatalf("seed %d: %v is outside %v", seed, box, d.Size)
			}
			if i < len(sizes) && (box.W < sizes[i].W-slack || box.H != sizes[i].H) {
				t.Fatalf("seed %d: %v does not hold %v", seed, box, sizes[i])
			}
			if slices.ContainsFunc(filled[:i], func(other Box) bool { return overlap(box, other) }) {
				t.Fatalf("seed %d: %v overlaps another box", seed, box)
			}
		}
		for i, route := range d.Routes {
			if edges[i].From != edges[i].To {
				checkRoute(t, route, d.Boxes[edges[i].From], d.Boxes[edges[i].To], filled)
			}
		}
	}
}

func checkRoute(t *testing.T, route Route, from, to Box, filled []Box) {
	t.Helper()
	touches := func(p Point, box Box) bool {
		return overlap(Box{Point: Point{X: p.X - 1, Y: p.Y}, Size: Size{W: 2}}, box)
	}
	if !touches(route.Points[0], from) || !touches(route.Points[len(route.Points)-1], to) {
		t.Fatalf("%v does not lead from %v to %v", route.Points, from, to)
	}
	for i, b := range route.Points[1:] {
		a := route.Points[i]
		swept := Box{Point: Point{X: min(a.X, b.X), Y: min(a.Y, b.Y)}, Size: Size{W: max(a.X-b.X, b.X-a.X), H: max(a.Y-b.Y, b.Y-a.Y)}}
		if slices.ContainsFunc(filled, func(box Box) bool { return box != route.Label && overlap(swept, box) }) {
			t.Fatalf("an edge runs through a box between %v and %v", a, b)
		}
	}
}

func TestATreeHasNoCrossings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const boxes = 30
	names := random.Perm(boxes)
	var edges []Edge
	for child := 1; child < boxes; child++ {
		edges = append(edges, Edge{From: names[child], To: names[random.IntN(child)]})
	}
	d := Layered(slices.Repeat([]Size{{W: 50, H: 20}}, boxes), edges)
	for i, a := range d.Routes {
		if a.Points[0].X >= a.Points[len(a.Points)-1].X {
			t.Errorf("edge %d runs to the left", i)
		}
		for _, b := range d.Routes[:i] {
			last := len(a.Points) - 1
			if a.Points[0].X == b.Points[0].X && (a.Points[0].Y < b.Points[0].Y) != (a.Points[last].Y < b.Points[last].Y) {
				t.Errorf("%v crosses %v", a.Points, b.Points)
			}
		}
	}
}

func TestALongEdgeDoesNotStep(t *testing.T) {
	// The first edge runs beside a chain, to a box that a tall one has pushed far away.
	edges := []Edge{{From: 0, To: 4}, {From: 0, To: 1}, {From: 1, To: 2}, {From: 2, To: 3}, {From: 3, To: 5}, {From: 6, To: 4}}
	sizes := slices.Repeat([]Size{{W: 50, H: 20}}, 7)
	sizes[5].H = 400
	points := Layered(sizes, edges).Routes[0].Points
	for _, p := range points[1 : len(points)-1] {
		if p.Y != points[1].Y {
			t.Fatalf("the edge steps: %v", points)
		}
	}
}

func TestAChainIsStraight(t *testing.T) {
	d := Layered([]Size{{W: 50, H: 20}, {W: 50, H: 80}, {W: 50, H: 40}}, []Edge{{From: 0, To: 1}, {From: 1, To: 2}})
	for _, p := range slices.Concat(d.Routes[0].Points, d.Routes[1].Points) {
		if p.Y != d.H/2 {
			t.Errorf("%v is off the middle of %v", p, d.Size)
		}
	}
}
