// Package fetch reads over HTTP, with retries, back-off and resumption. It is the only
// way onto the network besides Trino's client, and no secret leaves it in an error.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// ErrNotFound is a URL with nothing behind it. S3 answers 403 for that, and registries 410 or 451.
var ErrNotFound = errors.New("not found")

const (
	retries   = 4
	firstWait = 250 * time.Millisecond
	patience  = time.Minute // for a server that sends nothing
)

// Client fetches URLs. It is safe for concurrent use.
type Client struct{ http *retryablehttp.Client }

// NewClient returns a client that honours the usual proxy variables.
func NewClient() *Client {
	c := retryablehttp.NewClient()
	c.Logger, c.RetryMax, c.RetryWaitMin = nil, retries, firstWait
	c.ErrorHandler = retryablehttp.PassthroughErrorHandler
	if transport, ok := c.HTTPClient.Transport.(*http.Transport); ok {
		// Offsets must count the bytes as stored, for a transfer to resume.
		transport.DisableCompression, transport.ResponseHeaderTimeout = true, patience
	}
	return &Client{c}
}

// IsURL reports whether a source is to be fetched.
func IsURL(source string) bool {
	lower := strings.ToLower(source)
	return strings.HasPrefix(lower, "http://") || strings.HasPrefix(lower, "https://")
}

// Redact returns a URL without its user, password and query, any of which may be a secret.
func Redact(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		scheme, rest = "", address
	}
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return scheme + "://" + u.Host + u.EscapedPath()
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], "?")
	return strings.TrimPrefix(scheme+"://"+rest, "://")
}

// Join appends an escaped path to a URL, keeping its credentials and query.
func Join(address, path string) string {
	base, query, queried := strings.Cut(address, "?")
	if queried {
		query = "?" + query
	}
	return strings.TrimSuffix(base, "/") + "/" + path + query
}

// Get makes one request. It returns a response only for a status of 200, 206 or 304.
func (c *Client) Get(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("this is not a valid URL; percent-encode any special characters in it")
	}
	maps.Copy(request.Header, header)
	request.Header.Set("User-Agent", "depgraph")
	response, err := c.http.Do(request)
	if err != nil {
		if response != nil {
			_ = response.Body.Close()
		}
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // the wrapper quotes the URL
		}
		return nil, fmt.Errorf("%w; check the address and the network", err)
	}
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent, http.StatusNotModified:
		return response, nil
	case http.StatusNotFound, http.StatusForbidden, http.StatusGone, http.StatusUnavailableForLegalReasons:
		err = fmt.Errorf("%w (%s); check the address", ErrNotFound, response.Status)
	case http.StatusUnauthorized:
		err = fmt.Errorf("the server answered %s; put credentials in the URL, as in https://USER:TOKEN@HOST/", response.Status)
	default:
		err = fmt.Errorf("the server answered %s; try again later", response.Status)
	}
	return nil, errors.Join(err, response.Body.Close())
}

// Open streams a URL. When the transfer breaks, reading goes on from where it stopped.
func (c *Client) Open(ctx context.Context, address string) (io.ReadCloser, error) {
	d := &download{ctx: ctx, client: c, address: address}
	if err := d.connect(); err != nil {
		return nil, err
	}
	return d, nil
}

type download struct {
	ctx       context.Context // Read carries none
	client    *Client
	address   string
	body      io.ReadCloser
	abort     context.CancelFunc
	offset    int64
	validator string // tells whether the file has changed meanwhile
	failures  int    // since the last byte arrived
}

func (d *download) connect() error {
	header := http.Header{}
	if d.offset > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
	}
	ctx, abort := context.WithCancel(d.ctx)
	response, err := d.client.Get(ctx, d.address, header) //nolint:bodyclose // closed by Close
	if err != nil {
		abort()
		return err
	}
	d.body, d.abort = response.Body, abort
	validator := cmp.Or(response.Header.Get("ETag"), response.Header.Get("Last-Modified"))
	switch {
	case d.offset == 0:
		d.validator = validator
	case validator != d.validator:
		return errors.New("the file changed on the server during the transfer; run the same command again")
	case response.StatusCode != http.StatusPartialContent: // the server cannot resume
		_, err = io.CopyN(io.Discard, d.body, d.offset)
	case !strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.offset)):
		return errors.New("the server resumed at the wrong place; download the file and ingest that")
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (d *download) Read(p []byte) (int, error) {
	for {
		stalled := time.AfterFunc(patience, d.abort)
		n, err := d.body.Read(p)
		stalled.Stop()
		if d.offset += int64(n); n > 0 {
			d.failures = 0
			return n, nil
		}
		if err == nil || errors.Is(err, io.EOF) {
			return 0, err
		}
		if d.failures++; d.failures > retries {
			return 0, fmt.Errorf("the transfer broke at byte %d and would not resume: %w", d.offset, err)
		}
		_ = d.Close() // it is broken already
		select {
		case <-d.ctx.Done():
			return 0, d.ctx.Err()
		case <-time.After(firstWait << d.failures / 4):
		}
		if err := d.connect(); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, fmt.Errorf("the transfer broke at byte %d: %w", d.offset, err)
		}
	}
}

func (d *download) Close() error {
	defer d.abort()
	return d.body.Close()
}
