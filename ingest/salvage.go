package ingest

import (
	"bufio"
	"compress/flate"
	"context"
	"encoding/binary"
	"fmt"
	"io"
)

// zipHeader precedes each member of a zip file.
type zipHeader struct {
	Magic                        [4]byte
	Version, Flags, Method       uint16
	Time, CRC, Packed, Unpacked  uint32
	NameLength, ExtensionsLength uint16
}

// salvageZip reads from the front a zip file that has lost its directory, which archive/zip cannot.
func (r *reader) salvageZip(ctx context.Context, at location, file io.Reader, n nesting) error {
	const deflated, sizeFollows = 8, 1 << 3
	from := bufio.NewReader(file)
	count := 0
	for ; seekZipHeader(from); count++ {
		var h zipHeader
		if binary.Read(from, binary.LittleEndian, &h) != nil || h.Method != deflated && h.Flags&sizeFollows != 0 {
			break
		}
		name := make([]byte, int(h.NameLength)+int(h.ExtensionsLength))
		if _, err := io.ReadFull(from, name); err != nil {
			break
		}
		var content io.Reader = flate.NewReader(from)
		if h.Method != deflated {
			content = &exactly{from, int64(h.Packed)}
		}
		at.member = memberName(string(name[:h.NameLength]))
		if r.stream(ctx, at, content, n) != nil {
			break
		}
		if _, err := io.CopyN(io.Discard, content, r.MaxLogSize); err != io.EOF { //nolint:errorlint // CopyN returns it bare
			break
		}
	}
	return fmt.Errorf("stopped after %d whole members, which are kept: %w", count, damaged(io.ErrUnexpectedEOF))
}

// seekZipHeader skips the sizes that may follow a member.
func seekZipHeader(from *bufio.Reader) bool {
	const longestDescriptor = 24
	for range longestDescriptor + 1 {
		if magic, _ := from.Peek(4); string(magic) == "PK\x03\x04" {
			return true
		}
		if _, err := from.Discard(1); err != nil {
			break
		}
	}
	return false
}

// exactly reads a number of bytes, and fails if the stream has fewer.
type exactly struct {
	from io.Reader
	left int64
}

func (e *exactly) Read(p []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.from.Read(p[:min(int64(len(p)), e.left)])
	if e.left -= int64(n); err != nil && e.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
