package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"path"
	"strings"

	"depgraph/internal/fetch"
)

// url reads one file, or a whole published report when the address is that of its folder or front page.
func (r *reader) url(ctx context.Context, at location, address string) error {
	if r.client == nil {
		r.client = fetch.NewClient()
	}
	r.flush()
	u, err := url.Parse(address)
	if err != nil {
		return r.download(ctx, at, address)
	}
	name := path.Base("/" + u.Path)
	page := strings.HasSuffix(name, ".html")
	if !page && !strings.HasSuffix(u.Path, "/") && u.Path != "" {
		// Experiments have names such as beta-1.95-1, so only the server can tell a folder from a file.
		err = r.download(ctx, at, address)
		if !errors.Is(err, fetch.ErrNotFound) && !errors.Is(err, errWebPage) {
			return err
		}
	}
	if u.Fragment = ""; page {
		u.Path, u.RawPath = path.Dir(u.Path), ""
	}
	if reportErr := r.publishedReport(ctx, at, u.String()); err == nil || !errors.Is(reportErr, errNoReport) {
		return reportErr
	}
	return err
}

var (
	errWebPage  = errors.New("this is a web page; give the address of the raw log, or of a Crater report")
	errNoReport = errors.New("no Crater report is published here, since it has no results.json or logs-archives/all.tar.zst; check the address")
)

func (r *reader) download(ctx context.Context, at location, address string) error {
	body, err := r.client.Open(ctx, address)
	if err != nil {
		return err
	}
	defer body.Close()
	head := make([]byte, len("<!doctype html"))
	n, err := io.ReadFull(body, head)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	if start := strings.ToLower(string(head[:n])); start == "<!doctype html" || strings.HasPrefix(start, "<html") {
		return errWebPage
	}
	return r.stream(ctx, at, io.MultiReader(strings.NewReader(string(head[:n])), body), nesting{size: -1})
}

func (r *reader) publishedReport(ctx context.Context, source location, base string) error {
	var unreachable error
	get := func(member string) bool {
		if unreachable != nil {
			return false
		}
		at := location{source: source.source, origin: strings.TrimSuffix(fetch.Redact(base), "/") + "/", member: member}
		err := r.download(ctx, at, fetch.Join(base, member))
		if errors.Is(err, fetch.ErrNotFound) || errors.Is(err, errWebPage) {
			return false
		}
		if member == configFile && err != nil {
			unreachable = err
			return false
		}
		r.report(at, err)
		return true
	}
	get(configFile)
	archived := get(archiveFolder+"/all.tar.zst") || get(archiveFolder+"/all.tar.gz")
	r.lastResults = nil
	if !get(resultsFile) && !archived {
		return cmp.Or(unreachable, errNoReport)
	}
	if archived || r.lastResults == nil {
		return nil
	}
	// Reports from before the archives have only a file for each log.
	missing := 0
	err := eachResult(r.lastResults, func(result craterResult) error {
		if folder, _ := url.PathUnescape(result.log); !strings.Contains(folder, "..") && !get(result.log+"/log.txt") {
			missing++
		}
		return ctx.Err()
	})
	if missing > 0 {
		r.add(entry{location: source, kind: noticeEntry, notice: Notice{Source: source.String(),
			Message: count(missing, "log") + " that results.json lists could not be found; those runs have Crater's result only"}})
	}
	return err
}
