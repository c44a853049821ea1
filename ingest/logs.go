package ingest

import (
	"bytes"
	"context"

	"depgraph/internal/run"
	"depgraph/internal/source"
	"depgraph/internal/store"
)

// parsedLog is a run on its way to the database.
type parsedLog struct {
	run.Run
	place      source.Place
	crater     source.CraterPath
	known      *delivery
	replaces   store.Identity
	otherShard bool
}

func (p *parsedLog) do(ctx context.Context, s *session) error {
	s.recognised[p.place.Argument] = true
	s.summary.Bytes += int64(p.Log.Size)
	if p.ID == 0 {
		held := *p // its batch is recycled
		held.Log.Kept = bytes.Clone(p.Log.Kept)
		s.reports.headerless = append(s.reports.headerless, &held)
		return nil
	}
	if p.Mode != "" {
		s.reports.learn(p.crater.Root, &p.Run)
	}
	return s.storeLog(ctx, p)
}

func (s *session) storeLog(ctx context.Context, p *parsedLog) error {
	if err := s.noteCoverage(ctx, p); err != nil || p.otherShard {
		return err
	}
	if p.replaces.ID != 0 {
		if err := retirement(p.replaces).do(ctx, s); err != nil {
			return err
		}
	}
	p.Ruling = s.rules.RulingOf(&p.Failure)
	id, err := s.add(ctx, &p.Run)
	if err != nil {
		return err
	}
	if id != 0 {
		s.companions.addLog(p, id)
		if err := s.giveOutright(ctx, p, id); err != nil {
			return err
		}
	}
	if p.known != nil {
		return p.known.done(ctx, s, id)
	}
	return nil
}

// add stores a run, counts it, and returns its id in the database.
func (s *session) add(ctx context.Context, r *run.Run) (run.ID, error) {
	arrival, err := s.writer.Add(ctx, r)
	if err != nil {
		return 0, err
	}
	if arrival.Variant {
		s.variants++
	}
	switch {
	case arrival.New || !r.HasLog():
	case arrival.Copy:
		s.summary.Copies++
	default:
		s.summary.Duplicates++
	}
	return arrival.ID, nil
}
