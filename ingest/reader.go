package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"depgraph/internal/fetch"
)

// largeFile is the size from which a file goes through the pipeline alone, to bound memory.
const largeFile = 6 << 20

// reader turns sources into batches of entries.
type reader struct {
	Options
	pipeline
	batch   *batch
	layers  []*layer
	client  *fetch.Client
	visited map[string]bool // folders, by their real path
	stopped <-chan struct{}

	lastResults []byte // the last results.json, as spooled
}

func newReader(options Options, p pipeline) *reader {
	return &reader{Options: options, pipeline: p}
}

func (r *reader) readAll(ctx context.Context, sources []string) {
	defer close(r.ordered)
	defer close(r.unparsed)
	defer r.closeLayers()
	r.stopped = ctx.Done()
	r.batch = r.take()
	for i, source := range sources {
		at := location{source: i, member: source, named: true}
		switch {
		case ctx.Err() != nil:
			return
		case source == "-":
			r.flush() // standard input may be slow to come
			r.report(at, r.stream(ctx, at, r.Stdin, nesting{size: -1}))
		case fetch.IsURL(source):
			at.member = fetch.Redact(source)
			r.report(at, r.url(ctx, at, source))
		default:
			r.visited = map[string]bool{}
			r.report(at, r.path(ctx, at, source))
		}
		r.add(entry{location: at, kind: endOfSource})
	}
	r.flush()
}

func (r *reader) add(e entry) {
	r.batch.entries = append(slices.Grow(r.batch.entries, batchFiles-len(r.batch.entries)), e)
	if len(r.batch.text) >= batchBytes || len(r.batch.entries) >= batchFiles {
		r.flush()
	}
}

func (r *reader) flush() {
	if len(r.batch.entries) == 0 {
		return
	}
	large := len(r.batch.text) >= largeFile
	select {
	case <-r.stopped:
	default: // the channels have room for every batch
		r.unparsed <- r.batch
		r.ordered <- r.batch
	}
	if r.batch = nil; large {
		r.drain()
	}
	r.batch = r.take()
}

// drain waits until everything sent has been written, and its memory is free.
func (r *reader) drain() {
	var all []*batch
	for range batches {
		select {
		case b := <-r.free:
			all = append(all, b)
		case <-r.stopped:
			return
		}
	}
	runtime.GC()
	for _, b := range all {
		r.free <- b
	}
}

func (r *reader) take() *batch {
	select {
	case b := <-r.free:
		select {
		case b.text = <-r.texts:
			return b
		case <-r.stopped:
		}
	case <-r.stopped:
	}
	return &batch{}
}

// report passes on what went wrong with one file.
func (r *reader) report(at location, err error) {
	if err == nil {
		return
	}
	message := describe(err)
	if errors.Is(err, fs.ErrPermission) {
		message += "; make it readable, or leave it out"
	}
	r.add(entry{location: at, kind: noticeEntry, notice: Notice{at.String(), message, true}})
}

func (r *reader) path(ctx context.Context, at location, path string) error {
	info, err := os.Stat(path)
	switch {
	case !at.named && (err != nil && !errors.Is(err, fs.ErrPermission) || err == nil && !info.IsDir() && !info.Mode().IsRegular()):
		r.add(entry{location: at, kind: skippedEntry}) // a broken link, a loop of links, a socket
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return r.folder(ctx, at, path)
	case r.isOwnDatabase(path, info):
		if at.named {
			return errors.New("this is the database being written; name another with --db to merge it there")
		}
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	n := nesting{size: -1}
	if info.Mode().IsRegular() {
		n.size, n.file = info.Size(), file
	}
	return r.stream(ctx, at, file, n)
}

// isOwnDatabase keeps the reader off the files that SQLite has open, since closing one would drop its locks.
func (r *reader) isOwnDatabase(path string, info fs.FileInfo) bool {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if filepath.Base(path) == filepath.Base(r.Database)+suffix {
			own, err := os.Stat(r.Database + suffix)
			return err == nil && os.SameFile(own, info)
		}
	}
	return false
}

func (r *reader) folder(ctx context.Context, at location, path string) error {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err != nil {
		return err
	}
	if at.named {
		at = location{source: at.source, origin: strings.TrimSuffix(filepath.ToSlash(path), "/") + "/"}
	} else {
		at.member += "/"
	}
	// Only links can lead back, so only the folders that were named or linked to are remembered.
	for above, below := resolved, ""; above != below; above, below = filepath.Dir(above), above {
		if r.visited[above] {
			return nil
		}
	}
	r.visited[resolved] = true
	return r.files(ctx, at, path, resolved)
}

func (r *reader) files(ctx context.Context, folder location, path, resolved string) error {
	entries, err := os.ReadDir(path)
	// A report's archives repeat its logs. Reading them last leaves each run its own file as its source.
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == archiveFolder }); i >= 0 {
		archives := entries[i]
		entries = append(slices.Delete(entries, i, i+1), archives)
	}
	for _, e := range entries {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		at, inner := folder, filepath.Join(path, e.Name())
		at.member += e.Name()
		switch {
		case e.Name() == ".git":
		case !e.IsDir():
			r.report(at, r.path(ctx, at, inner))
		case !r.visited[filepath.Join(resolved, e.Name())]:
			at.member += "/"
			r.report(at, r.files(ctx, at, inner, filepath.Join(resolved, e.Name())))
		}
	}
	return err
}

// errTooLarge marks a file that was refused for its size, in a stream that is still sound.
var errTooLarge = errors.New("too large")

func tooLarge(what string, limit int64, flag string) error {
	return fmt.Errorf("%w: %s is limited to %s; raise the limit with %s", errTooLarge, what, humanize.IBytes(uint64(limit)), flag)
}

// text reads a whole file into the batch.
func (r *reader) text(at location, from io.Reader, size int64) error {
	b := r.batch
	start := len(b.text)
	if start > 0 && int64(cap(b.text)-start) <= size {
		r.flush()
		b, start = r.batch, 0
	}
	text, err := readAtMost(b.text, from, size, r.MaxLogSize)
	if err != nil {
		return err
	}
	b.text = text
	r.add(entry{location: at, data: text[start:len(text):len(text)]})
	return nil
}

// readAtMost appends a stream, of a size that is -1 when unknown, to text.
func readAtMost(text []byte, from io.Reader, size, limit int64) ([]byte, error) {
	start := int64(len(text))
	for size <= limit && int64(len(text))-start <= limit {
		if spare := int64(cap(text) - len(text)); spare == 0 || size >= start+spare {
			// Growing fourfold keeps what is copied, and left to collect, small beside the limit.
			room := max(size+1, min(4*int64(len(text)), limit+1), batchBytes+batchBytes/4)
			if size < 0 && room > limit/2 {
				room = max(room, limit+1)
			}
			text, size = append(make([]byte, 0, start+room), text...), -1
		}
		n, err := from.Read(text[len(text):cap(text)])
		if text = text[:len(text)+n]; errors.Is(err, io.EOF) && int64(len(text))-start <= limit {
			return text, nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return nil, tooLarge("one file, after decompression,", limit, "--max-log-size")
}
