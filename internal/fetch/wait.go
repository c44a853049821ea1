package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// These say how long a server may send nothing. Tests shorten them.
var (
	longSilence = 10 * time.Second // before that is reported
	patience    = time.Minute      // before the request fails
)

// WaitFunc is told what a request is waiting for. The address has no secrets. Any goroutine may call it.
type WaitFunc func(address, reason string)

type waitKey struct{}

// OnWait returns a context whose requests, by any Client, report their waits.
func OnWait(ctx context.Context, report WaitFunc) context.Context {
	return context.WithValue(ctx, waitKey{}, report)
}

func reportWait(ctx context.Context, address, reason string) {
	if report, ok := ctx.Value(waitKey{}).(WaitFunc); ok {
		report(Redact(address), reason)
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// watchdog reports a server that is silent, before its headers or in its body, and in the end gives up on it.
type watchdog struct{ next http.RoundTripper }

func (w watchdog) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, abort := context.WithCancelCause(request.Context())
	body := &watchedBody{ctx: ctx, abort: abort, address: request.URL.String()}
	defer body.watch()()
	response, err := w.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		abort(err)
		return nil, context.Cause(ctx)
	}
	body.ReadCloser = response.Body
	response.Body = body
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	ctx     context.Context // Read carries none
	abort   context.CancelCauseFunc
	address string
}

// watch times a silence, until the function that it returns is called.
func (b *watchedBody) watch() (stop func()) {
	silence, most := longSilence, patience
	report := time.AfterFunc(silence, func() {
		reportWait(b.ctx, b.address, fmt.Sprintf("the server has sent nothing for %s; waiting up to %s for it", silence, most))
	})
	giveUp := time.AfterFunc(most, func() { b.abort(os.ErrDeadlineExceeded) })
	return func() {
		report.Stop()
		giveUp.Stop()
	}
}

func (b *watchedBody) Read(p []byte) (int, error) {
	defer b.watch()()
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.abort(nil)
	return b.ReadCloser.Close()
}
