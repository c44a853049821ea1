package ingest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"depgraph/internal/buildlog"
)

// watched counts what is read from a stream, and remembers its first error.
type watched struct {
	io.Reader
	count int64
	err   error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if w.count += int64(n); w.err == nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func memberOf(archive location) location {
	return location{source: archive.source, origin: archive.String() + "/"}
}

func (r *reader) tar(ctx context.Context, archive location, from io.Reader, n nesting) error {
	if n.archives >= r.MaxDepth {
		return r.tooDeep()
	}
	const block = 512
	whole := &watched{Reader: from}
	members := tar.NewReader(whole)
	content := &watched{Reader: members}
	at, count, last, end := memberOf(archive), 0, "", int64(0)
	stopped := func(err error) error {
		if count == 0 {
			return fmt.Errorf("stopped before its first whole member: %w", damaged(err))
		}
		return fmt.Errorf("stopped after %d whole members, which are kept, the last being %s: %w", count, last, damaged(err))
	}
	for ctx.Err() == nil {
		header, err := members.Next()
		if err == io.EOF { //nolint:errorlint // Next returns it bare
			// A cut between two members leaves no end marker, and a checksum comes only at the very end.
			if _, err = io.CopyN(io.Discard, whole, r.MaxLogSize); !errors.Is(err, io.EOF) && err != nil {
				return stopped(err)
			}
			if whole.count < end+block {
				return stopped(io.ErrUnexpectedEOF)
			}
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return stopped(err)
		}
		if end = whole.count; header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeGNUSparse {
			continue
		}
		if header.Typeflag == tar.TypeReg {
			end += header.Size
		}
		at.member = memberName(header.Name)
		err = r.stream(ctx, at, content, nesting{level: n.level + 1, archives: n.archives + 1, size: header.Size})
		if content.err != nil {
			return stopped(content.err)
		}
		r.report(at, err)
		count, last = count+1, at.member
	}
	return ctx.Err()
}

func memberName(name string) string {
	const longest = 1000
	return buildlog.Excerpt([]byte(strings.TrimPrefix(name, "./")), longest)
}

// GitHub's download has each job's log whole, as N_JOB.txt, and often again in steps, as JOB/N_STEP.txt.
var actionsMember = regexp.MustCompile(`^(?:([^/]+)/)?(-?\d+)_([^/]+)\.txt$`)

func (r *reader) zip(ctx context.Context, archive location, from io.Reader, n nesting) error {
	if n.archives >= r.MaxDepth {
		return r.tooDeep()
	}
	var seekable io.ReaderAt = n.file
	if n.file == nil { // its directory is at the end
		data, err := readAtMost(nil, from, n.size, r.MaxLogSize)
		if err != nil {
			return damaged(err)
		}
		seekable, n.size = bytes.NewReader(data), int64(len(data))
	}
	at, inner := memberOf(archive), nesting{level: n.level + 1, archives: n.archives + 1, size: -1}
	directory, err := zip.NewReader(seekable, n.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return r.salvageZip(ctx, at, io.NewSectionReader(seekable, 0, n.size), inner)
	}
	for _, files := range groupSteps(directory.File) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if at.member = memberName(files[0].Name); len(files) > 1 {
			at.member, _, _ = strings.Cut(at.member, "/")
		}
		r.report(at, r.zipMembers(ctx, at, files, inner))
	}
	return nil
}

// groupSteps returns the members that make up each log.
func groupSteps(files []*zip.File) (logs [][]*zip.File) {
	steps, wholeJobs := map[string][]*zip.File{}, map[string]bool{}
	for _, f := range files {
		switch m := actionsMember.FindStringSubmatch(f.Name); {
		case f.FileInfo().IsDir():
		case m != nil && m[1] != "":
			steps[m[1]] = append(steps[m[1]], f)
		default:
			if logs = append(logs, []*zip.File{f}); m != nil {
				wholeJobs[m[3]] = true
			}
		}
	}
	number := func(f *zip.File) int {
		n, _ := strconv.Atoi(actionsMember.FindStringSubmatch(f.Name)[2]) // out of range sorts first
		return n
	}
	for _, job := range slices.Sorted(maps.Keys(steps)) {
		files := steps[job]
		slices.SortFunc(files, func(a, b *zip.File) int { return cmp.Compare(number(a), number(b)) })
		switch {
		case wholeJobs[job]:
		case strings.Contains(files[0].Name, "_Set up job"):
			logs = append(logs, files)
		default: // numbered logs of someone's own
			logs = slices.AppendSeq(logs, slices.Chunk(files, 1))
		}
	}
	return logs
}

func (r *reader) zipMembers(ctx context.Context, at location, files []*zip.File, n nesting) error {
	var parts []io.Reader
	for _, f := range files {
		part, err := f.Open()
		if err != nil {
			return damaged(err)
		}
		defer part.Close() // all are read together, below
		parts = append(parts, part)
	}
	return r.stream(ctx, at, io.MultiReader(parts...), n)
}
