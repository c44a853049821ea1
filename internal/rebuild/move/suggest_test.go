//go:build unix

package move_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/testkit"
	"depgraph/query/answer"
)

// site is a world written out, in which a test runs the commands that are suggested.
type site struct {
	*testing.T
	folder string
}

func newSite(t *testing.T, w *madeup.World) site {
	testkit.Tool(t, "cargo")
	s := site{T: t, folder: t.TempDir()}
	t.Setenv("CARGO_HOME", filepath.Join(s.folder, "home"))
	t.Setenv("CARGO_NET_OFFLINE", "true")
	testkit.Must(t, w.Publish(filepath.Join(s.folder, "registry")))
	testkit.Must(t, w.Project().Write(s.folder))
	testkit.Write(t, s.folder, ".cargo/config.toml", madeup.Replacement("local", `local-registry = "registry"`))
	return s
}

func (s site) sh(script string) {
	s.Helper()
	command := exec.CommandContext(s.Context(), "sh", "-ec", script)
	command.Dir = s.folder
	if printed, err := command.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", script, err, printed)
	}
}

func (s site) lockfile() *lockfile.File {
	data, err := os.ReadFile(filepath.Join(s.folder, "Cargo.lock"))
	testkit.Must(s, err)
	f, err := lockfile.Parse(data)
	testkit.Must(s, err)
	return f
}

func (s site) suggest(from lockfile.ID, to string) move.Advice {
	config, err := catalog.ReadConfig(s.folder)
	testkit.Must(s, err)
	return move.Suggest(s.lockfile(), catalog.Open(s.folder, config, s.lockfile()), from.Package(), to)
}

func (s site) follow(advice move.Advice, want lockfile.ID) {
	s.Helper()
	s.sh(strings.Join(advice.Commands, "\n"))
	if !s.lockfile().Has(want) {
		s.Errorf("%+v does not reach %s", advice, want)
	}
}

// Each shape has a crate to be moved from its release 3, to 1 and to 4.
var shapes = map[string]struct {
	build     func(w *madeup.World, c *madeup.Crate)
	guessable bool // from the lockfile alone
}{
	"free": {guessable: true, build: func(w *madeup.World, c *madeup.Crate) { w.Use(c) }},
	"pinned by its parent": {guessable: true, build: func(w *madeup.World, c *madeup.Crate) {
		parent := w.Add("kit", 6, 3, 3)
		parent.Pin(c)
		w.Use(parent)
	}},
	"pinned by siblings": {guessable: true, build: func(w *madeup.World, c *madeup.Crate) {
		a, b, macro := w.Add("kit", 6, 3, 3), w.Add("kit-web", 6, 3, 3), w.Add("kit-macro", 6, 3, 3)
		a.Pin(macro)
		macro.Pin(c)
		b.Pin(c)
		w.Use(a, b)
	}},
	"a sibling itself": {guessable: true, build: func(w *madeup.World, c *madeup.Crate) {
		sibling, shared := w.Add("kit-web", 6, 3, 3), w.Add("kit-shared", 6, 3, 3)
		c.Pin(shared)
		sibling.Pin(shared)
		w.Use(c, sibling)
	}},
	"in a family without pins": {guessable: true, build: func(w *madeup.World, c *madeup.Crate) {
		top, middle := w.Add("kit", 6, 3, 3), w.Add("kit-util", 6, 3, 3)
		for release := range 6 {
			top.Need(middle, release, release)
			middle.Need(c, release, release)
		}
		w.Use(top)
	}},
	"required by a chain of parents": {build: func(w *madeup.World, c *madeup.Crate) {
		top, parent := w.AddLine("top", "0.2.%d", 6, 5, 5), w.AddLine("parent", "0.7.%d", 6, 4, 4)
		parent.Need(c, 0, 0)
		parent.Need(c, 3, 2)
		top.Need(parent, 0, 0)
		top.Need(parent, 4, 3)
		w.Use(top)
	}},
	"locked on two lines": {guessable: true, build: func(w *madeup.World, c *madeup.Crate) {
		other := w.AddLine("other", "0.1.%d", 1, 0, 0)
		other.Need(w.AddLine(c.Name, "0.9.%d", 2, 0, 0), 0, 0)
		w.Use(c, other)
	}},
}

func TestSuggestedCommandsWorkUnderCargo(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			var w madeup.World
			c := w.Add("kit-core", 6, 3, 3)
			shape.build(&w, c)
			s := newSite(t, &w)
			for _, to := range []int{1, 4} {
				testkit.Must(t, w.Project().Write(s.folder))
				advice := s.suggest(c.ID(3), c.Version(to))
				if advice.Obstacle.Kind != "" {
					t.Errorf("with the requirements at hand: %+v", advice.Obstacle)
				}
				s.follow(advice, c.ID(to))

				testkit.Must(t, w.Project().Write(s.folder))
				guess := move.Suggest(w.BadLock(), nil, c.ID(3).Package(), c.Version(to))
				if kind := guess.Obstacle.Kind; kind != answer.UnseenRequirements && kind != answer.GuessedFamily {
					t.Errorf("from the lockfile alone: %+v", guess)
				}
				if shape.guessable {
					s.follow(guess, c.ID(to))
				}
			}
		})
	}
}

func TestOneVersionFromTwoSourcesAndFromGitAlone(t *testing.T) {
	testkit.Tool(t, "git")
	var w madeup.World
	c := w.Add("twin", 3, 2, 2)
	w.Use(c)
	s := newSite(t, &w)
	t.Setenv("CARGO_NET_OFFLINE", "false") // for a file: URL; the registry is a folder
	repository := t.TempDir()
	testkit.Must(t, madeup.Sources("twin", c.Version(2), madeup.Sound, nil).Write(repository))
	s.sh(fmt.Sprintf(`(cd %s; git init -q; git add -A; git -c user.name=t -c user.email=t@example.invalid commit -qm c)
		echo 'fork = { package = "twin", git = "file://%[1]s" }' >> Cargo.toml; cargo fetch`, repository))
	s.follow(s.suggest(c.ID(2), c.Version(0)), c.ID(0))

	advice := s.suggest(c.ID(2), c.Version(0))
	if len(advice.Commands) > 0 || advice.Obstacle.Kind != answer.NotInRegistry {
		t.Errorf("%+v", advice)
	}
}

func TestMovesThatCannotBeMadeGetNoCommand(t *testing.T) {
	var w madeup.World
	c, held, parent := w.Add("leaf", 4, 3, 3), w.Add("held", 3, 2, 2), w.Add("parent", 2, 1, 1)
	parent.Need(held, 2, 0)
	c.Releases[2].Yanked = true
	w.Use(c, parent)
	w.Needs[0].Requirement = "1.1"
	for _, test := range []struct {
		from     lockfile.ID
		to, want string
	}{
		{c.ID(3), "1.0.0", "{own-requirement leaf 1.0.0 [app]}"},
		{c.ID(3), "1.2.0", "{yanked leaf 1.2.0 []}"},
		{held.ID(2), "1.0.0", "{held-by-dependent held 1.0.0 [parent]}"},
		{c.ID(3), "1.1.0; true", fmt.Sprint(answer.Obstacle{})},
	} {
		advice := move.Suggest(w.BadLock(), &w, test.from.Package(), test.to)
		if len(advice.Commands) > 0 || fmt.Sprint(advice.Obstacle) != test.want {
			t.Errorf("%s to %s: %+v", test.from, test.to, advice)
		}
	}
}

func TestUsersOfOneNativeLibraryMoveTogether(t *testing.T) {
	var w madeup.World
	old, young := w.AddLine("z-sys", "0.1.%d", 1, 0, 0), w.AddLine("z-sys", "0.2.%d", 1, 0, 0)
	old.Releases[0].Links, young.Releases[0].Links = "z", "z"
	reader, writer := w.Add("reader", 4, 3, 3), w.Add("writer", 4, 3, 3)
	for _, c := range []*madeup.Crate{reader, writer} {
		c.Need(old, 0, 0)
		c.Need(young, 0, 2)
	}
	w.Use(reader, writer)
	s := newSite(t, &w)
	s.follow(s.suggest(reader.ID(3), reader.Version(0)), reader.ID(0))
	if !s.lockfile().Has(writer.ID(1)) {
		t.Errorf("got\n%s", s.lockfile().Bytes())
	}
}

func TestAShellReadsBackTheSameWords(t *testing.T) {
	words := []string{"a b", "", "$(true)", "it's", "git+file:///x?a=b#c@1", "*", "~", "plain"}
	line := move.ShellLine(append([]string{"printf", "%s|"}, words...))
	printed, err := exec.CommandContext(t.Context(), "sh", "-c", line).Output()
	if err != nil || string(printed) != strings.Join(words, "|")+"|" {
		t.Errorf("%s printed %q, %v", line, printed, err)
	}
}
