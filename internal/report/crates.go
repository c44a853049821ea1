package report

import (
	"cmp"
	"math"
	"slices"

	"depgraph/internal/render"
	"depgraph/query"
	"depgraph/query/answer"
)

// crateTables is what `depgraph blame CRATE` says of each crate. Crates that the same few projects have say the same,
// so each row and each detail is there once.
type crateTables struct {
	Crates  []crateTable `json:"crates"`
	Rows    []tableRow   `json:"rows"`
	Details []string     `json:"details"`
}

type crateTable struct {
	Name string `json:"name"`
	conclusion
	Family   []string     `json:"family,omitempty"` // a few of the crates that move with it
	Versions []string     `json:"versions"`         // in order
	Each     []int        `json:"each"`             // beside Versions: in Rows
	Ranges   []tableRange `json:"ranges,omitempty"` // those of several versions; any other version is a range by itself
}

type tableRange struct {
	Name string `json:"name"`
	Row  int    `json:"row"`  // in Rows
	Span [2]int `json:"span"` // its first place in Versions, and the one after its last
}

type conclusion struct {
	Tone     string `json:"tone"` // its class in the style sheet
	Headline string `json:"headline"`
	Detail   int    `json:"detail"` // in Details
}

var toneClasses = map[render.Tone]string{render.Bad: "bad", render.Warning: "warning", render.Good: "good", render.Faint: "faint"}

// tableRow is an answer.Range as the page shows it.
type tableRow struct {
	conclusion
	Projects int        `json:"projects"`
	Failed   int        `json:"failed"`
	Expected float64    `json:"expected"`
	Ratio    [3]float64 `json:"ratio,omitzero"` // with the two ends of its interval
}

// byImportance puts first the crates that a finding is about, and then the most used.
func byImportance(crates []query.BlameCrate) []query.BlameCrate {
	weight := func(c query.BlameCrate) int {
		if isAccused(c) {
			return math.MaxInt
		}
		return c.Projects
	}
	return slices.SortedFunc(slices.Values(crates), func(a, b query.BlameCrate) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.Name, b.Name))
	})
}

func isAccused(c query.BlameCrate) bool {
	return slices.ContainsFunc(c.Ranges, func(row answer.Range) bool { return row.Finding != 0 })
}

// tabulator makes crateTables.
type tabulator struct {
	blamed  *query.BlameResult
	rows    *places[tableRow]
	details *places[string]
}

func tabulate(blamed *query.BlameResult, crates []query.BlameCrate) crateTables {
	t := tabulator{blamed: blamed, rows: newPlaces[tableRow](), details: newPlaces[string]()}
	tables := []crateTable{}
	// Crates of like names have like tables, and compress best side by side.
	for _, c := range slices.SortedFunc(slices.Values(crates), func(a, b query.BlameCrate) int { return cmp.Compare(a.Name, b.Name) }) {
		tables = append(tables, t.table(c))
	}
	return crateTables{Crates: tables, Rows: t.rows.values, Details: t.details.values}
}

func (t tabulator) table(c query.BlameCrate) crateTable {
	const mostFamily = 8
	added := crateTable{
		Name: render.Printable(c.Name), conclusion: t.conclusion(render.Conclude(t.blamed, c)),
		Family: c.Family[:min(len(c.Family), mostFamily)], Versions: []string{}, Each: []int{},
	}
	for _, row := range c.Each {
		added.Versions = append(added.Versions, render.Printable(row.Versions[0]))
		added.Each = append(added.Each, t.row(row))
	}
	start := 0
	for _, row := range c.Ranges {
		end := start + len(row.Versions)
		if len(row.Versions) > 1 {
			name := render.Printable(render.RangeName(c, row))
			added.Ranges = append(added.Ranges, tableRange{Name: name, Row: t.row(row), Span: [2]int{start, end}})
		}
		start = end
	}
	return added
}

func (t tabulator) row(from answer.Range) int {
	rounded := func(x float64) float64 { return math.Round(10*x) / 10 }
	row := tableRow{
		conclusion: t.conclusion(render.ConcludeOnRow(t.blamed, from)),
		Projects:   from.Projects, Failed: from.FailedProjects, Expected: rounded(from.Expected),
	}
	if from.Ratio != nil {
		row.Ratio = [3]float64{rounded(from.Ratio.Value), rounded(from.Ratio.Low), rounded(from.Ratio.High)}
	}
	return t.rows.of(row)
}

func (t tabulator) conclusion(c render.Conclusion) conclusion {
	return conclusion{Tone: toneClasses[c.Tone], Headline: render.Printable(c.Headline), Detail: t.details.of(render.Printable(c.Detail))}
}
