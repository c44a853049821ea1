package ingest

import (
	"context"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/internal/source"
	"depgraph/internal/store"
)

// foundLockfile is a lockfile among the sources. Whose it is must be worked out.
type foundLockfile source.Lockfile

func (found foundLockfile) do(ctx context.Context, s *session) error {
	s.recognised[found.Argument] = true
	id, err := s.storeLockfile(ctx, source.Lockfile(found))
	if id == 0 {
		return err
	}
	s.newLocks[id] = found.String()
	s.companions.addLockfile(found.Place, id)
	return s.writer.OfferLockfile(ctx, id, found.Resolution, s.subject())
}

// storeLockfile stores what could be read of a lockfile, and returns 0 when that is nothing.
func (s *session) storeLockfile(ctx context.Context, lockfile source.Lockfile) (run.LockfileID, error) {
	s.refuseDamage(lockfile.String(), lockfile.Damage)
	if len(lockfile.Nodes) == 0 {
		return 0, nil
	}
	s.summary.Lockfiles++
	return s.writer.AddLockfile(ctx, store.Lockfile{Source: lockfile.String(), Resolution: lockfile.Resolution})
}

func (s *session) refuseDamage(input string, damage []crate.Damage) {
	const most = 10
	for i, fault := range damage[:min(len(damage), most)] {
		message := fault.Error() + "; the rest of the file is kept, so mend that line or take the file from version control"
		if i == most-1 && len(damage) > most {
			message += " (" + plural.Count(len(damage)-most, "more fault") + " not shown)"
		}
		s.refuse(input, message)
	}
}

// storeOutright stores Options.Lockfile.
func (s *session) storeOutright(ctx context.Context) (err error) {
	if s.outright.Resolution != nil {
		s.outrightID, err = s.storeLockfile(ctx, s.outright)
	}
	return err
}

// giveOutright gives a run the lockfile that its source or the user says is its own.
func (s *session) giveOutright(ctx context.Context, p *parsedLog, to run.ID) (err error) {
	id := s.outrightID
	if p.known != nil && p.known.lockfile != nil {
		id, err = s.writer.AddLockfile(ctx, store.Lockfile{Source: p.Source(), Resolution: p.known.lockfile})
	}
	if id == 0 || err != nil {
		return err
	}
	return s.writer.GiveLockfile(ctx, to, id, store.Outright)
}

// reportLinks says which runs got no lockfile of their own, and which lockfiles no run.
func (s *session) reportLinks(links store.Links) {
	if len(links.Refused) > 0 {
		s.warn(andOthers(links.Refused, "other log"), "shows other versions than the lockfile given with it, "+
			"so that is not taken as its own; give the lockfile that the run built from")
	}
	if links.Uncertain > 0 {
		s.warn(s.Database, "several lockfiles fit "+plural.Count(links.Uncertain, "run")+" whose logs print too little "+
			"to choose, so only the versions that they agree on are kept; give a run its own with --lockfile")
	}
	if s.Shards > 0 {
		return // the runs are in other shards
	}
	var contradicted, unmatched []string
	for _, id := range slices.Sorted(maps.Keys(s.newLocks)) {
		switch {
		case links.Used[id]:
		case links.Considered[id]:
			contradicted = append(contradicted, s.newLocks[id])
		default:
			unmatched = append(unmatched, s.newLocks[id])
		}
	}
	if len(contradicted) > 0 {
		s.warn(andOthers(contradicted, "other lockfile"), "matches no run yet: each run of its subject shows "+
			"a package that it lacks, may have had other versions cached, or has a lockfile that is surer. "+
			"Its edges are kept")
	}
	if len(unmatched) > 0 && !s.BareLockfiles {
		s.warn(andOthers(unmatched, "other lockfile"), "matches no run yet: "+s.whyUnmatched()+
			". Its edges are kept; ingest the logs, or name their subject with --subject")
	}
}

func (s *session) whyUnmatched() string {
	if s.Subject != "" {
		return "no run has the subject " + s.Subject
	}
	return "no run's subject is one of its workspace members, by name and version, or each such run has a surer lockfile"
}

// andOthers names the first of some inputs, and counts the rest.
func andOthers(inputs []string, noun string) string {
	if len(inputs) == 1 {
		return inputs[0]
	}
	return inputs[0] + " and " + plural.Count(len(inputs)-1, noun)
}
