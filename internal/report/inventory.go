package report

import (
	"context"
	"slices"
	"strings"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/render"
	"depgraph/internal/run"
	"depgraph/query"
)

// inventory is what one pass over the runs gathers.
type inventory struct {
	rows      []row // those that did not pass come first
	notPassed int   // counts runs, as does passed, whether or not they have a row
	passed    int
	uncounted int // failures that say nothing of their packages
	outcomes  map[setting]map[run.Outcome]int

	packages []packageRuns
	excerpts []excerpt            // for the first rows
	trees    [][]branch           // likewise
	examples map[int64]*quotedRun // by id

	limits      budget
	excerptSize int
	branches    int // in all the trees
	hasEdges    bool
}

// row is a run in the table.
type row struct {
	id         int64
	subject    crate.Package
	started    string
	commit     string
	setting    setting
	outcome    run.Outcome
	counted    bool
	cause      string
	signature  string
	implicated string // packages, apart by spaces
	line       int
	source     string
	url        string
}

// setting is what many runs share.
type setting struct {
	Experiment string `json:"experiment"` // empty, like the others, where it is unknown
	Toolchain  string `json:"toolchain"`  // with a commit's hash shortened
	Side       string `json:"side"`       // start or end
	Job        string `json:"job"`        // of a CI run
}

// packageRuns is the runs that had one package. Its counts are of all runs, and its lists of those with a row.
type packageRuns struct {
	name           crate.Package
	number         int32   // as query.ListRuns gave it
	built, unbuilt []int32 // rows, ascending
	counts         versionCounts
}

// versionCounts agrees with the table of `depgraph blame`.
type versionCounts struct {
	Built   int `json:"built"`   // runs that compiled it or had it cached
	Failed  int `json:"failed"`  // of those, leaving out failures of the infrastructure
	Unbuilt int `json:"unbuilt"` // runs that only downloaded it, locked it or point at it
}

func takeInventory(
	ctx context.Context, options query.TriageOptions, blamed *query.BlameResult, limits budget,
) (*inventory, error) {
	in := &inventory{
		outcomes: map[setting]map[run.Outcome]int{},
		examples: map[int64]*quotedRun{},
		limits:   limits,
		hasEdges: blamed.HasEdges,
	}
	for _, finding := range blamed.Findings[:min(len(blamed.Findings), mostFindings)] {
		for _, example := range finding.Examples {
			if in.examples[example.RunID] == nil {
				in.examples[example.RunID] = &quotedRun{around: map[int][]query.Line{}}
			}
			in.examples[example.RunID].around[example.Line] = nil
		}
	}
	names, err := query.ListRuns(ctx, options, func(r *query.ListedRun) error { return in.add(ctx, r) })
	for number, name := range names {
		in.packageAt(int32(number)).name = crate.ParsePackage(name)
	}
	return in, err
}

func (in *inventory) packageAt(number int32) *packageRuns {
	for int(number) >= len(in.packages) {
		in.packages = append(in.packages, packageRuns{number: int32(len(in.packages))})
	}
	return &in.packages[number]
}

func (in *inventory) add(ctx context.Context, r *query.ListedRun) error {
	added := newRow(r)
	in.count(added)
	hasRow := len(in.rows) < in.limits.rows
	in.addPackages(r, hasRow)
	if quoted := in.examples[r.ID]; quoted != nil {
		if err := quoted.read(r); err != nil {
			return err
		}
	}
	if !hasRow {
		return nil
	}
	in.rows = append(in.rows, added)
	if err := in.addTree(ctx, r); err != nil {
		return err
	}
	if added.outcome == run.Pass || in.excerptSize > in.limits.excerpts*bestCompression {
		return nil
	}
	return in.addExcerpt(r, added.line)
}

func newRow(r *query.ListedRun) row {
	var implicated []string
	for _, i := range r.Implicated {
		implicated = append(implicated, i.Package)
	}
	added := row{
		id:      r.ID,
		subject: crate.Package{Name: valueOf(r.Subject), Version: valueOf(r.SubjectVersion)},
		setting: setting{
			Experiment: render.Printable(valueOf(r.Experiment)),
			Toolchain:  render.Printable(render.Toolchain(valueOf(r.Toolchain))),
			Side:       valueOf(r.Side),
			Job:        render.Printable(r.Job),
		},
		outcome:    run.Outcome(r.Outcome),
		counted:    r.Counted,
		cause:      valueOf(r.Cause),
		signature:  valueOf(r.Signature),
		implicated: strings.Join(slices.Compact(implicated), " "),
		line:       valueOf(r.EvidenceLine),
		source:     r.Source,
	}
	if started, err := time.Parse(time.RFC3339, valueOf(r.StartedAt)); err == nil {
		added.started = started.Format(minuteLayout)
	}
	const shortHash = 8
	added.commit = valueOf(r.CommitID)[:min(len(valueOf(r.CommitID)), shortHash)]
	if render.IsWebAddress(r.URL) {
		added.url = r.URL
	}
	return added
}

// valueOf reads what query gives as nil when it is unknown.
func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (in *inventory) count(r row) {
	bar := r.setting
	bar.Job = ""
	if in.outcomes[bar] == nil {
		in.outcomes[bar] = map[run.Outcome]int{}
	}
	in.outcomes[bar][r.outcome]++
	if r.outcome == run.Pass {
		in.passed++
	} else {
		in.notPassed++
	}
	if r.outcome.Failed() && !r.counted {
		in.uncounted++
	}
}

func (in *inventory) addPackages(r *query.ListedRun, hasRow bool) {
	next := int32(len(in.rows))
	for _, number := range r.Built {
		p := in.packageAt(number)
		p.counts.Built++
		if r.Counted && run.Outcome(r.Outcome) != run.Pass {
			p.counts.Failed++
		}
		if hasRow {
			p.built = append(p.built, next)
		}
	}
	for _, number := range r.Unbuilt {
		p := in.packageAt(number)
		p.counts.Unbuilt++
		if hasRow {
			p.unbuilt = append(p.unbuilt, next)
		}
	}
}
