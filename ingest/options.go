package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/fetch"
	"depgraph/internal/run"
	"depgraph/internal/source"
	"depgraph/internal/store"
)

// Keep says which logs are stored, compressed, beside their runs.
type Keep string

// The choices for Options.KeepLogs.
const (
	KeepFailed Keep = "failed"
	KeepAll    Keep = "all"
	KeepNone   Keep = "none"
)

// The limits that hold where Options leaves them zero.
const (
	DefaultMaxLogSize      = 256 << 20
	DefaultMaxLockfileSize = crate.MaxLockfileSize
	DefaultMaxDepth        = 3
)

// Options says where runs go and how sources are read. The zero value is usable.
type Options struct {
	Database string    // made if it is not there; ./depgraph.db when empty
	Stdin    io.Reader // what the source "-" reads; os.Stdin when nil

	// These fill in what a log does not say. Subject, as NAME or NAME@VERSION, also gives lockfiles to its runs.
	Experiment, Toolchain, Subject string
	Side                           string // "start" or "end"
	Labels                         map[string]string

	// These say when and where a plain log was made, unless it says so itself.
	StartedAt time.Time
	Job       string
	Attempt   int // from 1
	Commit    string
	Branch    string // for a github: source, the branch to read
	URL       string // of the log's page
	Rustc     string
	Runner    string

	Lockfile string // the path of the lockfile of every log that is read
	// BareLockfiles says that lockfiles are wanted for themselves, so that one without a run gets no notice.
	BareLockfiles bool

	// These narrow a github: source.
	Since    time.Time
	Workflow string // a workflow's file name

	KeepLogs Keep   // KeepFailed when empty
	Rules    string // the path of a TOML file of rules
	Reparse  bool   // diagnose the kept logs again
	Index    string // a registry index: a folder, a Cargo home or sparse+URL

	Shard, Shards int // take part Shard, from 1, of Shards; everything when Shards is 0

	MaxLogSize      int64 // bytes, after decompression
	MaxLockfileSize int64
	MaxDepth        int // of archives inside archives

	Notify   func(Notice)  // told of each problem
	Progress func(Summary) // told of the work so far, very often
}

// Validate reports options that contradict themselves or name no possible value.
func (o Options) Validate() error {
	switch {
	case !slices.Contains([]run.Side{"", run.Start, run.End}, run.Side(o.Side)):
		return fmt.Errorf("the side is start or end, not %q", o.Side)
	case !slices.Contains([]Keep{"", KeepFailed, KeepAll, KeepNone}, o.KeepLogs):
		return fmt.Errorf("the logs to keep are failed, all or none, not %q", o.KeepLogs)
	case (o.Shard != 0 || o.Shards != 0) && (o.Shard < 1 || o.Shard > o.Shards):
		return fmt.Errorf("there is no shard %d/%d; they count from 1, as in 1/4", o.Shard, o.Shards)
	case o.MaxLogSize < 0 || o.MaxLockfileSize < 0 || o.MaxDepth < 0:
		return errors.New("a limit cannot be negative")
	case o.Attempt < 0:
		return errors.New("attempts count from 1")
	case o.URL != "" && !fetch.IsURL(o.URL):
		return errors.New("the address of a log's page begins with http:// or https://")
	}
	return nil
}

func (o Options) withDefaults() Options {
	o.Database = cmp.Or(o.Database, store.DefaultPath)
	o.KeepLogs = cmp.Or(o.KeepLogs, KeepFailed)
	o.MaxLogSize = cmp.Or(o.MaxLogSize, DefaultMaxLogSize)
	o.MaxLockfileSize = cmp.Or(o.MaxLockfileSize, DefaultMaxLockfileSize)
	o.MaxDepth = cmp.Or(o.MaxDepth, DefaultMaxDepth)
	if o.Stdin == nil {
		o.Stdin = os.Stdin
	}
	return o
}

func (o *Options) limits() source.Limits {
	return source.Limits{LogSize: o.MaxLogSize, LockfileSize: o.MaxLockfileSize, Depth: o.MaxDepth}
}

func (o *Options) subject() crate.Package { return crate.ParsePackage(o.Subject) }

func (o *Options) provenance() run.Provenance {
	return run.Provenance{
		StartedAt: o.StartedAt,
		Job:       o.Job,
		Attempt:   o.Attempt,
		Commit:    o.Commit,
		Branch:    o.Branch,
		URL:       o.URL,
		Rustc:     o.Rustc,
		Runner:    o.Runner,
	}
}

func (o *Options) keeps(outcome run.Outcome) bool {
	return o.KeepLogs == KeepAll || o.KeepLogs == KeepFailed && outcome != run.Pass
}
