//go:build unix

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/testkit"
)

// The log blames victim, and only a rebuild shows that culprit, beneath it, is at fault.
func TestARunIsRebuiltAndItsProofsAreKept(t *testing.T) {
	l := newLab(t, madeup.Sound)
	l.culprit.Change(madeup.Sound+"\npub const SIZE: usize = 1;", 0)
	l.culprit.Change(madeup.Sound+"\npub const SIZE: usize = 2;", 2)
	l.culprit.Bad = 2 // the run had this one, and cargo would choose 1.3.0
	victim, subject := l.Add("victim", 1, 0, 0), l.Add("subject", 1, 0, 0)
	victim.Need(l.culprit, 0, 0)
	victim.Change(madeup.Sound+"\nconst N: usize = culprit::SIZE;\n\n\n\npub const PAD: [u8; N] = [0; 1];", 0)
	subject.Need(victim, 0, 0)
	subject.Releases[0].Yanked = true
	l.Use(victim)
	l.publish().serve(".cargo/config.toml")
	_, log := l.run(101, "app", "cargo", "check")
	header := "[INFO] checking subject-1.0.0 against %s for trial\n"
	log = "[INFO] [stderr] " + strings.ReplaceAll(strings.TrimSpace(log), "\n", "\n[INFO] [stderr] ") + "\n"
	l.write("logs/a.txt", fmt.Sprintf(header, strings.Fields(l.sh(".", "rustc -V"))[1])+log)
	l.write("absent/b.txt", fmt.Sprintf(header, "try#"+strings.Repeat("ab", 20))+log)
	l.sh(".", "depgraph ingest logs; depgraph ingest absent --db absent.db")
	contains(t, l.sh(".", "depgraph blame"), "depgraph bisect --run ")
	l.run(exitFound, ".", "depgraph", "check", "app/Cargo.lock")
	l.run(exitDone, ".", "depgraph", "check", "app/Cargo.lock", "--fail-on", "culprit")

	testkit.Must(t, os.RemoveAll(l.path("cargo-home"))) // so that everything must come from the server
	answer := l.bisect(0, "--run", "subject")
	contains(t, fmt.Sprint(answer.Culprits), "[victim@1.0.0]")
	l.want(answer, provenCulprit)
	if answer.Culprits[0].Version != "1.2.0" || !slices.Equal(answer.Cleared, []string{"victim@1.0.0"}) {
		t.Errorf("%+v", answer)
	}
	l.sh(".", "depgraph ingest depgraph.db --db merged.db")
	for _, database := range []string{"depgraph.db", "merged.db"} {
		l.env = append(l.env, "DEPGRAPH_DB="+database)
		const stored = "SELECT name, proof, (SELECT count(*) FROM runs) FROM proofs"
		contains(t, l.sh(".", "depgraph query --format csv '"+stored+"'"), "culprit,proven,1", "victim,refuted,1")
		contains(t, l.sh(".", "depgraph blame --format json"), `"proof": "refuted"`)
		contains(t, l.sh(".", "depgraph report --out report.html; cat report.html"), "cleared by rebuilding")
		checked, _ := l.run(exitFound, ".", "depgraph", "check", "app/Cargo.lock", "--fail-on", "proven")
		contains(t, checked, "culprit 1.2.0: culprit, proven", "--precise 1.1.0", "victim 1.0.0 is not flagged")
		l.run(exitDone, ".", "depgraph", "check", "app/Cargo.lock", "--fail-on", "never")
	}

	l.write("victimless.lock", strings.ReplaceAll(l.read("app/Cargo.lock"), "victim", "bystander"))
	l.run(exitDone, ".", "depgraph", "check", "victimless.lock")

	l.env = append(l.env, "DEPGRAPH_DB=depgraph.db")
	otherFailure := l.bisect(1, "--run", "subject", "--", "sh", "-c", readsLockfile+"false")
	contains(t, otherFailure.Reason, "does not fail as the run did")

	_, stderr := l.run(1, ".", "depgraph", "bisect", "--run", "subject", "--db", "absent.db")
	contains(t, stderr, "rustup-toolchain-install-master abab")
}

func TestTheDatabaseSavesBuilds(t *testing.T) {
	l := newLab(t, madeup.Sound)
	l.sh(".", "cp -R "+projectPath(t, "testdata/nightly")+"/. .")
	l.sh(".", "cp locks/2026-06-10.lock project/Cargo.lock; depgraph ingest logs")
	answer := l.bisect(1, "project", "--max-builds", "4")
	contains(t, answer.Trials[3].Tried, "centsplit 0.3.1")
}

func TestAFailingTestRefutesOnlyWhereTheDatabaseHasItsProject(t *testing.T) {
	l := newLab(t, madeup.Sound)
	l.Use(l.Add("bystander", 1, 0, 0))
	l.publish()
	log := "   Compiling %s v0.1.0 (/work)\n     Running unittests src/lib.rs (target/debug/deps/a-1)\n\n" +
		"running 1 test\ntest steady ... FAILED\n\ntest result: FAILED. 0 passed; 1 failed\n"
	l.write("app/printed", fmt.Sprintf(log, "app"))
	script := byLockfile + " || { cat printed; false; }"
	for subject, want := range map[string]string{"app": "bystander culprit", "stranger": "culprit"} {
		l.env = append(l.env, "DEPGRAPH_DB="+subject+".db")
		l.write(subject+".log", fmt.Sprintf(log, subject))
		l.sh(".", "depgraph ingest "+subject+".log")
		answer := l.bisect(0, "app", "--good", "good.lock", "--crate", "bystander", "--", "sh", "-c", script)
		l.want(answer, provenCulprit)
		stored := strings.Fields(l.sh(".", `depgraph query --format csv "SELECT name FROM proofs ORDER BY name"`))
		if got := strings.Join(stored[1:], " "); got != want {
			t.Errorf("with a run of %s it stored %s", subject, got)
		}
	}
}
