package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"depgraph/internal/fetch"
	"depgraph/internal/run"
)

// uploadTime is how long after a job's end its log may still be on its way.
const uploadTime = 10 * time.Minute

// runFetch is the fetching of one workflow run.
type runFetch struct {
	*fetcher
	workflowRun *api.WorkflowRun
	delivered   int  // logs
	expired     int  // logs
	isGone      bool // even the list of its jobs
	leftSome    bool // a later ingest may get more
}

// fetchRun passes on all that it can get of a run. It returns only an error that stops the other runs too.
func (f *fetcher) fetchRun(ctx context.Context, workflowRun *api.WorkflowRun) error {
	r := &runFetch{fetcher: f, workflowRun: workflowRun, leftSome: workflowRun.GetStatus() != "completed"}
	jobs, err := f.client.jobs(ctx, workflowRun.GetID())
	r.isGone = errors.Is(err, errGone)
	if err != nil && !r.isGone {
		if err := r.miss(ctx, fmt.Sprint("the jobs of run ", workflowRun.GetID()), err); err != nil {
			return err
		}
	}
	attempts := byAttempt(jobs)
	for _, number := range slices.Sorted(maps.Keys(attempts)) {
		if err := r.fetchAttempt(ctx, number, attempts[number]); err != nil {
			return err
		}
	}
	r.finish()
	return nil
}

// byAttempt groups the jobs that ran. When only the failed jobs are run
// again, the others may be listed again too, with their old times.
func byAttempt(jobs []*api.WorkflowJob) map[int][]*api.WorkflowJob {
	type start struct {
		name string
		time int64
	}
	slices.SortStableFunc(jobs, func(a, b *api.WorkflowJob) int { return int(a.GetRunAttempt() - b.GetRunAttempt()) })
	firstIn := map[start]int{}
	attempts := map[int][]*api.WorkflowJob{}
	for _, job := range jobs {
		number := max(int(job.GetRunAttempt()), 1)
		key := start{name: job.GetName(), time: job.GetStartedAt().Unix()}
		earlier, listedBefore := firstIn[key]
		isCarriedOver := listedBefore && earlier < number
		if isCarriedOver || ranNothing(job.GetConclusion()) {
			continue
		}
		firstIn[key] = number
		attempts[number] = append(attempts[number], job)
	}
	return attempts
}

func (r *runFetch) fetchAttempt(ctx context.Context, number int, jobs []*api.WorkflowJob) error {
	wanted := r.newJobs(jobs)
	hasEnded := number < r.workflowRun.GetRunAttempt() || r.workflowRun.GetStatus() == "completed"
	var zipped *archive
	if hasEnded && len(wanted) == len(jobs) && len(wanted) > 1 {
		var err error
		zipped, err = r.downloadArchive(ctx, r.workflowRun.GetID(), number, jobs)
		switch { // after any other failure the logs are fetched singly
		case err == nil:
			defer zipped.remove()
		case errors.Is(err, errGone):
			r.expired += len(wanted)
			return nil
		case stopsAll(ctx, err):
			return err
		}
	}
	for _, job := range wanted {
		if err := r.fetchJob(ctx, job, zipped); err != nil {
			return err
		}
	}
	return nil
}

func (r *runFetch) fetchJob(ctx context.Context, job *api.WorkflowJob, zipped *archive) error {
	if text, ok := zipped.read(job, r.options.MaxLogSize); ok {
		return r.deliver(ctx, job, text)
	}
	text, err := r.jobLog(ctx, job)
	isAbsent := errors.Is(err, errNotFound)
	switch {
	case err == nil:
		return r.deliver(ctx, job, text)
	case errors.Is(err, errGone):
		r.expired++
		return nil
	case isAbsent && time.Since(job.GetCompletedAt().Time) < uploadTime:
		r.leftSome = true
		r.locked(func() { r.counts.Unfinished++ })
		return nil
	case isAbsent && len(job.Steps) == 0: // no machine took it, so it never had a log
		return nil
	case isAbsent:
		err = fmt.Errorf("%w; if that lasts, leave the run out with --since", err)
	case errors.Is(err, errTooLarge):
		err = fmt.Errorf("%w; raise --max-log-size to take it", err)
	}
	return r.miss(ctx, fmt.Sprintf("the log of %q in run %d", job.GetName(), r.workflowRun.GetID()), err)
}

// newJobs returns the jobs that have ended and were not fetched before.
func (r *runFetch) newJobs(jobs []*api.WorkflowJob) []*api.WorkflowJob {
	r.lock.Lock()
	defer r.lock.Unlock()
	var wanted []*api.WorkflowJob
	for _, job := range jobs {
		if job.GetStatus() != "completed" {
			r.counts.Unfinished++
			r.leftSome = true
		} else if !r.receiver.HasJob(job.GetID()) {
			wanted = append(wanted, job)
		}
	}
	return wanted
}

// miss reports something that the next ingest must try again. It returns the error if that stops all runs.
func (r *runFetch) miss(ctx context.Context, what string, err error) error {
	r.leftSome = true
	r.lock.Lock()
	defer r.lock.Unlock()
	if failure, isNetwork := errors.AsType[net.Error](err); isNetwork && failure.Timeout() {
		r.timeouts++
	}
	if stopsAll(ctx, err) || r.timeouts >= mostTimeouts {
		return err
	}
	r.receiver.Missed(what, err)
	return nil
}

// stopsAll reports whether every other request would meet the same error.
func stopsAll(ctx context.Context, err error) bool {
	limit, limited := errors.AsType[*fetch.LimitError](err)
	return limited && limit.CoversAll() || errors.Is(err, errBadToken) || ctx.Err() != nil
}

func (r *runFetch) deliver(ctx context.Context, job *api.WorkflowJob, text []byte) error {
	commit := r.workflowRun.GetHeadSHA()
	lockfile, lockfileErr := r.lockfileAt(ctx, commit)
	workflow, _, _ := strings.Cut(r.workflowRun.GetPath(), "@")
	_, workflow = path.Split(workflow)
	provenance := run.Provenance{
		StartedAt:  job.GetStartedAt().UTC(),
		Job:        job.GetName(),
		Attempt:    max(int(job.GetRunAttempt()), 1),
		Repository: r.repository,
		Commit:     commit,
		Branch:     r.workflowRun.GetHeadBranch(),
		URL:        job.GetHTMLURL(),
		Workflow:   cmp.Or(workflow, job.GetWorkflowName(), r.workflowRun.GetName()),
		Author:     r.workflowRun.GetHeadCommit().GetAuthor().GetName(),
	}
	log := Log{
		RunID:         r.workflowRun.GetID(),
		JobID:         job.GetID(),
		Text:          text,
		Lockfile:      lockfile,
		LacksLockfile: lockfileErr != nil,
		Provenance:    provenance,
	}
	r.delivered++
	r.locked(func() {
		r.timeouts = 0
		r.receiver.Log(log)
	})
	if lockfileErr != nil {
		return r.miss(ctx, fmt.Sprintf("the Cargo.lock of commit %.12s", commit), lockfileErr)
	}
	return nil
}

func (r *runFetch) finish() {
	record := Run{
		ID:      r.workflowRun.GetID(),
		Attempt: r.workflowRun.GetRunAttempt(),
		Expired: r.isGone || r.expired > 0 && r.delivered == 0,
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	r.counts.Expired += r.expired
	r.noteAge(r.workflowRun, record.Expired)
	if !r.leftSome {
		r.receiver.Finished(record)
	}
	r.step()
}
