package query

import (
	"context"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
)

// ListedRun is a run as [ListRuns] gives it. It is valid only during the call that receives it.
type ListedRun struct {
	Run
	Message    string       `json:"message"`       // its error as printed; empty on a pass
	Job        string       `json:"job"`           // of a CI run; else empty
	URL        string       `json:"url,omitempty"` // of its log, where that is published
	Implicated []Implicated `json:"implicated"`    // the dependencies that its failure points at
	// Counted is false for a run that says nothing of its packages: one that
	// was cut short, has no log, or failed for the infrastructure.
	Counted bool `json:"counted"`
	// Built holds the packages that it compiled or had cached, as places in the list that ListRuns returns.
	Built []int32 `json:"built"`
	// Unbuilt holds its others likewise: those only downloaded, locked, inferred or pointed at.
	Unbuilt []int32 `json:"unbuilt"`

	stored *run.Run
	lister *lister
}

// TheProject is the parent of the packages that a project asks for itself.
const TheProject int32 = -1

// Parents returns each package's parent on a shortest path from the run's project, both as in Built.
// A package that no known edge leads to has no entry.
func (r *ListedRun) Parents(ctx context.Context) (map[int32]int32, error) {
	tree, err := r.lister.treeOf(ctx, r.stored)
	parents := make(map[int32]int32, len(tree))
	has := func(number int32) bool { return number == TheProject || r.lister.lastSeenIn[number] == r.stored.ID }
	for _, b := range tree {
		if has(b.child) && has(b.parent) {
			parents[b.child] = b.parent
		}
	}
	return parents, err
}

// branch is a package with its parent, by their numbers.
type branch struct{ child, parent int32 }

// lockedSubject is what settles the graph of a run that has a lockfile.
type lockedSubject struct {
	lockfile run.LockfileID
	subject  crate.Package
}

// treeOf finds the shortest paths only once for the runs that share a lockfile, as those of a pair do.
func (l *lister) treeOf(ctx context.Context, r *run.Run) ([]branch, error) {
	key := lockedSubject{lockfile: r.Lockfile, subject: r.Subject}
	if tree, isKnown := l.trees[key]; isKnown {
		return tree, nil
	}
	closure, err := l.closures.Of(ctx, r)
	if err != nil {
		return nil, err
	}
	numberOf := func(p crate.Package) (int32, bool) {
		if p == (crate.Package{}) {
			return TheProject, true
		}
		number, known := l.byPackage[p]
		return number, known
	}
	tree := make([]branch, 0, len(closure.Packages))
	for p, parent := range closure.ShortestTree() {
		child, hasChild := numberOf(p)
		if above, hasParent := numberOf(parent); hasChild && hasParent {
			tree = append(tree, branch{child: child, parent: above})
		}
	}
	if r.Lockfile != 0 {
		l.trees[key] = tree
	}
	return tree, nil
}

// Around returns some lines of a failed run's log after one, and half as many before it.
// For line 0 it returns the log's end, and for a log that was not kept nothing.
func (r *ListedRun) Around(line, after int) ([]Line, error) {
	const longest = 240
	stored, err := store.Around(r.stored, line, after, longest)
	lines := make([]Line, len(stored))
	for i, l := range stored {
		lines[i] = Line{Number: l.Number, Text: l.Text}
	}
	return lines, err
}

// ListRuns calls visit with every run in a scope, those that passed last.
// It returns the packages of them all, as name@version.
func ListRuns(ctx context.Context, options TriageOptions, visit func(*ListedRun) error) ([]string, error) {
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) ([]string, error) {
		if err := checkReportURL(options.ReportURL, filter); err != nil {
			return nil, err
		}
		known, err := experiments(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		l := &lister{
			closures:     db.Closures(),
			trees:        map[lockedSubject][]branch{},
			links:        map[string]*linker{"": newLinker("", store.Experiment{}, options.ReportURL)},
			byDependency: map[*run.Dependency]int32{},
			byPackage:    map[crate.Package]int32{},
		}
		for name, facts := range known {
			l.links[name] = newLinker(name, facts, options.ReportURL)
		}
		each := func(r *run.Run) error { return visit(l.list(r)) }
		if err := db.RecordsByOutcome(ctx, filter, false, store.WithPackages|store.WithLog, each); err != nil {
			return nil, err
		}
		err = db.RecordsByOutcome(ctx, filter, true, store.WithPackages, each)
		return l.names, err
	})
}

// lister numbers packages in the order in which runs show them.
type lister struct {
	closures     store.Closures
	trees        map[lockedSubject][]branch
	links        map[string]*linker // by experiment
	names        []string
	lastSeenIn   []run.ID // for each package, so that a run lists it once
	byPackage    map[crate.Package]int32
	byDependency map[*run.Dependency]int32 // the same, and quicker to look up
	current      ListedRun
}

func (l *lister) list(r *run.Run) *ListedRun {
	inconclusive := r.Outcome == run.Unknown || r.Failure.Cause == run.InInfrastructure
	l.current = ListedRun{
		Run:     newRun(r),
		Message: r.Failure.Message,
		Job:     r.Job,
		URL:     l.links[r.Experiment].logURL(r),
		Counted: r.HasLog() && !inconclusive,
		Built:   l.current.Built[:0],
		Unbuilt: l.current.Unbuilt[:0],
		stored:  r,
		lister:  l,
	}
	listed := &l.current
	if r.URL != "" {
		listed.URL = r.URL
	}
	listed.Built = l.appendPhases(listed.Built, r, run.PhaseCompiled, run.PhaseCached)
	listed.Unbuilt = l.appendPhases(listed.Unbuilt, r, run.PhaseDownloaded, run.PhaseLocked, run.PhaseInferred)
	for _, i := range r.Failure.Implicated {
		implicated := Implicated{Package: i.Package.String(), Role: string(i.Role), Line: i.Line}
		listed.Implicated = append(listed.Implicated, implicated)
		listed.Unbuilt = l.appendOnce(listed.Unbuilt, r, l.number(i.Package))
	}
	return listed
}

func (l *lister) appendPhases(numbers []int32, r *run.Run, phases ...run.Phase) []int32 {
	for _, phase := range phases {
		for _, dependency := range r.Packages[phase] {
			number, known := l.byDependency[dependency]
			if !known {
				number = l.number(dependency.Package)
				l.byDependency[dependency] = number
			}
			numbers = l.appendOnce(numbers, r, number)
		}
	}
	return numbers
}

func (l *lister) appendOnce(numbers []int32, r *run.Run, number int32) []int32 {
	if l.lastSeenIn[number] == r.ID {
		return numbers
	}
	l.lastSeenIn[number] = r.ID
	return append(numbers, number)
}

func (l *lister) number(p crate.Package) int32 {
	number, known := l.byPackage[p]
	if !known {
		number = int32(len(l.names))
		l.byPackage[p] = number
		l.names = append(l.names, p.String())
		l.lastSeenIn = append(l.lastSeenIn, 0)
	}
	return number
}
