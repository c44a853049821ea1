package report_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"depgraph/ingest"
	"depgraph/internal/synth"
	"depgraph/internal/testkit"
	"depgraph/query"
)

const (
	sample        = "../../testdata/experiment"
	nightlySample = "../../testdata/nightly"
)

// planted is an experiment with the culprits of package synth.
var planted = synth.Experiment{Seed: 1, Subjects: 400, Crates: 60, Packages: 20}

// experiment writes the logs of a Crater experiment, laid out as in its report.
type experiment struct {
	t      testing.TB
	folder string
}

func newExperiment(t *testing.T) experiment { return experiment{t: t, folder: t.TempDir()} }

const passes = "    Finished `dev` profile [unoptimized] target(s) in 1s\n"

func compiling(name, version string) string { return "   Compiling " + name + " v" + version + "\n" }

func failsIn(name, version, message string) string {
	return fmt.Sprintf("%s\n --> /opt/rustwide/cargo-home/registry/src/index/%s-%s/src/lib.rs:1:1\n\n"+
		"error: could not compile `%[2]s` (lib) due to 1 previous error\n", message, name, version)
}

func failsItself(message string) string { return message + "\n --> src/lib.rs:1:1\n" }

// add writes a subject's two logs, given what cargo printed on each side.
func (e experiment) add(name, version, start, end string) {
	for side, printed := range []string{start, end} {
		toolchain := []string{"1.90.0", "1.91.0"}[side]
		log := craterLog(name+"-"+version, toolchain, side, printed)
		testkit.Write(e.t, e.folder, fmt.Sprintf("%s/reg/%s-%s/log.txt", toolchain, name, version), log)
	}
}

// craterLog takes 0 for the start side, and 1 for the end.
func craterLog(subject, toolchain string, side int, printed string) string {
	var log strings.Builder
	fmt.Fprintf(&log, "[INFO] checking %s against %s for trial\n", subject, toolchain)
	fmt.Fprintf(&log, "[INFO] running `Command { std: \"docker\" \"create\" \"worker-0-tc%d/\" "+
		"\"/bin/cargo\" \"check\" }`\n", side+1)
	for line := range strings.Lines(printed) {
		log.WriteString("[INFO] [stderr] " + line)
	}
	return log.String()
}

func (e experiment) ingest() query.Scope { return testkit.Ingest(e.t, ingest.Options{}, e.folder) }

// ownName is a subject's name that shares no stem with another's, so that they count as independent projects.
func ownName(n int) string { return strings.TrimPrefix(synth.CrateName(n), "made-") }

// Of the releases of the crate in manyVersions, one breaks and the next mends it.
const (
	releases      = 20
	brokenRelease = 17
	brokenUsers   = 30
)

// manyVersions has a crate with releases 1.0.0 to 1.19.0. One user of 1.3.0 fails for a reason of its own.
func manyVersions(t *testing.T) experiment {
	e := newExperiment(t)
	subjects := 0
	for minor := range releases {
		version := fmt.Sprintf("1.%d.0", minor)
		built := compiling("gearwork", version)
		users := 3
		if minor == brokenRelease {
			users = brokenUsers
		}
		for user := range users {
			subjects++
			// Projects that have the same dependencies would count as forks of one.
			own := compiling("part-"+ownName(subjects), "1.0.0") + built
			end := own + passes
			if minor == brokenRelease {
				end = own + failsIn("gearwork", version, "error[E0635]: unknown feature `cogs`")
			} else if minor == 3 && user == 0 {
				end = own + failsItself("error[E0716]: temporary value dropped while borrowed")
			}
			e.add(ownName(subjects), "0.1.0", own+passes, end)
		}
	}
	return e
}

// nights writes a project's CI, with a job for each name. It takes each night's version of cogwheel, of which only
// 1.0.1 fails. The crate that it builds has another name than its repository.
func nights(t *testing.T, jobs []string, versions ...string) query.Scope {
	folder := t.TempDir()
	for night, version := range versions {
		ending := passes
		if version == "1.0.1" {
			ending = failsItself("error[E0425]: cannot find function `turn` in crate `cogwheel`")
		}
		var bystanders strings.Builder // which move whenever cogwheel does
		for i := range 12 {
			bystanders.WriteString(compiling(ownName(i), version))
		}
		for _, job := range jobs {
			text := "Complete job name: " + job + "\nSyncing repository: example/millworks\n" +
				"[command]/usr/bin/git log -1 --format=%H\n" + strings.Repeat("ab", 20) + "\n" +
				bystanders.String() + compiling("cogwheel", version) + "   Compiling quern v0.1.0 (/w)\n" + ending
			var log strings.Builder
			for line := range strings.Lines(text) {
				log.WriteString(firstNight.AddDate(0, 0, night).Format("2006-01-02T15:04:05.0000000Z ") + line)
			}
			testkit.Write(t, folder, fmt.Sprint(night, job, ".log"), log.String())
		}
	}
	return testkit.Ingest(t, ingest.Options{}, folder)
}

var firstNight = time.Date(2026, time.March, 1, 3, 0, 0, 0, time.UTC)

// lockfile returns a Cargo.lock with edges such as "app>a a>b@2.0.0". A version is 1.0.0 unless it is given.
func lockfile(member, edges string) string {
	needs := map[string][]string{}
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		name, _, _ := strings.Cut(to, "@")
		needs[from] = append(needs[from], strconv.Quote(name))
		needs[to] = append([]string{}, needs[to]...)
	}
	var text strings.Builder
	for _, p := range slices.Sorted(maps.Keys(needs)) {
		name, version, _ := strings.Cut(p, "@")
		origin := fmt.Sprintf("version = %q\nsource = \"registry+made\"", cmp.Or(version, "1.0.0"))
		if name == member {
			origin = `version = "0.1.0"`
		}
		fmt.Fprintf(&text, "[[package]]\nname = %q\n%s\ndependencies = [%s]\n", name, origin, strings.Join(needs[p], ", "))
	}
	return text.String()
}
