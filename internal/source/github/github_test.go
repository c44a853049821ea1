package github

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"depgraph/internal/fetch"
	"depgraph/internal/run"
)

// memory is a receiver that remembers from one fetch to the next.
type memory struct {
	t           *testing.T
	logs        map[int64]Log
	runs        map[int64]Run
	notices     []string
	missed      []string
	waits       atomic.Pointer[string] // the last that was announced
	done, total int
}

func newMemory(t *testing.T) *memory {
	return &memory{t: t, logs: map[int64]Log{}, runs: map[int64]Run{}}
}

func (m *memory) HasRun(id int64) (Run, bool) { return m.runs[id], m.runs[id].ID != 0 }
func (m *memory) HasJob(id int64) bool        { return m.logs[id].JobID != 0 && !m.logs[id].LacksLockfile }
func (m *memory) Finished(r Run)              { m.runs[r.ID] = r }
func (m *memory) Progress(done, total int)    { m.done, m.total = done, total }
func (m *memory) Notify(message string)       { m.notices = append(m.notices, message) }

func (m *memory) Missed(what string, cause error) {
	m.missed = append(m.missed, fmt.Sprint(what, ": ", cause))
}

func (m *memory) Log(log Log) {
	if m.HasJob(log.JobID) || string(log.Text) != fmt.Sprint("log ", log.JobID) {
		m.t.Errorf("job %d came twice, or with the text %q", log.JobID, log.Text)
	}
	m.logs[log.JobID] = log
}

func (m *memory) try(source string, selection Selection) (Counts, error) {
	account, err := FindAccount()
	if err != nil {
		return Counts{}, err
	}
	options := Options{Account: account, Selection: selection, MaxLogSize: 20, MaxLockfileSize: 20}
	ctx := fetch.OnWait(m.t.Context(), func(_, reason string) { m.waits.Store(&reason) })
	m.missed = nil
	return Fetch(ctx, source, options, m)
}

// fetch must succeed, with these counts and, with those of earlier fetches, these jobs.
func (m *memory) fetch(selection Selection, want Counts, jobs ...int64) {
	m.t.Helper()
	got, err := m.try("github:acme/app", selection)
	if err != nil || got != want || len(m.missed) > 0 {
		m.t.Fatalf("%+v, %v, %q", got, err, m.missed)
	}
	diff := cmp.Diff(jobs, slices.Sorted(maps.Keys(m.logs)))
	if diff != "" {
		m.t.Fatalf("jobs (-want +got):\n%s", diff)
	}
}

func TestEachJobAndAttemptComesWithItsOrigin(t *testing.T) {
	s := newStandIn(t)
	s.add("test", "lint").attempt("test")
	s.add("test").HeadSHA = new("unlocked")
	s.add("test").Event = new("pull_request")
	s.add("test").HeadBranch = new("idea")
	s.add("test", "deploy").jobs[1].Conclusion = new("skipped")
	m := newMemory(t)
	m.fetch(Selection{}, Counts{PullRequests: 1}, 1000, 1001, 1002, 2000, 5000)

	want := Log{RunID: 1, JobID: 1002, Text: []byte("log 1002"), Lockfile: []byte("lockfile of c1"), Provenance: run.Provenance{
		StartedAt: lastNight.Add(2 * time.Minute), Job: "test", Attempt: 2, Repository: "acme/app", Commit: "c1",
		Branch: "trunk", URL: "https://github.example/job/1002", Workflow: "ci.yml", Author: "updater[bot]",
	}}
	diff := cmp.Diff(want, m.logs[1002])
	if diff != "" || m.logs[2000].Lockfile != nil {
		t.Errorf("%s%q", diff, m.logs[2000].Lockfile)
	}
	if s.count("Cargo.lock") != 2 || m.done != 4 || m.total != 4 {
		t.Errorf("%d requests for lockfiles, progress %d of %d", s.count("Cargo.lock"), m.done, m.total)
	}
}

func TestSelection(t *testing.T) {
	s := newStandIn(t)
	s.add("test").Path = new(".github/workflows/docs.yml")
	s.add("test").HeadBranch = new("release")
	s.add("test")
	s.add("test")
	newMemory(t).fetch(Selection{Branch: "release"}, Counts{}, 2000)
	newMemory(t).fetch(Selection{Workflow: "ci.yml"}, Counts{}, 3000, 4000)
	newMemory(t).fetch(Selection{Since: lastNight.Add(-2 * time.Hour)}, Counts{}, 1000, 3000)

	m := newMemory(t)
	m.fetch(Selection{Branch: "typo"}, Counts{})
	if len(m.notices) != 1 || !strings.Contains(m.notices[0], "check --branch") {
		t.Error(m.notices)
	}
}

func TestAnAttemptCostsOneRequestWhereItsZipIsClear(t *testing.T) {
	for _, filler := range []string{"_", ""} {
		s := newStandIn(t)
		s.zipFiller = filler
		long := strings.Repeat("x", 95)
		s.add("ci / test: all", "lint", long, "not zipped", "a/b", "a"+filler+"b")
		newMemory(t).fetch(Selection{}, Counts{}, 1000, 1001, 1002, 1003, 1004, 1005)
		if s.count("/attempts/") != 1 || s.count("/actions/jobs/") != 3 {
			t.Error(s.requests)
		}
	}
}

func TestOnlyWhatIsNewIsFetched(t *testing.T) {
	s := newStandIn(t)
	running := s.add("test", "summary")
	running.Status, running.jobs[1].Status = new("in_progress"), new("in_progress")
	old := s.add("test", "lint")
	m := newMemory(t)
	m.fetch(Selection{}, Counts{Unfinished: 1}, 1000, 2000, 2001)

	running.Status, running.jobs[1].Status = new("completed"), new("completed")
	old.attempt("test", "lint")
	old.jobs[3].StartedAt = old.jobs[1].StartedAt // listed again, but not run again
	m.fetch(Selection{}, Counts{}, 1000, 1001, 2000, 2001, 2002)

	s.requests = nil
	m.fetch(Selection{}, Counts{Known: 2}, 1000, 1001, 2000, 2001, 2002)
	if len(s.requests) != 2 {
		t.Error(s.requests)
	}
}

func TestListsAreFollowedPastTheirEnd(t *testing.T) {
	s := newStandIn(t)
	for range 2100 {
		s.add().Conclusion = new("skipped")
	}
	s.add(slices.Repeat([]string{"shard"}, 101)...)
	s.add("too old")
	for _, since := range []time.Time{{}, s.runs[2100].CreatedAt.Time} {
		m := newMemory(t)
		_, err := m.try("github:acme/app", Selection{Since: since})
		if err != nil || m.HasJob(2102000) != since.IsZero() || !m.HasJob(2101100) {
			t.Errorf("since %s: %d logs, %v", since, len(m.logs), err)
		}
	}
}

func TestDeletedLogsHideNoOlderOnes(t *testing.T) {
	s := newStandIn(t)
	for range 50 {
		s.add("test", "lint").expired = true
	}
	s.add("test")
	m := newMemory(t)
	m.fetch(Selection{}, Counts{Expired: 100}, 51000)
	m.fetch(Selection{}, Counts{Known: 51}, 51000)
}

func TestFetchingStopsPastTheLongestRetention(t *testing.T) {
	s := newStandIn(t)
	s.add("test")
	for range 300 {
		old := s.add("test")
		old.expired = true
		old.CreatedAt.Time = old.CreatedAt.Add(-longestRetention)
	}
	m := newMemory(t)
	counts, err := m.try("github:acme/app", Selection{})
	if err != nil || counts.Expired == 0 || counts.Expired > 2*workers {
		t.Errorf("%+v, %v", counts, err)
	}
	s.requests = nil
	_, err = m.try("github:acme/app", Selection{})
	if err != nil || s.count("/actions/runs") > 1+workers {
		t.Errorf("%v, %v", s.requests, err)
	}
}

func TestRateLimitsAreWaitedFor(t *testing.T) {
	defer func(usual fetch.Waits) { waits = usual }(waits)
	waits.Unstated = 50 * time.Millisecond
	cases := map[string]struct {
		status int
		header map[string]string
		least  time.Duration
	}{
		"told how long":    {http.StatusForbidden, map[string]string{"Retry-After": "1"}, time.Second},
		"down for a while": {http.StatusServiceUnavailable, map[string]string{"Retry-After": "1"}, time.Second},
		"told nothing":     {http.StatusTooManyRequests, nil, waits.Unstated},
		"only in words":    {http.StatusForbidden, nil, waits.Unstated},
		"until the reset, by GitHub's clock": {http.StatusForbidden, map[string]string{
			"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "4102444800", "Date": "Fri, 01 Jan 2100 00:00:00 GMT",
		}, time.Second},
	}
	for name, c := range cases {
		s := newStandIn(t)
		s.add("test")
		var asked []time.Time
		s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, "/jobs/1000/logs") {
				return false
			}
			asked = append(asked, time.Now())
			if len(asked) > 1 {
				return false
			}
			for key, value := range c.header {
				w.Header().Set(key, value)
			}
			refuse(w, c.status, "You have exceeded a secondary rate limit.")
			return true
		}
		m := newMemory(t)
		m.fetch(Selection{}, Counts{}, 1000)
		if asked[1].Sub(asked[0]) < c.least || m.waits.Load() == nil {
			t.Errorf("%s: waited %s, or did not say so", name, asked[1].Sub(asked[0]))
		}
	}
}

func TestASpentLimitKeepsWhatWasFetched(t *testing.T) {
	s := newStandIn(t)
	var all []int64
	for range 12 {
		all = append(all, *s.add("test").jobs[0].ID)
	}
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/runs/9/jobs") {
			return false
		}
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
		refuse(w, http.StatusForbidden, "API rate limit exceeded")
		return true
	}
	m := newMemory(t)
	_, err := m.try("github:acme/app", Selection{})
	if err == nil || !strings.Contains(err.Error(), "run the same command again after") || len(m.logs) < 8 {
		t.Fatalf("%d logs, %v", len(m.logs), err)
	}
	s.lock.Lock()
	s.intercept = nil
	s.lock.Unlock()
	m.fetch(Selection{}, Counts{Known: len(m.runs)}, all...)
}

// trouble answers the requests whose address has a text.
type trouble struct {
	text   string
	status int
	body   string
}

// cause makes a stand-in answer with the trouble, so many times.
func (c trouble) cause(s *standIn, times int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if times == 0 || !strings.Contains(r.URL.String(), c.text) {
			return false
		}
		times--
		if c.status == http.StatusMovedPermanently {
			w.Header().Set("Location", s.storage.URL+"/nothing")
		}
		w.WriteHeader(c.status)
		_, _ = fmt.Fprint(w, c.body)
		return true
	}
}

const always = -1

func TestTroubleThatCostsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		trouble
		times int
	}{
		"a fault of the server":        {trouble{"/runs/1/jobs", http.StatusBadGateway, ""}, 1},
		"a signature that has run out": {trouble{"job=2000", http.StatusForbidden, ""}, 1},
		"a damaged zip":                {trouble{"attempt=1", http.StatusOK, "PK"}, always},
		"a blocked zip":                {trouble{"attempt=1", http.StatusForbidden, ""}, always},
		"a zip that fails for good":    {trouble{"/attempts/1/logs", http.StatusNotImplemented, ""}, always},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			s.add("test", "lint")
			s.add("test")
			c.cause(s, c.times)
			newMemory(t).fetch(Selection{}, Counts{}, 1000, 1001, 2000)
		})
	}
}

func TestWhatIsNotGoneIsReportedAndFetchedNextTime(t *testing.T) {
	const neverRetried = http.StatusNotImplemented // another 5xx would make the test wait
	tooLarge := strings.Repeat("x", 21)
	for name, c := range map[string]struct {
		trouble
		want string
	}{
		"a firewall":                 {trouble{"run=1&", http.StatusForbidden, ""}, "firewall"},
		"not in the storage":         {trouble{"run=1&", http.StatusNotFound, ""}, "does not find it at"},
		"gone, says the storage":     {trouble{"run=1&", http.StatusGone, ""}, "does not find it at"},
		"a fault of the storage":     {trouble{"run=1&", neverRetried, ""}, "501"},
		"a huge log":                 {trouble{"run=1&", http.StatusOK, tooLarge}, "--max-log-size"},
		"a hidden log":               {trouble{"/jobs/1000/logs", http.StatusNotFound, ""}, "--since"},
		"a forbidden log":            {trouble{"/jobs/1000/logs", http.StatusForbidden, ""}, "actions: read"},
		"hidden jobs":                {trouble{"/runs/1/jobs", http.StatusNotFound, ""}, "jobs of run 1"},
		"jobs that cannot be had":    {trouble{"/runs/1/jobs", neverRetried, ""}, "jobs of run 1"},
		"no list of jobs":            {trouble{"/runs/1/jobs", http.StatusOK, "{}"}, "no list"},
		"a page for the jobs":        {trouble{"/runs/1/jobs", http.StatusOK, "<html>"}, "proxy"},
		"a huge lockfile":            {trouble{"ref=first", http.StatusOK, tooLarge}, "--max-lockfile-size"},
		"a forbidden lockfile":       {trouble{"ref=first", http.StatusForbidden, ""}, "contents: read"},
		"a page for the lockfile":    {trouble{"ref=first", http.StatusOK, "<html>"}, "web page"},
		"a lockfile on another host": {trouble{"ref=first", http.StatusMovedPermanently, ""}, "gets no token"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			s.add("test").HeadSHA = new("first")
			all := []int64{1000}
			for range 3 * workers {
				all = append(all, *s.add("test").jobs[0].ID)
			}
			c.cause(s, always)
			m := newMemory(t)
			counts, err := m.try("github:acme/app", Selection{})
			if err != nil || counts != (Counts{}) || len(m.missed) != 1 || !strings.Contains(m.missed[0], c.want) {
				t.Fatalf("%+v, %v, %q", counts, err, m.missed)
			}
			c.cause(s, 0)
			m.fetch(Selection{}, Counts{Known: len(all) - 1}, all...)
			if string(m.logs[1000].Lockfile) != "lockfile of first" {
				t.Errorf("%+v", m.logs[1000])
			}
		})
	}
}

func TestAJobThatNoMachineTookHasNoLogToMiss(t *testing.T) {
	s := newStandIn(t)
	s.add("test").jobs[0].Steps = nil
	m := newMemory(t)
	trouble{"run=1&", http.StatusForbidden, ""}.cause(s, always)
	if _, err := m.try("github:acme/app", Selection{}); err != nil || len(m.missed) != 1 {
		t.Errorf("a refusal was taken for an absence: %v", err)
	}
	trouble{"/logs", http.StatusNotFound, ""}.cause(s, always)
	m.fetch(Selection{}, Counts{})
	m.fetch(Selection{}, Counts{Known: 1})
}

func TestLongDowntimeIsNotWaitedFor(t *testing.T) {
	newStandIn(t).intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Retry-After", "3600")
		refuse(w, http.StatusServiceUnavailable, "maintenance")
		return true
	}
	_, err := newMemory(t).try("github:acme/app", Selection{})
	if err == nil || !strings.Contains(err.Error(), "run the same command again after") {
		t.Error(err)
	}
}

func TestManyTimeoutsStopTheFetch(t *testing.T) {
	r := &runFetch{fetcher: &fetcher{receiver: newMemory(t)}}
	for count := 1; count <= mostTimeouts; count++ {
		err := r.miss(t.Context(), "a log", fmt.Errorf("the storage: %w", os.ErrDeadlineExceeded))
		if (err != nil) != (count == mostTimeouts) {
			t.Errorf("after %d: %v", count, err)
		}
	}
}

func TestALogThatIsStillOnItsWayIsAskedForAgain(t *testing.T) {
	s := newStandIn(t)
	s.add("test").jobs[0].CompletedAt.Time = time.Now()
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/logs") {
			refuse(w, http.StatusNotFound, "Not Found")
		}
		return strings.HasSuffix(r.URL.Path, "/logs")
	}
	m := newMemory(t)
	m.fetch(Selection{}, Counts{Unfinished: 1})
	s.intercept = nil
	m.fetch(Selection{}, Counts{}, 1000)
}

func TestARenamedRepositoryHasItsNewName(t *testing.T) {
	newStandIn(t).add("test")
	m := newMemory(t)
	_, err := m.try("github:acme/old-name.git", Selection{})
	if err != nil || m.logs[1000].Provenance.Repository != "acme/app" {
		t.Errorf("%+v, %v", m.logs, err)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	cases := map[string]struct {
		source, workflow string
		env              map[string]string
		want             string
	}{
		"no name":           {source: "github:app", want: "write it as github:OWNER/REPO"},
		"a path for a name": {source: "github:acme/..", want: "write it as github:OWNER/REPO"},
		"no repository":     {source: "github:acme/nothing", want: "no such repository"},
		"no workflow":       {source: "github:acme/app", workflow: "x.yml", want: `no workflow "x.yml"`},
		"no token":          {source: "github:acme/app", env: map[string]string{"GH_TOKEN": ""}, want: "set GH_ENTERPRISE_TOKEN"},
		"a refused token": {
			source: "github:acme/app", env: map[string]string{"GH_TOKEN": "", "GITHUB_TOKEN": "made-up-and-wrong"},
			want: "refused the token from GITHUB_TOKEN",
		},
		"no address": {source: "github:acme/app", env: map[string]string{"GITHUB_API_URL": "::"}, want: "GITHUB_API_URL"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			newStandIn(t)
			for key, value := range c.env {
				t.Setenv(key, value)
			}
			_, err := newMemory(t).try(c.source, Selection{Workflow: c.workflow})
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "made-up") {
				t.Error(err)
			}
		})
	}
}
