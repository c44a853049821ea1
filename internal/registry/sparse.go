package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"depgraph/internal/cache"
	"depgraph/internal/fetch"
)

const largestIndexFile = 128 << 20

// sparseSource reads Cargo's HTTP index protocol. It keeps each file with its
// validators, so that a later ingest downloads only what has changed.
func sparseSource(base string) source {
	client := fetch.NewClient()
	return func(ctx context.Context, path string) ([]byte, string, error) {
		address := fetch.Join(base, path)
		location := fetch.Redact(address)
		header := http.Header{}
		cached := bytes.SplitN(cache.Index.Read(location), []byte("\n"), 3) // ETag, Last-Modified, body
		if len(cached) == 3 {
			if len(cached[0]) > 0 {
				header.Set("If-None-Match", string(cached[0]))
			} else if len(cached[1]) > 0 {
				header.Set("If-Modified-Since", string(cached[1]))
			}
		}
		response, err := client.Get(ctx, address, header)
		if errors.Is(err, fetch.ErrNotFound) {
			return nil, location, fs.ErrNotExist
		}
		if err != nil {
			return nil, location, err
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusNotModified && len(cached) == 3 {
			return cached[2], location, nil
		}
		data, err := io.ReadAll(io.LimitReader(response.Body, largestIndexFile))
		if err != nil {
			return nil, location, fmt.Errorf("%w; run the same command again", err)
		}
		cache.Index.Write(location, fmt.Appendf(nil, "%s\n%s\n%s", response.Header.Get("ETag"), response.Header.Get("Last-Modified"), data))
		return data, location, nil
	}
}
