package advisory

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/fetch"
	"depgraph/internal/source"
	"depgraph/internal/text"
	"depgraph/query/answer"
)

// A file comes from someone else, so these limit what it can cost. A record usually takes about 3 KB.
const (
	largestFile   = 16 << 20
	largestRecord = 256 << 10
)

// Read returns the findings in a file or at a URL. It refuses the whole file if any part is damaged.
// No error quotes the file's text, which a CI runner might take for a command of its own.
func Read(ctx context.Context, name string) ([]answer.Finding, error) {
	data, err := load(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", Name(name), source.Describe(err))
	}
	findings, err := parse(text.Decode(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; --findings takes a file as `depgraph blame --format osv` writes it", Name(name), err)
	}
	return findings, nil
}

// Name returns a file's name or URL without any secret in it.
func Name(name string) string {
	if fetch.IsURL(name) {
		return fetch.Redact(name)
	}
	return name
}

func load(ctx context.Context, name string) ([]byte, error) {
	file, err := open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(data) > largestFile {
		return nil, fmt.Errorf("too large: a file of findings is limited to %d MiB; split it into several", largestFile>>20)
	}
	return data, err
}

func open(ctx context.Context, name string) (io.ReadCloser, error) {
	if !fetch.IsURL(name) {
		return os.Open(name)
	}
	response, err := fetch.NewClient().Get(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// parse reads an array of records, or a single one as OSV's databases keep them.
func parse(content []byte) ([]answer.Finding, error) {
	content = bytes.TrimSpace(content)
	if bytes.HasPrefix(content, []byte("{")) {
		content = slices.Concat([]byte("["), content, []byte("]"))
	}
	if !bytes.HasPrefix(content, []byte("[")) || !json.Valid(content) {
		return nil, errors.New("it is cut short, or is not OSV's JSON")
	}
	// Taking the records one by one stops at the first bad one, before a million more have taken memory.
	decoder := json.NewDecoder(bytes.NewReader(content))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var findings []answer.Finding
	for number := 1; decoder.More(); number++ {
		record, err := nextRecord(decoder)
		if err != nil {
			return nil, fmt.Errorf("record %d %w", number, err)
		}
		if record.Withdrawn == "" {
			f := receive(record.Specific.Finding)
			f.Examples = nil // nothing shows them, so they need not be kept
			findings = append(findings, f)
		}
	}
	return findings, nil
}

func nextRecord(decoder *json.Decoder) (*Record, error) {
	var raw json.RawMessage
	if err := decoder.Decode(&raw); err != nil {
		return nil, err
	}
	if len(raw) > largestRecord {
		return nil, fmt.Errorf("is larger than %d KiB", largestRecord>>10)
	}
	var record Record
	err := json.Unmarshal(raw, &record) // after a field of the wrong type it still reads the others
	switch {
	case record.Specific.Format > Format:
		return nil, errors.New("is from a newer depgraph, so upgrade this one")
	case err != nil:
		return nil, errors.New("has a field of the wrong type")
	case record.Specific.Format != Format || record.Specific.Finding == nil:
		return nil, errors.New("is not one of depgraph's")
	}
	return &record, record.validate()
}

// validate checks all that can go into a command, and that a scanner would read the same versions as depgraph does.
func (r *Record) validate() error {
	f := receive(r.Specific.Finding)
	names := slices.Concat([]string{f.Crate}, f.Parties())
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return !crate.IsName(name) }):
		return errors.New("has a crate's name that is not valid")
	case len(f.Versions) == 0 || slices.ContainsFunc(versionsIn(&f), isNoVersion):
		return errors.New("lacks a version, or has one that is not valid")
	case f.Proof != nil && !f.Is(answer.Proven):
		return errors.New("has a proof that is not valid")
	case !reflect.DeepEqual(r.Affected, affectedBy(&f)):
		return errors.New("has other versions in `affected` than in `database_specific`")
	}
	return nil
}

// versionsIn returns every version that a finding names, of any crate.
func versionsIn(f *answer.Finding) []string {
	versions := slices.Clone(f.Versions)
	for _, clean := range f.Clean {
		versions = append(versions, clean.For, clean.Version)
	}
	for _, r := range f.Ranges {
		versions = append(versions, r.FirstBad, r.LastBad)
		if r.FixedIn != "" {
			versions = append(versions, r.FixedIn)
		}
	}
	for _, byCrate := range []map[string][]string{f.WithVersions, f.VictimVersions} {
		versions = append(versions, slices.Concat(slices.Collect(maps.Values(byCrate))...)...)
	}
	return versions
}

func isNoVersion(version string) bool {
	plain, commit := crate.SplitCommit(version)
	return !crate.IsVersion(plain) || crate.JoinCommit(plain, commit) != version
}
