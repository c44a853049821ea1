package run

import (
	"slices"
	"strconv"
	"time"
)

// Given is what the user said of a plain log when it was ingested. A run does not record which of its
// facts were given and which were read from the log, but its id is a hash of those that were given.
type Given struct {
	Experiment string
	Toolchain  string
	Side       Side
	Subject    string
	Labels     Labels

	// Together these are the occasion, which tells apart two runs whose logs have the same text and no time.
	StartedAt time.Time
	Job       string
	Attempt   int
	Commit    string
}

// ID returns the id that ingest gives to a text with these facts.
func (g Given) ID(text Digest) ID {
	identity := []string{text.String(), g.Experiment, g.Toolchain, string(g.Side), g.Subject, string(g.Labels)}
	if !g.StartedAt.IsZero() || g.Job != "" || g.Attempt != 0 || g.Commit != "" {
		identity = append(identity, g.StartedAt.UTC().Format(time.RFC3339), g.Job, strconv.Itoa(g.Attempt), g.Commit)
	}
	return NewID(identity...)
}

// Given tries each choice among the run's facts until one gives its id. None does for a run of Crater's.
func (r *Run) Given() (Given, bool) {
	choices := []Given{{Experiment: r.Experiment, Labels: r.Labels}}
	for _, give := range []func(*Given){
		func(g *Given) { g.Toolchain = r.Toolchain },
		func(g *Given) { g.Side = r.Side },
		func(g *Given) { g.Subject = r.Subject.Name },
		func(g *Given) { g.Subject = r.Subject.String() },
		func(g *Given) { g.StartedAt = r.StartedAt },
		func(g *Given) { g.Job = r.Job },
		func(g *Given) { g.Attempt = r.Attempt },
		func(g *Given) { g.Commit = r.Commit },
	} {
		for _, without := range slices.Clone(choices) {
			with := without
			if give(&with); with != without {
				choices = append(choices, with)
			}
		}
	}
	for _, choice := range choices {
		if choice.ID(r.Log.Digest) == r.ID {
			return choice, true
		}
	}
	return Given{}, false
}
