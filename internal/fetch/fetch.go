// Package fetch reads over HTTP, with retries, back-off and resumption. No secret leaves it in an error, or goes to
// the target of a redirect, and it never waits long without saying why.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

var (
	// ErrNotFound is a URL with nothing behind it. S3 answers 403 for that, and registries 410 or 451.
	ErrNotFound = errors.New("not found")
	// ErrForbidden comes with ErrNotFound for a 403, which may as well be a firewall's or a lapsed signature's.
	ErrForbidden = errors.New("not allowed")
)

const (
	retries   = 4
	firstWait = 250 * time.Millisecond
)

// Client fetches URLs. It is safe for concurrent use.
type Client struct{ http *retryablehttp.Client }

// NewClient returns a client that honours the usual proxy variables.
func NewClient() *Client {
	client, transport := newRetrying(Waits{Longest: 2 * time.Minute, Unstated: time.Second})
	transport.DisableCompression = true // offsets must count the bytes as stored, for a transfer to resume
	return &Client{http: client}
}

// NewTransport returns the retries and waits of a Client, for another library's GET requests.
// It leaves redirects to that library, which knows the hosts that may see its credentials.
func NewTransport(waits Waits) http.RoundTripper {
	client, _ := newRetrying(waits)
	client.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &retryablehttp.RoundTripper{Client: client}
}

// newRetrying returns a client, and the transport at the bottom of it.
func newRetrying(waits Waits) (*retryablehttp.Client, *http.Transport) {
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.RetryMax = retries
	client.RetryWaitMin = firstWait
	client.CheckRetry = shouldRetry
	client.ErrorHandler = lastAnswer
	transport := client.HTTPClient.Transport.(*http.Transport)
	client.HTTPClient.Transport = noReferer{&limiter{next: watchdog{transport}, waits: waits}}
	return client, transport
}

// shouldRetry leaves rate limits to the limiter, which has tried again already.
func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if _, limited := errors.AsType[*LimitError](err); limited {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

// lastAnswer returns the last response when the retries are used up, since it says what was wrong.
func lastAnswer(response *http.Response, err error, _ int) (*http.Response, error) {
	if response != nil && response.StatusCode >= http.StatusBadRequest {
		return response, nil
	}
	return nil, err
}

// noReferer drops the header in which net/http tells the target of a redirect the last URL, with its query.
type noReferer struct{ next http.RoundTripper }

func (n noReferer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("Referer")
	return n.next.RoundTrip(request)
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
	if limit, limited := errors.AsType[*LimitError](err); limited {
		return nil, limit
	}
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // the wrapper quotes the URL
		}
		return nil, fmt.Errorf("%w; check the address and the network", err)
	}
	if err := refusal(response); err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	return response, nil
}

// refusal explains a response that does not bring what was asked for.
func refusal(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent, http.StatusNotModified:
		return nil
	case http.StatusNotFound, http.StatusGone, http.StatusUnavailableForLegalReasons:
		return fmt.Errorf("%w (%s); check the address", ErrNotFound, response.Status)
	case http.StatusForbidden:
		return fmt.Errorf("%w, or %w (%s); check the address and credentials", ErrNotFound, ErrForbidden, response.Status)
	case http.StatusUnauthorized:
		const remedy = "put credentials in the URL, as in https://USER:TOKEN@HOST/"
		return fmt.Errorf("the server answered %s; %s", response.Status, remedy)
	}
	return fmt.Errorf("the server answered %s; try again later", response.Status)
}
