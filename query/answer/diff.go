package answer

// PackageChange is a crate whose versions differ between two runs.
type PackageChange struct {
	Crate   string        `json:"crate"`   // its name
	Change  VersionChange `json:"change"`  // how they differ
	From    []string      `json:"from"`    // the versions that only A has
	To      []string      `json:"to"`      // the versions that only B has
	Suspect bool          `json:"suspect"` // one of the two failures points at it, or blame has a finding on it that no rebuild refuted
}

// SettingChange is something besides the packages that both runs state, and that differs.
type SettingChange struct {
	What string `json:"what"` // commit, rustc or runner
	From string `json:"from"` // in A
	To   string `json:"to"`   // in B
}

// VersionChange is how a crate differs between two runs.
type VersionChange string

// The changes of a crate. Where a run's list is incomplete, it may have had in its cache what only the other printed.
const (
	VersionChanged VersionChange = "changed"
	CrateAdded     VersionChange = "added"
	CrateDropped   VersionChange = "dropped"
	OnlyPrintedInB VersionChange = "only-printed-in-b"
	OnlyPrintedInA VersionChange = "only-printed-in-a"
)

// CauseChange is a root cause in two experiments. It counts only subjects that both ran.
type CauseChange struct {
	Change    Trend   `json:"change"`    // from A to B
	Root      *string `json:"root"`      // name@version; nil where no package is at fault
	Cause     string  `json:"cause"`     // where the failure surfaces, as in the view `runs`
	Signature string  `json:"signature"` // of its commonest error
	Before    int     `json:"before"`    // subjects in A
	After     int     `json:"after"`     // subjects in B
}

// IssueChange is an issue in two experiments.
type IssueChange struct {
	Change Trend   `json:"change"` // from A to B
	ID     IssueID `json:"id"`     // as in triage
	Title  string  `json:"title"`  // as in triage
	Mark   *Mark   `json:"mark"`   // nil until it is marked
	Before int     `json:"before"` // subjects in A that B ran too
	After  int     `json:"after"`  // subjects in B that A ran too
	// Uncompared counts its subjects that only one of the two ran.
	Uncompared int `json:"uncompared"`
}

// Trend is how the size of an issue or a root cause differs between two experiments, among the subjects that both ran.
type Trend string

// The trends.
const (
	New     Trend = "new"
	Grown   Trend = "grown"
	Shrunk  Trend = "shrunk"
	Gone    Trend = "gone"
	Same    Trend = "same"
	OnlyInB Trend = "only-in-b" // A ran none of the issue's subjects
	OnlyInA Trend = "only-in-a" // B ran none of them
)
