package blame

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"depgraph/graph"
	"depgraph/internal/synth/plant"
)

// The corpora of the benchmarks. docs/measured.md reports them.
const (
	seeds            = 6 // with faults; half as many more have none
	inventedProjects = 500
	faultsOfEachKind = 3
	nightlyProjects  = 15
	nights           = 60
)

// ecosystem is the lockfiles in the folder that DEPGRAPH_LOCKFILES names, or else an invented one.
func ecosystem(b *testing.B, seed uint64) plant.Ecosystem {
	folder := os.Getenv("DEPGRAPH_LOCKFILES")
	if folder == "" {
		return plant.Invent(seed, inventedProjects)
	}
	subjects, err := plant.ReadLockfiles(os.DirFS(folder))
	if err != nil {
		b.Fatal(err)
	}
	return subjects
}

// trial is a corpus with its graph, which is kept from one set of thresholds to the next.
type trial struct {
	*plant.Corpus
	graph *graph.Graph
}

func experiments(b *testing.B, withLockfiles bool) (trials []trial) {
	for seed := range uint64(seeds + seeds/2) {
		c := ecosystem(b, seed).Experiment(seed, faultsOfEachKind*int(oneIf(seed < seeds)))
		trials = append(trials, trial{Corpus: c, graph: c.Graph(withLockfiles)})
	}
	return trials
}

func histories(b *testing.B) (trials []trial) {
	for seed := range uint64(seeds) {
		c := ecosystem(b, seed).Nights(seed, nightlyProjects, nights)
		trials = append(trials, trial{Corpus: c, graph: c.Graph(false)})
	}
	return trials
}

func scoreOf(trials []trial, limits thresholds) *plant.Score {
	score := &plant.Score{}
	for _, t := range trials {
		a := analyse(Evidence{Graph: t.graph, Dated: t.Runs}, limits)
		score.AddFindings(t.Corpus, a.Findings, a.Explanations)
		score.AddHistories(t.Corpus, a.Histories)
	}
	return score
}

func logFindings(b *testing.B, s *plant.Score) {
	b.Logf("culprits right: %v; faults found: %v; ways out clean: %v; leads right: %v", s.Culprits, s.Found, s.WaysOut, s.Leads)
	b.Logf("falsely accused: %s", strings.Join(s.Falsely, "; "))
	b.Logf("found by kind: %v", s.ByKind)
	b.Logf("runs rightly put down to a culprit: %v; broken runs put down to their fault: %v", s.Blamed, s.Explained)
}

// BenchmarkAccuracy scores blame and history on planted faults. Run it with -benchtime 1x -v.
func BenchmarkAccuracy(b *testing.B) {
	b.Run("logs", func(b *testing.B) { logFindings(b, scoreOf(experiments(b, false), defaultThresholds)) })
	b.Run("lockfiles", func(b *testing.B) { logFindings(b, scoreOf(experiments(b, true), defaultThresholds)) })
	b.Run("nights", func(b *testing.B) {
		s := scoreOf(histories(b), defaultThresholds)
		logFindings(b, s)
		b.Logf("first suspect alone: %v; among the first: %v; other breaks accuse no bump: %v",
			s.FirstAlone, s.AmongFirst, s.Innocent)
	})
}

// withoutThreshold takes each threshold out, by giving it a value at which it does nothing.
var withoutThreshold = map[string]func(*thresholds){
	"minProjectsNamed": func(t *thresholds) { t.minProjectsNamed = 1 },
	"minProjects":      func(t *thresholds) { t.minProjects = 2 },
	"culpritPosterior": func(t *thresholds) { t.culpritPosterior = likely },
	"leadPosterior":    func(t *thresholds) { t.leadPosterior = 0 },
	"maxChance":        func(t *thresholds) { t.maxChance = 1 },
	"minClaimExposure": func(t *thresholds) { t.minClaimExposure = likely },
	"expectedFaults":   func(t *thresholds) { t.expectedFaults = math.Inf(1) },
	"wholeCratePrior":  func(t *thresholds) { t.wholeCratePrior = 0 },
	"fromStartPrior":   func(t *thresholds) { t.fromStartPrior = 0 },
	"medianReleases":   func(t *thresholds) { t.medianReleases = 1000 },
	"pairOdds":         func(t *thresholds) { t.pairOdds = 0 },
	"macroOdds":        func(t *thresholds) { t.macroOdds, t.inMacroOdds = 1, 1 },
	"inMacroOdds":      func(t *thresholds) { t.inMacroOdds = t.macroOdds },
	"triggerOdds":      func(t *thresholds) { t.triggerOdds = 1 },
	"farFetched":       func(t *thresholds) { t.farFetched = 1 },
	"penetrances": func(t *thresholds) {
		for i := range t.penetrances {
			t.penetrances[i].ofFault, t.penetrances[i].ofBuildFault = 1.0/gridSize, 1.0/gridSize
			t.penetrances[i].ofConfounder = 0
		}
	},
	"partialShare":     func(t *thresholds) { t.partialShare = 0 },
	"pseudoCount":      func(t *thresholds) { t.pseudoCount = negligible },
	"maxProjectFactor": func(t *thresholds) { t.maxProjectFactor = 1e50 },
	"forkOverlap":      func(t *thresholds) { t.forkOverlap = 2 },
	"minSurprise":      func(t *thresholds) { t.minSurprise = negligible },
	"warmth":           func(t *thresholds) { t.cold, t.warm, t.hot = warmth{}, warmth{}, warmth{} },
	"optionalBuilt":    func(t *thresholds) { t.optionalBuilt = 1 },
	"nearShare":        func(t *thresholds) { t.nearShare = 1 },
	"tempering":        func(t *thresholds) { t.tempering = 0 },
	"maxCandidates":    func(t *thresholds) { t.maxCandidates *= 3 },
	"screenMargin":     func(t *thresholds) { t.screenMargin *= 1.5 },
	"maxSample":        func(t *thresholds) { t.maxSample = math.MaxInt32 },
}

// BenchmarkThresholds scores all the corpora without each threshold in turn. Run it with -benchtime 1x.
func BenchmarkThresholds(b *testing.B) {
	trials := slices.Concat(experiments(b, false), experiments(b, true), histories(b))
	report := func(name string, limits thresholds) {
		b.Run(name, func(b *testing.B) {
			s := scoreOf(trials, limits)
			b.ReportMetric(float64(s.Found.Right), "found")
			b.ReportMetric(float64(s.Culprits.Of-s.Culprits.Right), "false")
			b.ReportMetric(float64(s.Leads.Of-s.Leads.Right), "false-leads")
			b.ReportMetric(float64(s.Explained.Right), "runs-right")
			b.ReportMetric(float64(s.Blamed.Of-s.Blamed.Right), "runs-wrong")
		})
	}
	report("all", defaultThresholds)
	for _, name := range sortedKeys(withoutThreshold) {
		limits := defaultThresholds
		withoutThreshold[name](&limits)
		report("without-"+name, limits)
	}
}

func atLeast(t *testing.T, what string, got plant.Share, share float64) {
	t.Helper()
	if got.Of == 0 || float64(got.Right) < share*float64(got.Of) {
		t.Errorf("%s: %v, want at least %.0f%%", what, got, 100*share)
	}
}

func TestPlantedFaultsAreFound(t *testing.T) {
	c := plant.Invent(1, 250).Experiment(1, 2)
	s := scoreOf([]trial{{Corpus: c, graph: c.Graph(true)}}, defaultThresholds)
	atLeast(t, "culprits right", s.Culprits, 1)
	atLeast(t, "faults found", s.Found, 0.5)
	atLeast(t, "runs rightly put down to a culprit", s.Blamed, 0.95)
}

func TestPlantedBreaksAreTraced(t *testing.T) {
	c := plant.Invent(1, 100).Nights(1, 8, 60)
	s := scoreOf([]trial{{Corpus: c, graph: c.Graph(false)}}, defaultThresholds)
	atLeast(t, "among the first suspects", s.AmongFirst, 0.8)
	atLeast(t, "other breaks that accuse no bump", s.Innocent, 0.8)
}
