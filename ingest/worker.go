package ingest

import (
	"bytes"
	"cmp"
	"path"
	"strconv"

	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/store"
)

// worker does all that needs no database: decoding, parsing, diagnosis and compression.
type worker struct {
	*session // only its settings
	parser   *buildlog.Parser
}

func (w *worker) parseBatch(b *batch) {
	for i := range b.entries {
		e := &b.entries[i]
		if e.kind != textEntry {
			continue
		}
		if err := w.parse(e, b); err != nil {
			e.kind, e.notice = noticeEntry, Notice{e.String(), err.Error(), true}
		}
		e.data = nil
	}
}

func (w *worker) parse(e *entry, b *batch) (err error) {
	text := buildlog.Decode(e.data)
	switch {
	case bytes.HasPrefix(text, []byte("[INFO] ")):
	case crate.IsLockfile(text) || path.Base(e.member) == "Cargo.lock":
		if int64(len(text)) > w.MaxLockfileSize {
			return w.lockfileTooLarge()
		}
		e.kind = lockfileEntry
		e.resolution, e.damage = crate.ParseLockfile(text)
		return nil
	case crate.IsMetadata(text):
		e.kind = lockfileEntry
		e.resolution, err = crate.ParseMetadata(text)
		return err
	case isConfig(text):
		e.kind = configEntry
		e.config, err = parseConfig(text)
		return err
	}
	buildlog.HideSecrets(text)
	run, recognised := w.parser.Parse(text)
	e.crater = parseCraterPath(e.String())
	// /usr/local/NAME/log.txt is not Crater's, so a path that could be anyone's needs Crater's text in it.
	if e.crater.filed == "" && e.crater.subject.Version == "" && !bytes.HasPrefix(text, []byte("[")) && run.Reported == "" && !bytes.HasPrefix(text, []byte("crate skipped")) {
		e.crater = craterPath{}
	}
	if !recognised {
		if e.kind = skippedEntry; e.crater.toolchain == "" {
			return nil
		}
		run = buildlog.Run{Outcome: buildlog.Unknown, Failure: buildlog.Failure{Cause: buildlog.Unexplained}}
	}
	run.Settle(run.Reported)
	e.kind = runEntry
	e.record = store.Record{Run: run, Origin: e.origin, Member: e.member, Labels: w.labels,
		Digest: store.Digest(bytes.TrimRight(text, "\n")), Size: max(len(text), 1), Filed: e.crater.filed}
	w.identify(e)
	if e.otherShard = !w.inShard(&e.record); e.otherShard || w.KeepLogs == KeepNone || w.KeepLogs == KeepFailed && run.Outcome == buildlog.Pass {
		return nil
	}
	start := len(b.kept)
	b.kept = store.Compress(b.kept, text)
	e.record.Log = b.kept[start:]
	return nil
}

// identify fills in what the log does not say, from its path and then from the flags, and gives
// the run its id. A Crater log without a header gets that later, once its experiment is known.
func (w *worker) identify(e *entry) {
	r := &e.record
	switch {
	case r.Experiment != "":
		r.ID = craterID(r)
		return
	case e.crater.toolchain != "":
		r.Toolchain, r.Subject = e.crater.toolchain, e.crater.subject
		return
	}
	r.Experiment, r.Toolchain, r.Side = w.Experiment, cmp.Or(w.Toolchain, r.Toolchain), cmp.Or(buildlog.Side(w.Side), r.Side)
	if given := w.subject(); given.Name != "" && (given.Version != "" || given.Name != r.Subject.Name) {
		r.Subject = given
	}
	r.ID = store.RunID(strconv.FormatInt(r.Digest, 16), w.Experiment, w.Toolchain, w.Side, w.Subject, w.labels)
}

// craterID leaves out a repository's commit, which not every route tells.
func craterID(r *store.Record) int64 {
	version := r.Subject.Version
	if r.Subject.IsRepository() {
		version = ""
	}
	return store.RunID(r.Experiment, r.Toolchain, r.Subject.Name, version)
}

// inShard divides by subject, which keeps pairs together.
func (o *Options) inShard(r *store.Record) bool {
	if o.Shards == 0 {
		return true
	}
	key := r.Digest
	if r.Subject.Name != "" {
		key = store.RunID(r.Subject.Name)
	}
	return key%int64(o.Shards) == int64(o.Shard-1)
}
