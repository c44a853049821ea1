package report

import (
	"depgraph/internal/render"
	"depgraph/query"
	"depgraph/query/answer"
)

// usageTables is what `depgraph why CRATE` says of the crates that were traced.
type usageTables struct {
	HasEdges bool                  `json:"hasEdges"`
	Crates   map[string][]usageRow `json:"crates"` // by name: a row for each range of its version table
}

// usageRow is an answer.RangeUsage as the page shows it.
type usageRow struct {
	Name     string       `json:"name"`
	Text     string       `json:"text"`
	Projects int          `json:"projects"`
	Examined int          `json:"examined"`
	Sampled  bool         `json:"sampled,omitempty"`
	Partial  bool         `json:"partial,omitempty"` // a project without a lockfile may have other paths
	Direct   int          `json:"direct"`
	Carriers []carrierRow `json:"carriers"`
	Omitted  int          `json:"omitted,omitempty"`
}

type carrierRow struct {
	Crate    string `json:"crate"`
	Name     string `json:"name"` // with its versions
	Family   string `json:"family,omitempty"`
	BringsIn int    `json:"bringsIn"`
	Holds    int    `json:"holds"`
	LetsGo   string `json:"letsGo,omitempty"`
}

// usageTables takes the names of the crates to include.
func (a *answers) usageTables(names []string) usageTables {
	tables := usageTables{HasEdges: a.blamed.HasEdges, Crates: map[string][]usageRow{}}
	for _, name := range names {
		var rows []usageRow
		for _, from := range a.traces.usages[name] {
			rows = append(rows, newUsageRow(name, from))
		}
		tables.Crates[render.Printable(name)] = rows
	}
	return tables
}

func newUsageRow(name string, from answer.RangeUsage) usageRow {
	words := render.DescribeUsage(name, from)
	row := usageRow{
		Name: render.Printable(words.Name), Text: render.Printable(words.Text),
		Projects: from.Projects, Examined: from.Examined, Sampled: from.Sampled, Partial: from.WithoutLockfile > 0 && from.Held > 0,
		Direct: from.Direct, Carriers: []carrierRow{}, Omitted: from.Omitted,
	}
	for i, c := range from.Carriers {
		worded := words.Carriers[i]
		row.Carriers = append(row.Carriers, carrierRow{
			Crate: render.Printable(c.Crate), Name: render.Printable(worded.Name), Family: render.Printable(worded.Family),
			BringsIn: c.BringsIn, Holds: c.Holds, LetsGo: render.Printable(worded.LetsGo),
		})
	}
	return row
}

// tracedAmong returns the names of those of some crates that have a usage, in the same order.
func (t traces) tracedAmong(crates []query.BlameCrate) (names []string) {
	for _, c := range crates {
		if len(t.usages[c.Name]) > 0 {
			names = append(names, c.Name)
		}
	}
	return names
}
