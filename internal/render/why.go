package render

import (
	"database/sql/driver"
	"slices"
	"strings"

	"depgraph/graph"
)

// branch is a package in the inverted tree, above the packages that depend on it.
type branch struct {
	name     string
	source   string // of the edge from it to the branch above
	branches []*branch
}

func (b *branch) grow(name, source string) *branch {
	i := slices.IndexFunc(b.branches, func(other *branch) bool { return other.name == name })
	if i < 0 {
		i, b.branches = len(b.branches), append(b.branches, &branch{name: name, source: source})
	}
	return b.branches[i]
}

// Why writes paths as `cargo tree -i` does: the crate first, and under each package those that depend on it.
func (o *Output) Why(p *graph.Paths) {
	switch o.Format {
	case JSON:
		o.JSON(p)
		return
	case CSV, Markdown:
		o.table([]string{"steps", "path"}, func(add func(...driver.Value)) {
			for _, path := range p.Paths {
				add(len(path)-1, strings.Join(path, " > "))
			}
		})
		return
	default:
	}
	var top branch
	for i, path := range p.Paths {
		at := top.grow(path[len(path)-1], "-")
		for step := len(path) - 2; step >= 0; step-- {
			at = at.grow(path[step], p.Sources[i][step])
		}
	}
	for _, b := range top.branches {
		o.branch(p, b, "", "")
	}
	sources := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Sources...)))), func(s string) bool { return s == "" })
	summary := Count(len(p.Paths), "path") + ", shortest first"
	if len(sources) > 0 {
		summary += "; edges from: " + strings.Join(sources, ", ")
	}
	if p.Truncated {
		summary += ". There are more: raise --limit"
	}
	o.line()
	o.paragraph("", summary+".")
}

func (o *Output) branch(p *graph.Paths, b *branch, prefix, under string) {
	var remarks []string
	if phases, known := p.Phases[b.name]; known && len(b.branches) > 0 && !slices.Contains(phases, "compiled") && !slices.Contains(phases, "cached") {
		remarks = append(remarks, joinKnown("not printed", strings.Join(phases[max(len(phases)-1, 0):], "")))
	}
	if b.source == "" {
		remarks = append(remarks, "by a path that no known edge shows")
	}
	text := o.paint(plain, Subject(b.name))
	if len(remarks) > 0 {
		text += o.paint(dim, " ("+strings.Join(remarks, "; ")+")")
	}
	o.line(prefix, text)
	for i, next := range b.branches {
		if i == len(b.branches)-1 {
			o.branch(p, next, under+"└── ", under+"    ")
		} else {
			o.branch(p, next, under+"├── ", under+"│   ")
		}
	}
}
