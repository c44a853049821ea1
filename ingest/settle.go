package ingest

import (
	"context"

	"depgraph/internal/buildlog"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/internal/store"
)

// reparse diagnoses every kept log again, with this build's rules and the user's.
// A file of rules replaces what earlier ones said. Without one, that stays.
func (s *session) reparse(ctx context.Context) error {
	if !s.Reparse {
		return nil
	}
	parser := buildlog.NewParser(s.rules)
	var content []byte
	return s.writer.Revise(ctx, store.WithPackages|store.WithLog, func(r *run.Run) (err error) {
		if r.Log.Kept == nil {
			return nil
		}
		if content, err = store.LogText(r, content); err != nil {
			return err
		}
		reading, recognised := store.ReadKept(parser, content)
		if !recognised {
			return nil
		}
		before := *r
		if s.Rules != "" {
			r.Ruling = run.Ruling{}
		}
		reading.Ruling = s.rules.RulingOf(&reading.Failure)
		r.Reread(reading)
		s.summary.Reparsed++
		s.progress()
		return s.writer.Replace(ctx, &before, r)
	})
}

// settle works out what each run gets from the other inputs, whichever came first:
// its lockfile, its partner, and the packages that the index says it needed.
func (s *session) settle(ctx context.Context) error {
	if err := s.rememberIndex(ctx); err != nil {
		return err
	}
	settlement, err := s.writer.Settle(ctx)
	if err != nil {
		return err
	}
	s.reportLinks(settlement.Links)
	if n := settlement.Unpaired; n > 0 {
		s.warn(s.Database, plural.Count(n, "run")+" left unpaired: a subject has several on one side, and no job or "+
			"label tells which belong together; give the two runs of each pair the same --job or --label")
	}
	if err := s.infer(ctx); err != nil {
		return err
	}
	return s.writer.MarkSettled(ctx, settlement)
}
