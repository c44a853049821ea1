package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"depgraph/ingest"
	"depgraph/internal/render"
	"depgraph/internal/source/github"
)

func init() { register((*app).ingestCommand) }

// rulesVariable names the user's file of rules, for every command that reads logs.
const rulesVariable = "DEPGRAPH_RULES"

func (a *app) ingestCommand() *cobra.Command {
	options := ingest.Options{
		KeepLogs:        ingest.KeepFailed,
		MaxLogSize:      ingest.DefaultMaxLogSize,
		MaxLockfileSize: ingest.DefaultMaxLockfileSize,
	}
	format := render.Table
	c := &cobra.Command{
		Use:   "ingest SOURCE...",
		Short: "Read logs, archives, Crater reports, lockfiles and other databases",
		Long: `Reads each SOURCE into the database, which it makes if need be. A source is a file, a
folder, a tar or zip archive, an http(s) URL, github:OWNER/REPO, or - for standard input, and may
be compressed with gzip, zstd, xz or bzip2. What is there already is not added again.`,
		Example: `  depgraph ingest logs/ Cargo.lock
  depgraph ingest https://crater-reports.s3.amazonaws.com/beta-1.95-1/
  cargo test 2>&1 | depgraph ingest - --lockfile Cargo.lock --started-at now --job test
  depgraph ingest --reparse --rules rules.toml`,
		Args: func(c *cobra.Command, args []string) error {
			if len(args) == 0 && !options.Reparse && options.Index == "" {
				return errors.New("name the logs to read: a file, a folder, an archive, a URL, or - for standard input")
			}
			if err := checkGitHubFlags(c, args, "a source github:OWNER/REPO"); err != nil {
				return err
			}
			return options.Validate()
		},
		RunE: func(c *cobra.Command, args []string) error {
			options.Database = a.databasePath()
			return a.ingestWithSummary(c.Context(), options, args, format)
		},
	}
	addChoice(c, &format, "format", "how to write the summary", render.Table, render.JSON)
	addSettingFlags(c, &options)
	addProvenanceFlags(c, &options)
	addGitHubFlags(c, &options)
	addParsingFlags(c, &options)
	return c
}

func addSettingFlags(c *cobra.Command, options *ingest.Options) {
	flags := c.Flags()
	flags.StringVar(&options.Experiment, "experiment", "", "the experiment `NAME` of logs that do not say")
	flags.StringVar(&options.Toolchain, "toolchain", "", "the toolchain `NAME` of plain logs")
	flags.StringVar(&options.Subject, "subject", "", "the subject of plain logs and lockfiles, as `NAME[@VERSION]`")
	addChoice(c, &options.Side, "side", "the side of plain logs in a pair", "start", "end")
	flags.Var(labels{&options.Labels}, "label", "a label for the new runs (repeatable)")
	flags.StringVar(&options.Lockfile, "lockfile", "", "the lockfile `FILE` that these logs were built from")
}

func addProvenanceFlags(c *cobra.Command, options *ingest.Options) {
	flags := c.Flags()
	flags.Var(moment{&options.StartedAt}, "started-at", "when plain logs without times began: a date, a time, or now")
	flags.StringVar(&options.Job, "job", "", "the CI job `NAME` of plain logs that do not say")
	addAmount(c, &options.Attempt, "attempt", 0, "which try of their job plain logs are, from 1")
	flags.StringVar(&options.Commit, "commit", "", "the commit `ID` that plain logs built")
	flags.StringVar(&options.URL, "url", "", "the `URL` of the page of plain logs")
	flags.StringVar(&options.Rustc, "rustc", "", "the `VERSION` of rustc, for plain logs")
	flags.StringVar(&options.Runner, "runner", "", "the machine's `IMAGE` and its version, for plain logs")
}

// addGitHubFlags adds those that narrow a github: source.
func addGitHubFlags(c *cobra.Command, options *ingest.Options) {
	flags := c.Flags()
	flags.StringVar(&options.Branch, "branch", "",
		"the branch `NAME` to read from github:, else its default; also that of plain logs that do not say")
	flags.Var(moment{&options.Since}, "since", "read from github: only the runs since a date or time")
	flags.StringVar(&options.Workflow, "workflow", "", "read from github: only the workflow in `FILE`, such as ci.yml")
}

// checkGitHubFlags refuses flags that would do nothing, since a user would take the answer for narrowed.
func checkGitHubFlags(c *cobra.Command, sources []string, remedy string) error {
	narrows := c.Flags().Changed("since") || c.Flags().Changed("workflow")
	isGitHub := func(source string) bool { return strings.HasPrefix(source, github.Scheme) }
	if narrows && !slices.ContainsFunc(sources, isGitHub) {
		return errors.New("--since and --workflow say what to fetch, so they go with " + remedy)
	}
	return nil
}

func addParsingFlags(c *cobra.Command, options *ingest.Options) {
	flags := c.Flags()
	addChoice(c, &options.KeepLogs, "keep-logs", "which logs to store, compressed",
		ingest.KeepFailed, ingest.KeepAll, ingest.KeepNone)
	flags.StringVar(&options.Rules, "rules", os.Getenv(rulesVariable),
		"your own rules, in the TOML `FILE` (default $DEPGRAPH_RULES)")
	flags.BoolVar(&options.Reparse, "reparse", false, "diagnose the kept logs again")
	flags.StringVar(&options.Index, "index", "",
		"add edges and unprinted packages from `INDEX`: a folder, a Cargo home or sparse+URL")
	flags.Var(shard{&options.Shard, &options.Shards}, "shard", "take only part I of N, keeping pairs together")
	flags.Var(size{&options.MaxLogSize}, "max-log-size", "refuse a larger log, after decompression")
	flags.Var(size{&options.MaxLockfileSize}, "max-lockfile-size", "refuse a larger lockfile")
	addAmount(c, &options.MaxDepth, "max-depth", ingest.DefaultMaxDepth, "refuse archives nested deeper")
}

func (a *app) ingestWithSummary(ctx context.Context, options ingest.Options, sources []string, format render.Format) error {
	result := render.Ingested{Database: options.Database, Notices: []ingest.Notice{}}
	if format == render.JSON {
		options.Notify = func(n ingest.Notice) { result.Notices = append(result.Notices, printableNotice(n)) }
	}
	summary, err := a.ingest(ctx, options, sources)
	if errors.Is(err, context.Canceled) {
		a.warn("the runs read so far are kept, and the same command finishes the job")
	}
	onlyRefusals := summary.Refused > 0 && summary == ingest.Summary{Refused: summary.Refused}
	if err != nil || onlyRefusals && format != render.JSON {
		return err
	}
	result.Summary = summary
	out := render.New(a.stdout, format)
	out.Ingested(result)
	return out.Flush()
}

func printableNotice(n ingest.Notice) ingest.Notice {
	n.Source, n.Message = harmless(n.Source), harmless(n.Message)
	return n
}

// ingest runs an ingest with its progress and warnings on standard error.
func (a *app) ingest(ctx context.Context, options ingest.Options, sources []string) (ingest.Summary, error) {
	const mostNotices = 50
	if os.Getenv("GOMEMLIMIT") == "" { // so that the garbage of one huge log is gone before the next
		before := debug.SetMemoryLimit(3 * max(options.MaxLogSize, ingest.DefaultMaxLogSize))
		defer debug.SetMemoryLimit(before)
	}
	defer setHeapGrowth(200)() // little stays live, so 20 MB more spare half of the collections
	p := newProgress(a.stderr)
	notices := 0
	alsoNotify := options.Notify
	options.Stdin = a.stdin
	options.Progress = p.update
	options.Notify = func(n ingest.Notice) {
		if alsoNotify != nil {
			alsoNotify(n)
		}
		notices++
		if notices <= mostNotices {
			p.clear()
			a.warn(render.Printable(n.Source + ": " + n.Message))
		}
	}
	summary, err := ingest.Run(ctx, options, sources...)
	p.clear()
	if notices > mostNotices {
		a.warn("and " + render.Count(notices-mostNotices, "more problem") + " like these")
	}
	if summary.Refused > 0 {
		a.status = exitFailed
	}
	return summary, err
}
