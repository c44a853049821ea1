// Package rebuild proves which dependency versions break a project, by building it under others.
//
// It joins parts that know little of each other: search decides what to try, move plans lockfiles from
// what catalog lists, and workbench runs cargo on a copy, in a sandbox. What is here is the rest: how a date, a log
// or a revision becomes a lockfile, the journal from which an interrupted search goes on, the control runs that
// check a verdict, and how a run from a log is set up again.
package rebuild

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/sandbox"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/rebuild/workbench"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Options is a question for `depgraph bisect`.
type Options struct {
	Dir       string     // the project; with Run, the folder whose Cargo configuration names the registry
	Run       *run.Run   // to rebuild in place of a project; its subject must be a published crate
	Good      string     // a lockfile, a revision, a date or a run; may be empty
	GoodRuns  []*run.Run // not nil if Good is a log, whose runs they are
	Crates    []string
	Command   []string // `cargo test` if empty
	Toolchain string   // in place of the project's or the run's
	Timeout   time.Duration
	Repeat    int
	MaxBuilds int // 0 for no limit

	Sandbox   bool     // refuse to build unless the trials can be confined, and trust the project less; always so with Run
	NoSandbox bool     // build unconfined
	Env       []string // names of variables to let into the sandbox

	Ignored  []fs.FileInfo // files that change while this runs, such as its own output, and are no part of the project
	OwnFiles []string      // more of those, by path; they need not exist
	// Check may refuse a project by the path of its lockfile, before any build.
	Check func(lockfilePath string) error
	// FindRun looks for the run that Good may name. It may be nil.
	FindRun func(ctx context.Context, name string) (*run.Run, error)
	// ReadLeads is given the failing lockfile. It may be nil.
	ReadLeads func(context.Context, *lockfile.File) (Leads, error)
	Progress  answer.BisectProgress // may be nil
}

// Leads is what is known of a failure before any build.
type Leads struct {
	Hints      func(search.Failure) []search.Hint // may be nil
	FlakyTests []string
}

// Result is what a search found, with the question that it answers.
type Result struct {
	search.Result
	Bad     *lockfile.File // that the search began from
	Run     run.ID         // 0 for a project's own folder
	Command []string
	Rustc   string
	CanGoOn bool // MaxBuilds stopped it
}

type noProgress struct{}

func (noProgress) Say(answer.Remark)                  {}
func (noProgress) Began(int, int, answer.BisectTrial) {}
func (noProgress) Ended(answer.TrialOutcome, string)  {}

// job is one call of Run.
type job struct {
	Options
	sandbox      sandbox.Kind
	unconfinable error // why there is no sandbox, though one was wanted
	folder       *workFolder
	project      *workbench.Project
	good         *baseline // that Good names
	remarks      []answer.Remark
}

// Run searches.
func Run(ctx context.Context, options Options) (result *Result, err error) {
	j := &job{Options: options}
	if j.Progress == nil {
		j.Progress = noProgress{}
	}
	if j.Dir, err = workbench.Folder(j.Dir); err != nil {
		return nil, err
	}
	if err := j.chooseSandbox(ctx); err != nil {
		return nil, err
	}
	toolchain, err := workbench.FindToolchain(ctx, j.Dir, j.toolchainName())
	if err != nil {
		return nil, err
	}
	if j.folder, err = openWorkFolder(ctx, j.Dir+"\x00"+j.runID().String(), j.Progress); err != nil {
		return nil, err
	}
	defer func() { j.folder.close(result != nil && !result.CanGoOn) }()
	if err := j.openProject(ctx, toolchain); err != nil {
		return nil, err
	}
	return j.search(ctx)
}

func (j *job) runID() run.ID {
	if j.Run == nil {
		return 0
	}
	return j.Run.ID
}

func (j *job) openProject(ctx context.Context, toolchain workbench.Toolchain) (err error) {
	dir := j.Dir
	if j.Run != nil {
		j.Progress.Say(answer.Remark{
			Kind: answer.FetchingSubject, Packages: []string{j.Run.Subject.String()}, Detail: toolchain.Version,
		})
		if dir, err = workbench.FetchSubject(ctx, j.folder.path, j.Dir, j.Run.Subject, toolchain); err != nil {
			return err
		}
	}
	if j.project, err = workbench.OpenProject(ctx, dir, toolchain); err != nil {
		return err
	}
	if j.Check != nil {
		if err := j.Check(j.project.LockfilePath()); err != nil {
			return err
		}
	}
	if j.Good != "" {
		j.good, err = j.readGood(ctx)
	}
	return err
}

func (j *job) benchOptions() workbench.Options {
	options := workbench.Options{
		Command: j.Command,
		Timeout: j.Timeout,
		Ignored: slices.Clone(j.Ignored),

		Sandbox:    j.sandbox,
		PassEnv:    j.Env,
		OnlyLocked: j.unconfinable != nil,
		Untrusted:  j.Sandbox,
	}
	for _, path := range append([]string{j.folder.shelf}, j.OwnFiles...) {
		if info, err := os.Stat(path); err == nil {
			options.Ignored = append(options.Ignored, info)
		}
	}
	if len(options.Command) == 0 {
		options.Command = usualCommand(j.Run)
	}
	if j.Run != nil {
		options.Env = flagsOf(j.Run.Toolchain)
	}
	return options
}

func (j *job) search(ctx context.Context) (*Result, error) {
	options := j.benchOptions()
	bench, err := workbench.New(ctx, j.folder.trials(), j.project, options)
	if err != nil {
		return nil, err
	}
	journal, err := j.folder.openJournal(bench.Digest())
	if err != nil {
		return nil, err
	}
	j.Progress.Say(answer.Remark{Kind: answer.Copying})
	if err := bench.Open(ctx); err != nil {
		return nil, err
	}
	start, bad := j.project.Lockfile, bench.Bad
	if j.Run != nil {
		if bad, err = j.asInRun(ctx, bench); err != nil {
			return nil, err
		}
		start = bad
	}
	question, err := j.question(ctx, bad)
	if err != nil {
		return nil, err
	}
	question.OnlyVendored = bench.OnlyVendored
	question.SameCode = bench.SameCode
	if err := j.addGood(ctx, bench, &question); err != nil {
		return nil, err
	}
	if journal.size > 0 {
		j.Progress.Say(answer.Remark{Kind: answer.Resuming, Count: journal.size})
	}
	project := &journalled{Bench: bench, journal: journal, progress: j.Progress, maxBuilds: j.MaxBuilds}
	project.confined = j.sandbox != sandbox.None && j.Run == nil
	found, err := j.searchAndCheck(ctx, project, question)
	if err != nil {
		if ctx.Err() != nil && journal.size > 0 {
			j.Progress.Say(answer.Remark{Kind: answer.BuildsKept})
		}
		return nil, err
	}
	if err := j.addRepair(ctx, project, start, found); err != nil {
		return nil, err
	}
	j.noteToolchain(found)
	j.noteOtherFailure(found)
	j.noteConfinement(found, project)
	result := &Result{
		Result:  *found,
		Bad:     bad,
		Run:     j.runID(),
		Command: options.Command,
		Rustc:   j.project.Toolchain.Version,
		CanGoOn: project.stopped,
	}
	project.addTrialsTo(&result.BisectResult)
	result.Remarks = answer.List(slices.Concat(bench.Remarks, j.remarks, found.Remarks))
	return result, nil
}

// question gathers the suspects, the user's first.
// It does without leads that cannot be read, since they only save builds.
func (j *job) question(ctx context.Context, bad *lockfile.File) (search.Options, error) {
	asked, err := askedHints(j.Crates, bad)
	if err != nil {
		return search.Options{}, err
	}
	var leads Leads
	if j.ReadLeads != nil {
		if leads, err = j.ReadLeads(ctx, bad); err != nil {
			j.note(answer.Remark{Kind: answer.NoLeads, Detail: err.Error()})
		}
	}
	hints := func(f search.Failure) []search.Hint {
		if leads.Hints == nil {
			return asked
		}
		return slices.Concat(asked, leads.Hints(f))
	}
	question := search.Options{Bad: bad, Repeat: j.Repeat, FlakyTests: leads.FlakyTests, Hints: hints}
	question.PromisedRust = j.project.Workspace().RustVersion
	if !strings.Contains(strings.Join(j.Command, " "), "--ignore-rust-version") {
		question.Rust = j.project.Toolchain.Release
	}
	return question, nil
}

// addRepair gives a proof its commands. Where a fresh clone fails after them, it tries again with more pins.
func (j *job) addRepair(ctx context.Context, p *journalled, from *lockfile.File, found *search.Result) error {
	if found.Repaired == nil {
		return nil
	}
	repair, doubt, err := tryRepair(ctx, p, from, found.Repaired, workbench.PinMovesBack)
	if err == nil && doubt.Kind == answer.FreshCloneFails {
		pinned, left, err := tryRepair(ctx, p, from, found.Repaired, workbench.PinEveryMove)
		if err != nil {
			return err
		}
		if left.Kind == "" && len(pinned.Commands) > 0 {
			repair, doubt = pinned, left
		}
	}
	found.Commands = answer.List(repair.Commands)
	p.Remarks = append(p.Remarks, repair.Remarks...)
	if doubt.Kind != "" {
		j.note(doubt)
	}
	return err
}

// tryRepair plans a repair. If a fresh clone would then get versions that no trial had, it builds those.
func tryRepair(
	ctx context.Context, p *journalled, from, to *lockfile.File, pinning workbench.Pinning,
) (_ workbench.Repair, doubt answer.Remark, _ error) {
	repair, err := p.PlanRepair(ctx, from, to, pinning)
	if err != nil || repair.Clone == nil {
		return repair, doubt, err
	}
	trial := search.Trial{Lockfile: repair.Clone.Lockfile, Purpose: answer.TryFreshClone, From: p.Bad}
	result, err := p.run(ctx, experiment{
		trial: trial.Answer(),
		build: func(ctx context.Context) (workbench.Result, error) { return p.BuildClone(ctx, repair.Clone) },
	})
	_, stopped := errors.AsType[*search.Conclusion](err)
	switch {
	case stopped || result.Status == answer.TrialUntestable:
		return repair, answer.Remark{Kind: answer.FreshCloneUntested}, nil
	case result.Status == answer.TrialFailed:
		doubt = answer.Remark{Kind: answer.FreshCloneFails, Detail: result.Failure.Message}
	}
	return repair, doubt, err
}

func (j *job) note(remark answer.Remark) { j.remarks = append(j.remarks, remark) }

// askedHints reads the user's suspects, each NAME or NAME@VERSION.
func askedHints(crates []string, bad *lockfile.File) ([]search.Hint, error) {
	var names []string
	for _, p := range bad.Packages {
		if !p.Source.IsPath() {
			names = append(names, p.Name)
		}
	}
	var hints []search.Hint
	for _, text := range crates {
		asked := crate.ParsePackage(text)
		if !slices.ContainsFunc(names, func(name string) bool { return crate.SameName(name, asked.Name) }) {
			remedy := "name one that it has, or leave --crate out"
			if near := crate.Nearest(asked.Name, names); len(near) > 0 {
				remedy = "did you mean " + strings.Join(near, ", ") + "?"
			}
			return nil, errors.New("--crate " + asked.Name + " is not a dependency in the lockfile; " + remedy)
		}
		hints = append(hints, search.Hint{Crate: asked.Name, Works: asked.Version})
	}
	return hints, nil
}
