package advice

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/run"
)

// recentCommits is how far back a change to the lockfile counts as having just been made. It covers the few
// commits of a pull request. Behind more, the project has probably been built with those versions.
const recentCommits = 5

// past is what git knows of a project's versions. It is zero without a repository.
type past struct {
	lastCommit          time.Time
	lockfileIsUntracked bool
	// moves is the latest change to the lockfile, if that is recent, and good the commit before it.
	moves []run.Update
	good  string
}

// readPast only reads objects, since git's commands for a working tree run the programs that a repository configures.
func readPast(ctx context.Context, root string, now *lockfile.File) past {
	git := func(arguments ...string) (string, bool) {
		command := exec.CommandContext(ctx, "git", arguments...)
		command.Dir = root
		printed, err := command.Output()
		return string(printed), err == nil
	}
	if _, tracked := git("cat-file", "-e", "HEAD:./Cargo.toml"); !tracked {
		return past{}
	}
	var p past
	commits, _ := git("rev-list", "--timestamp", "--abbrev-commit", "--first-parent", "-n", strconv.Itoa(recentCommits+1), "HEAD")
	for line := range strings.Lines(commits) {
		seconds, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		text, hasLockfile := git("cat-file", "blob", commit+":./"+lockfileName)
		if p.lastCommit.IsZero() {
			stamp, _ := strconv.ParseInt(seconds, 10, 64)
			p.lastCommit = time.Unix(stamp, 0).UTC()
			p.lockfileIsUntracked = !hasLockfile
		}
		before, err := lockfile.Parse([]byte(text))
		if !hasLockfile || err != nil || now == nil {
			break
		}
		if p.moves = movesBetween(before, now); len(p.moves) > 0 {
			p.good = commit
			break
		}
	}
	return p
}

func movesBetween(before, after *lockfile.File) []run.Update {
	var moves []run.Update
	for _, change := range lockfile.Changes(before, after) {
		moves = append(moves, run.Update{
			Crate: change.To.Name, From: change.From.WithCommit().Version, To: change.To.WithCommit().Version,
		})
	}
	return moves
}
