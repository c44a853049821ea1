package query

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"

	"depgraph/internal/blame"
	"depgraph/internal/cache"
	"depgraph/internal/crate"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// analyseBranch keeps the analysis in the user's cache, under the database's revision, which every ingest
// and every proof changes, and under the program that made it.
func analyseBranch(ctx context.Context, db *store.DB, filter store.Filter, branch string) (*analysis, error) {
	revision, err := db.Revision(ctx)
	if err != nil {
		return nil, err
	}
	program, err := programStamp()
	if err != nil { // nothing then tells this program's analyses from another's
		return analyseAfresh(ctx, db, filter, branch)
	}
	entry := cacheEntry{
		shelf: cache.Analyses.For(db.File()).Open(),
		key:   fmt.Sprintln(revision, slices.Sorted(maps.Keys(filter.Settings)), filter.Toolchain, branch, program),
	}
	afresh := func() (*analysis, error) {
		a, err := analyseAfresh(ctx, db, filter, branch)
		if err != nil {
			return nil, err
		}
		a.cached = entry
		return a, a.save(entry)
	}
	a := &analysis{cached: entry, again: afresh}
	if entry.read(mainPart, a) {
		return a, nil
	}
	return afresh()
}

// programStamp tells this build of the program from others, whose analyses may differ.
func programStamp() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano()), nil
}

// cacheEntry is where the parts of one analysis are kept. The zero value keeps nothing.
type cacheEntry struct {
	shelf cache.Entries
	key   string
}

// part names a piece of an analysis that is cached by itself.
type part string

const (
	mainPart     part = "main"
	projectsPart part = "projects"
)

func (e cacheEntry) read(name part, into any) (found bool) {
	return gob.NewDecoder(bytes.NewReader(e.shelf.Read(e.key+string(name)))).Decode(into) == nil
}

func (e cacheEntry) write(name part, value any) error {
	if e.key == "" {
		return nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	e.shelf.Write(e.key+string(name), encoded.Bytes())
	return nil
}

// save writes the main part last, so that whoever finds it finds the others.
func (a *analysis) save(entry cacheEntry) error {
	for s := range shardCount {
		if err := entry.write(s.part(), a.crates[s]); err != nil {
			return err
		}
	}
	if err := entry.write(projectsPart, a.projects); err != nil {
		return err
	}
	return entry.write(mainPart, a)
}

// readPart fills in one of a cached analysis's parts. If the cache has lost it, the analysis is made again, whole.
func (a *analysis) readPart(name part, into any) error {
	if a.again == nil || a.cached.read(name, into) {
		return nil
	}
	whole, err := a.again()
	if err == nil {
		*a = *whole
	}
	return err
}

func (a *analysis) allProjects() ([]blame.Project, error) {
	err := a.readPart(projectsPart, &a.projects)
	return a.projects, err
}

// shard is a share of the crates, by their names. A question about one crate reads one shard of the version table.
type shard uint32

const shardCount shard = 32

func shardOf(name string) shard {
	return shard(crc32.ChecksumIEEE([]byte(crate.Fold(name)))) % shardCount
}

func (s shard) part() part { return part(fmt.Sprint("crates ", s)) }

func inShards(crates []answer.Crate) map[shard][]answer.Crate {
	shards := map[shard][]answer.Crate{}
	for _, c := range crates {
		shards[shardOf(c.Name)] = append(shards[shardOf(c.Name)], c)
	}
	return shards
}

// tables returns the version tables of some crates, by their folded names.
func (a *analysis) tables(names []string) (map[string]answer.Crate, error) {
	tables := map[string]answer.Crate{}
	listed := map[shard]bool{}
	for _, name := range names {
		s := shardOf(name)
		if listed[s] {
			continue
		}
		listed[s] = true
		crates, err := a.cratesIn(s)
		if err != nil {
			return nil, err
		}
		for _, c := range crates {
			tables[crate.Fold(c.Name)] = c
		}
	}
	return tables, nil
}

// cratesIn reads a shard from the cache only once.
func (a *analysis) cratesIn(s shard) ([]answer.Crate, error) {
	if crates, isRead := a.crates[s]; isRead {
		return crates, nil
	}
	var cached []answer.Crate
	if err := a.readPart(s.part(), &cached); err != nil || cached == nil { // then it is empty, or was made again
		return a.crates[s], err
	}
	if a.crates == nil {
		a.crates = map[shard][]answer.Crate{}
	}
	a.crates[s] = cached
	return cached, nil
}
