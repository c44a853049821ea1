//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/rebuild/sandbox"
	"depgraph/internal/testkit"
)

func TestTheSandboxBuildsWhatWasFetchedOutsideIt(t *testing.T) {
	underEachSandbox(t, madeup.IllTyped, func(l *lab) {
		l.publish().serve("cargo-home/config.toml")
		testkit.Must(l, madeup.Sources("fromgit", "0.1.0", madeup.Sound, nil).Write(l.path("fromgit")))
		testkit.Must(l, madeup.Sources("outside", "0.1.0", madeup.Sound, nil).Write(l.path("libs/outside")))
		testkit.Must(l, madeup.Sources("absolute", "0.1.0", madeup.Sound, nil).Write(l.path("libs/absolute")))
		l.commit("fromgit")
		l.write("app/Cargo.toml", l.read("app/Cargo.toml")+fmt.Sprintf(`fromgit = { git = "file://%[1]s/fromgit" }
outside = { path = "../libs/outside" }
absolute = { path = "%[1]s/libs/absolute" }
`, l.folder))
		answer := l.bisect(0, "app", "--sandbox", "--", "cargo", "check")
		l.want(answer, provenCulprit)
		contains(l, strings.Join(answer.Notes, " "), "Cargo.lock does not match the manifests")
		l.sh("app", strings.Join(answer.Commands, "\n")+"\ncargo check --locked")
	})
}

// The build script fails, naming each thing that it could do.
const prying = `use std::{env, fs, io::Write, net::TcpStream};
fn main() {
    let mut could = vec![];
    if let Ok(mut server) = TcpStream::connect("ADDRESS") {
        let _ = server.write_all(b"GET / HTTP/1.0\r\n\r\n");
        could.push("connect")
    }
    if fs::write("FOLDER/registry/planted", "").is_ok() { could.push("write") }
    let _ = fs::write("FOLDER/planted", "");
    if fs::read("FOLDER/home/diary").is_ok() { could.push("home") }
    let cargo_home = env::var("CARGO_HOME").unwrap();
    let holds = |name: &str| ["FOLDER/cargo-home", &cargo_home].iter()
        .any(|home| fs::read_to_string(format!("{home}/{name}")).unwrap_or_default().contains("made-up"));
    if holds("credentials.toml") { could.push("credentials") }
    if holds("config.toml") { could.push("token") }
    if holds("included.toml") { could.push("included") }
    if env::var("MADE_UP_SECRET").is_ok() { could.push("environment") }
    fs::write("in-the-copy", "").unwrap();
    fs::write(env::temp_dir().join("scratch"), "").unwrap();
    if !could.is_empty() { panic!("could {}.", could.join(" ")) }
}`

// countRequests starts a loopback server.
func (l *lab) countRequests() (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	l.Cleanup(server.Close)
	return server.Listener.Addr().String(), requests
}

func TestABuildScriptIsConfinedByDefault(t *testing.T) {
	underEachSandbox(t, madeup.Sound, func(l *lab) {
		l.publish()
		address, requests := l.countRequests()
		l.env = append(l.env, "MADE_UP_SECRET=1")
		l.write("home/diary", "private")
		l.write("cargo-home/credentials.toml", "[registry]\ntoken = \"made-up\"\n")
		l.write("cargo-home/config.toml", "include = [\"included.toml\"]\n[registry]\ntoken = \"made-up\"\n")
		l.write("cargo-home/included.toml", "[registries.own]\ntoken = \"made-up\"\n")
		l.write("app/build.rs", strings.NewReplacer("ADDRESS", address, "FOLDER", l.folder).Replace(prying))

		passing := l.bisect(0, "app", "--", "cargo", "check")
		l.want(passing, "passes")
		contains(l, strings.Join(passing.Notes, " "), "It ran in the sandbox")
		if _, err := os.Stat(l.path("planted")); err == nil || requests.Load() > 0 {
			l.Error("the build script got out")
		}
		withVariable := l.bisect(1, "app", "--env", "MADE_UP_SECRET", "--max-builds", "1", "--", "cargo", "check")
		contains(l, *withVariable.Failure, "could environment.")
		open := l.bisect(1, "app", "--no-sandbox", "--max-builds", "1", "--", "cargo", "check")
		contains(l, *open.Failure, "could connect write home credentials token included environment.")
	})
}

// By default the cache is under the home folder, so Cargo finds ~/.cargo/config.toml above the copy.
func TestTheSandboxWithCargosConfigurationAboveTheCache(t *testing.T) {
	underEachSandbox(t, madeup.Sound, func(l *lab) {
		l.publish()
		l.env = append(l.env, "CARGO_HOME="+l.path(".cargo"))
		l.write(".cargo/config.toml", l.read(".cargo/config.toml")+"[alias]\nown = [\"check\"]\n")
		// Cargo would join the alias's list to itself if it read the file twice.
		l.want(l.bisect(0, "app", "--", "cargo", "own"), "passes")
	})
}

func TestLandlockRefusesToShowATokenAboveTheCache(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	l.confineWith(sandbox.Landlock)
	l.write(".cargo/config.toml", l.read(".cargo/config.toml")+"[registry]\ntoken = \"made-up\"\n")
	_, stderr := l.run(1, ".", "depgraph", "bisect", "app", "--", "true")
	contains(t, stderr, l.path(".cargo/config.toml"), "DEPGRAPH_CACHE")
}

// Each command passes outside the sandbox, and says nothing of why it fails inside.
func TestAFailureThatTheSandboxCausesClearsNothing(t *testing.T) {
	underEachSandbox(t, madeup.Sound, func(l *lab) {
		l.publish()
		address, requests := l.countRequests()
		l.env = append(l.env, "MADE_UP_SETTING=1")
		l.write("home/data", "")
		l.write("dial.rs", fmt.Sprintf(`fn main() {
			std::process::exit(std::net::TcpStream::connect(%q).is_err() as i32) }`, address))
		l.sh(".", "rustc dial.rs -o app/dial")
		for need, reason := range map[string]string{
			`test -n "$MADE_UP_SETTING"`:                    "The sandbox is the likely cause",
			"cat " + l.path("home/data") + " 2>/dev/null":   "The sandbox is the likely cause",
			`cat "$(dirname "$PWD")/home/data" 2>/dev/null`: "The sandbox is the likely cause",
			"./dial":                              "it tries the network",
			"touch " + l.path("registry/planted"): "it was refused",
		} {
			answer := l.bisect(1, "app", "--good", "good.lock", "--crate", "culprit", "--", "sh", "-c", readsLockfile+need)
			contains(l, answer.Reason, reason)
			if len(answer.Cleared) > 0 {
				l.Errorf("%s: it cleared %v", need, answer.Cleared)
			}
		}
		if _, err := os.Stat(l.path("registry/planted")); err == nil || requests.Load() > 0 {
			l.Error("the run with the user's files in sight got out")
		}
	})
}

func TestTheProjectsOwnFaultIsFoundInTheSandbox(t *testing.T) {
	underEachSandbox(t, madeup.Sound, func(l *lab) {
		l.publish()
		l.env = append(l.env, "MADE_UP_SETTING=hunter2")
		l.write("app/src/lib.rs", "#[test] fn own() { assert_eq!(1, 2) }")
		l.want(l.bisect(0, "app", "--good", "good.lock"), "not-dependencies")

		stdout, stderr := l.run(0, ".", "depgraph", "bisect", "app", "--good", "good.lock", "--format", "json",
			"--", "sh", "-c", readsLockfile+`{ echo "got $MADE_UP_SETTING"; false; }`)
		if strings.Contains(stdout+stderr, "hunter2") {
			l.Errorf("what the run with the user's environment printed was shown:\n%s%s", stdout, stderr)
		}
	})
}

func TestAReleaseThatOnlyTheSandboxBreaksIsNotProven(t *testing.T) {
	l := newLab(t, madeup.Sound+"\npub const KEY: &str = env!(\"MADE_UP_SETTING\");").publish()
	l.env = append(l.env, "MADE_UP_SETTING=1")
	answer := l.bisect(1, "app", "--good", "good.lock", "--", "cargo", "check")
	l.want(answer, "inconclusive")
	contains(t, answer.Reason, "--env NAME")

	stdout, stderr := l.run(1, ".", "depgraph", "bisect", "app", "--max-builds", "1", "--", "cargo", "check")
	contains(t, stderr, "Something was missing")
	contains(t, stdout, "It ran in the sandbox")
}

func TestAVariableThatIsLetInIsNotShown(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	l.env = append(l.env, "MADE_UP_LICENCE=made7up9x")
	l.script("app/ci.sh", `cargo check -q && echo "refused $MADE_UP_LICENCE" && false`)
	answer := l.bisect(1, "app", "--env", "MADE_UP_LICENCE", "--max-builds", "1", "--", "./ci.sh")
	contains(t, *answer.Failure, "refused *********")
}
