package answer

// Usage is who has some versions of some crates, and through which dependencies.
type Usage struct {
	Runs     int          `json:"runs"`      // in the scope
	HasEdges bool         `json:"has_edges"` // some lockfile or index has been ingested; without one only who has what is known
	Index    IndexState   `json:"index"`     // whether there is a registry index to say which release lets go
	Crates   []CrateUsage `json:"crates"`    // in order of name
}

// IndexState says whether a database's registry index could be read.
type IndexState string

// The states.
const (
	IndexRead IndexState = "read"
	NoIndex   IndexState = "none" // none was ever given
	IndexGone IndexState = "gone" // it is no longer where it was
)

// CrateUsage is who has one crate.
type CrateUsage struct {
	Crate    string       `json:"crate"`    // its name
	Projects int          `json:"projects"` // independent ones that have any version of it, asked about or not
	Family   []string     `json:"family"`   // the other crates that move with the versions in Ranges
	Ranges   []RangeUsage `json:"ranges"`   // the rows of blame's table that were asked about, in semver order
	Omitted  int          `json:"omitted"`  // rows left out for the limit: those with the fewest projects, and the accused last
}

// RangeUsage is who has some versions of one release line. One run is examined for each project.
type RangeUsage struct {
	Range
	WholeLine bool     `json:"whole_line"` // no other version of the line was seen
	Examples  []string `json:"examples"`   // a few of the subjects, each of another project

	Examined        int       `json:"examined"`         // the projects in which known edges lead to them; the counts below are of those
	Sampled         bool      `json:"sampled"`          // there are more such projects, and these are a random sample
	WithoutLockfile int       `json:"without_lockfile"` // that have only the edges known from elsewhere, which may not be all
	Direct          int       `json:"direct"`           // that ask for the crate themselves
	Held            int       `json:"held"`             // in which some one dependency is on every path to it
	Carriers        []Carrier `json:"dependencies"`     // those that bear on the most projects first
	Omitted         int       `json:"omitted"`          // dependencies left out for the limit
}

// Carrier is a dependency through which projects get a package: one release line of a crate, or of a family.
type Carrier struct {
	Crate    string   `json:"crate"`     // its name
	Versions []string `json:"versions"`  // of it that the projects have, in semver order
	Family   []string `json:"family"`    // the other crates of its family that are counted under it
	BringsIn int      `json:"brings_in"` // the projects that depend on it themselves, and get the package through it
	Holds    int      `json:"holds"`     // the projects in which every path to the package goes through it
	// LetsGo is what the registry index says of its later releases. It is null without an index, or if the index
	// lacks what it would take to tell.
	LetsGo *LetsGo `json:"lets_go"`
}

// LetsGo is the first release of a dependency with which a fresh lockfile has none of some versions of a crate.
type LetsGo struct {
	Step    Step     `json:"step"`    // what it takes to get that release
	Release *string  `json:"release"` // null where none lets go
	Takes   []string `json:"takes"`   // the versions of the crate that it gets instead; empty if it needs none
}

// Step says how far the release that lets go is from the one in use.
type Step string

// The steps.
const (
	InUse      Step = "in-use"     // the newest release in use already lets go, so only the lockfile holds on
	Compatible Step = "compatible" // a later release on its line does
	Breaking   Step = "breaking"   // a release on a later line does, so a manifest must change
	NoRelease  Step = "none"       // no release does
)
