package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"depgraph/internal/cache"
	"depgraph/internal/fetch"
)

const largestIndexFile = 128 << 20

// cachedFile is an index file with its validators, with which a later ingest downloads only what has changed.
type cachedFile struct {
	etag, modified string
	data           []byte
}

func readCached(location string) (file cachedFile, found bool) {
	parts := bytes.SplitN(cache.Index.Open().Read(location), []byte("\n"), 3)
	if len(parts) < 3 {
		return cachedFile{}, false
	}
	return cachedFile{etag: string(parts[0]), modified: string(parts[1]), data: parts[2]}, true
}

func (f cachedFile) write(location string) {
	cache.Index.Open().Write(location, fmt.Appendf(nil, "%s\n%s\n%s", f.etag, f.modified, f.data))
}

// unlessUnchanged returns the headers that let a server answer 304.
func (f cachedFile) unlessUnchanged() http.Header {
	header := http.Header{}
	if f.etag != "" {
		header.Set("If-None-Match", f.etag)
	} else if f.modified != "" {
		header.Set("If-Modified-Since", f.modified)
	}
	return header
}

// cachedSource reads what sparseSource has kept.
func cachedSource(base string) source {
	return func(_ context.Context, path string) ([]indexFile, error) {
		location := fetch.Redact(fetch.Join(base, path))
		cached, found := readCached(location)
		if !found {
			return nil, nil
		}
		return []indexFile{{location: location, data: cached.data}}, nil
	}
}

// sparseSource reads Cargo's HTTP index protocol.
func sparseSource(base string) source {
	client := fetch.NewClient()
	return func(ctx context.Context, path string) ([]indexFile, error) {
		address := fetch.Join(base, path)
		location := fetch.Redact(address)
		data, err := download(ctx, client, address)
		if errors.Is(err, fetch.ErrNotFound) {
			return nil, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", location, err)
		}
		return []indexFile{{location: location, data: data}}, nil
	}
}

func download(ctx context.Context, client *fetch.Client, address string) ([]byte, error) {
	location := fetch.Redact(address)
	cached, found := readCached(location)
	response, err := client.Get(ctx, address, cached.unlessUnchanged())
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified && found {
		return cached.data, nil
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, largestIndexFile))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errors.New("this is too large for a file of a registry's index; check the address of the index")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; run the same command again", err)
	}
	fresh := cachedFile{etag: response.Header.Get("ETag"), modified: response.Header.Get("Last-Modified"), data: data}
	fresh.write(location)
	return data, nil
}
