package github

import (
	"archive/zip"
	"context"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	api "github.com/google/go-github/v93/github"
)

// largestArchive is the most that is downloaded as one zip. The logs of a larger run are fetched singly.
const largestArchive = 512 << 20

// archive is the zip of one attempt's logs, which costs one request however many jobs it has.
type archive struct {
	file *os.File
	logs map[int64]*zip.File // by the job's id
}

// downloadArchive saves an attempt's zip in a temporary file.
func (f *fetcher) downloadArchive(ctx context.Context, runID int64, attempt int, jobs []*api.WorkflowJob) (*archive, error) {
	file, err := os.CreateTemp("", "depgraph-*.zip")
	if err != nil {
		return nil, err
	}
	a := &archive{file: file}
	c := f.client
	locate := func() (*url.URL, *api.Response, error) {
		return c.api.Actions.GetWorkflowRunAttemptLogs(ctx, c.owner, c.name, runID, attempt, mostRedirects)
	}
	err = f.download(ctx, locate, func(body io.Reader) error {
		size, err := io.Copy(io.NewOffsetWriter(file, 0), io.LimitReader(body, largestArchive))
		if err != nil {
			return err
		}
		index, err := zip.NewReader(file, size)
		if err == nil {
			a.logs = matchLogs(index.File, jobs)
		}
		return err
	})
	if err != nil {
		a.remove()
		return nil, err
	}
	return a, nil
}

func (a *archive) remove() {
	_ = a.file.Close() // it was only a copy
	_ = os.Remove(a.file.Name())
}

// jobFile matches the log of a whole job. Those of its steps are in a folder.
var jobFile = regexp.MustCompile(`^-?\d+_([^/]*)\.txt$`)

// fileNames returns the ways in which GitHub writes a job's name in an archive.
// Since 2025 a slash or a colon becomes an underscore, and before that it was dropped.
func fileNames(job string) []string {
	const longest = 90 // UTF-16 units
	var names []string
	for _, replacement := range []string{"_", ""} {
		name := strings.NewReplacer("/", replacement, ":", replacement).Replace(job)
		units := utf16.Encode([]rune(name))
		names = append(names, strings.TrimSpace(string(utf16.Decode(units[:min(len(units), longest)]))))
	}
	return slices.Compact(names)
}

// matchLogs gives each job its file, where exactly one fits the job and fits no other.
func matchLogs(members []*zip.File, jobs []*api.WorkflowJob) map[int64]*zip.File {
	owners := map[string][]int64{}
	for _, job := range jobs {
		for _, name := range fileNames(job.GetName()) {
			owners[name] = append(owners[name], job.GetID())
		}
	}
	logs := map[int64]*zip.File{}
	fitting := map[int64]int{}
	for _, member := range members {
		match := jobFile.FindStringSubmatch(member.Name)
		if match == nil {
			continue
		}
		ids := owners[strings.TrimSpace(match[1])]
		for _, id := range ids {
			fitting[id]++
			if len(ids) == 1 && fitting[id] == 1 {
				logs[id] = member
			} else {
				delete(logs, id)
			}
		}
	}
	return logs
}

// read returns a job's log, unless it is missing, damaged or too large, or cannot be told from another's.
func (a *archive) read(job *api.WorkflowJob, most int64) (text []byte, ok bool) {
	if a == nil || a.logs[job.GetID()] == nil {
		return nil, false
	}
	member, err := a.logs[job.GetID()].Open()
	if err != nil {
		return nil, false
	}
	defer member.Close()
	text, err = readUpTo(member, most)
	return text, err == nil
}
