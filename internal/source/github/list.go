package github

import (
	"context"
	"errors"
	"fmt"
	"time"

	api "github.com/google/go-github/v93/github"
)

const (
	runsPerPage = 100
	// jobsPerPage is less, since a large run's jobs give a lasting 502 at 100 a page.
	jobsPerPage = 30
	// longestList is where GitHub cuts a filtered list of runs.
	longestList = 1000
)

// repository returns the repository's present name and its default branch.
func (c *client) repository(ctx context.Context) (*api.Repository, error) {
	found, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
	err = c.explain(err, "contents")
	if errors.Is(err, errNotFound) {
		return nil, fmt.Errorf("GitHub has no such repository, or hides it from the token from %s; "+
			"check the name, and that the token may read it", c.tokenSource)
	}
	return found, err
}

// runLister lists the workflow runs of a branch, newest first, a page at a time.
type runLister struct {
	client   *client
	workflow string
	since    time.Time

	query  api.ListWorkflowRunsOptions
	listed int // under this query
	seen   map[int64]bool
	oldest time.Time
	total  int // as GitHub counts them, which stops at some thousands
	ended  bool
}

func newRunLister(c *client, branch string, selection Selection) *runLister {
	l := &runLister{client: c, workflow: selection.Workflow, since: selection.Since, seen: map[int64]bool{}}
	l.query.Branch = branch
	l.query.ExcludePullRequests = true // this drops only a field of each run
	l.query.PerPage = runsPerPage
	if !l.since.IsZero() {
		l.query.Created = ">=" + searchTime(l.since)
	}
	return l
}

func searchTime(moment time.Time) string { return moment.UTC().Format(time.RFC3339) }

// next returns the runs of the next page that no earlier page had.
func (l *runLister) next(ctx context.Context) ([]*api.WorkflowRun, error) {
	page, nextPage, err := l.request(ctx)
	if err != nil {
		return nil, err
	}
	var fresh []*api.WorkflowRun
	for _, r := range page.WorkflowRuns {
		if !l.seen[r.GetID()] {
			l.seen[r.GetID()] = true
			l.oldest = r.GetCreatedAt().Time
			fresh = append(fresh, r)
		}
	}
	l.total = max(l.total, page.GetTotalCount(), len(l.seen))
	l.listed += len(page.WorkflowRuns)
	l.query.Page = nextPage
	switch {
	case l.listed >= longestList:
		l.startOlderList()
	case nextPage == 0 || len(page.WorkflowRuns) == 0:
		l.ended = true
	}
	return fresh, nil
}

// startOlderList gets past the end of a list by asking for the runs from its oldest on back.
func (l *runLister) startOlderList() {
	created := "<=" + searchTime(l.oldest)
	if !l.since.IsZero() {
		created = searchTime(l.since) + ".." + searchTime(l.oldest)
	}
	l.ended = created == l.query.Created // a whole list of runs from one second
	l.query.Created = created
	l.query.Page = 0
	l.listed = 0
}

func (l *runLister) request(ctx context.Context) (page *api.WorkflowRuns, nextPage int, err error) {
	c := l.client
	var response *api.Response
	if l.workflow == "" {
		page, response, err = c.api.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.name, &l.query)
	} else {
		page, response, err = c.api.Actions.ListWorkflowRunsByFileName(ctx, c.owner, c.name, l.workflow, &l.query)
	}
	err = c.explain(err, "actions")
	switch {
	case errors.Is(err, errNotFound) && l.workflow != "":
		return nil, 0, fmt.Errorf("it has no workflow %q; give --workflow the name of a file in .github/workflows",
			l.workflow)
	case err != nil:
		return nil, 0, fmt.Errorf("its workflow runs cannot be listed: %w", err)
	case page == nil || page.TotalCount == nil && page.WorkflowRuns == nil:
		return nil, 0, errNoList
	}
	return page, response.NextPage, nil
}

// errNoList is an answer that parses, but must not be taken for an empty list.
var errNoList = errors.New("the answer holds no list; check GITHUB_API_URL and any proxy")

// jobs returns the jobs of every attempt at a run.
func (c *client) jobs(ctx context.Context, runID int64) ([]*api.WorkflowJob, error) {
	query := &api.ListWorkflowJobsOptions{Filter: "all"}
	query.PerPage = jobsPerPage
	var all []*api.WorkflowJob
	for {
		page, response, err := c.api.Actions.ListWorkflowJobs(ctx, c.owner, c.name, runID, query)
		if err != nil {
			return nil, c.explain(err, "actions")
		}
		if page == nil || page.TotalCount == nil && page.Jobs == nil {
			return nil, errNoList
		}
		all = append(all, page.Jobs...)
		if response.NextPage == 0 {
			return all, nil
		}
		query.Page = response.NextPage
	}
}
