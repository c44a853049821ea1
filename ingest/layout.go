package ingest

import (
	"net/url"
	"slices"
	"strings"

	"depgraph/internal/crate"
)

const (
	archiveFolder = "logs-archives"
	configFile    = "config.json"
	resultsFile   = "results.json"
)

// comparisons are the top folders of Crater's archives.
var comparisons = []string{"regressed", "fixed", "skipped", "unknown", "error", "broken", "prepare-fail",
	"build-fail", "test-fail", "test-skipped", "test-pass", "spurious-regressed", "spurious-fixed"}

// craterPath is what a log's place in a Crater report says of it.
type craterPath struct {
	root      string // the report's folder, or the archive
	toolchain string // empty for any other path
	subject   crate.Package
	filed     string // the comparison, in an archive
}

// parseCraterPath reads TOOLCHAIN/reg/NAME-VERSION/log.txt and
// COMPARISON/reg/NAME/VERSION/TOOLCHAIN.txt, and their forms for repositories.
func parseCraterPath(path string) craterPath {
	name, ok := strings.CutSuffix(strings.TrimSuffix(path, ".gz"), ".txt")
	if !ok {
		return craterPath{}
	}
	var storage [12]string
	parts := slices.AppendSeq(storage[:0], strings.SplitSeq(name, "/"))
	n := len(parts)
	root := func(from int) string {
		length := from
		for _, part := range parts[:from] {
			length += len(part)
		}
		return path[:length]
	}
	if parts[n-1] == "log" && n >= 4 {
		if subject := subjectOfFolder(parts[n-3], unescape(parts[n-2])); subject.Name != "" {
			return craterPath{root: root(n - 4), toolchain: unescape(parts[n-4]), subject: subject}
		}
	}
	for top := n - 4; top >= max(n-6, 0); top-- {
		if i := slices.Index(comparisons, parts[top]); i >= 0 {
			if subject := subjectOfID(parts[top+1], parts[top+2:n-1]); subject.Name != "" {
				return craterPath{root(top), unescape(parts[n-1]), subject, comparisons[i]}
			}
		}
	}
	return craterPath{}
}

func subjectOfFolder(kind, folder string) crate.Package {
	switch kind {
	case "reg":
		if p, ok := crate.SplitDirName(folder); ok {
			return p
		}
	case "gh": // an organisation's name has no dot
		if org, repository, ok := strings.Cut(folder, "."); ok {
			return crate.Package{Name: org + "/" + repository}
		}
	case "local":
		return crate.Package{Name: folder}
	}
	return crate.Package{}
}

func subjectOfID(kind string, id []string) crate.Package {
	switch {
	case kind == "reg" && len(id) == 2:
		return crate.Package{Name: id[0], Version: unescape(id[1])}
	case kind == "gh" && len(id) >= 2:
		return crate.Package{Name: id[0] + "/" + id[1], Version: strings.Join(id[2:], "")}
	case kind == "local" && len(id) == 1:
		return crate.Package{Name: id[0]}
	}
	return crate.Package{}
}

func unescape(part string) string {
	for range 2 { // an escaped folder name is escaped again in a URL
		if plain, err := url.PathUnescape(part); err == nil {
			part = plain
		}
	}
	return part
}

// reportOf returns the folder of the report that an archive belongs to, or the root itself.
func reportOf(root string) string {
	if at := strings.LastIndex("/"+root, "/"+archiveFolder+"/"); at >= 0 {
		return root[:at]
	}
	return root
}
