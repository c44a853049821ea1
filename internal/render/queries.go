package render

import (
	"database/sql/driver"
	"strings"

	"depgraph/query"
)

// Queries lists the embedded queries.
func (o *Output) Queries(queries []query.Embedded) {
	o.table([]string{"name", "arguments", "help"}, func(add func(...driver.Value)) {
		for _, q := range queries {
			add(q.Name, strings.TrimSpace(strings.TrimPrefix(q.Usage(), q.Name)), q.Help)
		}
	})
}
