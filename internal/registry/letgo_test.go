package registry

import (
	"fmt"
	"strings"
	"testing"

	"depgraph/internal/crate"
)

// writeReleases writes an index from lines such as "app@1.0.0 yanked leaf^0.1 dev:tool^1".
func writeReleases(t *testing.T, lines string) *Index {
	files := map[string]string{}
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		words := strings.Fields(line)
		p := crate.ParsePackage(words[0])
		var deps []string
		for _, word := range words[1:] {
			word, isDev := strings.CutPrefix(word, "dev:")
			if name, req, isDep := strings.Cut(word, "^"); isDep {
				kind := map[bool]string{true: "dev", false: "normal"}[isDev]
				deps = append(deps, fmt.Sprintf(`{"name":%q,"req":%q,"kind":%q}`, name, req, kind))
			}
		}
		files[p.Name] += fmt.Sprintf(`{"name":%q,"vers":%q,"yanked":%t,"deps":[%s]}`+"\n",
			p.Name, p.Version, strings.Contains(line, "yanked"), strings.Join(deps, ","))
	}
	folder := t.TempDir()
	for name, text := range files {
		writeIndexFile(t, folder, name, text)
	}
	index, err := Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	return index
}

func TestWhichReleaseLetsGo(t *testing.T) {
	index := writeReleases(t, `
		leaf@0.1.0
		leaf@0.1.1
		leaf@0.1.2 yanked
		leaf@0.2.0
		near@1.0.0 leaf^0.1
		near@1.1.0 leaf^0.2 yanked
		near@2.0.0-rc.1 leaf^0.2
		near@2.0.0 leaf^0.2 dev:leaf^0.1
		far@0.5.0 near^1
		far@0.5.1 near^2 leaf^0.1
		far@0.6.0 near^3
		far@0.7.0 near^2
		drops@1.0.0 leaf^0.1
		drops@1.0.1
		stays@1.0.0 leaf^0.1 loops^1
		loops@1.0.0 stays^1
		stale@1.0.0 near^7`)
	between := strings.Fields("near far drops stays loops stale absent")
	onLine := func(version string) bool { return crate.ReleaseLine(version) == "0.1" }
	only := func(held string) func(string) bool { return func(version string) bool { return version == held } }
	for _, c := range []struct {
		inUse string
		held  func(string) bool
		want  string
	}{
		{"near@1.0.0", onLine, "&{2.0.0 [0.2.0]} true"},
		{"far@0.5.0", onLine, "&{0.7.0 [0.2.0]} true"},
		{"drops@1.0.0", onLine, "&{1.0.1 []} true"},
		{"stays@1.0.0", onLine, "<nil> true"},
		{"stays@1.0.0", only("0.1.0"), "&{1.0.0 [0.1.1]} true"},
		{"stays@1.0.0", only("0.1.1"), "<nil> true"},
		{"stale@1.0.0", onLine, "<nil> false"},
		{"near@0.9.0", onLine, "<nil> false"},
		{"absent@1.0.0", onLine, "<nil> false"},
	} {
		escapes, err := index.EscapesFrom(t.Context(), Hold{Crate: "leaf", Held: c.held, Between: between})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(escapes.Of(crate.ParsePackage(c.inUse))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.inUse, got, c.want)
		}
	}
}
