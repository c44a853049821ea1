package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"depgraph/internal/fetch"
)

// waits has GitHub's rule for a secondary limit that names no time: a minute, growing. Tests shorten it.
var waits = fetch.Waits{Longest: 5 * time.Minute, Unstated: time.Minute}

// These are what the API can answer, apart from what was asked for. Only errGone is for good.
var (
	errGone     = errors.New("GitHub no longer has it")
	errNotFound = errors.New("GitHub does not find it")
	errBadToken = errors.New("GitHub refused the token")
)

// client makes the requests about one repository.
type client struct {
	api         *api.Client
	host        string // of the API, with any port
	owner, name string
	tokenSource string
}

func newClient(account Account, owner, name string) (*client, error) {
	base := strings.TrimSuffix(account.API, "/") + "/"
	github, err := api.NewClient(
		api.WithTransport(fetch.NewTransport(waits)),
		api.WithURLs(&base, &base),
		api.WithAuthToken(account.Token), // it goes to the API's own host and port alone
		api.WithUserAgent("depgraph"),
		api.WithRateLimitRedirectionalEndpoints(), // so that a refused log has an error that says why
	)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(base)
	if err != nil {
		return nil, err
	}
	return &client{api: github, host: address.Host, owner: owner, name: name, tokenSource: account.TokenSource}, nil
}

// explain turns an error of go-github into one of this package's, with its remedy.
// The permission is the one that the request needs, as a workflow names it.
func (c *client) explain(err error, permission string) error {
	if err == nil {
		return nil
	}
	if limit, limited := errors.AsType[*fetch.LimitError](err); limited {
		return fmt.Errorf("%w, or ask for less with --since or --workflow", limit)
	}
	if failed, isNetwork := errors.AsType[*url.Error](err); isNetwork {
		return fmt.Errorf("GitHub's API did not answer: %w; check the network and GITHUB_API_URL", failed.Err)
	}
	refusal, refused := errors.AsType[*api.ErrorResponse](err)
	if !refused {
		return fmt.Errorf("the answer is not one of GitHub's API (%w); check GITHUB_API_URL and any proxy", err)
	}
	response := refusal.Response
	if response.Request.URL.Host != c.host {
		return fmt.Errorf("the API sent the request on to %s, which gets no token and answered %s; check GITHUB_API_URL",
			response.Request.URL.Host, response.Status)
	}
	switch response.StatusCode {
	case http.StatusGone:
		return errGone
	case http.StatusNotFound:
		return errNotFound
	case http.StatusUnauthorized:
		return fmt.Errorf("%w from %s, which may have expired; put a new one there", errBadToken, c.tokenSource)
	case http.StatusForbidden:
		return fmt.Errorf("GitHub does not let the token from %s read this (%s); give it the permission `%s: read`",
			c.tokenSource, refusal.Message, permission)
	}
	return fmt.Errorf("GitHub answered %s (%s); run the same command again later", response.Status, refusal.Message)
}
