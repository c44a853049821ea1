package sandbox

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test program serve as a client, since no shell can dial every kind of socket.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "dial" {
		if _, err := new(net.Dialer).DialContext(context.Background(), os.Args[2], os.Args[3]); err != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func underEachKind(t *testing.T, test func(*testing.T, Kind)) {
	for _, kind := range kindsBySystem["linux"] {
		t.Run(string(kind), func(t *testing.T) {
			err := kind.Probe(t.Context())
			if err != nil && os.Getenv("DEPGRAPH_REQUIRE_TOOLS") == "" {
				t.Skip(err)
			}
			must(t, err)
			test(t, kind)
		})
	}
}

func succeeds(t *testing.T, kind Kind, box Box, words ...string) bool {
	line, err := kind.Command(box, words)
	must(t, err)
	command := exec.CommandContext(t.Context(), line[0], line[1:]...)
	command.Dir = box.Folder
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	return command.Run() == nil
}

func TestWhatABoxLetsACommandDo(t *testing.T) {
	underEachKind(t, func(t *testing.T, kind Kind) {
		own, shown, hidden := t.TempDir(), t.TempDir(), t.TempDir()
		must(t, os.WriteFile(shown+"/file", []byte("text"), 0o600))
		must(t, os.WriteFile(hidden+"/file", []byte("text"), 0o600))
		for _, wide := range []bool{false, true} {
			box := Box{Folder: own, ReadOnly: []string{shown, own + "-absent"}, Writable: []string{own}, Wide: wide}
			for script, want := range map[string]bool{
				"mkdir a b && touch a/f && ln a/f b/f && rm -r a b": true,
				"cat " + shown + "/file >/dev/null":                 true,
				"cat " + hidden + "/file":                           wide,
				"touch " + shown + "/new":                           false,
				": > " + shown + "/file":                            false,
				"rm " + shown + "/file":                             false,
				"ln -sf " + shown + "/file link && : > link":        false,
				"grep -q 'CapEff:.0*$' /proc/self/status":           true,
			} {
				if got := succeeds(t, kind, box, "/bin/sh", "-c", script); got != want {
					t.Errorf("wide %t: %s gave %t", wide, script, got)
				}
			}
		}
	})
}

func TestNoSocketOutsideABoxCanBeReached(t *testing.T) {
	underEachKind(t, func(t *testing.T, kind Kind) {
		self, err := os.Executable()
		must(t, err)
		own, hidden := t.TempDir(), t.TempDir()
		for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(hidden, "s")} {
			listener, err := new(net.ListenConfig).Listen(t.Context(), network, address)
			must(t, err)
			t.Cleanup(func() { _ = listener.Close() })
			dial := []string{self, "dial", network, listener.Addr().String()}
			box := Box{Folder: own, ReadOnly: []string{self}, Writable: []string{own}}
			if !succeeds(t, None, box, dial...) {
				t.Fatalf("%s cannot be dialled at all", network)
			}
			for _, box.Wide = range []bool{false, true} {
				if succeeds(t, kind, box, dial...) {
					t.Errorf("wide %t: %s was reached", box.Wide, network)
				}
			}
		}
	})
}

func TestTheProbeRefusesASandboxThatDoesNotConfine(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	for script, want := range map[string]string{
		`until [ "$1" = -- ]; do shift; done; shift; exec "$@"`: "read a hidden file",
		"exit 0":                         "did not run",
		"echo no namespaces >&2; exit 1": "no namespaces",
	} {
		must(t, os.WriteFile(filepath.Join(folder, "bwrap"), []byte("#!/bin/sh\n"+script), 0o700))
		if err := Bubblewrap.Probe(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", script, err)
		}
		if kind, _ := Find(t.Context()); kind == Bubblewrap {
			t.Errorf("%s: it was chosen", script)
		}
	}
}
