package answer

// Carrier is a dependency through which projects get a package: one release line of a crate, or of a family.
type Carrier struct {
	Crate    string   `json:"crate"`     // its name
	Versions []string `json:"versions"`  // of it that the projects have, in semver order
	Family   []string `json:"family"`    // the other crates of its family that are counted under it
	BringsIn int      `json:"brings_in"` // the projects that depend on it themselves, and get the package through it
	Holds    int      `json:"holds"`     // the projects in which every path to the package goes through it
	// LetsGo is what the registry index says of its later releases. It is null without an index, if it holds no
	// project, or if the index lacks what it would take to tell.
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
	Compatible Step = "compatible" // a later release on its line does, which `cargo update` can take
	Breaking   Step = "breaking"   // a release on a later line does, so a manifest must change
	NoRelease  Step = "none"       // no release does
)
