package store

import (
	"bytes"
	"context"

	"depgraph/internal/buildlog"
	"depgraph/internal/buildlog/provenance"
	"depgraph/internal/run"
	"depgraph/internal/secret"
)

// ReadKept parses a kept log as ingest would. It reports false for text that is no build log.
func ReadKept(parser *buildlog.Parser, text []byte) (run.Run, bool) {
	reading, recognised := parser.Parse(text)
	// Format 1 stored several jobs as one run, which has no one time or name.
	if bytes.Count(text, []byte("Current runner version:")) <= 1 {
		reading.Provenance = provenance.Read(text).Or(reading.Provenance)
	}
	return reading, recognised
}

// rereader gives the stored runs today's diagnosis during an upgrade.
type rereader struct {
	*Writer
	from   int // the format that the database had
	rules  *buildlog.Rules
	parser *buildlog.Parser
	text   []byte // reused from one log to the next
}

// rereadKeptLogs masks each kept log and diagnoses it again.
func (w *Writer) rereadKeptLogs(ctx context.Context, from int) error {
	rules, err := buildlog.LoadRules(nil)
	if err != nil {
		return err
	}
	progress := Upgrade{Path: w.Path, Stage: Rereading}
	if err := w.one(ctx, "SELECT count(*) FROM log", nil, &progress.Logs); err != nil {
		return err
	}
	re := &rereader{Writer: w, from: from, rules: rules, parser: buildlog.NewParser(rules)}
	const hasTextOrLabel = "(r.label IS NOT NULL OR EXISTS (SELECT 1 FROM log WHERE seq = r.seq))"
	return w.reviseRange(ctx, 0, w.nextSeq, hasTextOrLabel, WithPackages|WithLog, func(r *run.Run) error {
		if r.Log.Kept != nil {
			progress.Done++
			tellUpgrade(ctx, progress)
		}
		return re.reread(ctx, r)
	})
}

func (re *rereader) reread(ctx context.Context, r *run.Run) error {
	before := *r
	re.text, _ = LogText(r, re.text) // a damaged log gives no text here, and says so when it is next read
	if re.from <= 2 && r.Failure.Label != "" && r.HasLog() && !re.rules.CouldGive(&r.Failure, re.text) {
		r.Ruling = recoverRuling(&r.Failure)
	}
	if split, err := re.splitJoined(ctx, r); split || err != nil {
		return err
	}
	if secret.Mask(re.text) {
		r.Log.Kept = Compress(nil, re.text)
	}
	if reading, recognised := ReadKept(re.parser, re.text); recognised {
		r.Reread(reading)
	} else {
		r.Outdated = r.HasLog()
	}
	return re.Replace(ctx, &before, r)
}

// recoverRuling makes a ruling of a diagnosis that the user's rules gave. Formats 1 and 2 did not
// record whether the rule or the parser gave the cause, so that is kept as the user has seen it.
func recoverRuling(f *run.Failure) run.Ruling {
	if f.Cause == run.Unexplained {
		return run.Ruling{Label: f.Label}
	}
	return run.Ruling{Label: f.Label, Cause: f.Cause, Blameless: len(f.Implicated) == 0}
}
