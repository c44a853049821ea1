// Package provenance reads when and where a log was made: its time, job, commit,
// toolchain and machine.
//
// All of that is printed while a job is set up, so only the head of a log is
// read. The first lines say which CI system wrote it. A CI log is then read up to
// the build of its first workspace crate, any other log up to cargo's first line
// of progress, and a Crater log not at all.
package provenance

import (
	"bytes"

	"depgraph/internal/run"
)

// openingLines is how many lines may pass before a log shows its CI system or its
// timestamps. A date further down is the output of a test, which may be any date.
const openingLines = 8

// system is the kind of program that wrote a log.
type system int

const (
	plain system = iota
	dated        // some program that puts the time before each line
	github
	gitlab
	jenkins
)

// reader holds what the lines so far have said.
type reader struct {
	found     run.Provenance
	system    system
	toolchain toolchain
	github    githubReader
}

// Read returns what a decoded log says of its own origin. Whatever it does not say is left zero.
func Read(text []byte) run.Provenance {
	if hasPrefix(text, "[INFO] ") {
		return run.Provenance{}
	}
	var r reader
	number := 0
	for raw := range bytes.Lines(text) {
		number++
		line := splitLine(raw)
		if number <= openingLines {
			r.recognise(line)
		}
		if r.system != plain && r.found.StartedAt.IsZero() {
			r.found.StartedAt = line.time()
		}
		r.github.steps.read(line.text)
		if r.isPastSetUp(line.text) {
			break
		}
		r.read(line)
	}
	r.found.Rustc = r.toolchain.version
	r.github.finish(&r.found)
	return r.found
}

// recognise works out the CI system from one of the opening lines.
func (r *reader) recognise(line line) {
	switch {
	case r.system > dated:
	case hasAnyPrefix(line.text, "Running with gitlab-", "section_start:"):
		r.system = gitlab
	case hasAnyPrefix(line.text, "Started by ", "Branch indexing", "[Pipeline] "):
		r.system = jenkins
	case hasAnyPrefix(line.text, "Current runner version: ", "Requested labels: ", "##[group]"):
		r.system = github
	case len(line.stamp) > 0:
		r.system = dated
	}
}

// isPastSetUp reports whether the build itself has begun. A CI job may first
// compile a tool and only then choose its toolchain, so there the build begins
// with a workspace crate, which cargo prints with its path.
func (r *reader) isPastSetUp(text []byte) bool {
	if !hasAnyPrefix(text, "Compiling ", "Checking ", "Documenting ", "Downloaded ", "Fresh ") {
		return false
	}
	if r.system == plain {
		return bytes.Contains(text, []byte(" v"))
	}
	return bytes.Contains(text, []byte(" (/")) || bytes.Contains(text, []byte(`:\`))
}

func (r *reader) read(line line) {
	if r.found.Job == "" && len(line.job) > 0 {
		r.found.Job = string(line.job)
	}
	if len(line.text) == 0 {
		return
	}
	r.toolchain.read(line.text)
	switch r.system {
	case plain:
	case gitlab:
		readGitLab(line.text, &r.found)
	case jenkins:
		readJenkins(line.text, &r.found)
	case github, dated: // a stretch cut from a GitHub log has only its dates to show
		r.github.read(line.text, &r.found)
	}
}
