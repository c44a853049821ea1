package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"depgraph/ingest"
	"depgraph/internal/render"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1 // or some input was refused
	exitUsage  = 2
	exitFound  = 3 // by check
)

type streams struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// app is one invocation.
type app struct {
	streams
	database   string
	logOptions ingest.Options // how to read logs into a throw-away database
	started    bool           // the arguments were accepted, so that an error is no longer one of usage
	status     int            // for a command that ends without an error
	complete   render.Completer
}

// usageError is a mistake in the arguments that only the command itself can see.
type usageError struct{ error }

func execute(ctx context.Context, args []string, s streams) int {
	a := &app{streams: s}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE):
		return a.status
	case ctx.Err() != nil:
		a.warn("interrupted")
		return exitFailed
	case misused || !a.started:
		a.warn(fmt.Sprintf("%s\nSee `%s --help`.", strings.TrimSpace(err.Error()), command.CommandPath()))
		return exitUsage
	}
	a.warn(err.Error())
	return exitFailed
}

// commands has a function for each command, which makes it.
var commands []func(*app) *cobra.Command

// register adds a command. Each command's file calls it from init.
func register(newCommand func(*app) *cobra.Command) { commands = append(commands, newCommand) }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "depgraph",
		Short: "Find the dependency versions behind Rust build failures",
		Long: `depgraph reads Rust build logs in bulk, from Crater or from CI, and says which
dependency versions go with the failures and which cause them.

Exit status: 0 done; 1 failed, or some input was refused; 2 wrong usage; 3 check found something.`,
		Example: `  cargo build 2>&1 | depgraph show -
  depgraph history --logs github:OWNER/REPO
  depgraph triage --logs all.tar.zst --format markdown
  depgraph ingest logs/
  depgraph blame cudarc`,
		Version:       buildInfo().String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVar(&a.database, "db", "", "the database at `PATH` (default $DEPGRAPH_DB, else ./depgraph.db)")
	for _, newCommand := range commands {
		command := newCommand(a)
		work := command.RunE
		command.RunE = func(c *cobra.Command, args []string) error {
			a.started = true
			a.complete = completerFor(c)
			return work(c, args)
		}
		root.AddCommand(command)
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(depgraph completion bash)"
	}
	return root
}
