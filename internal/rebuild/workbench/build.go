package workbench

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/sandbox"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/text"
	"depgraph/query/answer"
)

// gracePeriod is how long a program has to end by itself, once it is asked to.
const gracePeriod = 2 * time.Second

// Result is how a run of the command ended.
type Result struct {
	search.Outcome
	Signs Signs `json:"signs,omitzero"` // in the output of one that failed
}

// Build runs the command once, under a settled lockfile.
func (b *Bench) Build(ctx context.Context, f *lockfile.File) (Result, error) {
	texts, err := b.manifestsFor(f)
	if err != nil {
		return Result{}, err
	}
	return b.build(ctx, f, texts)
}

// BuildClone runs the command on the repaired project, as a fresh clone of it is resolved.
func (b *Bench) BuildClone(ctx context.Context, clone *Clone) (Result, error) {
	return b.build(ctx, clone.Lockfile, clone.manifests)
}

func (b *Bench) build(ctx context.Context, f *lockfile.File, texts manifests) (Result, error) {
	if err := b.checkMayRun(f); err != nil {
		return Result{}, search.Stop(answer.Remark{Kind: answer.CannotConfine, Detail: err.Error()})
	}
	result, err := b.run(ctx, f.Bytes(), texts, b.usualConfinement())
	if err != nil || result.Failure.TimedOut {
		return result, err
	}
	return result, b.checkLockfileKept(f)
}

// BuildBroken runs the command with a lockfile that cargo refuses, to see whether the command reads it at all.
func (b *Bench) BuildBroken(ctx context.Context) (Result, error) {
	return b.run(ctx, []byte("This is no lockfile.\n"), b.manifests, b.usualConfinement())
}

// BuildWidened runs the command under the project's own lockfile, with the whole environment and every file readable.
// It still has no network and writes only to the copy. It may have read secrets, so its result must not be shown.
func (b *Bench) BuildWidened(ctx context.Context) (Result, error) {
	result, err := b.run(ctx, b.Bad.Bytes(), b.manifests, widened)
	return result, errors.Join(err, RemoveAll(b.builder.top)) // a later trial must not find what this one kept
}

// run starts from a copy as it was before any trial, and with empty temporary folders.
func (b *Bench) run(ctx context.Context, lock []byte, texts manifests, level confinement) (Result, error) {
	l, err := b.layOut(lock, texts, level)
	if err != nil {
		return Result{}, err
	}
	if err := b.restoreCopy(ctx, l); err != nil {
		return Result{}, err
	}
	scratch := b.scratchFolder()
	temp, home := filepath.Join(scratch, "tmp"), filepath.Join(scratch, "home")
	if err := makeAfresh(scratch, temp, home); err != nil {
		return Result{}, fmt.Errorf("a trial has no temporary folder: %w; set TMPDIR to one that may be written", err)
	}
	defer func() { _ = RemoveAll(scratch) }() // the next trial tries again
	line, err := b.options.Sandbox.Command(sandbox.Box{
		Folder:   b.builder.at(b.project.Dir),
		ReadOnly: b.readOnly,
		Writable: []string{b.builder.top, scratch},
		Wide:     level == widened,
	}, b.command)
	if err != nil {
		return Result{}, err
	}
	return b.execute(ctx, line, b.environment(level, temp, home))
}

// scratchFolder is not in the cache folder, since the path of a socket in it must be short.
// It is the same for each trial, so that an error which names it is the same error.
func (b *Bench) scratchFolder() string {
	sum := sha256.Sum256([]byte(b.folder))
	temp, _ := filepath.Abs(os.TempDir()) // making the folder says what is wrong
	return filepath.Join(temp, fmt.Sprintf("depgraph-%x", sum[:4]))
}

func (b *Bench) execute(ctx context.Context, line, env []string) (Result, error) {
	limited := ctx
	if b.options.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, b.options.Timeout)
		defer cancel()
	}
	var clipped clippedLog
	command := exec.CommandContext(limited, line[0], line[1:]...)
	command.Dir = b.builder.at(b.project.Dir)
	command.Env = env
	command.Stdout = &clipped
	command.Stderr = &clipped
	command.WaitDelay = gracePeriod
	err := runWithChildren(command)
	log := text.Decode(clipped.bytes())
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		return Result{Outcome: timedOut(b.options.Timeout), Signs: signsIn(log)}, nil
	case command.ProcessState == nil:
		return Result{}, fmt.Errorf("the command cannot be started: %w; a script needs a #! line", err)
	}
	if err := b.checkCopyBuilt(log); err != nil {
		return Result{}, err
	}
	result := Result{Outcome: b.diagnose(command.ProcessState, log)}
	if result.Status == answer.TrialFailed {
		result.Signs = signsIn(log)
	}
	return result, nil
}

// checkCopyBuilt refuses a command whose cargo names one of the project's own folders as that of a package it builds.
func (b *Bench) checkCopyBuilt(log []byte) error {
	for _, match := range packageInFolder.FindAllSubmatch(log, -1) {
		if folder := string(match[1]); within(b.project.Root, folder) && b.sources.has(folder) {
			return fmt.Errorf("the command built %s itself, and not the copy with the versions on trial; "+
				"make it build in the folder that it is started in", folder)
		}
	}
	return nil
}

var packageInFolder = regexp.MustCompile(`(?m) v\d+\.\d+\.\d+\S* \((.+)\)\r?$`)

// checkLockfileKept refuses a command that chooses versions itself, since its trials would all be the same.
func (b *Bench) checkLockfileKept(want *lockfile.File) error {
	path := b.builder.at(b.project.LockfilePath())
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if after, err := lockfile.Parse(data); err == nil && len(lockfile.Changes(want, after)) == 0 {
			return nil
		}
	}
	return errors.New("the command changed Cargo.lock, so it did not build the versions on trial; " +
		"take `cargo update` and the like out of it")
}

// clippedLog keeps the start and the end of what a command prints.
type clippedLog struct{ start, end []byte }

const keptAtEachEnd = 8 << 20

func (l *clippedLog) Write(data []byte) (int, error) {
	room := min(keptAtEachEnd-len(l.start), len(data))
	l.start = append(l.start, data[:room]...)
	l.end = append(l.end, data[room:]...)
	if len(l.end) > 2*keptAtEachEnd {
		l.end = slices.Clone(l.end[len(l.end)-keptAtEachEnd:])
	}
	return len(data), nil
}

func (l *clippedLog) bytes() []byte { return slices.Concat(l.start, l.end) }
