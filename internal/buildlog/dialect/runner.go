package dialect

import (
	"strings"

	"depgraph/internal/buildlog/match"
)

var (
	stepFailed    = Event{Type: StepFailed}
	commandFailed = Event{Type: CommandFailed}
	complaint     = Event{Type: CommandFailed, Complaint: true}
	interrupted   = Event{Type: Interrupted}
)

// runnerShapes are the lines of whatever started cargo. None of them makes a text a build log.
var runnerShapes = []shape{
	// GitHub Actions and Azure Pipelines, whose pages show `##[error]` as `Error: `.
	{start: "##[group]Run ", read: func(rest string) Event { return Event{Type: StepBegins, Detail: rest} }},
	{start: "Post job cleanup", read: always(Event{Type: CleanUp})},
	{start: "##[error]", read: when(interrupted, cancellations...)},
	{start: "##[error]", read: when(stepFailed, failedSteps...)},
	{start: "Error: ", read: when(interrupted, cancellations...)},
	{start: "Error: ", read: when(stepFailed, failedSteps...)},
	{start: "Process completed with exit code ", read: status(stepFailed)},

	{start: "Job succeeded", read: when(Event{Type: CleanUp}, "$")}, // GitLab
	{start: "ERROR: Job failed: ", read: when(interrupted, "canceled", "execution took longer")},
	{start: "ERROR: Job failed", read: always(stepFailed)},
	{start: "ERROR: script returned exit code ", read: status(stepFailed)}, // Jenkins
	{start: "Finished: SUCCESS", read: always(Event{Type: CleanUp})},
	{start: "Finished: FAILURE", read: always(stepFailed)},
	{start: "Finished: ABORTED", read: always(interrupted)},
	{start: "Exited with code exit status ", read: status(stepFailed)},            // CircleCI
	{start: "🚨 Error: The command exited with status ", read: status(stepFailed)}, // Buildkite
	{start: "Command exited with code ", read: status(stepFailed)},                // AppVeyor
	{start: "The command ", read: quotedCommand},

	{start: "ERROR: ", read: loudError},
	{start: "FAILED: ", read: always(commandFailed)},                   // ninja and Bazel
	{start: "FAILURE: Build failed", read: always(commandFailed)},      // Gradle
	{start: "** BUILD FAILED **", read: always(commandFailed)},         // Xcode
	{start: "executor failed running ", read: always(commandFailed)},   // Docker
	{start: "error Command failed with ", read: always(commandFailed)}, // Yarn
	{start: "command failed", read: when(commandFailed, "$")},          // npm, once its prefix is off
	{start: "× Failed to build", read: always(commandFailed)},          // uv
	{start: "task: Failed to run task", read: always(commandFailed)},
	{start: "[cargo-make] ERROR", read: always(commandFailed)},
	{start: "Error failed to ", read: always(commandFailed)}, // Tauri
	{start: "subprocess.CalledProcessError: ", read: always(commandFailed)},
	{start: "==> ERROR: A failure occurred", read: always(commandFailed)}, // makepkg
	{start: "dpkg-buildpackage: error: ", read: always(commandFailed)},
	{start: "make", read: makeError},
	{start: "gmake", read: makeError},
	{start: "ninja: build stopped", read: always(commandFailed)},
	{start: "ELIFECYCLE", read: always(commandFailed)},
	{start: "Compilation exited abnormally", read: always(commandFailed)}, // Emacs
	{start: "Command exited with non-zero status ", read: status(commandFailed)},
	{start: "exit status ", read: status(commandFailed)},
	{start: "exit status: ", read: status(commandFailed)},
	{start: "exit code: ", read: status(commandFailed)},
	{start: "Exit code: ", read: status(commandFailed)},
	{start: "Error: ", read: always(complaint)}, // a program's main returned an error
	{start: "fatal: ", read: always(complaint)},
	{start: "Process finished with exit code ", read: status(commandFailed)},                           // JetBrains
	{start: "*  The terminal process ", read: when(commandFailed, "* with exit code", "* (exit code")}, // VS Code
	{start: "SUMMARY: ", read: when(commandFailed, "*Sanitizer: ")},
	{start: "==", read: when(commandFailed, "{n}==ERROR: *Sanitizer")},
	{start: "./target/", read: died},
	{start: "target/", read: died},
	{start: "bash: ", read: died},
	{start: "zsh:", read: died},
	{start: "dyld", read: died},
	{start: "Killed", read: when(commandFailed, "$", ": 9$")},
	{start: "Segmentation fault", read: always(commandFailed)},
	{start: "Illegal instruction", read: always(commandFailed)},
	{start: "Aborted", read: when(commandFailed, "$", " (core dumped)")},
}

var (
	cancellations = []string{
		"The operation was canceled", "The job * has exceeded the maximum execution time",
		"The runner has received a shutdown signal", "The action * has timed out",
	}
	failedSteps = []string{
		"Process completed with exit code", "The process * failed with exit code", "* exited with code '{n}'",
		"Final attempt failed",
	}
	// harmlessErrors follow `ERROR: ` where pip or the loader goes on all the same.
	harmlessErrors = []string{"pip's dependency resolver", "ld.so: object * ignored"}
	// finalErrors follow `ERROR: ` where Docker, Bazel or pip gives up.
	finalErrors = []string{
		"failed to solve", "failed to build", "process * did not complete", "Build did NOT complete", "*BUILD:{n}:",
		"*BUILD.bazel:{n}:", "Failed building", "Failed to build", "Could not build", "Command errored out",
	}
	// failedCommandErrors follow `error: ` in the logs of Nix, just, pip and rpmbuild.
	failedCommandErrors = []string{
		"builder for '", "Cannot build '/", "Recipe `", "recipe `", "metadata-generation-failed",
		"Bad exit status from",
	}
)

// loudError reads the `ERROR: ` of Docker, pip, Bazel and any script.
func loudError(rest string) Event {
	switch {
	case match.Is(rest, harmlessErrors...):
		return Event{}
	case match.Is(rest, finalErrors...):
		return commandFailed
	}
	return complaint
}

// status is the reader of a shape that goes on with an exit status, of which 0 is no event.
func status(event Event) func(string) Event {
	return func(rest string) Event {
		if match.Digits(rest) == 0 || rest[0] == '0' {
			return Event{}
		}
		return event
	}
}

// quotedCommand reads Travis's and classic Docker's verdicts.
func quotedCommand(rest string) Event {
	for _, form := range []string{"* exited with ", "* returned a non-zero code: "} {
		found, ok := match.Form(rest, form)
		if ok {
			return status(stepFailed)(found.Rest)
		}
	}
	return Event{}
}

func makeError(rest string) Event {
	if !strings.Contains(rest, ": *** ") || strings.Contains(rest, "(ignored)") {
		return Event{}
	}
	return commandFailed
}
