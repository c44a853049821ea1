//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/internal/testkit"
)

// A `console` block is run, and must show what its commands print.
// A `toml` block is rules.toml for the blocks after it.
var exampleBlock = regexp.MustCompile("(?ms)^```(console|toml)\n(.*?)^```$")

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(projectPath(t, "docs/*.md"))
	testkit.Must(t, err)
	return append(pages, projectPath(t, "README.md"))
}

var (
	// localLink matches a link's file and anchor. A URL has a colon, and does not match.
	localLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// notInAnchor matches what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func TestManualLinks(t *testing.T) {
	for _, page := range manualPages(t) {
		text, err := os.ReadFile(page)
		testkit.Must(t, err)
		for _, match := range localLink.FindAllStringSubmatch(string(text), -1) {
			link, file, anchor := match[0], match[1], match[2]
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			content, err := os.ReadFile(target)
			if err != nil || anchor != "" && !slices.Contains(anchors(string(content)), anchor) {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(page), link)
			}
		}
	}
}

func anchors(page string) []string {
	var all []string
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(match[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestManualExamples(t *testing.T) {
	for _, page := range manualPages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			testkit.Must(t, os.Symlink(projectPath(t, "testdata"), filepath.Join(folder, "testdata")))
			want, err := os.ReadFile(page)
			testkit.Must(t, err)
			got := exampleBlock.ReplaceAllStringFunc(string(want), func(block string) string {
				m := exampleBlock.FindStringSubmatch(block)
				if m[1] == "toml" {
					testkit.Write(t, folder, "rules.toml", m[2])
					return block
				}
				return "```console\n" + transcript(t, folder, m[2]) + "```"
			})
			if *update {
				testkit.Must(t, os.WriteFile(page, []byte(got), 0o644))
			} else if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("the page is out of date; `go test ./cmd/depgraph -update` rewrites it:\n%s", diff)
			}
		})
	}
}

func TestManualPicture(t *testing.T) {
	t.Parallel()
	draw := exec.CommandContext(t.Context(), "depgraph", "graph", "cudarc", "cubecl", "wgpu", "--format", "svg",
		"--logs", projectPath(t, "testdata/gpu"))
	got, err := draw.Output()
	testkit.Must(t, err)
	path := projectPath(t, "docs/gpu.svg")
	if *update {
		testkit.Must(t, os.WriteFile(path, got, 0o644))
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != string(got) {
		t.Error("docs/gpu.svg is out of date; `go test ./cmd/depgraph -update` draws it again")
	}
}

// goExample matches a Go program in the manual, and the block after it that shows what it prints.
var goExample = regexp.MustCompile("(?ms)^```go\n(.*?)^```$.*?^```text\n(.*?)^```$")

func TestManualGoExample(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(projectPath(t, "docs/reference.md"))
	testkit.Must(t, err)
	example := goExample.FindStringSubmatch(string(page))
	folder := t.TempDir()
	testkit.Must(t, os.Symlink(projectPath(t, "testdata"), filepath.Join(folder, "testdata")))
	program := filepath.Join(folder, "example")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, testkit.Write(t, folder, "main.go", example[1]))
	if printed, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	run := exec.CommandContext(t.Context(), program)
	run.Dir = folder
	if printed, err := run.CombinedOutput(); err != nil || string(printed) != example[2] {
		t.Errorf("it ends with %v, and prints:\n%s", err, printed)
	}
}

func transcript(t *testing.T, folder, block string) string {
	var out strings.Builder
	for line := range strings.Lines(block) {
		command, ok := strings.CutPrefix(line, "$ ")
		if !ok {
			continue
		}
		command = strings.Replace(command, "go run ./cmd/depgraph", "depgraph", 1) // .ci/run tries it in a fresh clone
		shell := exec.CommandContext(t.Context(), "sh", "-c", command)
		shell.Dir, shell.Env = folder, []string{"PATH=" + os.Getenv("PATH")}
		if strings.Contains(block, "$ depgraph bisect") {
			shell.Env = append(shell.Env, cargoEnv(t, folder)...)
		}
		printed, err := shell.CombinedOutput()
		if out.WriteString(line + string(printed)); err != nil {
			fmt.Fprintf(&out, "[exit status %d]\n", exitStatus(err))
		}
	}
	return out.String()
}
