package provenance_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"depgraph/internal/buildlog/provenance"
	"depgraph/internal/run"
	"depgraph/internal/testkit"
)

const (
	commit = "0123456789abcdef0123456789abcdef01234567"
	other  = "fedcba9876543210fedcba9876543210fedcba98"
	stable = "1.95.0 (59807616e 2026-04-14)"
)

var night = time.Date(2026, time.March, 4, 3, 7, 0, 0, time.UTC)

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+prefix) + "\n"
}

const githubJob = `
Current runner version: '2.331.0'
##[group]Runner Image Provisioner
Version: 20260213.493
##[endgroup]
##[group]Runner Image
Image: ubuntu-24.04
Version: 20260224.36.1
##[endgroup]
Complete job name: test (stable)
Syncing repository: acme/tools
Working directory is '/home/runner/work/tally/tally/tools'
[command]/usr/bin/git checkout --progress --force refs/tags/v1
[command]/usr/bin/git log -1 --format=%H
` + other + `
Syncing repository: acme/tally
Working directory is '/home/runner/work/tally/tally'
[command]/usr/bin/git sparse-checkout disable
[command]/usr/bin/git checkout --progress --force -B release/1.x refs/remotes/origin/release/1.x
[command]/usr/bin/git log -1 --format='%H'
'` + commit + `'
   Compiling some-tool v1.0.0
  stable-x86_64-unknown-linux-gnu updated - rustc ` + stable + ` (from rustc 1.94.0 (4a4ef493e 2026-03-02))
Cache restored successfully
Cache not found for input keys: fixtures
` + "\x1b[1m\x1b[92m   Compiling\x1b[0m" + ` tally v0.1.0 (/home/runner/work/tally/tally)
rustc 1.97.0-nightly (e50aa6fba 2026-05-19)
`

const gitlabJob = "\x1b[0KRunning with gitlab-runner 18.3.0 (9ba718cd)\x1b[0;m\n" +
	"section_start:1772593620:prepare_executor\r\x1b[0K\x1b[0K\x1b[36;1mPreparing the \"docker\" executor\x1b[0;m\n" + `
Using docker image sha256:aaaaaaaaaaaaaaaa for postgres:17 with digest postgres@sha256:bbbb ...
Using docker image sha256:0123456789abcdef for rust:latest with digest rust@sha256:cccc ...
Initialized empty Git repository in /builds/acme/money/tally/.git/
` + "\x1b[32;1mChecking out 01234567 as detached HEAD (ref is main)...\x1b[0;m" + `
Successfully extracted cache
$ rustc -V && cargo --version
rustc ` + stable + `
$ RUST_LOG=debug cargo test --all-features | tee test.log`

const jenkinsJob = `Started by timer
Fetching upstream changes from https://git.example/acme/pipeline-library.git
Checking out Revision ` + other + ` (main)
[Pipeline] node
Running on agent-3 in /var/lib/jenkins/workspace/tally-nightly@2
Fetching upstream changes from https://robot:hunter2@git.example/acme/tally.git
Checking out Revision ` + commit + ` (refs/remotes/origin/main)
[Pipeline] timestamps
[Pipeline] {
[2026-03-04T03:07:00.000Z] + cargo test
`

func TestRead(t *testing.T) {
	onGitHub := run.Provenance{
		StartedAt: night, Job: "test (stable)", Repository: "acme/tally", Commit: commit, Branch: "release/1.x",
		Rustc: stable, Runner: "ubuntu-24.04 20260224.36.1", Cache: run.CacheHit,
	}
	onGitLab := run.Provenance{
		StartedAt: night, Repository: "acme/money/tally", Commit: "01234567", Branch: "main",
		Rustc: stable, Runner: "rust:latest sha256:0123456789ab", Cache: run.CacheHit,
		Job: "cargo test --all-features (rust:latest)",
	}
	const stamp = "2026-03-04T03:07:00.0000000Z "
	cases := map[string]struct {
		log  string
		want run.Provenance
	}{
		"GitHub":             {prefixed(stamp, githubJob), onGitHub},
		"GitHub on Windows":  {strings.ReplaceAll(prefixed(stamp, githubJob), "\n", "\r\n"), onGitHub},
		"gh run view":        {prefixed("test (stable)\tUNKNOWN STEP\t\ufeff"+stamp, githubJob), onGitHub},
		"GitLab":             {gitlabJob, onGitLab},
		"GitLab, with times": {prefixed(stamp+"00O+", gitlabJob), onGitLab},
		"Jenkins": {jenkinsJob, run.Provenance{
			StartedAt: night, Job: "tally-nightly", Repository: "acme/tally", Commit: commit, Branch: "main",
		}},
		"GitLab on Kubernetes": {
			"Running with gitlab-runner 18.3.0\nUsing Kubernetes executor with image rust:1 ...\n$ cargo doc\n",
			run.Provenance{Job: "cargo doc (rust:1)", Runner: "rust:1"},
		},
		"only the failed steps": {"lint\tRun cargo\t" + stamp + "No cache found.\n", run.Provenance{
			StartedAt: night, Job: "lint", Cache: run.CacheMiss,
		}},
		"a zone":             {"2026-03-04T04:07:00+01:00 cargo test\n", run.Provenance{StartedAt: night}},
		"no zone":            {"[2026/03/04 03:07:00] cargo test\n", run.Provenance{StartedAt: night}},
		"no such day":        {"2026-13-44T03:07:00Z cargo test\n", run.Provenance{}},
		"a test's own dates": {strings.Repeat("test a ... ok\n", 9) + stamp + "INFO started\n", run.Provenance{}},
		"a distribution's rustc": {"$ rustc -V\nrustc 1.85.0 (built from a source tarball)\n", run.Provenance{
			Rustc: "1.85.0",
		}},
		"rustup after rustc": {
			"rustc " + stable + "\n  nightly installed - rustc 1.97.0-nightly (e50aa6fba 2026-05-19)\n",
			run.Provenance{Rustc: stable},
		},
		"rustc in a message": {"rustc 1.85.1 is not supported by the following packages:\n", run.Provenance{}},
		"Crater":             {"[INFO] testing a-1.0.0 against beta for x\nrustc " + stable + "\n", run.Provenance{}},
	}
	for name, c := range cases {
		diff := cmp.Diff(c.want, provenance.Read([]byte(c.log)))
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestProposedChangesAreToldApart(t *testing.T) {
	const (
		github  = "##[group]Run actions/checkout@v4\nSyncing repository: a/b\n[command]git checkout --progress --force "
		gitlab  = "Running with gitlab-runner 15.0.0\nChecking out 01234567 as "
		jenkins = "Branch indexing\nChecking out Revision " + commit
	)
	cases := []struct {
		log, branch string
		proposed    bool
	}{
		{github + "refs/remotes/pull/116/merge", "pull/116/merge", true},
		{github + "-B x refs/remotes/origin/gh-readonly-queue/main/pr-7-abc", "gh-readonly-queue/main/pr-7-abc", true},
		{github + "-B pull-faster refs/remotes/origin/pull-faster", "pull-faster", false},
		{github + "refs/tags/main", "tags/main", false},
		{github + commit, "", false},
		{gitlab + "refs/merge-requests/5/head...", "merge-requests/5/head", true},
		{jenkins + " (PR-12)", "PR-12", true},
	}
	for _, c := range cases {
		got := provenance.Read([]byte(c.log))
		if got.Branch != c.branch || got.PullRequest != c.proposed {
			t.Errorf("%q: branch %q, pull request %t", c.log, got.Branch, got.PullRequest)
		}
	}
}

func TestARealGitHubLog(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(testkit.Corpus(t, "public"), "gh-run-view-soroban-tests.txt"))
	testkit.Must(t, err)
	want := run.Provenance{
		StartedAt:   time.Date(2026, time.February, 25, 21, 0, 25, 759633000, time.UTC),
		Job:         "Contracts — Tests",
		Repository:  "stellarmarket-labs/stellar-market",
		Commit:      "ebe43230772a1b5a7f0473db497a90f526ae6951",
		Branch:      "pull/116/merge",
		PullRequest: true,
		Rustc:       "1.93.1 (01f6ddf75 2026-02-11)",
		Runner:      "ubuntu-24.04 20260224.36.1",
		Command:     "cargo test",
		Cache:       run.CacheHit,
	}
	diff := cmp.Diff(want, provenance.Read(text))
	if diff != "" {
		t.Error(diff)
	}
}

func TestALogCutShortNeverGivesAnotherTime(t *testing.T) {
	logs := []string{prefixed("a\tb\t2026-03-04T03:07:00Z ", githubJob), gitlabJob, jenkinsJob}
	rapid.Check(t, func(t *rapid.T) {
		log := rapid.SampledFrom(logs).Draw(t, "log")
		started := provenance.Read([]byte(log[:rapid.IntRange(0, len(log)).Draw(t, "cut")])).StartedAt
		if !started.IsZero() && !started.Equal(night) {
			t.Fatal(started)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	logs := map[string]string{
		"crater": strings.Repeat("[INFO] [stderr]    Compiling tally v0.1.0\n", 200),
		"plain":  "    Updating crates.io index\n" + strings.Repeat("   Compiling tally v0.1.0\n", 200),
		"github": prefixed("2026-03-04T03:07:00.0000000Z ", githubJob),
	}
	for name, log := range logs {
		text := []byte(log)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				provenance.Read(text)
			}
		})
	}
}

func TestCommandIsTheCargoStepsUpToTheFirstBuild(t *testing.T) {
	const (
		tool   = "##[group]Run ./setup.sh\n  Installing tool v2.0.0\n   Compiling tool v2.0.0\n"
		update = "##[group]Run cargo update\n    Updating loom v1.0.0 -> v1.0.1\n"
		test   = "##[group]Run cargo test\n   Compiling loom v1.0.1\n"
		doc    = "##[group]Run cargo doc\n    Checking loom v1.0.1\n"
	)
	for log, want := range map[string]string{
		test + doc:           "cargo test",
		tool + update + test: "cargo update; cargo test",
		update + tool:        "",
	} {
		got := provenance.Read([]byte(log)).Command
		if got != want {
			t.Errorf("got %q, want %q for:\n%s", got, want, log)
		}
	}
}
