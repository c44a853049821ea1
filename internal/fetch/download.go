package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

var errChanged = errors.New("the file changed on the server during the transfer; run the same command again")

// Open streams a URL. When the transfer breaks, reading goes on from where it stopped, unless the file has changed.
func (c *Client) Open(ctx context.Context, address string) (io.ReadCloser, error) {
	d := &download{ctx: ctx, client: c, address: address, received: xxh3.New()}
	response, err := d.request(nil) //nolint:bodyclose // closed by Close
	if err != nil {
		return nil, err
	}
	d.validator = validatorOf(response)
	d.size = response.ContentLength
	return d, nil
}

type download struct {
	ctx     context.Context // Read carries none
	client  *Client
	address string

	validator string // names this version of the file; "" when the server gave nothing that can be trusted to
	size      int64  // -1 when the server did not say

	body     io.ReadCloser
	offset   int64
	received *xxh3.Hasher // of the bytes before offset
	failures int          // since the last byte arrived
	failed   error        // once it is set, no more is read: the rest might be another file's
}

// validatorOf returns a header that changes whenever the file does. A weak ETag need not, nor a date so recent that
// the file could change again within the same second.
func validatorOf(response *http.Response) string {
	if tag := response.Header.Get("ETag"); strings.HasPrefix(tag, `"`) {
		return tag
	}
	modified, modifiedErr := http.ParseTime(response.Header.Get("Last-Modified"))
	now, nowErr := http.ParseTime(response.Header.Get("Date"))
	if modifiedErr != nil || nowErr != nil || now.Sub(modified) < time.Minute {
		return ""
	}
	return response.Header.Get("Last-Modified")
}

// request makes the response's body the one that is being read.
func (d *download) request(header http.Header) (*http.Response, error) {
	response, err := d.client.Get(d.ctx, d.address, header)
	if err != nil {
		return nil, err
	}
	d.body = response.Body
	return response, nil
}

// resume asks for the rest of the file. Without a validator it asks for all of it, and compares the start.
func (d *download) resume() error {
	header := http.Header{}
	if d.validator != "" {
		header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
		header.Set("If-Range", d.validator)
	}
	response, err := d.request(header) //nolint:bodyclose // closed by Close
	if err != nil {
		return err
	}
	if d.validator != "" && validatorOf(response) != d.validator {
		return errChanged
	}
	if response.StatusCode != http.StatusPartialContent {
		return d.skipReceived(response.ContentLength)
	}
	var first, last, size int64
	_, err = fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	if err != nil || first != d.offset || last != size-1 {
		return errors.New("the server resumed at the wrong place; download the file and ingest that")
	}
	if d.size >= 0 && size != d.size {
		return errChanged
	}
	return nil
}

// skipReceived reads a whole file's response up to where the last one broke, and wants the same bytes again.
func (d *download) skipReceived(size int64) error {
	if d.size >= 0 && size >= 0 && size != d.size {
		return errChanged
	}
	again := xxh3.New()
	_, err := io.CopyN(again, d.body, d.offset)
	switch {
	case errors.Is(err, io.EOF):
		return errChanged
	case err != nil:
		_ = d.Close() // so that the next read fails, and tries again
	case again.Sum128() != d.received.Sum128():
		return errChanged
	}
	return nil
}

func (d *download) Read(p []byte) (int, error) {
	for d.failed == nil {
		n, err := d.body.Read(p)
		if n > 0 {
			_, _ = d.received.Write(p[:n]) // a hash takes every write
			d.offset += int64(n)
			d.failures = 0
			return n, nil
		}
		if err == nil || errors.Is(err, io.EOF) {
			return 0, err
		}
		d.failed = d.reconnect(err)
	}
	return 0, d.failed
}

// reconnect pauses after a read that failed, and resumes.
func (d *download) reconnect(cause error) error {
	d.failures++
	if d.failures > retries {
		return fmt.Errorf("the transfer broke at byte %d and would not resume: %w", d.offset, cause)
	}
	_ = d.Close() // it is broken already
	// A transfer that broke is no sign of a busy server, so the pause begins shorter than that of a failed request.
	pause := (firstWait / 2) << (d.failures - 1)
	if err := sleep(d.ctx, pause); err != nil {
		return err
	}
	if err := d.resume(); err != nil {
		return fmt.Errorf("the transfer broke at byte %d: %w", d.offset, err)
	}
	return nil
}

func (d *download) Close() error { return d.body.Close() }
