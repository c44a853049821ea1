// Package ingest reads build logs, Crater reports, lockfiles and other depgraph
// databases into a database. Sources are streamed, and never unpacked to disk.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/fetch"
	"depgraph/internal/registry"
	"depgraph/internal/run"
	"depgraph/internal/secret"
	"depgraph/internal/source"
	"depgraph/internal/store"
)

// Notice is a problem with one input. The other inputs are still read.
type Notice struct {
	Source  string `json:"source"`  // the input
	Message string `json:"message"` // the cause and the remedy
	Refused bool   `json:"refused"` // some of the input was not stored; otherwise this is a warning
}

// Summary counts what an ingest did.
type Summary struct {
	Added  int `json:"added"`  // new runs
	Failed int `json:"failed"` // those of them that failed, as blame counts them
	// Uncounted are the other new runs that failed: for the infrastructure, or with no log to show how.
	Uncounted  int   `json:"uncounted"`
	Duplicates int   `json:"duplicates"` // logs whose runs were there before this ingest
	Copies     int   `json:"copies"`     // logs that this ingest met more than once
	Replaced   int   `json:"replaced"`   // stored runs whose place new ones took
	Lockfiles  int   `json:"lockfiles"`  // with `cargo metadata` files
	Skipped    int   `json:"skipped"`    // files that lay in a folder or an archive and are no build logs
	Refused    int   `json:"refused"`    // notices of input that was not stored
	Reparsed   int   `json:"reparsed"`   // kept logs diagnosed again
	Inferred   int   `json:"inferred"`   // runs to which the index added packages
	Bytes      int64 `json:"bytes"`      // of logs read, after decompression

	GitHub GitHubSummary `json:"github,omitzero"` // of github: sources
}

// settings is the part of a session that never changes, and that any goroutine may read.
type settings struct {
	Options
	rules      *buildlog.Rules
	labels     run.Labels // as given, for a run's id
	safeLabels run.Labels // with their secrets masked, to be stored
	lockfiles  *crate.LockfileParser
	gitHub     gitHubAccess
}

// session is one call of Run. Only the goroutine that called Run touches what changes in it.
type session struct {
	*settings
	index     *registry.Index // from Options.Index
	writer    *store.Writer
	summary   Summary
	commitDue time.Time
	speaking  sync.Mutex // a download says what it waits for from a goroutine of its own

	reports    reports
	companions companions
	outright   source.Lockfile // from Options.Lockfile
	outrightID run.LockfileID
	newLocks   map[run.LockfileID]string // the sources of the lockfiles read
	variants   int
	recognised map[int]bool // the sources that held something
}

// Run reads the sources, which are paths, URLs, github:OWNER/REPO or "-", into the database. Input
// that it must refuse goes to Options.Notify and Summary.Refused; the error is for what stops it.
// However it ends, the database holds only whole runs, and the same call finishes the job.
func Run(ctx context.Context, options Options, sources ...string) (Summary, error) {
	s, err := newSession(options)
	if err != nil {
		return Summary{}, err
	}
	present := slices.DeleteFunc(slices.Clone(sources), s.refuseMissing)
	if len(present) == 0 && len(sources) > 0 {
		return s.summary, nil
	}
	if _, err := os.Stat(s.Database); err != nil && len(sources) == 0 {
		return s.summary, fmt.Errorf("there is no database at %s; name the logs to read, "+
			"or another database with --db", s.Database)
	}
	ctx = store.OnWait(ctx, func(reason string) { s.warn(s.Database, reason) })
	if s.writer, err = store.Create(ctx, s.Database); err != nil {
		return s.summary, err
	}
	ctx = fetch.OnWait(ctx, func(address, reason string) { s.say(Notice{Source: address, Message: reason}) })
	err = s.steps(ctx, present)
	s.progress()
	return s.summary, errors.Join(s.writer.Explain(err), s.writer.Close())
}

// newSession checks all that the options name, before anything is written.
func newSession(options Options) (*session, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	rules, err := loadRules(options.Rules)
	if err != nil {
		return nil, err
	}
	s := &session{
		settings: &settings{
			Options:    options.withDefaults(),
			rules:      rules,
			labels:     run.NewLabels(options.Labels),
			safeLabels: run.NewLabels(secret.MaskValues(options.Labels)),
			lockfiles:  &crate.LockfileParser{},
		},
		reports:    reports{byFolder: map[string]*report{}},
		companions: companions{},
		newLocks:   map[run.LockfileID]string{},
		recognised: map[int]bool{},
	}
	if s.Index != "" {
		if s.index, err = registry.Open(s.Index); err != nil {
			return nil, err
		}
	}
	if s.Lockfile != "" {
		s.outright, err = s.limits().ReadLockfile(s.Lockfile)
	}
	return s, err
}

func loadRules(path string) (*buildlog.Rules, error) {
	if path == "" {
		return buildlog.LoadRules(nil)
	}
	own, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; --rules takes a TOML file", err)
	}
	rules, err := buildlog.LoadRules(own)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rules, nil
}

func (s *session) steps(ctx context.Context, sources []string) error {
	recall := func(ctx context.Context) error { return s.recallGitHub(ctx, sources) }
	read := func(ctx context.Context) error { return s.read(ctx, sources) }
	introduce := func(ctx context.Context) error { return s.introduceCompanions(ctx, len(sources)) }
	for _, step := range []func(context.Context) error{
		s.storeOutright, recall, read, s.finishReports, introduce, s.reparse, s.settle, s.writer.Commit,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) refuseMissing(name string) bool {
	if name == source.Stdin || fetch.IsURL(name) {
		return false
	}
	if isGitHub(name) {
		return s.refuseGitHub(name)
	}
	_, err := os.Stat(name)
	if err != nil {
		const remedy = "; give a file, a folder, an http(s) URL, or - for standard input"
		s.refuse(fetch.Redact(name), source.Describe(err)+remedy)
	}
	return err != nil
}

// refuse tells of input that was not stored.
func (s *session) refuse(input, message string) {
	s.summary.Refused++
	s.say(Notice{Source: input, Message: message, Refused: true})
}

// warn tells of something that the user should know, though nothing was lost.
func (s *session) warn(input, message string) { s.say(Notice{Source: input, Message: message}) }

func (s *session) say(n Notice) {
	s.speaking.Lock()
	defer s.speaking.Unlock()
	n.Source = secret.MaskString(n.Source)
	n.Message = fetch.RedactMessage(n.Message) // it may quote the input
	if s.Notify != nil {
		s.Notify(n)
	}
}

// progress brings the summary up to date, and reports it.
func (s *session) progress() {
	added := s.writer.Added()
	s.summary.Added = added.Runs
	s.summary.Failed = added.Failed
	s.summary.Uncounted = added.Uncounted
	s.speaking.Lock()
	defer s.speaking.Unlock()
	if s.Progress != nil {
		s.Progress(s.summary)
	}
}
