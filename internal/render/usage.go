package render

import (
	"fmt"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/query/answer"
)

// mostOpenedRows is the most rows of which each has a table of its own. More are summed up in one.
const mostOpenedRows = 2

// Usage writes who has a crate's versions, and through what.
func (o *Output) Usage(usage *answer.Usage) {
	o.Answer(Answer{
		Data:  usage,
		Sheet: func() *Sheet { return usageSheet(usage) },
		Page: func(p Page) {
			var rows []answer.RangeUsage
			for _, c := range usage.Crates {
				rows = append(rows, c.Ranges...)
			}
			isOpened := len(rows) <= mostOpenedRows
			for _, c := range usage.Crates {
				crateUsage(p, usage, c, isOpened)
			}
			p.Gap()
			p.Paragraph(usageKey(usage, rows, isOpened))
		},
	})
}

func crateUsage(p Page, usage *answer.Usage, c answer.CrateUsage, isOpened bool) {
	switch {
	case len(c.Ranges) == 0:
		p.Gap()
		p.Paragraph(fmt.Sprintf("No run here has such a version of %s as a dependency. "+
			"It is known only as a subject, or from an edge, an error or a run outside the scope.", c.Crate))
		return
	case isOpened:
		for _, row := range c.Ranges {
			rangeUsage(p, c.Crate, row, usage.Index == answer.IndexRead)
		}
	default:
		p.Heading(Strong, "", Literal(c.Crate), Words(" is in "+Count(c.Projects, "independent project")+"."))
		p.Gap()
		p.Table(rangesSheet(c))
	}
	if c.Omitted > 0 {
		p.Paragraph(fmt.Sprintf("And %s with fewer projects, which a higher --limit shows.", Count(c.Omitted, "more row")))
	}
	if len(c.Family) > 0 {
		p.Gap()
		p.Paragraph(c.Crate + " moves in step with " + plural.Series(c.Family, 6) + ".")
	}
}

// rangesSheet has a row for each range: its projects, and the dependency that matters most to them.
// It names some projects where that is all that is known, or where it can name them all.
func rangesSheet(c answer.CrateUsage) *Sheet {
	hasPaths := slices.ContainsFunc(c.Ranges, isTraced)
	namesAll := !slices.ContainsFunc(c.Ranges, func(row answer.RangeUsage) bool { return len(row.Examples) < row.Projects })
	columns := []string{c.Crate, "projects"}
	if hasPaths {
		columns = append(columns, "directly", "most often through", "brings it in", "alone holds")
	}
	if namesAll || !hasPaths {
		columns = append(columns, "such as")
	}
	sheet := NewSheet(append(columns, "")...)
	for _, row := range c.Ranges {
		cells := []Cell{Literal(spanName(row.Versions, row.WholeLine)), row.Projects}
		if hasPaths {
			cells = append(cells, mainCarrierCells(row)...)
		}
		if namesAll || !hasPaths {
			cells = append(cells, Literal(examples(row)))
		}
		sheet.Add(append(cells, standingWords[row.Standing])...)
	}
	return sheet
}

func mainCarrierCells(row answer.RangeUsage) []Cell {
	var main answer.Carrier
	name := Words("-")
	switch {
	case !isTraced(row):
		name = Words("not known").In(Faint)
	case len(row.Carriers) > 0:
		main = row.Carriers[0]
		name = Literal(carrierName(main))
	}
	return []Cell{examinedCount(row, row.Direct), name, examinedCount(row, main.BringsIn), examinedCount(row, main.Holds)}
}

func isTraced(row answer.RangeUsage) bool { return row.Examined > 0 }

func examples(row answer.RangeUsage) string {
	return plural.Series(mapped(row.Examples, Subject), len(row.Examples))
}

func examinedCount(row answer.RangeUsage, count int) Figure {
	switch {
	case count == 0:
		return "-"
	case row.Sampled:
		return Figure(shareOf(count, row.Examined))
	}
	return Figure(number(count))
}

func carrierName(c answer.Carrier) string {
	return c.Crate + " " + spanName(c.Versions, true)
}

// rangeUsage writes one range in full: a sentence on who has it, one on what holds them, and the dependencies.
func rangeUsage(p Page, name string, row answer.RangeUsage, hasIndex bool) {
	title := []Span{Literal(name + " " + spanName(row.Versions, row.WholeLine))}
	if standing := standingWords[row.Standing]; standing.text != "" {
		title = append(title, Words(" ("), standing, Words(")"))
	}
	p.Heading(Strong, "", append(title, Words(" is in "+Count(row.Projects, "independent project")+"."))...)
	p.Paragraph(usageText(name, row))
	if len(row.Carriers) == 0 {
		return
	}

	columns := []string{"dependency", "brings it in", "alone holds"}
	if hasIndex {
		columns = append(columns, "lets go")
	}
	sheet := NewSheet(columns...)
	for _, c := range row.Carriers {
		label := []Span{Literal(carrierName(c))}
		if len(c.Family) > 0 {
			label = append(label, Words(" "+familyLine(c.Family)).In(Faint))
		}
		cells := []Cell{label, examinedCount(row, c.BringsIn), examinedCount(row, c.Holds), letsGoCell(c.LetsGo)}
		sheet.Add(cells[:len(columns)]...)
	}
	p.Gap()
	p.Table(sheet)
	if row.Omitted > 0 {
		p.Paragraph(fmt.Sprintf("And %s, which a higher --limit shows.", Count(row.Omitted, "more dependency")))
	}
}

// UsageWords is one row of `why CRATE`, for a page that lays it out by itself.
type UsageWords struct {
	Name     string // of its versions
	Text     string // who has them, and what holds them
	Carriers []CarrierWords
}

// CarrierWords is one dependency of such a row.
type CarrierWords struct {
	Name, Family string
	LetsGo       string // empty where the index was not asked or cannot tell
}

// DescribeUsage returns the words that [Output.Usage] has for a row of a crate.
func DescribeUsage(name string, row answer.RangeUsage) UsageWords {
	words := UsageWords{Name: spanName(row.Versions, row.WholeLine), Text: usageText(name, row)}
	for _, c := range row.Carriers {
		carrier := CarrierWords{Name: carrierName(c)}
		if len(c.Family) > 0 {
			carrier.Family = familyLine(c.Family)
		}
		if c.LetsGo != nil {
			carrier.LetsGo = letsGoCell(c.LetsGo)
		}
		words.Carriers = append(words.Carriers, carrier)
	}
	return words
}

func usageText(name string, row answer.RangeUsage) string {
	return strings.Join(slices.Concat(whoHasIt(row), whatHoldsThem(name, row)), " ")
}

func whoHasIt(row answer.RangeUsage) (sentences []string) {
	switch {
	case row.Projects == 0:
		sentences = append(sentences, "No run that counts has it. A log that was cut short, or that failed for the infrastructure, does not count.")
	case len(row.Examples) == 0:
	case len(row.Examples) < row.Projects:
		sentences = append(sentences, "Among them are "+examples(row)+".")
	case row.Projects == 1:
		sentences = append(sentences, "That is "+examples(row)+".")
	default:
		sentences = append(sentences, "They are "+examples(row)+".")
	}
	if !row.Sampled && isTraced(row) && row.Examined < row.Projects {
		sentences = append(sentences, "In "+number(row.Projects-row.Examined)+", no known edge leads to it.")
	}
	return sentences
}

func whatHoldsThem(name string, row answer.RangeUsage) (sentences []string) {
	// some says how many of the projects do a thing, given its verb for one and for several.
	some := func(count int, one, several string) string {
		switch {
		case row.Sampled:
			return shareOf(count, row.Examined) + " " + several
		case row.Projects == 1:
			return "It " + one
		case count == row.Projects:
			return "All " + several
		case count == 1:
			return "1 " + one
		}
		return number(count) + " " + several
	}
	if row.Direct > 0 {
		sentences = append(sentences, some(row.Direct, "asks", "ask")+" for "+name+" directly.")
	}
	if len(row.Carriers) > 0 {
		holder := slices.MaxFunc(row.Carriers, func(a, b answer.Carrier) int { return a.Holds - b.Holds })
		if holder.Holds > 0 {
			sentences = append(sentences,
				some(holder.Holds, "gets", "get")+" it only through "+carrierName(holder)+letsGoClause(name, holder.LetsGo)+".")
		}
	}
	if several := row.Examined - row.Direct - row.Held; several > 0 {
		sentences = append(sentences, some(several, "gets", "get")+" it in several ways, so that no one dependency holds it.")
	}
	return sentences
}

// describeDominators has the same figures as the column "alone holds".
func describeDominators(reach answer.Reach) string {
	const most = 3
	name := func(d answer.Dominator) string {
		return carrierName(answer.Carrier{Crate: d.Crate, Versions: d.Versions})
	}
	dominators := reach.Dominators[:min(len(reach.Dominators), most)]
	if reach.Examined == 1 {
		return "The one project with a known path to it gets it only through " + plural.Series(mapped(dominators, name), most) + "."
	}
	whole := Count(reach.Examined, "independent project") + " with a known path to it"
	if reach.Sampled {
		whole = "a random " + Count(reach.Examined, "independent project") + " that have it"
	}
	var clauses []string
	for i, d := range dominators {
		count := number(d.Subjects)
		if reach.Sampled {
			count = shareOf(d.Subjects, reach.Examined)
		}
		switch {
		case i > 0:
			clauses = append(clauses, count+" only through "+name(d))
		case count == "1":
			clauses = append(clauses, "1 gets it only through "+name(d))
		default:
			clauses = append(clauses, count+" get it only through "+name(d))
		}
	}
	text := "Of " + whole + ", " + plural.Series(clauses, most) + "."
	if len(clauses) > 1 {
		text += " A project counts for each dependency on its way."
	}
	return text
}

func letsGoClause(name string, letsGo *answer.LetsGo) string {
	if letsGo == nil {
		return ""
	}
	if letsGo.Step == answer.NoRelease {
		return ", and the index has no release of that which lets go"
	}
	instead := "no longer needs " + name
	if len(letsGo.Takes) > 0 {
		instead = "takes " + name + " " + plural.Series(letsGo.Takes, 2)
	}
	if letsGo.Step == answer.InUse {
		return ", which " + instead + " after `cargo update`"
	}
	return ", whose release " + *letsGo.Release + " " + instead
}

func letsGoCell(letsGo *answer.LetsGo) string {
	if letsGo == nil {
		return "the index cannot tell"
	}
	instead := "drops it"
	if len(letsGo.Takes) > 0 {
		instead = "takes " + plural.Series(letsGo.Takes, 2)
	}
	switch letsGo.Step {
	case answer.NoRelease:
		return "in no release that the index has"
	case answer.InUse:
		return "already: cargo update " + instead
	case answer.Compatible:
		return "in " + *letsGo.Release + ", which " + instead
	default:
		return "in " + *letsGo.Release + " (a new line), which " + instead
	}
}

// addEdges is the remedy where only logs were ingested.
const addEdges = "Add their lockfiles with `depgraph ingest Cargo.lock`, or a registry index with `depgraph ingest --index INDEX`."

// usageKey says how to read the tables, and what could not be known.
func usageKey(usage *answer.Usage, rows []answer.RangeUsage, isOpened bool) string {
	switch {
	case !slices.ContainsFunc(rows, func(row answer.RangeUsage) bool { return row.Projects > 0 }):
		return ""
	case !usage.HasEdges:
		return "Logs show who has a crate, but not what brings it in, and they leave out what was cached. " + addEdges
	case !slices.ContainsFunc(rows, isTraced):
		return "No known edge leads to it in these projects, so what brings it in is not known. " + addEdges
	}

	var sentences []string
	hasCarriers := slices.ContainsFunc(rows, func(row answer.RangeUsage) bool { return len(row.Carriers) > 0 })
	if hasCarriers {
		sentences = append(sentences, "A dependency brings it in for the projects that ask for that dependency directly, "+
			"and alone holds those in which every path goes through it.")
	}
	if at := slices.IndexFunc(rows, func(row answer.RangeUsage) bool { return row.Sampled }); at >= 0 {
		sentences = append(sentences, "A percentage is of a random "+Count(rows[at].Examined, "project")+".")
	}
	if slices.ContainsFunc(rows, func(row answer.RangeUsage) bool { return row.WithoutLockfile > 0 && row.Held > 0 }) {
		sentences = append(sentences, "A project without a lockfile may have paths that are not known here.")
	}
	switch {
	case !isOpened:
		sentences = append(sentences, "`depgraph why "+rowToOpen(usage)+"` opens a row.")
	case !hasCarriers:
	case usage.Index == answer.NoIndex:
		sentences = append(sentences, "After `depgraph ingest --index INDEX`, this also says which release of each lets go.")
	case usage.Index == answer.IndexGone:
		sentences = append(sentences, "The index that would say which release lets go is no longer there; "+
			"give it again with `depgraph ingest --index INDEX`.")
	}
	return strings.Join(sentences, " ")
}

// rowToOpen returns a selector for the row with the most examined projects, or for its newest version.
func rowToOpen(usage *answer.Usage) string {
	selector, most := "CRATE@VERSION", 0
	for _, c := range usage.Crates {
		for _, row := range c.Ranges {
			version := crate.PlainVersion(row.Versions[len(row.Versions)-1])
			if row.Examined <= most || !crate.IsName(c.Crate) || !crate.IsVersion(version) {
				continue
			}
			switch {
			case strings.ContainsAny(strings.Join(row.Versions, ""), "-+#"): // no plain requirement matches these
				selector = c.Crate + "@" + version
			case row.WholeLine:
				selector = c.Crate + "@" + crate.ReleaseLine(version)
			case len(row.Versions) > 1:
				selector = "'" + c.Crate + "@>=" + row.Versions[0] + ",<=" + version + "'"
			default:
				selector = c.Crate + "@" + version
			}
			most = row.Examined
		}
	}
	return selector
}

// usageSheet has a row for each dependency of each range, and one for a range that has none.
func usageSheet(usage *answer.Usage) *Sheet {
	sheet := NewSheet("crate", "versions", "standing", "projects", "examined", "direct",
		"dependency", "dependency_versions", "brings_in", "holds", "lets_go", "release", "takes")
	for _, c := range usage.Crates {
		for _, row := range c.Ranges {
			cells := []Cell{c.Crate, strings.Join(row.Versions, " "), string(row.Standing), row.Projects, row.Examined, row.Direct}
			if len(row.Carriers) == 0 {
				sheet.Add(append(cells, make([]Cell, len(sheet.columns)-len(cells))...)...)
			}
			for _, carrier := range row.Carriers {
				var letsGo answer.LetsGo
				if carrier.LetsGo != nil {
					letsGo = *carrier.LetsGo
				}
				sheet.Add(slices.Concat(cells, []Cell{
					carrier.Crate, strings.Join(carrier.Versions, " "), carrier.BringsIn, carrier.Holds,
					string(letsGo.Step), deref(letsGo.Release), strings.Join(letsGo.Takes, " "),
				})...)
			}
		}
	}
	return sheet
}
