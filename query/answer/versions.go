package answer

// Crate is how the users of each version of one crate fared.
type Crate struct {
	Name   string  `json:"crate"`
	Tally          // of all its versions
	Ranges []Range `json:"ranges"` // its release lines, split where the evidence differs, in semver order
	Each   []Range `json:"-"`      // the same, with one version in each
}

// Range is consecutive versions of one release line, on which the evidence is alike.
type Range struct {
	Versions []string `json:"versions"`             // in semver order
	Standing Standing `json:"standing"`             // what the findings say of them
	Finding  int64    `json:"finding_id,omitempty"` // the id of the finding that says so
	Built    bool     `json:"built"`                // some run is known to have built one
	Tally
}

// Standing is what the findings say of a version.
type Standing string

// The standings. The first three are the verdicts.
const (
	IsCulprit   = Standing(Culprit)
	IsLead      = Standing(Correlated)
	IsNamed     = Standing(Named)
	IsVictim    = Standing("victim")    // another crate breaks it
	IsBystander = Standing("bystander") // its users fail more than their peers, and no finding is on it
	IsUnaccused = Standing("unaccused")
)

// Tally compares the projects that had some versions with their peers. To have a version is to build, lock or
// download it, since a build may die before it gets that far.
type Tally struct {
	Runs       int `json:"runs"`        // that passed or failed with them
	FailedRuns int `json:"failed_runs"` // of those
	Projects   int `json:"projects"`    // independent ones among those runs
	// FailedProjects counts each project by the share of its subjects that failed. It is rounded, but never to 0.
	FailedProjects int     `json:"failed_projects"`
	Expected       float64 `json:"expected"`     // failed projects, at the rate of projects of their size and age
	ExplainedBy    []Share `json:"explained_by"` // the failed runs, the commonest explanation first

	// These are nil where there are too few projects to compare.
	Ratio     *Estimate `json:"ratio"`      // of FailedProjects to Expected
	OddsRatio *Estimate `json:"odds_ratio"` // the same, in odds
	P         *float64  `json:"p"`          // the chance that so many fail at their peers' rate
	Q         *float64  `json:"q"`          // Benjamini and Hochberg's, over every crate in the scope
}

// Share counts the failed runs that have one explanation.
type Share struct {
	Kind    ExplanationKind `json:"kind"`
	Crate   *string         `json:"crate"`                // of the finding; null for the other kinds
	Finding int64           `json:"finding_id,omitempty"` // its id
	Runs    int             `json:"runs"`
}

// Estimate is a value with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"` // as counted
	Low   float64 `json:"low"`   // the interval's lower end
	High  float64 `json:"high"`  // and its upper
}
