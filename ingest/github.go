package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/internal/source"
	"depgraph/internal/source/github"
	"depgraph/internal/store"
	"depgraph/internal/text"
)

// GitHubSummary counts what an ingest met on GitHub.
type GitHubSummary struct {
	Listed       int `json:"listed"`        // workflow runs, as GitHub counts them
	Done         int `json:"done"`          // those of them dealt with so far
	Known        int `json:"known"`         // workflow runs that an earlier ingest fetched
	PullRequests int `json:"pull_requests"` // workflow runs that were left out
	WithoutCargo int `json:"without_cargo"` // jobs whose logs are no build logs
	Expired      int `json:"expired"`       // jobs whose logs are gone
	Unfinished   int `json:"unfinished"`    // jobs that the next ingest will fetch
}

// gitHubAccess is what the feeder needs for a github: source. It is set before the feeder starts.
type gitHubAccess struct {
	account github.Account
	fetched store.Fetched
}

func isGitHub(name string) bool { return strings.HasPrefix(name, github.Scheme) }

// refuseGitHub refuses a source that cannot be fetched, before a database is made for it.
func (s *session) refuseGitHub(name string) bool {
	_, _, err := github.ParseName(name)
	if err == nil && s.gitHub.account.Token == "" {
		s.gitHub.account, err = github.FindAccount()
	}
	if err != nil {
		s.refuse(name, err.Error())
	}
	return err != nil
}

// recallGitHub reads what earlier ingests fetched, since the feeder may not touch the database.
func (s *session) recallGitHub(ctx context.Context, sources []string) (err error) {
	if slices.ContainsFunc(sources, isGitHub) {
		s.gitHub.fetched, err = s.writer.Fetched(ctx)
	}
	return err
}

// copyFetched takes over what another database has fetched, when all of its runs come too.
func (m *merger) copyFetched(ctx context.Context) error {
	if m.Shards > 0 {
		return nil
	}
	return m.writer.MergeFetched(ctx, m.from)
}

// gitHubFeed puts one repository's logs into the pipeline.
type gitHubFeed struct {
	*feeder
	at         source.Place
	repository string

	lastCommit   string // its lockfile is parsed once for the jobs that follow one another
	lastLockfile *crate.Resolution
	done, listed int

	// Only the writer touches these.
	builds     int
	missed     map[string]bool // what could not be fetched
	unfinished map[int64]bool  // the workflow runs for which something else came in a log's place
}

func (f *feeder) readGitHub(ctx context.Context, argument int, name string) {
	owner, repository, _ := github.ParseName(name) // refuseGitHub has checked it
	feed := &gitHubFeed{
		feeder:     f,
		at:         source.PlaceOf(argument, name),
		repository: strings.ToLower(owner + "/" + repository),
		missed:     map[string]bool{},
		unfinished: map[int64]bool{},
	}
	options := github.Options{
		Account:         f.gitHub.account,
		Selection:       github.Selection{Branch: f.Branch, Workflow: f.Workflow, Since: f.Since},
		MaxLogSize:      f.MaxLogSize,
		MaxLockfileSize: f.MaxLockfileSize,
	}
	f.Pause()
	counts, err := github.Fetch(ctx, name, options, feed)
	f.then(func(_ context.Context, s *session) error {
		feed.conclude(s, counts, err)
		return nil
	})
}

func (f *gitHubFeed) conclude(s *session, counts github.Counts, err error) {
	s.recognised[f.at.Argument] = true
	s.summary.GitHub.Known += counts.Known
	s.summary.GitHub.PullRequests += counts.PullRequests
	s.summary.GitHub.Expired += counts.Expired
	s.summary.GitHub.Unfinished += counts.Unfinished
	if more := len(f.missed) - mostMissedShown; more > 0 {
		s.refuse(f.at.String(), plural.Count(more, "more request")+" failed too; the next ingest asks for all of these again")
	}
	switch {
	case err != nil && f.builds > 0:
		s.refuse(f.at.String(), fmt.Sprintf("%s. Fetched so far, and kept: %s", err, plural.Count(f.builds, "log")))
	case err != nil:
		s.refuse(f.at.String(), err.Error())
	case f.builds == 0 && counts.Known == 0 && f.done > 0 && len(f.missed) == 0:
		s.warn(f.at.String(), fmt.Sprintf("no log of cargo was found in %s; logs expire, by default after 90 days, "+
			"and pull requests are left out", plural.Count(f.done, "workflow run")))
	}
}

func (f *gitHubFeed) key(id int64) store.GitHubKey {
	return store.GitHubKey{Repository: f.repository, ID: id}
}

func (f *gitHubFeed) HasRun(id int64) (github.Run, bool) {
	stored, found := f.gitHub.fetched.Runs[f.key(id)]
	return github.Run{ID: id, Attempt: stored.Attempt, Expired: stored.Expired}, found
}

func (f *gitHubFeed) HasJob(id int64) bool { return f.gitHub.fetched.Jobs[f.key(id)] }

// timestamp begins every log of GitHub Actions. A text without it or cargo is a proxy's page, or the like.
var timestamp = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT`)

var errNoJobLog = errors.New("something that is no log came in its place; check any proxy or firewall")

func (f *gitHubFeed) Log(log github.Log) {
	at := source.Place{Argument: f.at.Argument, Member: cmp.Or(log.Provenance.URL, fmt.Sprint(f.at, "#", log.JobID))}
	key := f.key(log.JobID)
	// The writer must not hold on to the log's text.
	runID, lacksLockfile, isStamped := log.RunID, log.LacksLockfile, timestamp.Match(log.Text)
	what := fmt.Sprintf("the log of %q in run %d", log.Provenance.Job, runID)
	known := &delivery{provenance: log.Provenance, lockfile: f.lockfileOf(log)}
	known.done = func(ctx context.Context, s *session, id run.ID) error {
		switch {
		case id == 0 && !isStamped:
			f.unfinished[runID] = true
			f.reportMissed(s, what, errNoJobLog)
			return nil
		case id == 0:
			s.summary.GitHub.WithoutCargo++
		default:
			f.builds++
			if lacksLockfile {
				return nil
			}
		}
		return s.writer.AddGitHubJob(ctx, key)
	}
	f.add(input{Place: at, content: log.Text, known: known})
	f.Pause()
}

// lockfileOf returns the lockfile of a log's commit, or nil. A damaged one is none: cargo did not build from it.
func (f *gitHubFeed) lockfileOf(log github.Log) *crate.Resolution {
	if log.Lockfile == nil {
		return nil
	}
	if log.Provenance.Commit != f.lastCommit {
		resolution, damage := f.lockfiles.Parse(text.Decode(log.Lockfile))
		if len(damage) > 0 || len(resolution.Nodes) == 0 {
			resolution = nil
		}
		f.lastCommit = log.Provenance.Commit
		f.lastLockfile = resolution
	}
	return f.lastLockfile
}

// Finished records a run after its logs, since the writer keeps the feeder's order.
func (f *gitHubFeed) Finished(r github.Run) {
	if f.Shards > 0 {
		return // some of its logs went to other shards
	}
	f.then(func(ctx context.Context, s *session) error {
		if f.unfinished[r.ID] {
			return nil
		}
		return s.writer.AddGitHubRun(ctx, f.key(r.ID), store.GitHubRun{Attempt: r.Attempt, Expired: r.Expired})
	})
}

func (f *gitHubFeed) Missed(what string, cause error) {
	f.then(func(_ context.Context, s *session) error {
		f.reportMissed(s, what, cause)
		return nil
	})
	f.Pause()
}

// mostMissedShown keeps one cause, such as a firewall, from printing a line for every log.
const mostMissedShown = 5

func (f *gitHubFeed) reportMissed(s *session, what string, cause error) {
	if !f.missed[what] && len(f.missed) < mostMissedShown {
		s.refuse(f.at.String(), fmt.Sprintf("%s could not be fetched, and the next ingest asks again: %s", what, cause))
	}
	f.missed[what] = true
}

func (f *gitHubFeed) Progress(done, listed int) {
	moreDone := done - f.done
	moreListed := listed - f.listed
	f.done = done
	f.listed = listed
	f.then(func(_ context.Context, s *session) error {
		s.summary.GitHub.Done += moreDone
		s.summary.GitHub.Listed += moreListed
		return nil
	})
	f.Pause()
}

func (f *gitHubFeed) Notify(message string) {
	f.Problem(source.Problem{Place: f.at, Message: message})
	f.Pause()
}
