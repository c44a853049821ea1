package render

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"depgraph/query"
)

// Diff writes what changed between two runs or two experiments.
func (o *Output) Diff(r *query.DiffResult, all bool) {
	switch {
	case o.Format == JSON:
		o.JSON(r)
		return
	case len(r.Runs) > 0:
		o.packageChanges(r, all || o.Format == CSV)
	case len(r.Causes) == 0 && o.Format != CSV:
		o.paragraph("", "Neither experiment has a regression.")
	default:
		o.table([]string{"change", r.A, r.B, "cause", "root cause"}, func(add func(...driver.Value)) {
			for _, c := range r.Causes {
				add(c.Change, c.Before, c.After, c.Cause, cmp.Or(deref(c.Root), c.Signature))
			}
		})
	}
	if o.Format != CSV {
		o.notes(r.Notes)
	}
}

func (o *Output) packageChanges(r *query.DiffResult, all bool) {
	shown := slices.DeleteFunc(slices.Clone(r.Packages), func(c query.PackageChange) bool {
		return !all && !c.Suspect && strings.HasPrefix(c.Change, "only-printed")
	})
	if o.Format != CSV {
		for i, run := range r.Runs {
			if o.paragraph("", []string{"A: ", "B: "}[i]+runTitle(run)); run.Signature != nil {
				o.quote("   ", *run.Signature)
			}
		}
		o.line()
	}
	if len(shown) > 0 || o.Format == CSV {
		o.table([]string{"crate", "change", "A", "B", "suspect"}, func(add func(...driver.Value)) {
			for _, c := range shown {
				add(c.Crate, c.Change, strings.Join(c.From, " "), strings.Join(c.To, " "), map[bool]string{true: "yes"}[c.Suspect])
			}
		})
	} else {
		o.paragraph("", "No package is known to differ.")
	}
	if hidden := len(r.Packages) - len(shown); hidden > 0 {
		o.paragraph("", fmt.Sprintf("Printed in only one of the two: %s, which --all lists.", Count(hidden, "more crate")))
	}
}
