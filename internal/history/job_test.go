package history_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"depgraph/internal/history"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// edit changes what the logs say of each run of a job. The simulation keeps its caches under the old name.
func (c *ci) edit(job string, change func(*run.Run)) {
	for _, r := range c.runs {
		if r.Job == job {
			change(r)
		}
	}
}

func jobNames(p answer.Histories) (names []string) {
	for _, j := range p.Projects[0].Jobs {
		names = append(names, j.Name)
	}
	return names
}

// lockedAndLatest plays two jobs, of which one takes a bad release on the fourth night.
func lockedAndLatest() *ci {
	c := newCI("acme/app")
	for range 3 {
		c.night("test", "test-latest")
	}
	c.own["test-latest"] = map[string]string{"low": "1.0.1"}
	for range 4 {
		c.night("test-latest fails sums", "test")
	}
	return c
}

func TestJobsOfOneNameAreToldApart(t *testing.T) {
	later := func(r *run.Run) { r.StartedAt = r.StartedAt.Add(2 * time.Hour) }
	for want, differ := range map[string]func(*run.Run){
		"new.yml: test":       func(r *run.Run) { r.Workflow = "new.yml" },
		"test [macos]":        func(r *run.Run) { r.Runner = "macos-15 20260601.1" },
		"test [nightly]":      func(r *run.Run) { r.Rustc = "1.92.0-nightly" },
		"test [cargo update]": func(r *run.Run) { r.Command = "cargo update" },
		"test [2]":            func(*run.Run) {},
		"test":                later, // the other is named by its time
	} {
		t.Run(want, func(t *testing.T) {
			c := lockedAndLatest()
			c.edit("test", func(r *run.Run) { r.Workflow, r.Command = "ci.yml", "cargo test" })
			c.edit("test-latest", func(r *run.Run) {
				r.Job, r.Workflow, r.Command = "test", "ci.yml", "cargo test"
				differ(r)
			})
			c.check(t, "2/3/- ["+want+"] [sums] dependency 1:low:1.0.0>1.0.1")
		})
	}
}

func TestJobsOnTwoSchedulesAreToldApartByWhatTheyBuild(t *testing.T) {
	for name, differ := range map[string]func(*ci){
		"their lockfiles": func(c *ci) { c.locked, c.own["test-old"] = true, map[string]string{"low": "0.9.0", "mid": "1.0.1"} },
		"their rustc":     func(c *ci) { c.rustc["test-old"] = "1.80.0" },
	} {
		c := newCI("acme/app")
		differ(c)
		for range 3 {
			c.night("test", "test-old")
		}
		c.edit("test-old", func(r *run.Run) { r.Job, r.StartedAt = "test", r.StartedAt.Add(9*time.Hour) })
		names := jobNames(history.Analyse(c.runs, history.Options{}))
		if !slices.Equal(names, []string{"test", "test [03:00]"}) {
			t.Errorf("%s: the jobs are %q", name, names)
		}
	}
}

func TestARunThatDoesNotSayItsWorkflowJoinsItsLike(t *testing.T) {
	c := lockedAndLatest()
	c.edit("test", func(r *run.Run) { r.Workflow = "ci.yml" })
	c.edit("test-latest", func(r *run.Run) { r.Job, r.Workflow = "test", "new.yml" })
	c.runs[8].Workflow = "" // a failure that came from a zip
	p := c.check(t, "2/3/- [new.yml: test] [sums] dependency 1:low:1.0.0>1.0.1")
	if len(p.Projects[0].Jobs) != 2 {
		t.Errorf("the jobs are %q", jobNames(p))
	}
}

func TestOneJobIsNotSplit(t *testing.T) {
	for name, play := range map[string]func(c *ci, night int){
		"a flaky test, twice a day": func(c *ci, _ int) {
			c.night("test fails races", "test")
			c.last().StartedAt = c.last().StartedAt.Add(9 * time.Hour)
		},
		"a release each night, twice a day": func(c *ci, night int) {
			c.release("low", fmt.Sprint("1.0.", night))
			c.night("test", "test")
			c.last().StartedAt = c.last().StartedAt.Add(9 * time.Hour)
		},
		"a cache that is made each night, even by a failure": func(c *ci, _ int) {
			c.saveRed = true
			clear(c.caches)
			c.night("test fails races", "test")
			c.last().StartedAt = c.last().StartedAt.Add(9 * time.Hour)
		},
		"a second try each night": func(c *ci, _ int) {
			c.night("test fails races", "test")
			c.last().StartedAt = c.last().StartedAt.Add(10 * time.Minute)
		},
		"an edit that is taken back": func(c *ci, night int) {
			c.Commit, c.Command = fmt.Sprint("c", night), fmt.Sprint("cargo test --features f", night%2)
			c.night("test")
		},
		"a seed in the command": func(c *ci, night int) {
			c.Command = fmt.Sprint("cargo test -- --seed ", night)
			c.night("test")
		},
		"an image that is being rolled out": func(c *ci, night int) {
			c.Runner = fmt.Sprintf("ubuntu-2%d.04 1", night%2)
			c.night("test")
		},
	} {
		c := newCI("acme/app")
		for night := range 8 {
			play(c, night)
		}
		names := jobNames(history.Analyse(c.runs, history.Options{}))
		if !slices.Equal(names, []string{"test"}) {
			t.Errorf("%s: the jobs are %q", name, names)
		}
	}
}

func TestAJobIsFollowedThroughARename(t *testing.T) {
	const renamed, replaced = "0/1/2 [%s] [sums] dependency 1:low:1.0.0>1.0.1", "0/1/- [test-1.90] [sums] dependency 1:low:1.0.0>1.0.1"
	for name, story := range map[string]struct {
		next    []string
		command string
		want    string
	}{
		"a version in its name": {[]string{"test-1.91"}, "cargo +1.91 test", fmt.Sprintf(renamed, "test-1.91")},
		"another name":          {[]string{"test-all"}, "cargo +1.90 test", fmt.Sprintf(renamed, "test-all")},
		"another job":           {[]string{"test-docs"}, "cargo test --doc", replaced},
		"two that could be it":  {[]string{"test-1.91", "test-1.92"}, "cargo test", replaced},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCI("acme/app")
			c.Command = "cargo +1.90 test"
			c.night("test-1.90")
			c.release("low", "1.0.1")
			c.night("test-1.90 fails sums")
			c.Commit, c.Command = "c1", story.command
			c.night(story.next...)
			c.check(t, story.want)
		})
	}
}

func TestAToolsPackagesAreNotTheProjects(t *testing.T) {
	c := newCI("acme/app")
	c.night("test")
	c.night("test installs linter")
	c.release("late", "1.0.1")
	c.night("test fails sums")
	p := c.check(t, "0/2/- [test] [sums] dependency 1:late:1.0.0>1.0.1", "0/1/2 [test] [] unknown")
	if *p.Breaks[1].Installing != "linter" || p.Breaks[1].Failing != nil {
		t.Errorf("the install's break is %+v", p.Breaks[1])
	}
}

func TestATestThatFailsOnOneRustcIsNotFlaky(t *testing.T) {
	for name, rustcs := range map[string][]string{
		"it comes and ends with a rustc": {"1.90.0", "1.91.0", "1.91.1"},
		"it ends with a rustc, later":    {"1.90.0", "1.91.0", "1.91.0", "1.91.1"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCI("acme/app")
			for _, c.Rustc = range rustcs {
				if c.Rustc == "1.91.0" {
					c.night("test fails sums")
				} else {
					c.night("test")
				}
			}
			c.check(t, fmt.Sprintf("0/1/%d [test] [sums] toolchain", len(rustcs)-1))
		})
	}
}

// BenchmarkJobs reports the time for each run, which must not grow with the number of jobs in the matrix.
func BenchmarkJobs(b *testing.B) {
	for _, size := range []int{50, 500, 1500} {
		c := newCI("acme/app")
		for night := range 30 {
			ending := ""
			if night%10 >= 7 {
				ending = " fails sums"
			}
			jobs := make([]string, size)
			for i := range jobs {
				jobs[i] = fmt.Sprint("test-", i, ending)
			}
			c.release("low", fmt.Sprint("1.0.", night))
			c.night(jobs...)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				history.Analyse(c.runs, history.Options{Needs: needs})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(c.runs)), "ns/run")
		})
	}
}
