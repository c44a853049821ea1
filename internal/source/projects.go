package source

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Plain logs that were joined end to end have no header. All that parts them is that one cargo command
// has ended, and the next builds crates in another project's folder.

var (
	// workspaceCrate matches the line by which cargo announces a crate that it builds from a folder.
	workspaceCrate = regexp.MustCompile(`^ *(?:Compiling|Checking|Documenting|Fresh) \S+ v\S+ \(((?:/|[A-Za-z]:\\).*)\)$`)
	// commonGround matches the folders that hold unrelated projects: a root, a home, and the temporary folder.
	commonGround = regexp.MustCompile(`^(?:[A-Za-z]:)?(?:/(?:home|Users)(?:/[^/]+)?|/root|/tmp)?/?$`)
	// jobSigns are in the log of a CI job, which is one run whatever it builds.
	jobSigns = []string{"##[", "Running with gitlab-", "section_start:", "[Pipeline] ", "Started by "}
)

// cargoCommand is the output of one command, with whatever follows it up to the next.
type cargoCommand struct {
	start      int
	folders    []string // of its workspace crates
	hasDeps    bool     // it built other crates too
	finished   bool
	ended      bool // it finished or failed
	ranProgram bool // which may itself run cargo, as an xtask does
}

// splitProjects parts the plain logs of several projects. It returns nil unless there are several.
func splitProjects(content []byte) (logs []part) {
	if !namesSeveralFolders(content) {
		return nil
	}
	commands := slices.DeleteFunc(findCommands(content), func(c cargoCommand) bool { return len(c.folders) == 0 })
	// A project's log lasts until the last command that builds in or above one of its folders.
	reach := reachOfEach(commands)
	start, lastsUntil := 0, 0
	for i, c := range commands {
		if i > lastsUntil && c.isApartFrom(commands[i-1]) {
			logs = append(logs, part{text: content[start:c.start]})
			start = c.start
		}
		lastsUntil = max(lastsUntil, reach[i])
	}
	if len(logs) == 0 {
		return nil
	}
	return append(logs, part{text: content[start:]})
}

// namesSeveralFolders spares most logs the reading of each line.
func namesSeveralFolders(content []byte) bool {
	if bytes.Count(content, []byte(" (/"))+bytes.Count(content, []byte(`:\`)) < 2 {
		return false
	}
	return !slices.ContainsFunc(jobSigns, func(sign string) bool { return bytes.Contains(content, []byte(sign)) })
}

func findCommands(content []byte) []cargoCommand {
	commands := []cargoCommand{{}}
	offset := 0
	inTests := false // a test may run cargo on a project of its own
	for raw := range bytes.Lines(content) {
		line := cargosLine(raw)
		words := strings.TrimLeft(line, " ")
		switch {
		case inTests:
			inTests = !strings.HasPrefix(line, "test result: ") && !strings.HasPrefix(words, "Summary [")
		case testsBegin.MatchString(words):
			inTests = true
		case commands[len(commands)-1].ended && isProgress(line):
			commands = append(commands, cargoCommand{start: offset})
			fallthrough
		default:
			commands[len(commands)-1].take(line)
		}
		offset += len(raw)
	}
	return commands
}

var testsBegin = regexp.MustCompile(`^(?:running|Starting) \d+ tests?\b`)

// cargosLine returns a line without its colours and its ending.
func cargosLine(raw []byte) string {
	line := strings.TrimPrefix(strings.TrimRight(string(raw), "\r\n"), byteOrderMark)
	if strings.Contains(line, "\x1b") {
		return ansi.Strip(line)
	}
	return line
}

// verbOf returns the word that begins a line of cargo's, which cargo aligns to the right. Output that
// is nested in another's is indented further, and so has none.
func verbOf(line string) string {
	const width = 12
	if len(line) <= width || line[width] != ' ' {
		return ""
	}
	return strings.TrimLeft(line[:width], " ")
}

func isProgress(line string) bool {
	verbs := []string{"Updating", "Locking", "Downloading", "Downloaded", "Compiling", "Checking", "Documenting", "Fresh"}
	return slices.Contains(verbs, verbOf(line))
}

func (c *cargoCommand) take(line string) {
	switch verbOf(line) {
	case "Compiling", "Checking", "Documenting", "Fresh":
		if !strings.HasSuffix(line, ")") {
			c.hasDeps = true
		} else if found := workspaceCrate.FindStringSubmatch(line); found != nil {
			c.folders = append(c.folders, path.Clean(strings.ReplaceAll(found[1], `\`, "/")))
		}
	case "Finished":
		c.finished = true
		c.ended = true
	case "Running":
		c.ranProgram = c.ranProgram || c.finished && strings.Contains(line, "Running `")
	default:
		failed := strings.HasPrefix(line, "error: could not compile") || strings.HasPrefix(line, "error: failed to run custom")
		c.ended = c.ended || failed
	}
}

// reachOfEach returns for each command the last one that builds in one of its folders, above one or below one.
func reachOfEach(commands []cargoCommand) []int {
	lastIn, lastBelow := map[string]int{}, map[string]int{}
	for i, c := range commands {
		for _, folder := range c.folders {
			lastIn[folder] = i
			for _, above := range ancestors(folder) {
				lastBelow[above] = i
			}
		}
	}
	reach := make([]int, len(commands))
	for i, c := range commands {
		for _, folder := range c.folders {
			reach[i] = max(reach[i], lastBelow[folder])
			for _, above := range ancestors(folder) {
				reach[i] = max(reach[i], lastIn[above])
			}
		}
	}
	return reach
}

// ancestors returns a folder and those above it, the nearest first.
func ancestors(folder string) []string {
	const deepest = 64
	var all []string
	for ; folder != "." && folder != "/" && len(all) < deepest; folder = path.Dir(folder) {
		all = append(all, folder)
	}
	return all
}

// isApartFrom reports whether a command is of another project than the one before it, with which it shares no crate.
func (c cargoCommand) isApartFrom(before cargoCommand) bool {
	own, other := ancestors(c.folders[len(c.folders)-1]), ancestors(before.folders[len(before.folders)-1])
	shared := slices.IndexFunc(own, func(folder string) bool { return slices.Contains(other, folder) })
	if shared < 0 || commonGround.MatchString(own[shared]) {
		return true
	}
	// Neighbours may be members of one workspace. Those share their dependencies, and one may be built after another fails.
	isMembersFolder := path.Base(own[shared]) == "crates"
	return c.hasDeps && !isMembersFolder && !before.ranProgram && (before.finished || c.finished)
}
