package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"

	api "github.com/google/go-github/v93/github"

	"depgraph/internal/fetch"
)

// mostRedirects is within the API, as for a repository that was renamed.
const mostRedirects = 3

var errTooLarge = errors.New("it is too large")

// locator asks the API for the address of a log or a zip.
type locator func() (*url.URL, *api.Response, error)

// download asks the API where a file is, and has it read from there. The address is signed, and
// is on another host, so it is opened by a client that has never seen the token.
func (f *fetcher) download(ctx context.Context, locate locator, read func(io.Reader) error) error {
	const tries = 2 // the signature lasts a minute, which a wait or a broken transfer can use up
	for try := 1; ; try++ {
		address, _, err := locate()
		if err != nil {
			return f.client.explain(err, "actions")
		}
		body, err := f.storage.Open(ctx, address.String())
		if err == nil {
			err = read(body)
			_ = body.Close() // it was only read
		}
		switch {
		case err == nil, errors.Is(err, errTooLarge):
			return err
		case errors.Is(err, fetch.ErrForbidden) && try < tries:
		case errors.Is(err, fetch.ErrForbidden):
			return fmt.Errorf("%s, where GitHub stores it, answered 403 Forbidden; "+
				"let any firewall or proxy pass that host", address.Host)
		case errors.Is(err, fetch.ErrNotFound):
			return fmt.Errorf("%w at %s", errNotFound, address.Host)
		default:
			return fmt.Errorf("%s, where GitHub stores it, did not give it: %w", address.Host, err)
		}
	}
}

// jobLog downloads one job's log.
func (f *fetcher) jobLog(ctx context.Context, job *api.WorkflowJob) (text []byte, err error) {
	c := f.client
	locate := func() (*url.URL, *api.Response, error) {
		return c.api.Actions.GetWorkflowJobLogs(ctx, c.owner, c.name, job.GetID(), mostRedirects)
	}
	err = f.download(ctx, locate, func(body io.Reader) error {
		text, err = readUpTo(body, f.options.MaxLogSize)
		return err
	})
	return text, err
}

func readUpTo(r io.Reader, most int64) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, most+1))
	if int64(len(text)) > most {
		return nil, errTooLarge
	}
	return text, err
}
