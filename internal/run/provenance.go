package run

import (
	"cmp"
	"time"
)

// Provenance is when, where and from what a run was made. What is unknown is zero.
type Provenance struct {
	StartedAt  time.Time // in UTC
	Job        string    // the CI job's name, with its matrix values
	Attempt    int       // 1 for the first try
	Repository string    // OWNER/NAME
	Commit     string
	Branch     string
	URL        string // of the log's page
	Rustc      string // its version, as the log printed it
	Runner     string // the machine's image and its version

	PullRequest bool   // it built a proposed change, and so is not a branch's history
	Workflow    string // the workflow's file name; two workflows often both have a job "test"
	Command     string // the job's cargo steps up to its first build, by which jobs of one name differ
	Author      string // of the commit
	Cache       Cache
	Members     string // the workspace's crates that it built, if several: in order of name, with spaces between
}

// Cache says whether a CI job began from an earlier job's build.
type Cache string

// What a log can show of the cache.
const (
	CacheHit  Cache = "hit"
	CacheMiss Cache = "miss"
)

// Or returns the provenance with what it lacks taken from another.
func (p Provenance) Or(other Provenance) Provenance {
	return Provenance{
		StartedAt:  cmp.Or(p.StartedAt, other.StartedAt),
		Job:        cmp.Or(p.Job, other.Job),
		Attempt:    cmp.Or(p.Attempt, other.Attempt),
		Repository: cmp.Or(p.Repository, other.Repository),
		Commit:     cmp.Or(p.Commit, other.Commit),
		Branch:     cmp.Or(p.Branch, other.Branch),
		URL:        cmp.Or(p.URL, other.URL),
		Rustc:      cmp.Or(p.Rustc, other.Rustc),
		Runner:     cmp.Or(p.Runner, other.Runner),

		PullRequest: p.PullRequest || other.PullRequest,
		Workflow:    cmp.Or(p.Workflow, other.Workflow),
		Command:     cmp.Or(p.Command, other.Command),
		Author:      cmp.Or(p.Author, other.Author),
		Cache:       cmp.Or(p.Cache, other.Cache),
		Members:     cmp.Or(p.Members, other.Members),
	}
}
