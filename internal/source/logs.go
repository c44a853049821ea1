package source

import (
	"bytes"
	"strconv"
	"strings"

	"depgraph/internal/run"
)

// Log is one run's text, with what its source knows of it.
type Log struct {
	Place
	Text   []byte
	Digest run.Digest // which names a plain log's run
	// Whole is the digest of the file, when that holds other logs too. A release may have stored it as one run.
	Whole run.Digest

	Crater     CraterPath
	Provenance run.Provenance
	// Job is the same for a job of GitHub Actions by whatever route it comes, and 0 for other logs.
	Job run.Digest
}

// Logs appends the logs in one decoded file, which it may overwrite. Most files are one log.
// `gh run view --log` prints several jobs, and cat joins whatever it is given.
func Logs(logs []Log, at Place, path CraterPath, content []byte) []Log {
	hideWebCredentials(content)
	whole := Log{Place: at, Text: content, Digest: digestOf(content), Crater: path}
	if path.Toolchain != "" && (path.Filed != "" || IsCraterLog(content)) {
		return append(logs, whole) // Crater files each log on its own
	}
	parts := splitJobs(content)
	if parts == nil {
		parts = splitCraterLogs(content)
	}
	if parts == nil && !bytes.HasPrefix(content, []byte(CraterPrefix)) {
		parts = splitProjects(content)
	}
	switch len(parts) {
	case 0:
		return append(logs, whole)
	case 1:
		return append(logs, whole.with(parts[0]))
	}
	for i, p := range parts {
		log := Log{Place: at, Digest: digestOf(p.text), Whole: whole.Digest}.with(p)
		log.Member += "#" + strconv.Itoa(i+1)
		logs = append(logs, log)
	}
	return logs
}

// part is one log among those of a file.
type part struct {
	text    []byte
	isJob   bool
	jobName string // where the file gives it beside the job's own lines
}

func (l Log) with(p part) Log {
	l.Text = p.text
	if !p.isJob {
		return l
	}
	l.Job = jobDigest(p.text)
	l.Provenance.Job = p.jobName
	if name, numbered := parseDownloadName(l.Member); numbered && name.folder == "" && p.jobName == "" {
		l.Provenance.Job = name.title
	}
	return l
}

func digestOf(content []byte) run.Digest { return run.DigestOf(bytes.TrimRight(content, "\n")) }

// hideWebCredentials overwrites the user and password of each HTTP URL. Run ids are hashes of the text
// after this step, so its result must never change. Package secret masks the rest, after the hash.
func hideWebCredentials(content []byte) {
	const longestAuthority = 400
	for at := 0; ; at++ {
		found := bytes.IndexByte(content[at:], '@') // far rarer in a log than the colon of a scheme
		if found < 0 {
			return
		}
		at += found
		start := at
		for start > 0 && at-start < longestAuthority && !endsAuthority(content[start-1]) {
			start--
		}
		isWeb := bytes.HasSuffix(content[:start], []byte("http://")) || bytes.HasSuffix(content[:start], []byte("https://"))
		if isWeb && at-start < longestAuthority {
			copy(content[start:], bytes.Repeat([]byte("*"), at-start))
		}
	}
}

func endsAuthority(c byte) bool { return strings.IndexByte("/ \n\"'`", c) >= 0 }
