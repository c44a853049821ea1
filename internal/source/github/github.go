// Package github fetches the logs of a repository's Actions jobs, with the Cargo.lock of each commit.
//
// Requests are the scarce thing: a workflow's own token gets 1,000 an hour. So it
// lists the branch's runs newest first, skips those that an earlier ingest finished,
// takes each attempt's logs as one zip where it can, and stops where no log can be left.
//
// Only the API's 410 says that a log is gone. Whatever else cannot be had is reported,
// and its run stays unfinished, so that the next ingest asks for it again.
package github

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	api "github.com/google/go-github/v93/github"
	"golang.org/x/sync/errgroup"

	"depgraph/internal/fetch"
	"depgraph/internal/run"
)

const (
	// workers is how many runs are fetched at once. It keeps well under GitHub's 900 requests a minute.
	workers = 4
	// mostTimeouts, with no log between them, show a network that drops everything. Each takes minutes.
	mostTimeouts = 2 * workers
	// longestRetention is the most that GitHub keeps a log, 400 days, after the last re-run that it allows.
	// Newer logs that are gone say nothing of older ones: they may have been deleted by hand.
	longestRetention = (400 + 30) * 24 * time.Hour
)

// Scheme begins the name of a source on GitHub.
const Scheme = "github:"

// Selection says which runs to fetch.
type Selection struct {
	Branch   string    // empty for the default branch
	Workflow string    // a file's name, such as ci.yml; empty for all
	Since    time.Time // zero for as far back as there are logs
}

// Options says how to fetch.
type Options struct {
	Account
	Selection
	MaxLogSize      int64
	MaxLockfileSize int64
}

// Log is the log of one attempt at one job.
type Log struct {
	RunID         int64
	JobID         int64
	Text          []byte
	Lockfile      []byte         // of its commit, or nil
	LacksLockfile bool           // that could not be fetched, so the job must not be remembered
	Provenance    run.Provenance // as the API gives it
}

// Run is a workflow run that has ended, and whose logs have all been passed on.
type Run struct {
	ID      int64
	Attempt int  // the latest; a re-run raises it
	Expired bool // its logs were gone
}

// Receiver takes what is fetched, and knows what earlier ingests took. Its methods are never called at once.
type Receiver interface {
	// HasRun returns the record of a run that was finished before.
	HasRun(id int64) (Run, bool)
	// HasJob reports whether a job's log was taken before.
	HasJob(id int64) bool

	Log(Log)
	Finished(Run)
	// Missed is told of what could not be fetched this time.
	Missed(what string, cause error)
	Progress(done, total int)
	Notify(message string)
}

// Counts says what was not fetched.
type Counts struct {
	Known        int // workflow runs that an earlier ingest finished
	PullRequests int // workflow runs
	Unfinished   int // jobs that have not ended
	Expired      int // jobs whose logs are gone
}

var sourceName = regexp.MustCompile(`^([\w-][\w.-]*)/([\w.-]*\w[\w.-]*)$`)

// ParseName reads `github:OWNER/REPO`.
func ParseName(source string) (owner, name string, err error) {
	source = strings.TrimSuffix(strings.TrimPrefix(source, Scheme), "/")
	match := sourceName.FindStringSubmatch(strings.TrimSuffix(source, ".git"))
	if match == nil {
		return "", "", errors.New("this is no repository's name; write it as github:OWNER/REPO")
	}
	return match[1], match[2], nil
}

type fetcher struct {
	options    Options
	client     *client
	storage    *fetch.Client
	repository string
	lockfiles  lockfiles

	lock            sync.Mutex // guards the rest
	receiver        Receiver
	counts          Counts
	done            int
	total           int
	timeouts        int       // since the last log
	newest          time.Time // when the first run in the list was made
	isPastRetention bool      // an expired run was so old that no older one can have logs
}

// Fetch passes a repository's logs to a receiver. After an error, what it has passed on is still good.
func Fetch(ctx context.Context, source string, options Options, receiver Receiver) (Counts, error) {
	owner, name, err := ParseName(source)
	if err != nil {
		return Counts{}, err
	}
	// The transport waits for rate limits. go-github would refuse requests itself, by this machine's clock.
	ctx = context.WithValue(ctx, api.BypassRateLimitCheck, true)
	f := &fetcher{options: options, storage: fetch.NewClient(), receiver: receiver}
	f.lockfiles.byCommit = map[string]func() ([]byte, error){}
	f.client, err = newClient(options.Account, owner, name)
	if err != nil {
		return Counts{}, err
	}
	repository, err := f.client.repository(ctx)
	if err != nil {
		return Counts{}, err
	}
	// The name may have changed, and each request under the old one would cost two.
	f.repository = cmp.Or(repository.GetFullName(), owner+"/"+name)
	f.client.owner, f.client.name, err = ParseName(f.repository)
	if err != nil {
		return Counts{}, err
	}
	err = f.fetchAll(ctx, cmp.Or(options.Branch, repository.GetDefaultBranch()))
	return f.counts, err
}

func (f *fetcher) fetchAll(ctx context.Context, branch string) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	lister := newRunLister(f.client, branch, f.options.Selection)
	var err error
	for !lister.ended && !f.hasReachedEnd() && err == nil {
		var page []*api.WorkflowRun
		page, err = lister.next(groupCtx)
		f.locked(func() { f.total = lister.total })
		for _, r := range page {
			if groupCtx.Err() != nil || f.hasReachedEnd() {
				break
			}
			if f.wants(r) {
				// A run that has begun is not cancelled by another's error, since its requests may be paid for already.
				group.Go(func() error { return f.fetchRun(ctx, r) })
			}
		}
	}
	// A worker's error comes first, since it cancels the listing.
	err = cmp.Or(group.Wait(), err, ctx.Err())
	if err == nil && len(lister.seen) == 0 {
		f.notify("it has no workflow runs on the branch " + branch + "; check --branch, --workflow and --since")
	}
	return err
}

// wants reports whether a run has anything new, and counts it if not.
func (f *fetcher) wants(r *api.WorkflowRun) bool {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.newest = cmp.Or(f.newest, r.GetCreatedAt().Time)
	earlier, known := f.receiver.HasRun(r.GetID())
	switch {
	case isProposal(r):
		f.counts.PullRequests++
	case known && earlier.Attempt >= r.GetRunAttempt():
		f.counts.Known++
		f.noteAge(r, earlier.Expired)
	case r.GetRunAttempt() <= 1 && ranNothing(r.GetConclusion()):
	default:
		return true
	}
	f.step()
	return false
}

// noteAge ends the listing at an expired run that is past any retention. A server may list runs for years after
// their logs have gone, and each would cost requests to try. The lock must be held.
func (f *fetcher) noteAge(r *api.WorkflowRun, expired bool) {
	if expired && f.newest.Sub(r.GetCreatedAt().Time) > longestRetention {
		f.isPastRetention = true
	}
}

func (f *fetcher) hasReachedEnd() bool {
	f.lock.Lock()
	defer f.lock.Unlock()
	return f.isPastRetention
}

// isProposal recognises a run of a change that is not merged. A fork's branch is often called main too.
func isProposal(r *api.WorkflowRun) bool {
	return strings.HasPrefix(r.GetEvent(), "pull_request") || r.GetEvent() == "merge_group"
}

func ranNothing(conclusion string) bool {
	return conclusion == "skipped" || conclusion == "startup_failure" || conclusion == "action_required"
}

// step counts a run as dealt with. The lock must be held.
func (f *fetcher) step() {
	f.done++
	f.receiver.Progress(f.done, f.total)
}

func (f *fetcher) locked(work func()) {
	f.lock.Lock()
	defer f.lock.Unlock()
	work()
}

func (f *fetcher) notify(message string) {
	f.locked(func() { f.receiver.Notify(message) })
}
