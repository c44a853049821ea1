package github

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	api "github.com/google/go-github/v93/github"
)

const madeUpToken = "made-up-token-for-tests"

var lastNight = time.Date(2026, time.June, 30, 3, 0, 0, 0, time.UTC)

// standIn imitates GitHub's API for the repository acme/app, and on a second port the storage of its logs.
type standIn struct {
	t            *testing.T
	api, storage *httptest.Server

	lock      sync.Mutex
	runs      []*standInRun // newest first
	requests  []string      // to the API
	zipFiller string        // stands for a slash or a colon in a zip
	// intercept may answer a request to either server in its place.
	intercept func(w http.ResponseWriter, r *http.Request) bool
}

type standInRun struct {
	*api.WorkflowRun
	jobs    []*api.WorkflowJob
	expired bool
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{t: t}
	const repository = "GET /repos/acme/app"
	routes := http.NewServeMux()
	routes.HandleFunc(repository, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string]string{"full_name": "acme/app", "default_branch": "trunk"})
	})
	routes.Handle("GET /repos/acme/old-name", http.RedirectHandler("/repos/acme/app", http.StatusMovedPermanently))
	routes.HandleFunc(repository+"/actions/runs", s.listRuns)
	routes.HandleFunc(repository+"/actions/workflows/ci.yml/runs", s.listRuns)
	routes.HandleFunc(repository+"/actions/runs/{run}/jobs", s.listJobs)
	routes.HandleFunc(repository+"/actions/runs/{run}/attempts/{attempt}/logs", s.redirect)
	routes.HandleFunc(repository+"/actions/jobs/{job}/logs", s.redirect)
	routes.HandleFunc(repository+"/contents/Cargo.lock", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("ref") == "unlocked" || !strings.Contains(r.Header.Get("Accept"), "raw") {
			refuse(w, http.StatusNotFound, "Not Found")
			return
		}
		_, _ = fmt.Fprint(w, "lockfile of ", r.FormValue("ref"))
	})
	s.api = s.serve(func(w http.ResponseWriter, r *http.Request) {
		s.requests = append(s.requests, strings.TrimPrefix(r.URL.Path, "/repos/acme/app"))
		if r.Header.Get("Authorization") != "Bearer "+madeUpToken {
			refuse(w, http.StatusUnauthorized, "Bad credentials")
			return
		}
		routes.ServeHTTP(w, r)
	})
	s.storage = s.serve(s.download)

	t.Setenv("GITHUB_API_URL", s.api.URL)
	t.Setenv("GH_TOKEN", madeUpToken)
	for _, variable := range []string{"GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"} {
		t.Setenv(variable, "")
	}
	// Neither this machine's gh nor its settings may be asked.
	t.Setenv("GH_PATH", filepath.Join(t.TempDir(), "no-gh"))
	t.Setenv("GH_CONFIG_DIR", t.TempDir())
	return s
}

func (s *standIn) serve(handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.lock.Lock()
		defer s.lock.Unlock()
		if s.intercept == nil || !s.intercept(w, r) {
			handle(w, r)
		}
	}))
	s.t.Cleanup(server.Close)
	return server
}

func reply(w http.ResponseWriter, status int, body any) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}

// add makes a run that is an hour older than the last one made, with jobs that have ended.
func (s *standIn) add(jobs ...string) *standInRun {
	created := lastNight.Add(-time.Duration(len(s.runs)) * time.Hour)
	r := &standInRun{WorkflowRun: &api.WorkflowRun{
		ID: new(int64(len(s.runs) + 1)), RunAttempt: new(0), Event: new("schedule"), Status: new("completed"),
		HeadBranch: new("trunk"), HeadSHA: new("c1"), Path: new(".github/workflows/ci.yml"),
		CreatedAt:  &api.Timestamp{Time: created},
		HeadCommit: &api.HeadCommit{Author: &api.CommitAuthor{Name: new("updater[bot]")}},
	}}
	r.attempt(jobs...)
	s.runs = append(s.runs, r)
	return r
}

// attempt runs jobs again. A job's id is the run's followed by three digits.
func (r *standInRun) attempt(jobs ...string) {
	*r.RunAttempt++
	started := &api.Timestamp{Time: r.CreatedAt.Add(time.Duration(*r.RunAttempt) * time.Minute)}
	for _, name := range jobs {
		id := *r.ID*1000 + int64(len(r.jobs))
		r.jobs = append(r.jobs, &api.WorkflowJob{
			ID: &id, Name: &name, RunAttempt: new(int64(*r.RunAttempt)), Status: new("completed"),
			StartedAt: started, CompletedAt: started, Steps: []*api.TaskStep{{}},
			HTMLURL: new(fmt.Sprint("https://github.example/job/", id)),
		})
	}
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// page answers with one page of a list, which GitHub cuts at 1,000.
func page[T any](w http.ResponseWriter, r *http.Request, key string, all []T) {
	size, at := int(number(r.FormValue("per_page"))), max(int(number(r.FormValue("page"))), 1)
	reachable := all[:min(len(all), 1000)]
	if at*size < len(reachable) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, at+1))
	}
	rows := reachable[min((at-1)*size, len(reachable)):min(at*size, len(reachable))]
	reply(w, http.StatusOK, map[string]any{"total_count": len(all), key: rows})
}

func (s *standIn) listRuns(w http.ResponseWriter, r *http.Request) {
	from, to, _ := strings.Cut(strings.NewReplacer("<=", "..", ">=", "").Replace(r.FormValue("created")), "..")
	var runs []*api.WorkflowRun
	for _, one := range s.runs {
		created := searchTime(one.CreatedAt.Time)
		inTime := created >= from && (to == "" || created <= to)
		inWorkflow := !strings.Contains(r.URL.Path, "ci.yml") || strings.HasSuffix(*one.Path, "/ci.yml")
		if inTime && inWorkflow && *one.HeadBranch == r.FormValue("branch") {
			runs = append(runs, one.WorkflowRun)
		}
	}
	page(w, r, "workflow_runs", runs)
}

func (s *standIn) listJobs(w http.ResponseWriter, r *http.Request) {
	one := s.runs[number(r.PathValue("run"))-1]
	if min(len(one.jobs), int(number(r.FormValue("per_page")))) > 30 {
		refuse(w, http.StatusBadGateway, "Server Error")
		return
	}
	page(w, r, "jobs", slices.DeleteFunc(slices.Clone(one.jobs), func(job *api.WorkflowJob) bool {
		return r.FormValue("filter") != "all" && int(*job.RunAttempt) != *one.RunAttempt
	}))
}

func (s *standIn) redirect(w http.ResponseWriter, r *http.Request) {
	runID := number(r.PathValue("run")) + number(r.PathValue("job"))/1000
	if s.runs[runID-1].expired {
		refuse(w, http.StatusGone, "Gone")
		return
	}
	query := fmt.Sprintf("run=%d&attempt=%s&job=%s", runID, r.PathValue("attempt"), r.PathValue("job"))
	http.Redirect(w, r, s.storage.URL+"/logs?sig=made-up-signature&"+query, http.StatusFound)
}

func (s *standIn) download(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("the token reached the storage")
	}
	if r.URL.Path != "/logs" {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	if r.FormValue("job") != "" {
		_, _ = fmt.Fprint(w, "log ", r.FormValue("job"))
		return
	}
	archive := zip.NewWriter(w)
	for i, job := range s.runs[number(r.FormValue("run"))-1].jobs {
		if *job.RunAttempt == number(r.FormValue("attempt")) && *job.Name != "not zipped" {
			name := strings.NewReplacer("/", s.zipFiller, ":", s.zipFiller).Replace(*job.Name)
			_, _ = archive.Create(name + "/1_Set up job.txt")
			member, _ := archive.Create(fmt.Sprintf("%d_%s.txt", i, name[:min(len(name), 90)]))
			_, _ = fmt.Fprint(member, "log ", *job.ID)
		}
	}
	_ = archive.Close()
}

// count returns how many requests to the API have had some text in their path.
func (s *standIn) count(text string) int {
	return len(slices.DeleteFunc(slices.Clone(s.requests), func(path string) bool { return !strings.Contains(path, text) }))
}
