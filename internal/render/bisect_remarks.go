package render

import "depgraph/query/answer"

const sandboxRemedy = "let a variable in with --env NAME, or build unconfined with --no-sandbox."

// remarkWords has the sentences for each kind of remark. The fields of a remark go where the braces are.
var remarkWords = map[answer.RemarkKind]string{
	answer.RepairPasses: "The command fails with {packages}, and passes with {moved} and nothing " +
		"else changed.",
	answer.OwnLockfilePasses: "The command passes with the project's own lockfile. " +
		"If the failure came with newer versions, as where CI updates them, run `cargo update` first.",
	answer.GoodFailsAlike: "The command fails in the same way with the good lockfile, so the cause is " +
		"in the project's own code, its toolchain or its surroundings.",
	answer.ExtremesFailAlike: "The command fails in the same way with every dependency at its oldest " +
		"compatible release and at its newest, and at each one between unless the good lockfile has the locked one.",
	answer.NeverPassed: "It failed so in {count} runs and never passed, so it is unlikely to be " +
		"flaky.",
	answer.PassedAndFailed: "The command both passed and failed under one lockfile, so no version can " +
		"be blamed.",
	answer.FailedVariously: "The command failed in different ways under one lockfile, so no version can " +
		"be blamed.",

	answer.OnlyTimeouts: "The command ran out of time, and no version was shown to cause that. " +
		"Compiling counts towards --timeout, so raise it unless the command hangs.",
	answer.OnlyFirstFailureEnds: "Moving {packages} ends the first failure, but the command does not pass " +
		"then.",
	answer.ProjectUntestable: "The project cannot be tested as it is: {detail}.",
	answer.RepeatsUntestable: "An outcome could not be confirmed, since its repeats were untestable: " +
		"{detail}.",
	answer.TooManyRepairs: "It still fails after {count} repairs.",
	answer.TooManyUnclear: "Too many of the trials failed in other ways, or could not be tested.",
	answer.TrialsContradict: "The trials contradict each other; if the command is flaky, --repeat will " +
		"show it.",
	answer.NoRepairBuilt: "No repair could be built.",
	answer.NothingHelps: "No versions were found under which the failure goes away. Give a lockfile, " +
		"revision, date or log that worked with --good, or a suspect with --crate.",
	answer.ManifestsForce: "The command fails in the same way with the good lockfile's versions, as " +
		"far as the manifests allow them. They now require {packages}, so the cause is there or in the project.",
	answer.HeldByCode: "No versions were found under which the failure goes away. The requirement " +
		"on {packages} has been raised, and taking it back fails in another way, as when the code has been fitted to " +
		"it. So the cause may be there, or in the project.",
	answer.NotAllTried: "No versions were found under which the failure goes away, but the cause " +
		"may be in {packages}: other releases could not be tried, since a requirement forbids them or they cannot be " +
		"had. Loosen the requirement in Cargo.toml, or give a lockfile or revision that worked with --good.",
	answer.NotTriedBetween: "The command fails in the same way with the oldest compatible releases and the " +
		"newest, but not every release between could be tried for {packages}. Give a lockfile, revision, date or " +
		"log that worked with --good, or a release that worked with --crate NAME@VERSION.",
	answer.OutOfBuilds: "--max-builds stopped it after {builds}, with about {left} to go; the same " +
		"command goes on from here.",
	answer.CannotConfine: "The project cannot be built as cargo resolves it: {detail}.",
	answer.LockfileNotRead: "The command fails in the same way even with a broken Cargo.lock, so " +
		"nothing shows that it built the versions on trial. See that it is right, prints cargo's errors, builds in " +
		"the folder that it is started in, and needs nothing that the sandbox hides.",
	answer.CopyLacksFile: "But it misses a file, which may be one that the copy lacks. A file outside " +
		"the project is copied if git tracks it, or a link or a path such as ../data leads to it.",
	answer.NotAsInRun: "But it does not fail as the run did, so the sandbox may be the cause.",
	answer.SandboxRefused: "But it was refused the network or a file, so the sandbox may be the cause. " +
		"--no-sandbox builds unconfined.",
	answer.SandboxCauses: "The sandbox is the likely cause: the command passes once it can read your " +
		"files and environment. To search for another cause, " + sandboxRemedy,
	answer.SandboxMayCause: "But it tries the network, or fails in another way once it can read your " +
		"files and environment. The sandbox may be the cause, so " + sandboxRemedy,

	answer.FailsUnderOthers:  "The command fails in the same way under other versions.",
	answer.PassesOnceMoved:   "The command passes once {packages} is moved.",
	answer.CauseAmong:        "The cause is among {packages}.",
	answer.CauseMayBeAmong:   "If it is a dependency, the cause is among {packages}.",
	answer.NoRepairYet:       "{packages} brings the failure; no repair has been built yet.",
	answer.ChanceNotRuledOut: "The trials point at {packages}, but chance has not been ruled out.",
	answer.FlakyNotRuledOut: "The failure came under other versions too, but a flaky test has not been " +
		"ruled out.",

	answer.SomethingElseFlaky: "After the repair the command passes only some of the time, so something " +
		"else in it is flaky.",
	answer.RepeatedForFlaky: "A failing test has been flaky before, so each trial was run {count} times.",
	answer.GoodFailsOtherwise: "The good lockfile fails in another way with the project as it is now, so " +
		"it was set aside.",
	answer.GoodIsSame: "The good lockfile has the same versions as the project's own, so it was " +
		"set aside. If it did work, something else has changed, such as the toolchain. If the compiler is at fault, " +
		"cargo-bisect-rustc finds the change that did it.",
	answer.DateBesideLockfile: "The project keeps a lockfile, which may have held older versions on that day than the " +
		"registry's newest. To start from those, give --good that day's commit.",
	answer.GoodFailsToo: "The good lockfile fails in the same way now, so something else has " +
		"changed, such as the toolchain. If the compiler is at fault, cargo-bisect-rustc finds the change that did " +
		"it.",
	answer.ToolchainChanged: "The toolchain has changed from {from} to {to} since the project worked. If " +
		"the compiler is at fault, cargo-bisect-rustc finds the change that did it.",
	answer.NoOlderReleaseWorks: "No release before {packages} was found to build, as happens when a newer " +
		"toolchain breaks a crate. If the compiler is at fault, cargo-bisect-rustc finds the change that did it.",
	answer.NeedsNewerRust: "{packages} needs Rust {to}, and the project's rust-version is {from}. A " +
		"repair takes it only if there is no other.",
	answer.NotTestedAlone: "{packages} could not be tested alone, so it may need other changes to do " +
		"its harm.",
	answer.OnlyTogether: "{packages} could be tested only together, so the fault may be in any of " +
		"them.",
	answer.CommitsNotSearched: "The commits before {packages} were not searched, since the good one is not " +
		"on the main line of its branch.",
	answer.NoLeads: "The database gave no suspects: {detail}",
	answer.HeldBack: "No sandbox works on this machine, so only the versions in the project's " +
		"lockfile and in the good one were built. --no-sandbox goes further, and runs other releases' code " +
		"unconfined.",
	answer.RanInSandbox: "It ran in the sandbox, without the network, your other files and most of " +
		"the environment. If it ends otherwise outside, " + sandboxRemedy,
	answer.RunNamesNoToolchain: "The run names no toolchain that rustup could have, so this folder's was " +
		"used.",
	answer.RunLacksVersions: "The run's log does not vouch for the versions of {count packages}, so " +
		"cargo chose them.",
	answer.RunFailedOtherwise: "The rebuild did not fail as the run did, so it says nothing of the run's " +
		"failure: {detail}",
	answer.PastVendor: "The trials took packages from the registry, and not from the vendor " +
		"folder.",
	answer.OnlyVendored: "The registry could not be reached, so only the vendor folder's releases " +
		"were tried.",
	answer.StaleLockfile: "Cargo.lock does not match the manifests. The trials began from what cargo " +
		"makes of it.",
	answer.StaleIndex: "The registry's index or a git repository could not be updated, so the " +
		"newest releases or commits may be missing.",
	answer.VendoredRepair: "`cargo update` cannot choose among vendored packages. Put the lockfile " +
		"from --write in the place of Cargo.lock, and run `cargo vendor`.",
	answer.EditsManifest: "The repair changes Cargo.toml to require {packages}, so commit that too.",
	answer.PinsInManifest: "Cargo.lock is not committed, so the repair changes Cargo.toml to require " +
		"{packages}. A pin binds those who depend on this crate too, so take it out once a mended release is there.",
	answer.LeavesWorkspace: "`cargo add` gives each package its own entry for {packages}. Changing the " +
		"one in [workspace.dependencies] does the same.",
	answer.CannotPin: "Cargo.lock is not committed, and no cargo command pins {packages} in " +
		"Cargo.toml. Commit the repaired lockfile, or [patch] it with a fork or a checkout of that commit. Cargo " +
		"refuses a patch from the same repository.",
	answer.FreshCloneUntested: "A fresh clone would get other versions than the repair had, and those " +
		"could not be built here.",
	answer.FreshCloneFails: "A fresh clone gets other versions than the repair had, and fails. Make the " +
		"repair, remove Cargo.lock and search again, for this: {detail}",
	answer.NoCommands: "No cargo commands were found that make this repair. --write saves it as a " +
		"lockfile.",
	answer.NotStored:      "The outcome was not stored: {detail}",
	answer.RepairSaved:    "The repaired lockfile is saved as {detail}.",
	answer.NoRepairToSave: "There is no repair, so {detail} was not written.",

	answer.Waiting: "Waiting for another bisect of this project to end.",
	answer.NoSandbox: "No sandbox works on this machine ({detail}), so only the versions in the " +
		"project's own lockfiles are built.",
	answer.FetchingSubject: "Fetching {packages}, to build it with {detail}.",
	answer.Copying:         "Copying the project, and fetching its packages.",
	answer.GuessedGood:     "Taking the dependencies of {detail} as the good ones. --good names others.",
	answer.GoodRunFailed:   "The log or run that --good names failed too: {detail}",
	answer.GoodDiffers:     "The good lockfile has {all packages}.",
	answer.Resuming:        "Going on after build {count} of an earlier search.",
	answer.StartingAfresh: "The project no longer fails as it did in the earlier search, so this one " +
		"begins afresh.",
	answer.SomethingMissing: "Something was missing or refused. If that is not the failure you mean, " + sandboxRemedy,
	answer.BuildsKept:       "The finished builds are kept, and the same command goes on from here.",
}
