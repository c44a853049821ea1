package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// serve answers on loopback, telling the handler which request it has, from 1.
func serve(t *testing.T, handle func(n int, w http.ResponseWriter, r *http.Request)) string {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(int(requests.Add(1)), w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// read downloads an address, and returns its text and the waits that were reported.
func read(t *testing.T, address string) (text, waits string, err error) {
	var lock sync.Mutex
	var reported strings.Builder
	ctx := OnWait(t.Context(), func(address, reason string) {
		lock.Lock()
		defer lock.Unlock()
		fmt.Fprintf(&reported, "%s: %s\n", address, reason)
	})
	var data []byte
	body, err := NewClient().Open(ctx, address)
	if err == nil {
		defer body.Close()
		data, err = io.ReadAll(body)
		more, _ := io.ReadAll(body) // an error must last
		data = append(data, more...)
	}
	lock.Lock()
	defer lock.Unlock()
	return string(data), reported.String(), err
}

func TestResumingNeverSplices(t *testing.T) {
	old := strings.Repeat("old ", 500)
	longAgo := time.Now().Add(-time.Hour)
	for name, c := range map[string]struct {
		tag      string
		modified time.Time
		second   string
		byRange  bool
	}{
		"unchanged, with a tag":           {tag: `"a"`, second: old, byRange: true},
		"unchanged, with a date":          {modified: longAgo, second: old, byRange: true},
		"unchanged, with neither":         {second: old},
		"changed, with neither":           {second: strings.Repeat("new ", 500)},
		"changed, with a weak tag":        {tag: `W/"a"`, second: strings.Repeat("new ", 500)},
		"changed within the second":       {modified: time.Now(), second: strings.Repeat("new ", 500)},
		"longer, under the same tag":      {tag: `"a"`, second: strings.Repeat("new ", 600), byRange: true},
		"longer, and the same up to then": {second: old + "more"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := serve(t, func(n int, w http.ResponseWriter, r *http.Request) {
				if c.tag != "" {
					w.Header().Set("ETag", c.tag)
				}
				if !c.modified.IsZero() {
					w.Header().Set("Last-Modified", c.modified.UTC().Format(http.TimeFormat))
				}
				if n == 1 || n == 2 && c.second == old && !c.byRange { // the second try breaks too, and sooner
					w.Header().Set("Content-Length", strconv.Itoa(len(old)))
					_, _ = io.WriteString(w, old[:1000/n])
					return
				}
				if c.byRange != (r.Header.Get("Range") != "") {
					t.Errorf("it asked for the range %q", r.Header.Get("Range"))
				}
				http.ServeContent(w, r, "", c.modified, strings.NewReader(c.second))
			})
			text, _, err := read(t, address)
			if c.second == old && (err != nil || text != old) {
				t.Errorf("%d bytes: %v", len(text), err)
			}
			if c.second != old && (!errors.Is(err, errChanged) || text != old[:1000]) {
				t.Errorf("%d bytes: %v", len(text), err)
			}
		})
	}
}

func TestRateLimits(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		status  int
		headers []string
		gaveUp  bool
	}{
		"a second":       {status: 429, headers: []string{"Retry-After", "1"}},
		"a second, 403":  {status: 403, headers: []string{"RateLimit-Remaining", "0", "RateLimit-Reset", "1"}},
		"an hour":        {status: 429, headers: []string{"Retry-After", "3600"}, gaveUp: true},
		"past any clock": {status: 429, headers: []string{"Retry-After", "99999999999999999999"}, gaveUp: true},
		"a date":         {status: 503, headers: []string{"Retry-After", inAnHour.UTC().Format(http.TimeFormat)}, gaveUp: true},
		"GitHub's":       {status: 403, headers: []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", fmt.Sprint(inAnHour.Unix())}, gaveUp: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := serve(t, func(n int, w http.ResponseWriter, _ *http.Request) {
				if n == 1 {
					for i := 0; i < len(c.headers); i += 2 {
						w.Header().Set(c.headers[i], c.headers[i+1])
					}
					w.WriteHeader(c.status)
				}
			})
			_, waits, err := read(t, address+"/a?token=hunter2")
			if !c.gaveUp && (err != nil || !strings.Contains(waits, "/a: the server is limiting") || !strings.Contains(waits, "waiting 1s")) {
				t.Errorf("%v, after the waits %q", err, waits)
			}
			if c.gaveUp && (errors.Is(err, ErrNotFound) || !strings.Contains(fmt.Sprint(err), "run the same command again after")) {
				t.Error(err)
			}
		})
	}
}

func TestALimitThatLastsEndsTheWaiting(t *testing.T) {
	var requests atomic.Int32
	address := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		http.Error(w, "You have exceeded a secondary rate limit.", http.StatusForbidden)
	})
	client, _ := newRetrying(Waits{Longest: 2 * time.Millisecond, Unstated: time.Millisecond})
	_, err := (&Client{http: client}).Open(t.Context(), address)
	if limit, limited := errors.AsType[*LimitError](err); !limited || !limit.CoversAll() || requests.Load() != retries+1 {
		t.Errorf("%v after %d requests", err, requests.Load())
	}
}

func TestOneRefusalHoldsEveryRequest(t *testing.T) {
	address := serve(t, func(n int, w http.ResponseWriter, _ *http.Request) {
		if n > 1 {
			t.Error("a request went out during the wait")
		}
		w.Header().Set("Retry-After", "100")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	client := NewClient()
	first, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := client.Open(OnWait(first, func(string, string) { interrupt() }), address)
	second, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, secondErr := client.Open(second, address)
	if !errors.Is(err, context.Canceled) || !errors.Is(secondErr, context.DeadlineExceeded) {
		t.Errorf("%v, and then %v", err, secondErr)
	}
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 20 * time.Millisecond
	for _, sendsHeaders := range []bool{false, true} {
		address := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			if sendsHeaders {
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		})
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		response, err := watchdog{&http.Transport{}}.RoundTrip(request)
		if err == nil {
			_, err = io.ReadAll(response.Body)
			_ = response.Body.Close()
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error(err)
		}
	}
}

func TestSilenceIsReported(t *testing.T) {
	defer func(usual time.Duration) { longSilence = usual }(longSilence)
	longSilence = time.Millisecond
	heard := make(chan string, 100)
	address := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		<-heard // before the headers
		w.(http.Flusher).Flush()
		<-heard // and in the body
	})
	body, err := NewClient().Open(OnWait(t.Context(), func(_, reason string) { heard <- reason }), address)
	if err == nil {
		defer body.Close()
		_, err = io.ReadAll(body)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestRedirectTargetLearnsNoSecret(t *testing.T) {
	target := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) { _ = r.Header.Write(w) })
	first := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, target, http.StatusFound) })
	headers, _, err := read(t, strings.Replace(first, "://", "://me:hunter2@", 1)+"/a?token=hunter2")
	if err != nil || strings.TrimSpace(headers) != "User-Agent: depgraph" {
		t.Errorf("%v; the target got:\n%s", err, headers)
	}
}

func TestRedactMessage(t *testing.T) {
	const examples = "as in https://USER:TOKEN@HOST/ or 'http://USER@HOST:8080?catalog=hive&schema=depgraph'"
	for message, want := range map[string]string{
		examples: examples,
		`invalid argument "https://USER:hunter2@HOST/" for`:     `invalid argument "https://HOST/" for`,
		"https://CI_USER:it's@a.example/USER?k=hunter2 failed":  "https://a.example/USER failed",
		"postgres://me:p/w@db/x and --label API_TOKEN=hunter2.": "postgres://db/x and --label API_TOKEN=*******.",
	} {
		if got := RedactMessage(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
