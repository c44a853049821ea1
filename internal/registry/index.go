// Package registry reads a registry index, and works out from it what a build needed.
package registry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"depgraph/internal/crate"
	"depgraph/internal/fetch"
)

// requestsAtOnce keeps a public registry from being hammered.
const requestsAtOnce = 4

// source returns a crate's index file, and where it is for messages. A crate that it lacks is fs.ErrNotExist.
type source func(ctx context.Context, path string) (data []byte, location string, err error)

// Index is a registry index, read as crates are asked for. It is not safe for concurrent use.
type Index struct {
	read         source
	releases     map[string][]crate.Release
	requirements map[string]*crate.Requirement
	platforms    map[platform]bool

	Missing []string // crates that were asked for and are not there
	Damage  []error  // lines that could not be read
}

// Open opens an index folder, a Cargo home's cache of indexes, or `sparse+URL`.
func Open(location string) (*Index, error) {
	index := &Index{releases: map[string][]crate.Release{}, requirements: map[string]*crate.Requirement{}, platforms: map[platform]bool{}}
	if address := strings.TrimPrefix(location, "sparse+"); fetch.IsURL(address) {
		index.read = sparseSource(address)
		return index, nil
	}
	const remedy = "--index takes an index folder, a Cargo home such as ~/.cargo, or sparse+URL"
	if info, err := os.Stat(location); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; %s", fetch.Redact(location), remedy)
	}
	var roots []string
	for _, pattern := range []string{"registry/index/*/.cache", "index/*/.cache", "*/.cache", ".cache"} {
		matches, _ := fs.Glob(os.DirFS(location), pattern) // the patterns are well formed
		roots = append(roots, matches...)
	}
	for _, pattern := range []string{"config.json", "[123]", "??/??"} {
		if matches, _ := fs.Glob(os.DirFS(location), pattern); len(matches) > 0 {
			roots = append(roots, ".")
			break
		}
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("%s holds no registry index; %s", location, remedy)
	}
	index.read = func(_ context.Context, path string) (data []byte, name string, err error) {
		for _, root := range roots {
			name = filepath.Join(location, root, path)
			if data, err = os.ReadFile(name); !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
		return data, name, err
	}
	return index, nil
}

// load reads those of the crates that have not been read yet.
func (x *Index) load(ctx context.Context, names []string) error {
	var lock sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	var wanted []string
	for _, name := range names {
		if _, read := x.releases[name]; !read && crate.IsName(name) {
			x.releases[name], wanted = nil, append(wanted, name)
		}
	}
	for _, name := range wanted {
		group.Go(func() error {
			data, location, err := x.read(ctx, crate.IndexPath(name))
			releases, damage := crate.ParseIndexFile(data)
			lock.Lock()
			defer lock.Unlock()
			x.releases[name] = releases
			for _, d := range damage {
				x.Damage = append(x.Damage, fmt.Errorf("%s: %w; that release is left out, so fetch the index again", location, d))
			}
			if errors.Is(err, fs.ErrNotExist) {
				x.Missing = append(x.Missing, name)
			} else if err != nil {
				return fmt.Errorf("%s: %w", location, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (x *Index) release(p crate.Package) *crate.Release {
	releases := x.releases[p.Name]
	for i := range releases {
		if releases[i].Version == p.Version {
			return &releases[i]
		}
	}
	return nil
}

func (x *Index) accepts(requirement, version string) bool {
	req, parsed := x.requirements[requirement]
	if !parsed {
		if r, err := crate.ParseRequirement(requirement); err == nil {
			req = &r
		}
		x.requirements[requirement] = req
	}
	return req != nil && req.Matches(version)
}

type platform struct {
	target    crate.Target
	condition string
}

func (x *Index) applies(target crate.Target, condition string) bool {
	applies, known := x.platforms[platform{target, condition}]
	if !known {
		applies = target.Needs(condition)
		x.platforms[platform{target, condition}] = applies
	}
	return applies
}
