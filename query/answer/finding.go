package answer

import "slices"

// Finding is what the evidence says of some versions of one crate.
type Finding struct {
	ID       int64         `json:"id"`       // as in the view `findings`
	Crate    string        `json:"crate"`    // its name
	Versions []string      `json:"versions"` // those that failing runs show, in semver order; empty where none does
	Ranges   []ProvenRange `json:"ranges"`   // the releases that rebuilds have shown to be bad
	Verdict  Verdict       `json:"verdict"`  // how far the evidence goes
	Reason   Reason        `json:"reason"`   // why it goes so far
	Proof    *Proof        `json:"proof"`    // what rebuilding has shown; null where nothing was rebuilt
	Basis    Basis         `json:"basis"`    // the kind of evidence

	Cause          string `json:"cause"`           // dependency or environment, unless a rule of the user's says otherwise
	Step           string `json:"step"`            // in which most of its runs failed
	Signature      string `json:"signature"`       // their commonest error, without what varies between runs
	Runs           int    `json:"runs"`            // the failures that bear on it
	Subjects       int    `json:"subjects"`        // among those runs
	Projects       int    `json:"projects"`        // independent ones among those subjects
	ProjectsNeeded int    `json:"projects_needed"` // that must fail alike for a culprit on its basis
	// ErrorsDiffer is set where statistics compare failures that have only their step and their kind in common.
	ErrorsDiffer bool `json:"errors_differ"`
	// RunsElsewhere is how many of its runs are put down to another package, such as one that failed in them too.
	RunsElsewhere int `json:"runs_elsewhere"`

	With            []string            `json:"with"`             // crates that must be there too for it to break
	WithVersions    map[string][]string `json:"with_versions"`    // their versions, by crate
	WithOneOf       []string            `json:"with_one_of"`      // crates of which one must be there, the likeliest first
	InseparableFrom []string            `json:"inseparable_from"` // crates that fit the failures about as well
	Victims         []string            `json:"victims"`          // crates that fail to build because of it
	VictimVersions  map[string][]string `json:"victim_versions"`  // their versions that failed, by crate
	BrokenBy        []string            `json:"broken_by"`        // on a victim: what breaks it
	Suspects        []string            `json:"suspects"`         // on a likely victim: what moved when it stopped building
	// MayBeVictim is set when it fails wherever it is built, and nothing rules out that a dependency breaks it.
	MayBeVictim bool     `json:"may_be_victim"`
	Missing     string   `json:"missing"` // Reason in words, unless it is a culprit or a victim
	History     []string `json:"history"` // a sentence on each break in a project's history that it took part in
	Bisect      *string  `json:"bisect"`  // the command that would settle it by rebuilding, if one would

	BreaksOn []string       `json:"breaks_on"` // toolchains
	WorksOn  []string       `json:"works_on"`  // toolchains on which the same subjects get past the step
	Clean    []CleanVersion `json:"clean"`     // the ways out

	Comparison Comparison     `json:"comparison"` // the count behind it
	ByVersion  []VersionCount `json:"by_version"` // the same for every version of the crate, in semver order
	RuledOut   []Rival        `json:"ruled_out"`  // what was considered in its place
	Examples   []Evidence     `json:"examples"`   // of a few different subjects
	Reach      Reach          `json:"reach"`      // who has its versions
	Family     []string       `json:"family"`     // crates that move in step with it

	RunIDs      []int64  `json:"-"` // the runs that Runs counts, in order of subject
	RunVersions []string `json:"-"` // beside RunIDs: the version that each had, or "" where nothing shows it
}

// ProvenRange is the releases between two with which a rebuild failed alike. A fault is taken to come once and be mended once.
type ProvenRange struct {
	FirstBad string `json:"first_bad"`          // the release that brought the fault
	LastBad  string `json:"last_bad"`           // the one that the rebuilt project had
	FixedIn  string `json:"fixed_in,omitempty"` // the release that mends it, if any does; the range then goes on up to that
}

// Is reports whether rebuilding has shown just this of the finding.
func (f *Finding) Is(proof Proof) bool { return f.Proof != nil && *f.Proof == proof }

// Parties returns the other crates that the finding bears on.
func (f *Finding) Parties() []string {
	return slices.Concat(f.With, f.WithOneOf, f.Victims, f.InseparableFrom)
}

// WayOut returns the version to move to from one of the finding's, or "".
func (f *Finding) WayOut(version string) string {
	for _, clean := range f.Clean {
		if clean.For == version {
			return clean.Version
		}
	}
	return ""
}

// MostWitnesses is where counting the subjects that a way out works for stops.
const MostWitnesses = 100

// CleanVersion is a way out from a bad version: the one that a rebuild passed with, or else the nearest on its release
// line with enough evidence of working.
type CleanVersion struct {
	For        string   `json:"for"`        // the bad version
	Version    string   `json:"version"`    // to move to
	Subjects   int      `json:"subjects"`   // that built it and got past the step, counted up to 100
	Toolchains []string `json:"toolchains"` // on which they did
	Rebuilt    bool     `json:"rebuilt"`    // a rebuild found it, and so no subjects are counted
}

// Comparison is the count behind a finding, in independent projects that reached the failing step.
type Comparison struct {
	Failed       int `json:"failed"`        // in its way, with the versions
	Exposed      int `json:"exposed"`       // those, and the ones known to have passed with the versions
	OthersFailed int `json:"others_failed"` // in its way, without them; for basis statistics
	Others       int `json:"others"`        // all without them; likewise
	// Expected is the failures among Exposed at the rate of projects of their size and age; likewise.
	Expected            float64 `json:"expected"`
	OtherVersionsFailed int     `json:"other_versions_failed"` // in its way, with other versions; also for breaks-other
	OtherVersions       int     `json:"other_versions"`        // all with other versions; likewise
}

// VersionCount is a Comparison's Failed and Exposed for one version.
type VersionCount struct {
	Version string `json:"version"` // of the finding's crate
	Failed  int    `json:"failed"`  // projects that fail in the finding's way with it
	Exposed int    `json:"exposed"` // those, and the ones known to have passed with it
}

// Rival is a package that was considered in a finding's place. The counts are of projects.
type Rival struct {
	Crate       string   `json:"crate"`        // its name
	Versions    []string `json:"versions"`     // those that fit best
	Missed      int      `json:"missed"`       // that fail with the finding's versions, and lack these
	Alone       int      `json:"alone"`        // that have these without the finding's
	FailedAlone int      `json:"failed_alone"` // those of them that fail
	Reason      string   `json:"reason"`       // the counts in words
}

// Reach says who has a finding's versions, and through what. All but Subjects takes edges.
// Its counts are those of a [RangeUsage] of the same versions: one subject is examined for each independent project.
type Reach struct {
	Subjects   int         `json:"subjects"`   // failing or not
	HasEdges   bool        `json:"-"`          // some edge to or from the versions is known
	Examined   int         `json:"examined"`   // the projects in which known edges lead to the versions
	Sampled    bool        `json:"sampled"`    // there are more such projects, and these are a random sample
	Dominators []Dominator `json:"dominators"` // those of the most projects first
	Paths      [][]string  `json:"paths"`      // from a few of the subjects examined, first those that it hurt
}

// Dominator is a dependency that every path from some projects to a finding goes through, so that updating it could
// free them. Like a [Carrier], it is one release line of a crate or of a family.
type Dominator struct {
	Crate    string   `json:"crate"`    // its name
	Versions []string `json:"versions"` // of it that the projects have, in semver order
	Subjects int      `json:"subjects"` // of those examined, and so each of another project
}

// Evidence is where a run's log shows its failure.
type Evidence struct {
	RunID     int64  `json:"run_id"`          // as `show` takes it
	Subject   string `json:"subject"`         // name@version; empty when the log names none
	Toolchain string `json:"toolchain"`       // empty when it is not known
	Source    string `json:"source"`          // where the log was read
	Line      int    `json:"line"`            // 0 without a log
	Message   string `json:"message"`         // the error, as printed
	Label     string `json:"label,omitempty"` // of the rule that matched
	URL       string `json:"url,omitempty"`   // of the log, where it is published
}
