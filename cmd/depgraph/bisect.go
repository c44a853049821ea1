package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"depgraph/ingest"
	"depgraph/internal/crate"
	"depgraph/internal/render"
	"depgraph/internal/text"
	"depgraph/query"
	"depgraph/query/answer"
)

func init() { register((*app).bisectCommand) }

func (a *app) bisectCommand() *cobra.Command {
	var options query.BisectOptions
	var write string
	format := render.Table
	c := &cobra.Command{
		Use:   "bisect [DIR] [-- COMMAND...]",
		Short: "Prove the cause and the fix, by rebuilding under other versions",
		Long: `Builds a copy of the project in DIR under other dependency versions, until it has the versions that
make COMMAND fail, the releases that brought and mended the fault, and the smallest repair.
Without --good, it starts from the last change in git to the manifests or the lockfile.
COMMAND is "cargo test" by default; its status 125 means that a trial cannot be tested.
Builds run in a sandbox, without the network, your other files or most of the environment.
After Ctrl-C the same command goes on where it stopped. Only an inconclusive search exits with 1.`,
		Example: `  depgraph bisect --good HEAD~1
  depgraph bisect --good 2026-03-01
  depgraph bisect --crate roundkit --write fixed.lock -- cargo test --lib invoice
  depgraph bisect --run app@0.1.0:end`,
		Args: func(c *cobra.Command, args []string) error {
			return cmp.Or(bisectArguments(c, args, &options), checkSandboxFlags(options))
		},
	}
	flags := c.Flags()
	flags.StringVar(&options.Good, "good", "",
		"`WHAT` worked: a Cargo.lock, a git revision, a date such as 2026-03-01, a log or a run")
	flags.StringArrayVar(&options.Crates, "crate", nil,
		"try the suspect `NAME` first; as NAME@VERSION, with a release that worked (repeatable)")
	flags.StringVar(&options.Run, "run", "",
		"fetch the subject of `RUN` from the registry, and rebuild it in the sandbox")
	flags.StringVar(&options.Toolchain, "toolchain", "",
		"build with the toolchain `NAME`, not the project's or the run's")
	flags.StringVar(&write, "write", "", "save the repaired lockfile as `FILE`")
	flags.BoolVar(&options.Sandbox, "sandbox", false, "build nothing where no sandbox works; for another's project")
	flags.BoolVar(&options.NoSandbox, "no-sandbox", false, "build unconfined, releases that the project never had too")
	flags.StringArrayVar(&options.Env, "env", nil, "let the variable `NAME` into the sandbox (repeatable)")
	flags.DurationVar(&options.Timeout, "timeout", time.Hour, "end a run of COMMAND after `DURATION`; 0 for never")
	addAmount(c, &options.Repeat, "repeat", 1, "run each trial N times, and say flaky if they differ")
	addAmount(c, &options.MaxBuilds, "max-builds", 0, "stop after N runs of COMMAND; 0 for no limit")
	addChoice(c, &format, "format", "how to write the answer", rowFormats...)
	c.RunE = func(c *cobra.Command, _ []string) error { return a.bisect(c, options, write, format) }
	return c
}

func checkSandboxFlags(options query.BisectOptions) error {
	if options.NoSandbox && (options.Sandbox || options.Run != "") {
		return errors.New("--no-sandbox cannot go with --sandbox or --run, which always build in the sandbox")
	}
	for _, text := range options.Env {
		if name, _, hasValue := strings.Cut(text, "="); hasValue {
			return fmt.Errorf("--env takes a name, and no value; set %[1]s in your shell, and give --env %[1]s", name)
		}
	}
	return nil
}

// bisectArguments reads DIR and COMMAND into the options, and checks what the flags cannot check alone.
func bisectArguments(c *cobra.Command, args []string, options *query.BisectOptions) error {
	if dash := c.ArgsLenAtDash(); dash >= 0 {
		options.Command = args[dash:]
		args = args[:dash]
	}
	switch {
	case len(args) > 1:
		return fmt.Errorf("%q is one argument too many; put -- before the command to run", args[1])
	case len(args) == 1 && options.Run != "":
		return errors.New("give DIR or --run, not both")
	case options.Timeout < 0:
		return errors.New("--timeout cannot be negative")
	case options.Repeat == 0:
		return errors.New("--repeat must be 1 or more")
	}
	options.Dir = "."
	if len(args) == 1 {
		options.Dir = args[0]
	}
	for _, text := range options.Crates {
		suspect := crate.ParsePackage(text)
		if !crate.IsName(suspect.Name) || suspect.Version != "" && !crate.IsVersion(suspect.Version) {
			return fmt.Errorf("--crate %q: write NAME, or NAME@VERSION with a whole version such as 1.4.2", text)
		}
	}
	return nil
}

func (a *app) bisect(c *cobra.Command, options query.BisectOptions, write string, format render.Format) error {
	progress := &trialLines{out: a.stderr}
	options.Progress = progress
	options.Describe = render.DescribeBisect
	options.Database = a.databasePath()
	options.Ignored = a.outputFiles(write)
	if write != "" {
		options.Check = func(lockfile string) error { return checkRepairPath(c, write, lockfile, options.Good) }
	}
	ctx, stop := untilHangup(c.Context())
	defer stop()
	if isLog(options.Good) {
		db, err := a.readThrowaway(ctx, ingest.Options{}, options.Good)
		if err != nil {
			return fmt.Errorf("--good: %w", err)
		}
		defer db.remove()
		options.GoodRuns = db.path
	}
	result, err := query.Bisect(ctx, options)
	progress.endLine()
	if err != nil {
		return err
	}
	if result.Verdict == answer.BisectInconclusive {
		a.status = exitFailed
	}
	// The answer is printed even if the file cannot be written, since it cost builds.
	if write != "" {
		err = saveRepair(c, write, result)
	}
	out := a.newOutput(format)
	out.Bisect(result)
	return errors.Join(out.Flush(), err)
}

// isLog reports whether --good names a file that is no lockfile.
func isLog(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	start, err := startOf(path)
	return err == nil && !crate.IsLockfile(text.Decode(start)) && filepath.Ext(path) != ".lock"
}

// saveRepair writes the repaired lockfile if there is one, and adds a note to the answer either way.
func saveRepair(c *cobra.Command, path string, result *query.BisectResult) error {
	if result.Repair == nil {
		result.Remarks = append(result.Remarks, answer.Remark{Kind: answer.NoRepairToSave, Detail: path})
		return nil
	}
	err := writeOutput(c, path, func(w io.Writer) error {
		_, err := w.Write(result.Repair)
		return err
	})
	if err == nil {
		result.Remarks = append(result.Remarks, answer.Remark{Kind: answer.RepairSaved, Detail: path})
	}
	return err
}

// untilHangup ends a search when its terminal closes, unless it runs under nohup. A build has a process
// group of its own, so it would not get the signal, and would run on.
func untilHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// checkRepairPath refuses, before any build, a --write that would replace an input or cannot be made.
func checkRepairPath(c *cobra.Command, path, ownLockfile, good string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("--write %s is a folder; name a file", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("--write %s: its folder does not exist; make it, or name another file", path)
	}
	if err := checkOutput(c, path, ownLockfile, good); err != nil {
		return err
	}
	// A build may read any file, so none is replaced unless it is plainly a lockfile.
	old, _ := startOf(path) // checkOutput has refused a file that cannot be read
	if len(old) == 0 || lockfileEntry.Match(old) {
		return nil
	}
	if filepath.Ext(linkTarget(path)) == ".lock" {
		return checkOutput(c, path, filepath.Dir(ownLockfile))
	}
	return fmt.Errorf("--write %s is not a lockfile, and was left as it is; name another file to write", path)
}

// lockfileEntry matches the start of a package in a Cargo.lock.
var lockfileEntry = regexp.MustCompile(`(?m)^\[\[package\]\]\r?\nname = `)

// outputFiles returns the files that this command writes. They may lie in the project, and are no change to it.
func (a *app) outputFiles(write string) []fs.FileInfo {
	var files []fs.FileInfo
	if info, err := os.Stat(write); err == nil {
		files = append(files, info)
	}
	for _, stream := range []io.Writer{a.stdout, a.stderr} {
		file, isFile := stream.(*os.File)
		if !isFile {
			continue
		}
		if info, err := file.Stat(); err == nil {
			files = append(files, info)
		}
	}
	return files
}
