package advice

import (
	"slices"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// installRust is the command that rustup's own page gives.
var installRust = suggestions{{Aim: answer.InstallRust, Command: "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh"}}

// suggestionsByLabel are for what the machine lacks, where the error need not name it.
var suggestionsByLabel = map[string]suggestions{
	"out-of-memory":       suggest(answer.SaveMemory, "", "cargo", "build", "--jobs", "1"),
	"disk-full":           suggest(answer.FreeSpace, "", "cargo", "clean"),
	"damaged-cache":       suggest(answer.StartAfresh, "", "cargo", "clean"),
	"missing-target":      suggest(answer.ListTargets, "", "rustup", "target", "list"),
	"missing-toolchain":   suggest(answer.ListToolchains, "", "rustup", "show"),
	"offline":             suggest(answer.FetchWhileOnline, "", "cargo", "fetch"),
	run.NetworkLabel:      suggest(answer.RetryDownloads, "", "cargo", "fetch"),
	run.MissingCargoLabel: installRust,
}

// forMachine mends what the failure's label says that the machine lacks.
func (f Failure) forMachine() suggestions {
	stated := f.Log.Stated
	switch {
	case stated.Target != "":
		return suggest(answer.AddTarget, "", "rustup", "target", "add", stated.Target)
	case stated.Subcommand != "": // which may be mistyped, so nothing is installed unseen
		return suggest(answer.FindSubcommand, "", "cargo", "search", "cargo-"+stated.Subcommand)
	case len(stated.Missing) > 0:
		return f.installMissing()
	case stated.Program.Name != "":
		tool := stated.Program.Name + "-cli"
		return suggest(answer.MatchTool, stated.Library.Name, "cargo", "install", "--force", tool, "--version", stated.Library.Version)
	}
	return slices.Clone(suggestionsByLabel[f.Run.Failure.Label])
}
