package source

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"depgraph/internal/run"
)

func logsOf(name, content string) []Log {
	return Logs(nil, Place{Member: name}, ParseCraterPath(name), []byte(content))
}

func texts(logs []Log) (all []string) {
	for _, log := range logs {
		all = append(all, string(log.Text))
	}
	return all
}

func job(name, day string) string {
	lines := []string{
		"Current runner version: '2.329.0'",
		"Complete job name: " + name,
		"a\tb\tc",
		"   Compiling app v0.1.0 (/w)",
	}
	var log strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&log, "2026-03-%sT03:07:0%d.1234567Z %s\n", day, i, line)
	}
	return log.String() + "a line with no time\n"
}

// view is a job as `gh run view --log` prints it, with a mark where each step begins.
func view(name, log string) (printed string) {
	for i, line := range slices.Collect(strings.Lines(log)) {
		printed += name + "\tRun\t" + strings.Repeat(byteOrderMark, 1-i%2) + line
	}
	return printed
}

func TestEachJobHasTheTextOfItsOwnFile(t *testing.T) {
	test, check, later := job("test", "01"), job("check", "01"), job("check", "02")
	for name, content := range map[string]string{
		"gh run view":           view("test", test) + view("check", check) + view("check", later),
		"files joined with cat": test + byteOrderMark + check + byteOrderMark + later,
	} {
		logs := logsOf("all.log", content)
		if !slices.Equal(texts(logs), []string{test, check, later}) {
			t.Fatalf("%s: %q", name, texts(logs))
		}
		alone := logsOf("1_check.txt", check)[0]
		if logs[1].Digest != alone.Digest || logs[1].Job != alone.Job || logs[1].Job == logs[2].Job {
			t.Errorf("%s: the job is not the one in its own file", name)
		}
		if logs[1].Member != "all.log#2" || logs[1].Whole != digestOf([]byte(content)) || alone.Provenance.Job != "check" {
			t.Errorf("%s: %+v and %+v", name, logs[1], alone)
		}
	}
}

func TestOneJobKeepsTheDigestOfItsFile(t *testing.T) {
	test := job("test", "01")
	printed := "$ gh run view 1 --log\n" + view("test", test)
	logs := logsOf("a.log", printed)
	if len(logs) != 1 || logs[0].Digest != digestOf([]byte(printed)) || logs[0].Job != logsOf("b.log", test)[0].Job {
		t.Errorf("%+v", logs)
	}
}

func TestAJobsNameMayBeCopiedBadly(t *testing.T) {
	printed := view("test (beta)", job("test (beta)", "01"))
	for _, copied := range []string{"\ntest\u00a0(beta)\t", "\n\x1b[32mtest (beta)\t"} {
		if logs := logsOf("a.log", strings.Replace(printed, "\ntest (beta)\t", copied, 1)); len(logs) != 1 {
			t.Errorf("%q: %q", copied, texts(logs))
		}
	}
}

func TestAJobThatPrintsAnotherJobsLogIsOne(t *testing.T) {
	quoting := job("test", "01") + "2026-03-01T04:00:00.0000000Z " + job("check", "02")
	if logs := logsOf("a.log", quoting); len(logs) != 1 {
		t.Errorf("%q", texts(logs))
	}
}

func craterLog(name, toolchain string) string {
	return "[INFO] fetching crate " + name + " 1.0.0...\n[INFO] checking " + name + "-1.0.0 against " + toolchain + " for ex\n" +
		"[INFO] [stdout] [INFO] checking quoted-1.0.0 against beta for ex\n"
}

func TestCraterLogsJoinedEndToEnd(t *testing.T) {
	const failedFetch = "[INFO] fetching crate lost 1.0.0...\n\nthis task or one of its parent failed: no space"
	const headerAlone = "[INFO] checking bare-1.0.0 against beta for ex\n"
	const plain = "   Compiling app v0.1.0 (/w)\n"
	start, end := craterLog("a", "stable"), craterLog("a", "beta")
	for name, want := range map[string][]string{
		"a pair":             {start, end},
		"a retry":            {end + end, craterLog("b", "beta")},
		"a retried fetch":    {failedFetch + failedFetch, headerAlone, start},
		"after a plain log":  {plain, start},
		"one, under a title": {"My build:\n" + start},
	} {
		if got := texts(logsOf("all.txt", strings.Join(want, ""))); !slices.Equal(got, want) {
			t.Errorf("%s: %q", name, got)
		}
	}
	// In some reports the end log is the start log with the end log appended.
	if logs := logsOf("beta/reg/a-1.0.0/log.txt", start+end); len(logs) != 1 {
		t.Errorf("a report's own file was cut: %q", texts(logs))
	}
}

// Released databases hold ids made from this digest.
func TestDigestsNeverChange(t *testing.T) {
	got := logsOf("a.log", "fetch https://me:secret@example.com/r and ftp://me:secret@example.com\n\n")[0].Digest
	if want := run.DigestOf([]byte("fetch https://*********@example.com/r and ftp://me:secret@example.com")); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCraterPaths(t *testing.T) {
	const patched = "try#b+patch=dep=https://example.invalid/o/dep=next"
	for path, want := range map[string]string{
		"ex/beta/reg/a-b-1.0.0-rc.1/log.txt":                                                 "ex/ beta a-b@1.0.0-rc.1 ",
		"ex/try%23b/gh/org.re.po/log.txt":                                                    "ex/ try#b org/re.po ",
		"all.tar/fixed/gh/org/repo/abc/try#b.txt":                                            "all.tar/ try#b org/repo@abc fixed",
		"ex/try%23b%2Bpatch=dep=https://example.invalid/o/dep=next/reg/a-1.0.0/log.txt":      "ex/ " + patched + " a@1.0.0 ",
		"ex/try#b+patch=dep=https%3A/example.invalid/o/dep=next/reg/a-1.0.0/log.txt":         "ex/ " + patched + " a@1.0.0 ",
		"error/reg/a/1.0.0/try#b+patch=dep=https%3A%2F%2Fexample.invalid%2Fo%2Fdep=next.txt": " " + patched + " a@1.0.0 error",
		"home/me/build/log.txt":                                                              "   ",
	} {
		p := ParseCraterPath(path)
		if got := fmt.Sprintf("%s %s %s %s", p.Root, p.Toolchain, p.Subject, p.Filed); got != want {
			t.Errorf("%s: %q", path, got)
		}
	}
}

func TestPlainLogsOfSeveralProjects(t *testing.T) {
	const (
		resolves = "    Updating crates.io index\n   Compiling loom v1.0.0\n"
		finished = "    Finished `dev` profile [unoptimized + debuginfo] target(s) in 1.00s\n"
		failed   = "error: could not compile `app` (lib) due to 1 previous error\n"
		program  = "     Running `target/debug/app`\n"
		tests    = "running 1 test\n"
		passed   = "test result: ok. 1 passed\n"
	)
	in := func(folder string) string { return "   Compiling app v0.1.0 (" + folder + ")\n" }
	for name, want := range map[string][]string{
		"a pass and a failure": {in("/w/a") + finished + tests + passed, resolves + in("/srv/b") + failed},
		"two failures":         {in("/home/me/a") + failed, in("/home/me/b") + failed},
		"neighbours":           {in("/src/a") + failed, resolves + in("/src/b") + finished},
		"on Windows":           {in(`C:\a`) + finished, in(`C:\b`) + finished},
		"two commands of each": {in("/a") + finished + in("/a") + finished, in("/b") + finished + in("/b") + failed},

		"a path dependency":          {in("/lib") + in("/app") + finished},
		"members in turn":            {in("/w/a") + finished + in("/w/b") + failed},
		"members under crates":       {in("/w/crates/a") + finished + resolves + in("/w/crates/b") + failed},
		"members and then the root":  {in("/w/a") + finished + resolves + in("/w/b") + finished + in("/w") + failed},
		"the root and then a member": {in("/w") + finished + resolves + in("/w/b") + failed},
		"a build that keeps going":   {in("/w/a") + failed + resolves + in("/w/b") + failed},
		"a program that runs cargo":  {in("/w/xtask") + finished + program + resolves + in("/w/b") + failed},
		"a test that runs cargo":     {in("/w") + finished + tests + in("/tmp/b") + failed + passed},
		"a CI job":                   {"Running with gitlab-runner\n" + in("/a") + finished + in("/b") + failed},
	} {
		got := texts(logsOf("all.log", strings.Join(want, "")))
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q", name, got)
		}
	}
}
