package ingest

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"depgraph/internal/run"
	"depgraph/internal/secret"
	"depgraph/internal/source"
	"depgraph/internal/store"
)

// A run's id is a hash of what it is. Databases of every release hold these ids,
// so what goes into them can never change: docs/reference.md says what that is.

// identify fills in what the log does not say, from its place and then from the options, and gives
// the run its id. A Crater log without a header gets that later, once its experiment is known.
func (w *worker) identify(parsed *parsedLog, log *source.Log) {
	r := &parsed.Run
	switch {
	case r.Experiment != "":
		r.ID = craterID(r)
		return
	case log.Crater.Toolchain != "":
		r.Toolchain = log.Crater.Toolchain
		r.Subject = log.Crater.Subject
		return
	}
	r.Experiment = w.Experiment
	r.Toolchain = cmp.Or(w.Toolchain, r.Toolchain)
	r.Side = cmp.Or(run.Side(w.Side), r.Side)
	if given := w.subject(); given.Name != "" && (given.Version != "" || given.Name != r.Subject.Name) {
		r.Subject = given
	}
	w.learnProvenance(parsed, log)
	r.Command = secret.MaskString(r.Command)
	r.ID = w.plainID(log.Digest)
	if occasion := w.occasion(r.Provenance); occasion != nil && parsed.known == nil {
		// The same text without them was this run too, only less well known.
		parsed.replaces = store.Identity{ID: r.ID, Digest: log.Digest}
		r.ID = w.plainID(log.Digest, occasion...)
		if log.Whole != 0 { // format 2 stored the plain logs of several projects as one run, under that occasion
			w.emit(retirement{ID: w.plainID(log.Whole, occasion...), Digest: log.Whole})
		}
	}
	if parsed.known == nil {
		r.Provenance = r.Or(w.provenance())
	}
	r.TakeRepositoryAsSubject()
}

// craterID leaves out a repository's commit, which not every route tells.
func craterID(r *run.Run) run.ID {
	version := r.Subject.Version
	if r.Subject.IsRepository() {
		version = ""
	}
	return run.NewID(r.Experiment, r.Toolchain, r.Subject.Name, version)
}

// plainID is of a log's text and what the user said of it.
func (s *settings) plainID(digest run.Digest, more ...string) run.ID {
	identity := []string{digest.String(), s.Experiment, s.Toolchain, s.Side, s.Subject, string(s.labels)}
	return run.NewID(slices.Concat(identity, more)...)
}

// occasion returns the options that tell apart two runs whose logs have the same text,
// such as two nights with a warm cache. It is nil when they add nothing to a log that has no time.
func (s *settings) occasion(own run.Provenance) []string {
	unset := s.StartedAt.IsZero() && s.Job == "" && s.Attempt == 0 && s.Commit == ""
	if unset || !own.StartedAt.IsZero() {
		return nil
	}
	return []string{s.StartedAt.UTC().Format(time.RFC3339), s.Job, strconv.Itoa(s.Attempt), s.Commit}
}

// joinedIdentity is the one run that an earlier format made of a file of several logs:
// that of the last Crater header in it, or else a plain log.
func (w *worker) joinedIdentity(logs []source.Log) store.Identity {
	whole := logs[0].Whole
	for _, log := range slices.Backward(logs) {
		if log.Job != 0 {
			break
		}
		if reading, _ := w.parser.Parse(log.Text); reading.Experiment != "" {
			return store.Identity{ID: craterID(&reading), Digest: whole}
		}
	}
	return store.Identity{ID: w.plainID(whole), Digest: whole}
}

// retirement is a run whose place others take.
type retirement store.Identity

func (identity retirement) do(ctx context.Context, s *session) error {
	removed, err := s.writer.Retire(ctx, store.Identity(identity))
	if removed {
		s.summary.Replaced++
	}
	return err
}
