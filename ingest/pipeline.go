package ingest

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"depgraph/internal/source"
)

// One goroutine reads the sources into batches of files. Several workers turn each batch into
// tasks, by decoding, parsing and compressing. The caller's goroutine, which alone has the
// database, does the tasks in the order of the sources. Batches and their buffers are
// recycled, so memory does not grow with the input.
const (
	batchBytes  = 1 << 18
	batchFiles  = 128
	mostWorkers = 8
	// Parsed batches are small, so several can wait while the writer is busy.
	batches = 64

	// An ingest commits this often, or when its input pauses, so that others get their turn.
	commitEvery = 3 * time.Second
	idleAfter   = 250 * time.Millisecond
)

// task is something to be stored.
type task interface {
	do(ctx context.Context, s *session) error
}

// taskFunc is a task that is nothing but a function.
type taskFunc func(ctx context.Context, s *session) error

func (f taskFunc) do(ctx context.Context, s *session) error { return f(ctx, s) }

// input is what the reader hands on: a file for a worker, or a task that needs none.
type input struct {
	source.Place
	content []byte
	known   *delivery // for a log that comes with more than its place
	ready   task
}

type batch struct {
	inputs  []input
	content []byte // holds the inputs' content
	tasks   []task
	runs    []parsedLog // holds the tasks that are runs
	kept    []byte      // holds their compressed logs
	parsed  chan struct{}
}

// newRun returns room for a run, which is good until the batch has been written.
func (b *batch) newRun() *parsedLog {
	if len(b.runs) == cap(b.runs) {
		b.runs = make([]parsedLog, 0, batchFiles) // the tasks still point into the old array
	}
	b.runs = b.runs[:len(b.runs)+1]
	return &b.runs[len(b.runs)-1]
}

type pipeline struct {
	free     chan *batch
	unparsed chan *batch // to the workers
	ordered  chan *batch // to the writer
	buffers  chan []byte // for a batch's content; one is free again as soon as its batch is parsed
}

func newPipeline(workers int) pipeline {
	p := pipeline{
		free:     make(chan *batch, batches),
		unparsed: make(chan *batch, batches),
		ordered:  make(chan *batch, batches),
		buffers:  make(chan []byte, workers+2),
	}
	for range cap(p.buffers) {
		p.buffers <- nil
	}
	for range batches {
		p.free <- &batch{parsed: make(chan struct{}, 1)}
	}
	return p
}

func (s *session) read(ctx context.Context, sources []string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	workers := min(runtime.GOMAXPROCS(0), mostWorkers)
	p := newPipeline(workers)
	// Nobody waits for the reader: it may be blocked on standard input, and touches nothing shared.
	go newFeeder(ctx, s.settings, p).readAll(ctx, sources)
	for range workers {
		go newWorker(s.settings).parseAll(p)
	}
	return s.writeAll(ctx, p)
}

func (s *session) writeAll(ctx context.Context, p pipeline) error {
	s.commitDue = time.Now().Add(commitEvery)
	idle := time.NewTimer(idleAfter)
	defer idle.Stop()
	for ctx.Err() == nil {
		var err error
		select {
		case <-ctx.Done():
		case <-idle.C:
			err = s.writer.Commit(ctx)
		case b, more := <-p.ordered:
			if !more {
				return s.commitIfInterrupted(ctx)
			}
			err = s.writeBatch(ctx, b)
			p.free <- b
			idle.Reset(idleAfter)
		}
		if err != nil {
			return err
		}
	}
	return s.commitIfInterrupted(ctx)
}

func (s *session) commitIfInterrupted(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return cmp.Or(s.writer.Commit(ctx), ctx.Err())
}

func (s *session) writeBatch(ctx context.Context, b *batch) error {
	<-b.parsed
	for _, t := range b.tasks {
		if err := t.do(ctx, s); err != nil {
			return err
		}
	}
	clear(b.tasks)
	b.tasks = b.tasks[:0]
	clear(b.runs)
	b.runs = b.runs[:0]
	b.kept = reusable(b.kept)
	return s.pace(ctx)
}

// pace reports progress, and commits when that is due. A commit rewrites most of
// each index, so a larger database commits less often.
func (s *session) pace(ctx context.Context) error {
	const workPerCommit, longestPause = 20, 10 * commitEvery
	s.progress()
	start := time.Now()
	if start.Before(s.commitDue) {
		return nil
	}
	err := s.writer.Commit(ctx)
	pause := max(commitEvery, workPerCommit*time.Since(start))
	s.commitDue = time.Now().Add(min(pause, longestPause))
	return err
}

// reusable empties a buffer, and drops one that a large file has grown.
func reusable(buffer []byte) []byte {
	if cap(buffer) > largeFile {
		return nil
	}
	return buffer[:0]
}
