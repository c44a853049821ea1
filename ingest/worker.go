package ingest

import (
	"bytes"
	"cmp"
	"context"
	"path"

	"depgraph/internal/buildlog"
	"depgraph/internal/buildlog/provenance"
	"depgraph/internal/run"
	"depgraph/internal/secret"
	"depgraph/internal/source"
	"depgraph/internal/store"
	"depgraph/internal/text"
)

// worker does all that needs no database: decoding, parsing, diagnosis and compression.
type worker struct {
	*settings
	parser  *buildlog.Parser
	batch   *batch
	logs    []source.Log        // of the file at hand
	sampled map[reportPart]bool // see shards.go
}

func newWorker(s *settings) *worker {
	return &worker{settings: s, parser: buildlog.NewParser(s.rules), sampled: map[reportPart]bool{}}
}

func (w *worker) parseAll(p pipeline) {
	for b := range p.unparsed {
		w.batch = b
		for i := range b.inputs {
			w.parse(&b.inputs[i])
		}
		clear(b.inputs)
		clear(w.logs[:cap(w.logs)])
		b.inputs = b.inputs[:0]
		p.buffers <- reusable(b.content)
		b.content = nil
		b.parsed <- struct{}{}
	}
}

func (w *worker) emit(t task) { w.batch.tasks = append(w.batch.tasks, t) }

func (w *worker) parse(in *input) {
	if in.ready != nil {
		w.emit(in.ready)
		return
	}
	content := text.Decode(in.content)
	switch {
	case in.known != nil || bytes.HasPrefix(content, []byte(source.CraterPrefix)):
		w.parseLogs(in, content)
	case source.IsLockfile(in.Place, content):
		w.parseLockfile(in.Place, content)
	case source.IsConfig(content):
		w.parseConfig(in.Place, content)
	default:
		w.parseLogs(in, content)
	}
}

func (w *worker) parseLockfile(at source.Place, content []byte) {
	lockfile, err := w.limits().ParseLockfile(at, content, w.lockfiles)
	if err != nil {
		w.emit(refusal(at, err))
		return
	}
	w.emit(foundLockfile(lockfile))
}

func (w *worker) parseConfig(at source.Place, content []byte) {
	config, err := source.ParseConfig(content)
	if err != nil {
		w.emit(refusal(at, err))
		return
	}
	w.emit(taskFunc(func(_ context.Context, s *session) error {
		s.recognised[at.Argument] = true
		s.reports.configure(folderOf(at), config)
		return nil
	}))
}

func folderOf(at source.Place) string {
	folder, _ := path.Split(at.String())
	return folder
}

func (w *worker) parseLogs(in *input, content []byte) {
	place := source.ParseCraterPath(in.String())
	if w.canSkip(place) {
		return
	}
	w.logs = source.Logs(w.logs[:0], in.Place, place, content)
	found := false
	for i := range w.logs {
		parsed := w.parseLog(&w.logs[i], in.known)
		if parsed == nil {
			continue
		}
		if len(w.logs) > 1 && !found {
			w.emit(retirement(w.joinedIdentity(w.logs)))
		}
		found = true
		w.emit(parsed)
	}
	switch {
	case in.known != nil && !found:
		done := in.known.done
		w.emit(taskFunc(func(ctx context.Context, s *session) error { return done(ctx, s, 0) }))
	case !found:
		w.emit(skipped(in.Place))
	}
}

// parseLog returns nil for a text that is no build log.
func (w *worker) parseLog(log *source.Log, known *delivery) *parsedLog {
	reading, recognised := w.parser.Parse(log.Text)
	if !isCraters(log, &reading) {
		log.Crater = source.CraterPath{}
	}
	if !recognised && log.Crater.Toolchain == "" {
		return nil
	}
	if !recognised {
		reading = run.Run{Outcome: run.Unknown, Failure: run.Failure{Cause: run.Unexplained}}
	}
	parsed := w.batch.newRun()
	*parsed = parsedLog{Run: reading, place: log.Place, crater: log.Crater, known: known}
	r := &parsed.Run
	r.Settle(r.Reported)
	r.Labels = w.safeLabels
	r.Log = run.Log{
		Origin: log.Origin,
		Member: log.Member,
		Digest: log.Digest,
		Size:   max(len(log.Text), 1),
		Filed:  log.Crater.Filed,
	}
	w.identify(parsed, log)
	w.noteSample(parsed)
	parsed.otherShard = !w.inShard(r, log.Crater)
	if !parsed.otherShard {
		w.hideSecrets(r, log.Text)
		w.keep(r, log.Text)
	}
	return parsed
}

// isCraters checks a path that could be anyone's, such as /usr/local/NAME/log.txt, against the text in it.
func isCraters(log *source.Log, reading *run.Run) bool {
	unmistakable := log.Crater.Filed != "" || log.Crater.Subject.Version != ""
	return unmistakable || reading.Reported != "" || source.IsCraterLog(log.Text)
}

// learnProvenance takes the log's own word first, so that every route agrees, then its source's, then the user's.
func (w *worker) learnProvenance(parsed *parsedLog, log *source.Log) {
	own := provenance.Read(log.Text)
	r := &parsed.Run
	r.Provenance = own.Or(log.Provenance).Or(r.Provenance)
	if parsed.known != nil {
		r.Provenance = r.Or(parsed.known.provenance)
		r.Repository = cmp.Or(parsed.known.provenance.Repository, own.Repository) // it may have been renamed
	}
	if log.Job != 0 {
		r.Log.JobKey = w.plainID(log.Job, own.Repository, own.Commit)
	}
}

// hideSecrets masks a log of which any text is stored, and diagnoses it again if it had any.
// Most logs passed and are not kept, and so are spared the search.
func (w *worker) hideSecrets(r *run.Run, content []byte) {
	if r.Provenance != (run.Provenance{}) {
		for _, field := range []*string{&r.Job, &r.Repository, &r.Commit, &r.Branch, &r.URL, &r.Rustc, &r.Runner, &r.Author} {
			*field = secret.MaskString(*field)
		}
	}
	if r.Outcome == run.Pass && !w.keeps(r.Outcome) || !secret.Mask(content) {
		return
	}
	if reading, recognised := w.parser.Parse(content); recognised {
		r.Rediagnose(reading)
	}
}

func (w *worker) keep(r *run.Run, content []byte) {
	if !w.keeps(r.Outcome) {
		return
	}
	start := len(w.batch.kept)
	w.batch.kept = store.Compress(w.batch.kept, content)
	r.Log.Kept = w.batch.kept[start:]
}
