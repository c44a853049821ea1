package ingest

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"

	"depgraph/internal/fetch"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/internal/source"
	"depgraph/internal/store"
)

// reports gathers, for each of Crater's reports, what its config and its logs' headers say.
// That places the results and the logs that do not name their experiment, which wait here until the end.
type reports struct {
	byFolder   map[string]*report
	results    []heldResults
	headerless []*parsedLog
}

type heldResults struct {
	source.Place
	results source.Results
}

type report struct {
	source.Config
	configured bool
	mixed      bool                // its logs name several experiments
	sides      map[string]run.Side // by toolchain
}

func (all *reports) at(root string) *report {
	folder := source.ReportOf(root)
	if all.byFolder[folder] == nil {
		all.byFolder[folder] = &report{sides: map[string]run.Side{}}
	}
	return all.byFolder[folder]
}

func (all *reports) configure(folder string, config source.Config) {
	r := all.at(folder)
	r.Config = config
	r.configured = true
	r.mixed = false
}

// learn takes what a log's header says of the report around it.
func (all *reports) learn(root string, header *run.Run) {
	r := all.at(root)
	if r.Name == "" {
		r.Name, r.Mode = header.Experiment, header.Mode
	}
	if r.Name != header.Experiment && !r.configured {
		r.mixed = true
	}
	if r.sides[header.Toolchain] == "" {
		r.sides[header.Toolchain] = header.Side
	}
}

// place gives a run from a report's folder its experiment, side, mode and id.
func (s *session) place(root string, unplaced *run.Run) {
	r := s.reports.at(root)
	if r.Name == "" && !r.configured {
		r.configured = true // only one look beside it
		r.Config = source.ConfigIn(source.ReportOf(root))
	}
	if r.Name == "" || r.mixed {
		r = s.onlyReportWith(unplaced.Toolchain)
	}
	unplaced.Experiment = r.Name
	unplaced.Mode = cmp.Or(unplaced.Mode, r.Mode)
	unplaced.Side = cmp.Or(unplaced.Side, r.sides[unplaced.Toolchain])
	unplaced.ID = craterID(unplaced)
}

// onlyReportWith falls back on the option, else on the one experiment of this ingest that used the toolchain.
func (s *session) onlyReportWith(toolchain string) *report {
	found := &report{Config: source.Config{Name: s.Experiment}}
	for _, r := range s.reports.byFolder {
		if _, used := r.sides[toolchain]; !used || r.mixed || r.Name == "" {
			continue
		}
		if found.Name == "" || found.Name == r.Name {
			found = r
		} else if s.Experiment == "" {
			return &report{}
		}
	}
	return found
}

// noteCoverage records which parts of an experiment have been read, to tell when its logs were picked by outcome.
func (s *session) noteCoverage(ctx context.Context, p *parsedLog) error {
	if p.crater.Toolchain == "" || p.place.Named {
		return nil
	}
	part := string(p.crater.Filed)
	if part == "" || strings.HasPrefix(path.Base(p.crater.Root), "all.tar") {
		part = store.WholeExperiment
	}
	return s.writer.AddNote(ctx, store.Note{Experiment: p.Experiment, Kind: store.PartRead, Value: part})
}

// finishReports stores what had to wait until every header had been seen.
func (s *session) finishReports(ctx context.Context) error {
	for _, held := range s.reports.results {
		if err := s.storeResults(ctx, held); err != nil {
			return err
		}
	}
	for _, p := range s.reports.headerless {
		s.place(p.crater.Root, &p.Run)
		if err := s.storeLog(ctx, p); err != nil {
			return err
		}
	}
	for folder, r := range s.reports.byFolder {
		if err := s.noteReport(ctx, folder, r); err != nil {
			return err
		}
	}
	if s.variants > 0 {
		s.warn(s.Database, plural.Count(s.variants, "run")+" came again with another text; the longer log of each is kept")
	}
	return nil
}

func (s *session) storeResults(ctx context.Context, held heldResults) error {
	folder := folderOf(held.Place)
	sides := s.reports.at(folder).sides
	placed := true
	err := held.results.Each(func(result source.Result) error {
		r := &run.Run{
			Subject: result.Subject,
			Setting: run.Setting{Toolchain: result.Toolchain, Side: result.Side, Labels: s.safeLabels},
			Log:     run.Log{Origin: held.Origin, Member: held.Member},
			Outcome: run.Unknown,
			Failure: run.Failure{Cause: run.Unexplained},
		}
		s.place(folder, r)
		sides[r.Toolchain] = r.Side
		placed = placed && r.Experiment != ""
		r.Settle(result.Reported)
		return s.addInShard(ctx, r)
	})
	if !placed {
		s.warn(held.String(), "nothing names its experiment, so logs ingested later will not join these runs; "+
			"give the report's folder or address, with its config.json, or give --experiment")
	}
	if broken, ok := errors.AsType[source.ResultsError](err); ok {
		s.refuse(held.String(), broken.Error())
		return nil
	}
	return err
}

func (s *session) addInShard(ctx context.Context, r *run.Run) error {
	if !s.inShard(r, source.CraterPath{}) {
		return ctx.Err()
	}
	if _, err := s.add(ctx, r); err != nil {
		return err
	}
	return cmp.Or(s.pace(ctx), ctx.Err())
}

// noteReport records when a report was made, and where it is published.
func (s *session) noteReport(ctx context.Context, folder string, r *report) error {
	if r.Date != "" {
		if err := s.writer.AddNote(ctx, store.Note{Experiment: r.Name, Kind: store.CreatedAt, Value: r.Date}); err != nil {
			return err
		}
	}
	address := r.URL
	if fetch.IsURL(folder) && !strings.Contains(folder, ".tar") && !r.mixed {
		address = folder
	}
	if !fetch.IsURL(address) {
		return nil
	}
	address = strings.TrimSuffix(fetch.Redact(address), "index.html")
	address = strings.TrimSuffix(address, "/") + "/"
	return s.writer.AddNote(ctx, store.Note{Experiment: r.Name, Kind: store.PublishedAt, Value: address})
}
