package store

import (
	"context"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"depgraph/internal/buildlog"
)

var (
	logEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
	})
	logDecoder = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil) })
)

// Compress appends a log to out in the form in which it is kept. It is safe for concurrent use.
func Compress(out, text []byte) ([]byte, error) {
	encoder, err := logEncoder()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(text, out), nil
}

// Text appends the run's kept log, if it was read with one, to out.
func (r *Record) Text(out []byte) ([]byte, error) {
	decoder, err := logDecoder()
	if err == nil {
		out, err = decoder.DecodeAll(r.Log, out)
	}
	if err != nil {
		return nil, fmt.Errorf("the kept log of run %d is damaged (%w); ingest %s into a new database", r.ID, err, r.Source())
	}
	return out, nil
}

// Line is a line of a kept log, fit to show.
type Line struct {
	Number int
	Text   string
}

// Around returns some lines after one, and half as many before it. For line 0 it returns the log's end.
func (r *Record) Around(line, after, longest int) ([]Line, error) {
	text, err := r.Text(nil)
	var lines []Line
	buildlog.Lines(text, func(number int, text []byte) bool {
		if line == 0 && len(lines) > after {
			lines = lines[1:]
		}
		if number >= line-after/2 {
			lines = append(lines, Line{number, buildlog.Excerpt(text, longest)})
		}
		return line == 0 || number < line+after
	})
	return lines, err
}

// KeptLogs reads the runs that pass a filter and whose logs were kept.
func (db *DB) KeptLogs(ctx context.Context, filter Filter, visit func(*Record) error) error {
	return db.records(ctx, "r.seq IN (SELECT seq FROM log) AND "+filter.sql(), nil, WithLog, visit)
}
