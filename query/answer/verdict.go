// Package answer holds the types in which depgraph gives its answers. Their JSON is what `--format json` prints.
package answer

// Verdict is how far the evidence for a finding goes.
type Verdict string

// The verdicts.
const (
	Culprit    Verdict = "culprit"
	Correlated Verdict = "correlated" // a lead: it goes with the failure, and other causes may fit too
	Named      Verdict = "named"      // a log points at it, on too little evidence
)

// Basis is the kind of evidence that a finding rests on.
type Basis string

// The bases.
const (
	FailsToBuild    Basis = "fails-to-build"  // the logs show the failure in it
	Panics          Basis = "panics"          // the logs show a panic in it
	PointedAt       Basis = "pointed-at"      // another crate's errors name it
	BreaksAnother   Basis = "breaks-other"    // another crate fails with these versions of it, and builds with others
	BrokenByAnother Basis = "broken-by-other" // it fails because of another crate
	Statistics      Basis = "statistics"      // no log names it, and its users fail more than their peers
	History         Basis = "history"         // projects broke when it arrived
	Rebuilding      Basis = "rebuilding"      // only `bisect` has pointed at it
)

// Reason says why a finding has its verdict.
type Reason string

// The reasons for which a finding is a culprit.
const (
	ProvenByRebuild Reason = "proven"           // a build failed with it and passed without it
	BrokeOnArrival  Reason = "broke-on-arrival" // it alone fits the same break in enough projects
	EnoughProjects  Reason = "enough-projects"  // independent projects show it, and nothing else fits
)

// The reasons for which a finding is no culprit.
const (
	RefutedByRebuild   Reason = "refuted"               // a rebuild traced the failure to something else
	Victim             Reason = "victim"                // the crates in BrokenBy break it
	BuiltUntilBump     Reason = "built-until-bump"      // it built until one of the crates in Suspects moved
	HistoryDisagrees   Reason = "history-disagrees"     // the histories put most of its failures down to something else
	NoVersionFits      Reason = "no-version-fits"       // the requirements conflict, or match no release
	MixesVersions      Reason = "mixes-versions"        // the error involves two of its versions
	ErrorInSubject     Reason = "error-in-subject"      // the subject may be using it wrongly
	SeldomNamed        Reason = "seldom-named"          // most of the victim's errors do not name it
	ToolchainFits      Reason = "toolchain-fits"        // the same versions build on another toolchain
	BuildsForOthers    Reason = "builds-for-others"     // one of its dependencies may be what breaks it
	MayMisfit          Reason = "may-misfit"            // it never builds, but its error is one that a dependency's change gives
	MachineLacks       Reason = "machine-lacks"         // it may only mark the tests that need something of the machine
	FewProjects        Reason = "few-projects"          // it is seen in fewer than ProjectsNeeded
	DifferentErrors    Reason = "different-errors"      // it is seen in enough projects, but too few of them fail alike
	MayBeMisused       Reason = "may-be-misused"        // so few of its users fail that those may be misusing it
	MarksKindOfProject Reason = "marks-kind-of-project" // projects of its kind may fail whatever the version
	MayBeChance        Reason = "may-be-chance"         // too few projects fail with it to rule out chance
	OthersFit          Reason = "others-fit"            // other packages fit the failures about as well
	NoBuildWithout     Reason = "no-build-without"      // no run is certain to have built the victim without it
	MayBeNoDependency  Reason = "may-be-no-dependency"  // some builds compiled it after the victim, which so did without it
	UnknownVersion     Reason = "unknown-version"       // no failing run shows its version
)

// Proof is what rebuilding has shown of a package as the cause of one failure.
type Proof string

// The proofs. A package that was never rebuilt has the empty one.
const (
	Proven  Proof = "proven"  // a build failed with the version, and passed without it
	Refuted Proof = "refuted" // rebuilding traced the same failure to something else
)
