package fetch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Waits says how long a client waits for a server that limits its requests.
type Waits struct {
	Longest  time.Duration // when a server asks for more, the request fails at once
	Unstated time.Duration // when a server names no time; it doubles with each refusal
}

// LimitError is a server's rate limit, or its downtime, that lasts longer than the client waits.
type LimitError struct {
	code    int
	status  string
	asked   time.Duration
	longest time.Duration
	until   time.Time
}

func (e *LimitError) Error() string {
	if e.asked <= e.longest {
		return fmt.Sprintf("the server is still limiting requests (%s) after %d tries; run the same command again later",
			e.status, retries+1)
	}
	return fmt.Sprintf("the server is limiting requests (%s) and asks for a wait of %s, "+
		"where depgraph waits %s at most; run the same command again after %s",
		e.status, e.asked.Round(time.Second), e.longest, e.until.UTC().Format("2006-01-02 15:04 UTC"))
}

// CoversAll reports whether other requests would be refused too. A 503 with short waits may be one address's fault.
func (e *LimitError) CoversAll() bool {
	return e.code != http.StatusServiceUnavailable || e.asked > e.longest
}

// limiter makes all of a client's requests wait when a server has told one of them to.
type limiter struct {
	next  http.RoundTripper
	waits Waits

	lock  sync.Mutex
	until time.Time
}

// RoundTrip sends a request without a body, and sends it again after each wait that the server asks for.
func (l *limiter) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	for refusals := 0; ; refusals++ {
		if err := l.wait(ctx); err != nil {
			return nil, err
		}
		response, err := l.next.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		wait, limited := askedWait(response)
		if !limited {
			return response, nil
		}
		_ = response.Body.Close() // it holds only the refusal
		wait = cmp.Or(wait, min(l.waits.Unstated<<refusals, l.waits.Longest))
		if wait > l.waits.Longest || refusals == retries {
			return nil, &LimitError{
				code:    response.StatusCode,
				status:  response.Status,
				asked:   wait,
				longest: l.waits.Longest,
				until:   time.Now().Add(wait),
			}
		}
		if l.extend(wait) {
			reason := fmt.Sprintf("the server is limiting requests (%s); waiting %s", response.Status, wait.Round(time.Second))
			reportWait(ctx, request.URL.String(), reason)
		}
	}
}

// extend holds all requests for a time. It reports whether that is news: requests that are refused together are
// told much the same, and one notice serves for them all.
func (l *limiter) extend(wait time.Duration) bool {
	l.lock.Lock()
	defer l.lock.Unlock()
	now := time.Now()
	until := now.Add(wait)
	isNews := l.until.Before(now) || until.Sub(l.until) > time.Second
	if until.After(l.until) {
		l.until = until
	}
	return isNews
}

func (l *limiter) wait(ctx context.Context) error {
	for {
		l.lock.Lock()
		left := time.Until(l.until)
		l.lock.Unlock()
		if left <= 0 {
			return nil
		}
		if err := sleep(ctx, left); err != nil {
			return err
		}
	}
}

// askedWait reports whether a response says to come back later, and how much later: 0 when it does not say.
func askedWait(response *http.Response) (wait time.Duration, limited bool) {
	header := response.Header
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusForbidden, http.StatusServiceUnavailable:
	default:
		return 0, false
	}
	// Times are taken from the server's clock, since ours may differ.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if after := header.Get("Retry-After"); after != "" {
		return timeUntil(after, now), true
	}
	if cmp.Or(header.Get("X-RateLimit-Remaining"), header.Get("RateLimit-Remaining")) == "0" {
		return timeUntil(cmp.Or(header.Get("X-RateLimit-Reset"), header.Get("RateLimit-Reset")), now), true
	}
	return 0, response.StatusCode == http.StatusTooManyRequests || mentionsLimit(response)
}

// mentionsLimit reads the start of a response's body, and puts it back.
// GitHub may answer a burst with a 403 that only its words tell from a refusal.
func mentionsLimit(response *http.Response) bool {
	start, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // the next reader meets the error again
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	return bytes.Contains(start, []byte("rate limit")) || bytes.Contains(start, []byte("-rate-limits"))
}

// timeUntil reads a date, a Unix time or a number of seconds: servers use all three. It returns 0 for anything else.
func timeUntil(value string, now time.Time) time.Duration {
	const earliestUnixTime = 1e9
	if date, err := http.ParseTime(value); err == nil {
		return max(date.Sub(now), time.Second)
	}
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsNaN(seconds) {
		return 0
	}
	if seconds >= earliestUnixTime {
		seconds += 1 - float64(now.Unix()) // the limit may last to the end of that second
	}
	return time.Duration(min(max(seconds, 1), earliestUnixTime) * float64(time.Second))
}
