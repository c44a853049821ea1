package blame

// thresholds holds every number that the method chooses. BenchmarkThresholds measures what each one buys, and
// docs/measured.md has the figures.
type thresholds struct {
	// What a verdict takes.

	// minProjectsNamed is how many projects must show a failure that the logs name.
	// One project's failure may come from its own choice of features.
	minProjectsNamed int
	// minProjects is the same for any other failure. Among thousands of crates, any two failures share a rare one.
	minProjects int
	// culpritPosterior is the posterior probability that a culprit needs. A false accusation costs a day.
	culpritPosterior float64
	// leadPosterior is the same for a lead on a trigger, which costs a minute.
	leadPosterior float64
	// maxChance is the most probability that may be left for "this is chance", of a culprit or of a way out.
	maxChance float64
	// minClaimExposure is the probability of having built a finding's versions from which a failure counts toward it.
	// It is below a half because failing in the finding's way is a sign too.
	minClaimExposure float64

	// Priors.

	// expectedFaults is how many groups of failures have a dependency behind them, however many are tested.
	expectedFaults float64
	// wholeCratePrior is the share of faults that are in every version, such as the need for a system library.
	wholeCratePrior float64
	// fromStartPrior is the share of faults that are older than the first version seen, as when a new rustc exposes one.
	fromStartPrior float64
	// medianReleases is how many releases half of all faults are mended within.
	medianReleases float64
	// pairOdds is how many faults take two crates, for each that takes one.
	pairOdds float64
	// macroOdds is how much likelier a proc macro is than another crate to break code without being named.
	// When an ordinary crate's interface changes, rustc's error names the crate.
	macroOdds float64
	// inMacroOdds is the same where rustc says that a macro wrote the code. The rest is for macros that no name gives away.
	inMacroOdds float64
	// triggerOdds is how much likelier a package that builds for some projects is broken by a dependency than by itself.
	triggerOdds float64
	// farFetched multiplies the prior of a trigger that is not a direct dependency, of a trigger where the toolchain
	// explains the failure, and of a kind of project that fails anywhere but in its tests.
	farFetched float64
	// penetrances is the prior on the share of the exposed projects that fail.
	penetrances [gridSize]penetrance
	// partialShare is the share of affected projects in which only some of the exposed units fail,
	// as in a workspace whose members use a crate in different ways.
	partialShare float64
	// pseudoCount is how many imagined cases shrink a rate that is estimated from few: a stratum's toward the overall
	// rate, and a marker's toward zero.
	pseudoCount float64
	// maxProjectFactor caps the Bayes factor from which of one project's units fail. They follow its commits,
	// so they are not independent.
	maxProjectFactor float64

	// Projects.

	// forkOverlap is the weighted share of dependencies from which two units are one project.
	// Unrelated applications of one kind share up to half.
	forkOverlap float64
	// minSurprise is the information, in nats, below which two units are alike by chance.
	minSurprise float64

	// Exposure.

	// cold, warm and hot are the caches that each hypothesis is tried with, since nothing says how warm they were.
	cold, warm, hot warmth
	// optionalBuilt is the share of the direct dependencies in a lockfile that are built. It lists those that are off too.
	optionalBuilt float64
	// nearShare is the share of a crate's users that can name it, where no lockfile shows which.
	nearShare float64
	// tempering is the error in the log odds, that comes from guessing at what the cache hid in one failing project.
	tempering float64

	// Bounds that keep the work linear in the runs.

	// maxCandidates is how many release lines are scored in full for one group of failures.
	maxCandidates int
	// screenMargin is the log odds by which a score from counts alone may fall short of the full one.
	screenMargin float64
	// maxSample is how many of a package's users are read to estimate something about it.
	maxSample int
}

// gridSize is the number of points over which a penetrance is integrated.
const gridSize = 8

// penetrance is a share of the exposed projects that fail, with its prior probability under each kind of hypothesis.
type penetrance struct {
	rate         float64
	ofFault      float64 // most faults lie on a main path, and so strike many
	ofBuildFault float64 // code that does not compile fails for nearly everyone
	ofConfounder float64 // a kind of project fails less often
	ofMisuse     float64 // and fewer still misuse a library
}

var defaultThresholds = thresholds{
	minProjectsNamed: 2,
	minProjects:      3,
	culpritPosterior: 0.9,
	leadPosterior:    0.2,
	maxChance:        0.01,
	minClaimExposure: 0.25,

	expectedFaults:  2,
	wholeCratePrior: 0.1,
	fromStartPrior:  0.25,
	medianReleases:  2,
	pairOdds:        0.3,
	macroOdds:       27,
	inMacroOdds:     150,
	triggerOdds:     5,
	farFetched:      0.03,
	penetrances: [gridSize]penetrance{
		{rate: 0.99, ofFault: 0.15, ofBuildFault: 0.85},
		{rate: 0.85, ofFault: 0.22, ofBuildFault: 0.05},
		{rate: 0.7, ofFault: 0.22, ofBuildFault: 0.04},
		{rate: 0.55, ofFault: 0.19, ofBuildFault: 0.03, ofConfounder: 0.01},
		{rate: 0.4, ofFault: 0.14, ofBuildFault: 0.02, ofConfounder: 0.04},
		{rate: 0.25, ofFault: 0.06, ofBuildFault: 0.01, ofConfounder: 0.2, ofMisuse: 0.02},
		{rate: 0.1, ofFault: 0.02, ofConfounder: 0.4, ofMisuse: 0.23},
		{rate: 0.025, ofConfounder: 0.35, ofMisuse: 0.75},
	},
	partialShare:     0.2,
	pseudoCount:      3,
	maxProjectFactor: 1e4,

	forkOverlap: 0.7,
	minSurprise: 17,

	cold:          warmth{shared: 0.04},
	warm:          warmth{shared: 0.25},
	hot:           warmth{shared: 1.5, own: 1},
	optionalBuilt: 0.8,
	nearShare:     0.35,
	tempering:     1,

	maxCandidates: 32,
	screenMargin:  12,
	maxSample:     400,
}

// likely is the probability from which something is counted as so: a unit as having a package, or a package as a victim.
const likely = 0.5

// negligible is a probability too small to change a verdict. Work on anything less likely is skipped.
const negligible = 1e-3
