package report

import (
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/render"
	"depgraph/query"
	"depgraph/query/answer"
)

// blocks are the compressed parts of a page, which assets/data.js reads.
type blocks map[string][]byte

// table is the runs, and all else that the script needs at once.
type table struct {
	Words    []string          `json:"words"`    // texts that repeat; the columns hold places in it
	Subjects []string          `json:"subjects"` // in order of name and version, so that a place is a rank
	Settings []setting         `json:"settings"` // likewise referred to by place
	Runs     columns           `json:"runs"`     // those that did not pass come first
	Sets     map[string]rowSet `json:"sets"`     // by the id of the part of the page that they belong to
	Packages []packageEntry    `json:"packages"` // in order of name and version, as are their lists of runs
	Verdicts []verdict         `json:"verdicts"` // of all findings, ranked
	// History has, by crate, a sentence on each of the latest breaks that it took part in.
	History map[string][]string `json:"history"`
}

// columns has a list for each field of a run, since like values side by side compress best.
type columns struct {
	ID         []int64  `json:"id"`         // as `depgraph show` takes it
	Subject    []int    `json:"subject"`    // in Subjects
	Project    []int    `json:"project"`    // in Words: the name that its timeline has, if that is not its subject
	Started    []string `json:"started"`    // the day and the minute, in UTC; or empty
	Commit     []int    `json:"commit"`     // in Words
	Change     []int    `json:"change"`     // in Words: regressed, fixed or nothing
	Setting    []int    `json:"setting"`    // in Settings
	Outcome    []int    `json:"outcome"`    // in Words
	Counted    []bool   `json:"counted"`    // as in query.ListedRun
	Cause      []int    `json:"cause"`      // in Words
	PutDownTo  []int    `json:"putDownTo"`  // in Words
	Verdict    []int    `json:"verdict"`    // in Verdicts: the finding that explains it, or -1
	Signature  []int    `json:"signature"`  // in Words
	Implicated []int    `json:"implicated"` // in Words
	Line       []int    `json:"line"`       // of the evidence, or 0
	Source     []string `json:"source"`     // the log's path
	URL        []string `json:"url"`        // of the log, or empty
}

// runSet is the runs behind a finding, an issue or another part of the page.
type runSet struct {
	title  string
	anchor string // the id of that part
	runs   []int64
}

// rowSet is a runSet as the script gets it.
type rowSet struct {
	Title  string `json:"title"`  // what the runs have in common
	Anchor string `json:"anchor"` // the id of the element that tells of them
	Rows   []int  `json:"rows"`   // those in the table
	Total  int    `json:"total"`  // with those that were left out of it
}

type packageEntry struct {
	Name    string `json:"name"`    // of the crate
	Version string `json:"version"` // empty where no log shows it
	versionCounts
}

// verdict is a finding, for the view of its crate.
type verdict struct {
	ID       string   `json:"id"`       // of its card, and of its set of runs
	Crate    string   `json:"crate"`    // its name
	Versions []string `json:"versions"` // those accused
	Parties  []string `json:"parties"`  // the other crates that it bears on
	Ways     []string `json:"ways"`     // the versions that are ways out
	Title    string   `json:"title"`    // the crate and its versions
	Word     string   `json:"word"`     // the verdict in a word
	Summary  string   `json:"summary"`  // its first sentence
}

// pack compresses the data into what a page has left beside its prose.
func (a *answers) pack(shown *prose, limits budget, proseSize int, left *leftOut) (blocks, error) {
	in := a.runs
	slices.SortFunc(in.packages, func(a, b packageRuns) int { return crate.Compare(a.name, b.name) })
	data := blocks{}
	var err error
	// add packs as many of some items as fit in a size, and returns their number. After an error it does nothing.
	add := func(name string, size, items int, encode func(items int) ([]byte, error)) int {
		if err == nil {
			data[name], items, err = fit(size, items, encode)
		}
		return items
	}

	rows := add("table", limits.table, len(in.rows), func(rows int) ([]byte, error) { return compressJSON(a.table(rows, shown.sets)) })
	failedRows := min(rows, in.notPassed)
	left.add(in.notPassed-failedRows, "failed run", " of the table.")
	left.add(in.passed-(rows-failedRows), "passing run", " of the table.")

	excerpts := add("excerpts", limits.excerpts, min(len(in.excerpts), rows), func(n int) ([]byte, error) {
		return compressJSON(append([]excerpt{}, in.excerpts[:n]...))
	})
	left.add(failedRows-excerpts, "excerpt", " of failed runs.")

	trees := add("paths", limits.paths, min(len(in.trees), rows), func(n int) ([]byte, error) { return compress(in.encodeTrees(n)) })
	if a.blamed.HasEdges {
		left.add(rows-trees, "set", " of a run's paths to its packages.")
	}

	tables := byImportance(a.blamed.Crates)
	crates := add("crates", limits.crates, len(tables), func(n int) ([]byte, error) { return compressJSON(tabulate(a.blamed, tables[:n])) })
	left.add(len(tables)-crates, "version table", " of little-used crates that no finding is about.")

	// A crate's own page says when it has no such table, and where its paths are then to be found.
	traced := a.traces.tracedAmong(tables[:crates])
	add("usages", limits.usages, len(traced), func(n int) ([]byte, error) { return compressJSON(a.usageTables(traced[:n])) })

	issues := add("issues", limits.issues, len(shown.toFile), func(n int) ([]byte, error) { return compressJSON(markdownOf(shown.toFile[:n])) })
	left.add(len(shown.toFile)-issues, "text", " to file, of smaller issues.")
	if err != nil {
		return nil, err
	}

	const base64Bytes, base64Letters = 3, 4
	room := (limits.page - proseSize) * base64Bytes / base64Letters
	for _, block := range data {
		room -= len(block)
	}
	data["lists"], err = in.packLists(room, rows, failedRows, left)
	return data, err
}

// places numbers values in the order in which they come.
type places[T comparable] struct {
	values []T
	index  map[T]int
}

func newPlaces[T comparable]() *places[T] { return &places[T]{values: []T{}, index: map[T]int{}} }

func (p *places[T]) of(value T) int {
	place, known := p.index[value]
	if !known {
		place = len(p.values)
		p.index[value] = place
		p.values = append(p.values, value)
	}
	return place
}

func (a *answers) table(count int, sets map[string]runSet) table {
	in, blamed := a.runs, a.blamed
	rows := in.rows[:count]
	projectOf, changes := projectNames(a.history), changesIn(a.triages)
	t := table{Subjects: []string{}, Packages: []packageEntry{}, Verdicts: verdicts(blamed.Findings)}
	t.History = historyByCrate(blamed.Breaks)

	ranks := map[crate.Package]int{}
	for _, r := range rows {
		ranks[r.subject] = 0
	}
	for rank, subject := range slices.SortedFunc(maps.Keys(ranks), crate.Compare) {
		ranks[subject] = rank
		t.Subjects = append(t.Subjects, render.Printable(render.Subject(subject.String())))
	}

	words := newPlaces[string]()
	settings := newPlaces[setting]()
	c := &t.Runs
	c.ID = []int64{}
	for _, r := range rows {
		c.ID = append(c.ID, r.id)
		c.Subject = append(c.Subject, ranks[r.subject])
		c.Project = append(c.Project, words.of(render.Printable(projectOf(r))))
		c.Started = append(c.Started, r.started)
		c.Commit = append(c.Commit, words.of(render.Printable(r.commit)))
		c.Change = append(c.Change, words.of(changes[r.id]))
		c.Setting = append(c.Setting, settings.of(r.setting))
		c.Outcome = append(c.Outcome, words.of(string(r.outcome)))
		c.Counted = append(c.Counted, r.counted)
		c.Cause = append(c.Cause, words.of(r.cause))
		c.Signature = append(c.Signature, words.of(render.Printable(r.signature)))
		c.Implicated = append(c.Implicated, words.of(render.Printable(r.implicated)))
		c.Line = append(c.Line, r.line)
		c.Source = append(c.Source, render.Printable(r.source))
		c.URL = append(c.URL, r.url)
	}
	c.addExplanations(rows, blamed, words)
	t.Words = words.values
	t.Settings = settings.values
	t.Sets = rowSets(sets, rows)

	for _, p := range in.packages {
		entry := packageEntry{Name: render.Printable(p.name.Name), Version: render.Printable(p.name.Version)}
		entry.versionCounts = p.counts
		t.Packages = append(t.Packages, entry)
	}
	return t
}

func (c *columns) addExplanations(rows []row, blamed *query.BlameResult, words *places[string]) {
	rankOf := map[int64]int{}
	for rank, f := range blamed.Findings {
		rankOf[f.ID] = rank
	}
	for _, r := range rows {
		rank, text := -1, ""
		if e := blamed.Explanations.Of(r.id); e != nil {
			var f *query.Finding
			if e.Kind == answer.ByFinding {
				rank = rankOf[e.Finding]
				f = &blamed.Findings[rank]
			}
			text = render.PutDownTo(*e, f)
		}
		c.PutDownTo = append(c.PutDownTo, words.of(render.Printable(text)))
		c.Verdict = append(c.Verdict, rank)
	}
}

func historyByCrate(breaks []answer.Break) map[string][]string {
	const most = 10
	byCrate := render.HistoryByCrate(breaks)
	for name, sentences := range byCrate {
		sentences = sentences[:min(len(sentences), most)]
		for i, sentence := range sentences {
			sentences[i] = render.Printable(sentence)
		}
		byCrate[name] = sentences
	}
	return byCrate
}

func rowSets(sets map[string]runSet, rows []row) map[string]rowSet {
	rowOf := make(map[int64]int, len(rows))
	for i, r := range rows {
		rowOf[r.id] = i
	}
	converted := map[string]rowSet{}
	for id, set := range sets {
		one := rowSet{Title: render.Printable(set.title), Anchor: set.anchor, Rows: []int{}, Total: len(set.runs)}
		for _, runID := range set.runs {
			if i, inTable := rowOf[runID]; inTable {
				one.Rows = append(one.Rows, i)
			}
		}
		slices.Sort(one.Rows)
		converted[id] = one
	}
	return converted
}

func verdicts(findings []query.Finding) []verdict {
	all := []verdict{}
	for i, id := range findingIDs(findings) {
		f := findings[i]
		all = append(all, verdict{
			ID:       id,
			Crate:    render.Printable(f.Crate),
			Versions: append([]string{}, f.Versions...),
			Parties:  append([]string{}, f.Parties()...),
			Ways:     render.WaysOut(f),
			Title:    render.Printable(render.Title(f)),
			Word:     verdictWord(f),
			Summary:  render.Printable(render.Describe(f)[0]),
		})
	}
	return all
}
