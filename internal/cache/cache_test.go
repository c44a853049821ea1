package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestDamageIsAMissAndIsMendedByTheNextWrite(t *testing.T) {
	want := bytes.Repeat([]byte("an analysis "), 1000)
	for name, damage := range map[string]func([]byte) []byte{
		"zeroed": func(data []byte) []byte { clear(data[len(data)/2:][:20]); return data },
		"cut":    func(data []byte) []byte { return data[:len(data)/2] },
		"longer": func(data []byte) []byte { return append(data, "more"...) },
	} {
		for _, kind := range []string{"*-a", "*-d"} { // an entry, and its data
			folder := t.TempDir()
			t.Setenv("DEPGRAPH_CACHE", folder)
			Analyses.Open().Write("key", want)
			files, _ := filepath.Glob(filepath.Join(folder, "analyses", "*", kind))
			if len(files) != 1 || !bytes.Equal(Analyses.Open().Read("key"), want) || Index.Open().Read("key") != nil {
				t.Fatalf("it was not kept, on its own shelf: %v", files)
			}
			data, _ := os.ReadFile(files[0])
			if err := os.WriteFile(files[0], damage(data), 0o600); err != nil {
				t.Fatal(err)
			}
			if got := Analyses.Open().Read("key"); got != nil {
				t.Errorf("%s %s: read %d bytes", name, kind, len(got))
			}
			Analyses.Open().Write("key", want)
			if !bytes.Equal(Analyses.Open().Read("key"), want) {
				t.Errorf("%s %s: not mended", name, kind)
			}
		}
	}
}
