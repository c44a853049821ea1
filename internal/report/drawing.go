package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/render"
	"depgraph/query"
)

// drawing is a finding's part of the graph, laid out in columns from the subjects to the crate.
type drawing struct {
	Width, Height int
	Boxes         []*box
	Curves        []string
	EdgesKnown    bool
}

type box struct {
	X, Y, Width int
	Name, Class string
	column      int
}

const (
	boxHeight, rowHeight, columnGap = 24, 32, 36
	letterWidth, boxPadding         = 7.3, 16
	longestName                     = 30
)

func draw(f query.Finding) drawing {
	paths := f.Reach.Paths
	d := drawing{EdgesKnown: len(paths) > 0}
	if !d.EdgesKnown {
		for _, e := range f.Examples {
			paths = append(paths, slices.Concat([]string{cmp.Or(e.Subject, path.Base(e.Source))}, f.Victims[:min(len(f.Victims), 1)], []string{f.Crate}))
		}
	}
	boxes := map[string]*box{}
	last := 0
	for _, names := range paths {
		last = max(last, len(names)-1)
	}
	for _, names := range paths {
		for step, name := range names {
			if boxes[name] == nil {
				boxes[name] = &box{Name: label(name), column: last}
				d.Boxes = append(d.Boxes, boxes[name])
			}
			// Each package stands as far from the crate as its longest path has it, so that every edge points right.
			b := boxes[name]
			b.column = min(b.column, last-(len(names)-1-step))
			if crate.ParsePackage(name).Name == f.Crate && step == len(names)-1 {
				b.Class = "accused"
			} else if step == 0 && b.Class == "" {
				b.Class = "subject"
			}
		}
	}
	d.place(last)
	for _, names := range paths {
		for step := range len(names) - 1 {
			from, to := boxes[names[step]], boxes[names[step+1]]
			x1, y1, x2, y2 := from.X+from.Width, from.Y+boxHeight/2, to.X, to.Y+boxHeight/2
			if curve := fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x2-columnGap/2, y1, x2-columnGap/2, y2, x2, y2); !slices.Contains(d.Curves, curve) {
				d.Curves = append(d.Curves, curve)
			}
		}
	}
	return d
}

func label(name string) string {
	letters := []rune(strings.Replace(render.Printable(render.Subject(name)), "@", " ", 1))
	if len(letters) > longestName {
		letters = append(letters[:longestName-1], '…')
	}
	return string(letters)
}

func (d *drawing) place(last int) {
	columns := make([][]*box, last+1)
	for _, b := range d.Boxes {
		columns[b.column] = append(columns[b.column], b)
		d.Height = max(d.Height, len(columns[b.column])*rowHeight)
	}
	x := 1
	for _, column := range columns {
		width := 0
		for _, b := range column {
			width = max(width, int(float64(len([]rune(b.Name)))*letterWidth)+boxPadding)
		}
		for row, b := range column {
			b.X, b.Width, b.Y = x, width, (d.Height-len(column)*rowHeight+rowHeight-boxHeight)/2+row*rowHeight
		}
		x += width + columnGap
	}
	d.Width = x - columnGap + 1
}
