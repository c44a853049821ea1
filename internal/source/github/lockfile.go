package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// rememberedCommits is how many commits' lockfiles are kept. Runs come in order of time, so a commit's are together.
const rememberedCommits = 64

// lockfiles fetches each commit's Cargo.lock once.
type lockfiles struct {
	lock     sync.Mutex
	byCommit map[string]func() ([]byte, error)
	order    []string
}

// lockfileAt returns the Cargo.lock at the root of a commit, or nil if the commit has none.
func (f *fetcher) lockfileAt(ctx context.Context, commit string) ([]byte, error) {
	l := &f.lockfiles
	l.lock.Lock()
	if commit == "" {
		l.lock.Unlock()
		return nil, nil
	}
	get := l.byCommit[commit]
	if get == nil {
		get = sync.OnceValues(func() ([]byte, error) { return f.downloadLockfile(ctx, commit) })
		l.byCommit[commit] = get
		l.order = append(l.order, commit)
	}
	if len(l.order) > rememberedCommits {
		delete(l.byCommit, l.order[0])
		l.order = l.order[1:]
	}
	l.lock.Unlock()
	return get()
}

func (f *fetcher) downloadLockfile(ctx context.Context, commit string) ([]byte, error) {
	c := f.client
	address := fmt.Sprintf("repos/%s/%s/contents/Cargo.lock?ref=%s", c.owner, c.name, url.QueryEscape(commit))
	request, err := c.api.NewRequest(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.github.raw+json") // the JSON form stops at 1 MB
	response, err := c.api.BareDo(request)
	err = c.explain(err, "contents")
	switch {
	case errors.Is(err, errNotFound), errors.Is(err, errGone): // many libraries commit none
		return nil, nil
	case err != nil:
		return nil, err
	}
	defer response.Body.Close()
	text, err := readUpTo(response.Body, f.options.MaxLockfileSize)
	switch {
	case errors.Is(err, errTooLarge):
		return nil, fmt.Errorf("%w; raise --max-lockfile-size to take it", err)
	case err != nil:
		return nil, err
	case strings.HasPrefix(http.DetectContentType(text), "text/html"):
		return nil, errors.New("a web page came in its place; check any proxy or firewall")
	}
	return text, nil
}
