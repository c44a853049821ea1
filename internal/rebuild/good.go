package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/rebuild/workbench"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// This file turns what --good names, or else what git suggests, into the good lockfile of a search.

// readGood reads what --good names: a log's runs, a lockfile, a revision, a date or a run, in that order.
func (j *job) readGood(ctx context.Context) (*baseline, error) {
	if j.GoodRuns != nil {
		return j.fromRuns(j.GoodRuns)
	}
	data, err := os.ReadFile(j.Good)
	if err == nil {
		return j.fromLockfile(data)
	}
	if !errors.Is(err, fs.ErrNotExist) && !isFolder(j.Good) {
		return nil, fmt.Errorf("--good: %w; name a file that can be read", err)
	}
	revision, err := j.project.ReadRevision(ctx, j.Good)
	switch {
	case err == nil:
		return j.fromRevision(ctx, revision), nil
	case !errors.Is(err, workbench.ErrNoRevision):
		return nil, err
	case looksLikeDate.MatchString(j.Good):
		return fromDate(j.Good)
	}
	if j.FindRun != nil {
		r, notFound := j.FindRun(ctx, j.Good)
		if notFound == nil {
			return j.fromRuns([]*run.Run{r})
		}
		err = fmt.Errorf("%w; %w", err, notFound)
	}
	return nil, fmt.Errorf("--good %s is neither a file nor a revision, a run or a date such as 2026-03-01: %w",
		j.Good, err)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (j *job) fromLockfile(data []byte) (*baseline, error) {
	good, err := lockfile.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("--good %s is not a sound Cargo.lock: %w; give one that worked, or a git revision",
			j.Good, err)
	}
	if !j.project.Owns(good) {
		return nil, fmt.Errorf("--good %s is another project's lockfile, since it has none of this workspace's packages; "+
			"give one of this project's", j.Good)
	}
	return &baseline{lockfile: good}, nil
}

// fromRevision takes a revision's lockfile, or else what its requirements would have chosen when it was made.
func (j *job) fromRevision(ctx context.Context, r *workbench.Revision) *baseline {
	return &baseline{
		lockfile:  r.Lockfile,
		date:      r.Date,
		workspace: j.project.WorkspaceAt(ctx, r),
		toolchain: j.project.OtherToolchainAt(ctx, r),
	}
}

var looksLikeDate = regexp.MustCompile(`^\d{4}-\d+-\d+([ T]|$)`)

// fromDate reads a day, which stands for its start, or a time. Without a zone it is in UTC.
func fromDate(text string) (*baseline, error) {
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01-02T15:04:05", time.RFC3339} {
		date, err := time.Parse(layout, strings.TrimSuffix(text, " UTC"))
		if err == nil && date.After(time.Now()) {
			return nil, fmt.Errorf("--good %s is in the future; give a day on which the project worked", text)
		}
		if err == nil {
			return &baseline{date: date}, nil
		}
	}
	return nil, fmt.Errorf("--good %s is no date; write one as 2026-03-01, or as 2026-03-01T14:00:00Z", text)
}

// fromRuns goes by the runs that did not fail, if there are any. Their time tells the versions that a cache hid.
func (j *job) fromRuns(runs []*run.Run) (*baseline, error) {
	sound := slices.DeleteFunc(slices.Clone(runs), func(r *run.Run) bool { return r.Outcome.Failed() })
	if len(sound) > 0 {
		runs = sound
	} else if len(runs) > 0 {
		j.Progress.Say(answer.Remark{Kind: answer.GoodRunFailed, Detail: runs[0].Failure.Message})
	}
	b := baselineOf(runs...)
	if len(b.versions) == 0 {
		return nil, fmt.Errorf("--good %s is no Cargo.lock, and no log that shows a dependency's version; a build that was "+
			"cached or --quiet prints none, so give the log of a clean one, or its date or revision", j.Good)
	}
	for _, r := range runs {
		release, _, _ := strings.Cut(strings.TrimPrefix(r.Rustc, "rustc "), " ")
		b.toolchain = cmp.Or(b.toolchain, release)
		if j.project.ResolvesAfresh && b.date.IsZero() { // with a lockfile, the time says nothing of the versions
			b.date = r.StartedAt
		}
	}
	return b, nil
}

// addGood gives a question its good lockfile, if one is known or can be guessed.
func (j *job) addGood(ctx context.Context, bench *workbench.Bench, question *search.Options) error {
	if j.good != nil {
		if err := j.checkBaseline(bench); err != nil {
			return err
		}
		if err := j.rewindTo(ctx, j.good, bench, question); err != nil {
			return err
		}
		// The trials start from it, and it may never be built itself, so its packages are named here.
		good := search.Trial{Lockfile: question.Good, From: question.Bad}.Answer()
		if len(good.Moved) > 0 {
			j.Progress.Say(answer.Remark{Kind: answer.GoodDiffers, Packages: good.Moved})
		}
		return nil
	}
	guess, revision := j.guessGood(ctx, bench)
	if guess == nil {
		return ctx.Err()
	}
	question.Guessed = true
	err := j.rewindTo(ctx, guess, bench, question)
	if _, refused := errors.AsType[search.Refusal](err); refused {
		return nil // the search does without
	}
	const shortCommit = 7
	j.Progress.Say(answer.Remark{Kind: answer.GuessedGood, Detail: revision.Commit[:shortCommit]})
	return err
}

func (j *job) rewindTo(ctx context.Context, b *baseline, bench *workbench.Bench, question *search.Options) error {
	r := newRewinder(b, bench)
	for _, d := range r.raised(j.project.Workspace()) {
		bench.Loosen(d, b.workspace)
	}
	if b.lockfile != nil {
		question.Good = bench.InOwnSources(b.lockfile)
		bench.SetGood(question.Good, true)
		return nil
	}
	good, err := r.rewind(ctx)
	if err != nil {
		return fmt.Errorf("the versions of --good %s cannot be used: %w", j.Good, err)
	}
	question.Good = good
	bench.SetGood(good, false)
	question.Unvouched = map[lockfile.ID]bool{}
	for _, id := range r.unvouched(good) {
		question.Unvouched[id] = true
	}
	// A lockfile may have held any earlier release on that day, so the newest ones are only a guess.
	if onlyDate := b.workspace == nil && len(b.versions) == 0; onlyDate && !j.project.ResolvesAfresh {
		j.note(answer.Remark{Kind: answer.DateBesideLockfile})
		for _, p := range good.Packages {
			question.Unvouched[p.ID] = !p.Source.IsPath()
		}
	}
	return nil
}

// checkBaseline refuses logs or a date that say nothing of the project's dependencies.
func (j *job) checkBaseline(bench *workbench.Bench) error {
	r := newRewinder(j.good, bench)
	if r.lockfile != nil || r.workspace != nil {
		return nil
	}
	var first time.Time
	for _, p := range bench.Bad.Packages {
		if !p.Source.IsPath() && len(r.inLogs(p.ID)) > 0 {
			return nil
		}
		for _, release := range bench.Releases(p.Name, p.Source) {
			if !release.Published.IsZero() && (first.IsZero() || release.Published.Before(first)) {
				first = release.Published
			}
		}
	}
	switch {
	case len(r.versions) > 0:
		return fmt.Errorf("--good %s shows none of this project's dependencies; give one of its own logs", j.Good)
	case first.IsZero():
		return fmt.Errorf("--good %s cannot be used, since the registry's index has no `pubtime` to say when a release "+
			"was published; give a lockfile, a revision or the log of a build that worked", j.Good)
	case r.date.Before(first):
		return fmt.Errorf("--good %s is before the first release of any of the project's dependencies, on %s; "+
			"give a day on which the project worked", j.Good, first.UTC().Format(time.DateOnly))
	}
	return nil
}

// guessGood looks in git for the last revision with other dependencies. Where no requirement was raised and no lockfile
// is kept, it takes the time of the last commits. It returns nil if it finds nothing.
func (j *job) guessGood(ctx context.Context, bench *workbench.Bench) (*baseline, *workbench.Revision) {
	candidates := j.project.RevisionsBeforeChanges(ctx)
	for _, name := range candidates {
		revision, err := j.project.ReadRevision(ctx, name)
		if err != nil {
			continue
		}
		if revision.Lockfile != nil && len(lockfile.Changes(bench.Bad, bench.InOwnSources(revision.Lockfile))) == 0 {
			continue
		}
		b := j.fromRevision(ctx, revision)
		if b.lockfile != nil || len(newRewinder(b, bench).raised(j.project.Workspace())) > 0 {
			return b, revision
		}
	}
	if len(candidates) == 0 || !j.project.ResolvesAfresh {
		return nil, nil
	}
	for _, name := range []string{"HEAD^", "HEAD"} { // the build of HEAD itself may be the one that failed
		revision, err := j.project.ReadRevision(ctx, name)
		if err != nil || revision.Lockfile != nil {
			continue
		}
		b := j.fromRevision(ctx, revision)
		moves := func(wish lockfile.Change) bool { return wish.From != wish.To }
		if slices.ContainsFunc(newRewinder(b, bench).wishes(bench.Bad), moves) {
			return b, revision
		}
	}
	return nil, nil
}

// noteToolchain says so if the same versions worked under another toolchain.
func (j *job) noteToolchain(found *search.Result) {
	now := j.project.Toolchain.Release
	if !found.GoodFails || j.good == nil || j.good.toolchain == "" || j.good.toolchain == now {
		return
	}
	found.Remarks = slices.DeleteFunc(found.Remarks, func(r answer.Remark) bool {
		return r.Kind == answer.GoodFailsToo || r.Kind == answer.GoodIsSame // they only guess at it
	})
	j.note(answer.Remark{Kind: answer.ToolchainChanged, From: j.good.toolchain, To: now})
}
