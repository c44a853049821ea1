package crate

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/zeebo/xxh3"
)

// lockTable is one package's table, as it is written.
type lockTable struct {
	Name         string   `toml:"name"`
	Version      string   `toml:"version"`
	Source       Source   `toml:"source"`
	Checksum     string   `toml:"checksum"`
	Dependencies []string `toml:"dependencies"`
	Replace      string   `toml:"replace"`
}

func decodeTable(body []byte) (lockTable, error) {
	var table lockTable
	err := toml.Unmarshal(body, &table)
	if table.Replace != "" {
		table.Dependencies = []string{table.Replace}
	}
	return table, err
}

// lockEntry is what is remembered of a table.
type lockEntry struct {
	Package
	origin Origin
	id     lockID
	needs  []lockID
}

// damageOf places an error of the TOML decoder.
func damageOf(err error) Damage {
	fault := Damage{Reason: strings.TrimPrefix(err.Error(), "toml: ")}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		fault.Line, _ = decode.Position()
	}
	return fault
}

var conflictMarker = regexp.MustCompile(`(?m)^(?:<{7}|={7}|>{7})`)

func decodeEntry(body []byte) (*lockEntry, Damage) {
	table, err := decodeTable(body)
	if err != nil {
		fault := damageOf(err)
		if conflictMarker.Match(body) {
			fault.Reason = "a merge conflict was left here"
		}
		return nil, fault
	}
	if !IsName(table.Name) || !IsVersion(table.Version) {
		return nil, Damage{Reason: "this package lacks a valid name or version"}
	}
	entry := &lockEntry{
		Package: Package{Name: table.Name, Version: table.Version}.AtCommit(table.Source.Commit()),
		origin:  Origin{Source: table.Source, Checksum: table.Checksum, Replaced: table.Replace != ""},
		id:      newLockID(table.Name, table.Version, table.Source),
		needs:   make([]lockID, len(table.Dependencies)),
	}
	for i, reference := range table.Dependencies {
		entry.needs[i] = parseLockID(reference)
	}
	return entry, Damage{}
}

// lockID is how a lockfile refers to a package: NAME, NAME VERSION or NAME VERSION (SOURCE).
// Each part is kept as its hash. A parser remembers millions of them, which the garbage collector then need not follow.
type lockID struct {
	name    uint64
	version uint64
	source  uint64 // without a git commit
}

// unstated is a part that a lockID leaves out.
var unstated = xxh3.HashString("")

func newLockID(name, version string, source Source) lockID {
	return lockID{name: xxh3.HashString(name), version: xxh3.HashString(version), source: xxh3.HashString(string(source.Location()))}
}

func parseLockID(reference string) lockID {
	name, rest, _ := strings.Cut(reference, " ")
	version, rest, _ := strings.Cut(rest, " (")
	return newLockID(name, version, Source(strings.TrimSuffix(rest, ")")))
}

// fits reports whether a package agrees with all that a reference says besides the name.
func (id lockID) fits(reference lockID) bool {
	versionFits := reference.version == unstated || reference.version == id.version
	sourceFits := reference.source == unstated || reference.source == id.source
	return versionFits && sourceFits
}

// resolveEntries turns each reference into the position of the package that it means.
func resolveEntries(entries []*lockEntry, tables []packageTable) (nodes []Resolved, damage []Damage) {
	index := newLockIndex(entries)
	edgeCount := 0
	for _, entry := range entries {
		edgeCount += len(entry.needs)
	}
	edges := make([]int, 0, edgeCount)
	nodes = make([]Resolved, len(entries))
	for i, entry := range entries {
		first := len(edges)
		var loose []int
		for n, need := range entry.needs {
			if position, found := index.find(need); found {
				edges = append(edges, position)
			} else {
				loose = append(loose, n)
			}
		}
		nodes[i] = Resolved{Name: entry.Name, Version: entry.Version, Member: entry.origin.Source.IsPath(), Origin: &entry.origin}
		nodes[i].Line = tables[i].line + 1 // Cargo writes the name first
		if len(edges) > first {
			nodes[i].Deps = edges[first:len(edges):len(edges)]
		}
		if loose != nil {
			damage = append(damage, looseReferences(tables[i], loose)...)
		}
	}
	return nodes, damage
}

// looseReferences names some of a table's dependencies, which lead nowhere.
func looseReferences(t packageTable, loose []int) (damage []Damage) {
	table, _ := decodeTable(t.body) // it was decoded before
	for _, n := range loose {
		reference := table.Dependencies[n]
		reason := fmt.Sprintf("%s depends on %q, which is not one package of this file", table.Name, reference)
		damage = append(damage, Damage{Line: t.line, Reason: reason})
	}
	return damage
}

// lockIndex finds a lockfile's entries by name. Positions in it count from 1, so that 0 is none.
type lockIndex struct {
	entries  []*lockEntry
	last     map[uint64]int
	namesake []int // by entry: the one before it with the same name
}

func newLockIndex(entries []*lockEntry) lockIndex {
	index := lockIndex{entries: entries, last: make(map[uint64]int, len(entries)), namesake: make([]int, len(entries))}
	for i, entry := range entries {
		index.namesake[i] = index.last[entry.id.name]
		index.last[entry.id.name] = i + 1
	}
	return index
}

// find returns the position of the one entry that a reference means.
func (x lockIndex) find(reference lockID) (position int, found bool) {
	fitting, exact, exactPosition := 0, 0, 0
	for at := x.last[reference.name]; at > 0; at = x.namesake[at-1] {
		id := x.entries[at-1].id
		if !id.fits(reference) {
			continue
		}
		fitting++
		position = at - 1
		if id == reference {
			exact++
			exactPosition = position
		}
	}
	if fitting > 1 { // with no source written, the workspace's own copy is meant
		return exactPosition, exact == 1
	}
	return position, fitting == 1
}
