package answer

// BisectVerdict is how a search by rebuilding ended.
type BisectVerdict string

// The verdicts of a search.
const (
	BisectProven          BisectVerdict = "proven"           // the lockfile failed, and the repaired one passed
	BisectNotDependencies BisectVerdict = "not-dependencies" // it fails alike under other versions
	BisectFlaky           BisectVerdict = "flaky"            // one lockfile gave different outcomes
	BisectPasses          BisectVerdict = "passes"           // nothing is wrong
	BisectInconclusive    BisectVerdict = "inconclusive"     // none of the others was shown
)

// BisectResult is what `depgraph bisect` found. The command fills in the fields that are in words.
type BisectResult struct {
	Verdict  BisectVerdict   `json:"verdict"`  // proven, not-dependencies, flaky, passes or inconclusive
	Builds   int             `json:"builds"`   // the runs of the command that this call made
	Resumed  int             `json:"resumed"`  // the runs that it took from an earlier call
	Grounds  []Remark        `json:"grounds"`  // for the verdict
	Reason   string          `json:"reason"`   // the grounds in words
	Failure  *string         `json:"failure"`  // the first error with the project's own lockfile
	Tests    []string        `json:"tests"`    // that fail with it
	Culprits []BisectCulprit `json:"culprits"` // empty unless proven
	Commands []string        `json:"commands"` // that make the repair, to be run in order
	Cleared  []string        `json:"cleared"`  // suspects that do not cause the failure, as name@version
	Trials   []BisectTrial   `json:"trials"`   // in order
	Remarks  []Remark        `json:"remarks"`  // what limited the search, and what else to know
	Notes    []string        `json:"notes"`    // the remarks in words

	Repair []byte `json:"-"` // the repaired Cargo.lock; nil unless proven
}

// NewBisectResult returns a result whose lists are empty, and not null in JSON.
func NewBisectResult() BisectResult {
	return BisectResult{
		Grounds: []Remark{}, Tests: []string{}, Culprits: []BisectCulprit{}, Commands: []string{},
		Cleared: []string{}, Trials: []BisectTrial{}, Remarks: []Remark{}, Notes: []string{},
	}
}

// BisectCulprit is a package that causes a failure. For one from git, commits stand for the releases.
type BisectCulprit struct {
	Crate     string   `json:"crate"`      // its name
	Version   string   `json:"version"`    // in the failing lockfile
	Source    string   `json:"source"`     // as that lockfile writes it
	Failure   string   `json:"failure"`    // the error that it causes
	Tests     []string `json:"tests"`      // that it makes fail
	Named     []string `json:"named"`      // other packages that the error points at, such as a victim
	LastGood  *string  `json:"last_good"`  // the last release before the fault; null if none was found
	FirstBad  *string  `json:"first_bad"`  // the first release seen to have it; null if that was not found
	FixedIn   *string  `json:"fixed_in"`   // the first later release that is free of it; null if the newest is not
	With      []string `json:"with"`       // the other half of a pair, as name@version
	MovesWith []string `json:"moves_with"` // what the repair must move too, as name@version
	Copes     []string `json:"copes"`      // the releases of its victims that work with it, if the repair takes those
	Skipped   []string `json:"skipped"`    // releases that could not be tested, or are yanked
}

// BisectTrial is one run of the command.
type BisectTrial struct {
	Purpose Purpose      `json:"purpose"`         // why it was made
	Moved   []string     `json:"moved"`           // every package that it moved, as name@version
	Base    Base         `json:"base"`            // the lockfile in which they moved
	Among   int          `json:"among,omitempty"` // for a mixture, how many changes were still in question
	Again   bool         `json:"again"`           // its lockfile had been built before
	Tried   string       `json:"tried"`           // those in words
	Outcome TrialOutcome `json:"outcome"`         // pass, fail or untestable
	Message *string      `json:"message"`         // the first error, or why it was untestable
}

// Purpose is why a trial was made.
type Purpose string

// The purposes.
const (
	TryProject       Purpose = "project"        // the project as it is
	TryResumed       Purpose = "resumed"        // the same, to see that it fails as it did in an earlier call
	TryFailing       Purpose = "failing"        // the lockfile whose failure is being explained
	TryGood          Purpose = "good"           // the good lockfile
	TryWithoutChange Purpose = "without-change" // the lockfile to which a change is being made
	TryMixture       Purpose = "mixture"        // some of the changes between two lockfiles
	TryVersions      Purpose = "versions"       // other versions of some packages
	TryRepair        Purpose = "repair"         // the failing lockfile with a cause taken out
	TryFreshClone    Purpose = "fresh-clone"    // the repaired manifests, resolved afresh
	TryBrokenLock    Purpose = "broken-lock"    // a lockfile that cargo refuses, to see that the command reads it
	TryWidened       Purpose = "widened"        // the project as it is, with the user's files and environment
)

// Base is the lockfile that a trial's was made from.
type Base string

// The bases.
const (
	OnProject Base = "project"
	OnGood    Base = "good"
	OnTrial   Base = "trial" // that of an earlier trial
)

// TrialOutcome is how a run of the command ended.
type TrialOutcome string

// The outcomes.
const (
	TrialPassed     TrialOutcome = "pass"
	TrialFailed     TrialOutcome = "fail"
	TrialUntestable TrialOutcome = "untestable" // it says nothing about the versions
)

// BisectProgress is told what a search is doing.
type BisectProgress interface {
	Say(Remark)
	// Began is called before a run of the command, which number counts from 1. About left more will follow it.
	Began(number, left int, trial BisectTrial)
	// Ended is called after it, with the failure's signature or why it was untestable.
	Ended(outcome TrialOutcome, detail string)
}
