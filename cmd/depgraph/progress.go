package main

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"

	"depgraph/ingest"
	"depgraph/internal/render"
	"depgraph/internal/store"
)

// firstWait is how long work may take before a terminal shows it.
const firstWait = 500 * time.Millisecond

// progress shows long work: as a live line on a terminal, and elsewhere as a line now and then.
type progress struct {
	to    io.Writer
	every time.Duration
	next  time.Time
	bar   *progressbar.ProgressBar // nil off a terminal
	drawn bool
}

func newProgress(to io.Writer) *progress {
	p := &progress{to: to, every: 10 * time.Second}
	p.next = time.Now().Add(p.every)
	if terminalWidth(to) > 0 {
		p.every = 100 * time.Millisecond
		p.next = time.Now().Add(firstWait)
		p.bar = progressbar.NewOptions(-1, progressbar.OptionSetWriter(to),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetElapsedTime(true))
	}
	return p
}

func (p *progress) update(s ingest.Summary) {
	if !p.due() {
		return
	}
	text := render.Count(s.Added+s.Duplicates+s.Copies, "log") + " read, " + humanize.Bytes(uint64(s.Bytes))
	if s.GitHub.Listed > 0 {
		text += fmt.Sprintf(", %d of %s", s.GitHub.Done, render.Count(s.GitHub.Listed, "workflow run"))
	}
	if n := s.Reparsed + s.Inferred; n > 0 {
		text += ", " + render.Count(n, "run") + " revised"
	}
	p.show(text)
}

// due reports whether it is time for the next line.
func (p *progress) due() bool {
	if time.Now().Before(p.next) {
		return false
	}
	p.next = time.Now().Add(p.every)
	return true
}

// show drops its errors, as clear does, since a failure to show progress is no reason to stop.
func (p *progress) show(text string) {
	if p.bar == nil {
		_, _ = fmt.Fprintln(p.to, "depgraph: "+text)
		return
	}
	p.bar.Describe(text)
	_ = p.bar.Add(1)
	p.drawn = true
}

func (p *progress) clear() {
	if p.drawn {
		_ = p.bar.Clear()
		p.drawn = false
	}
}

// upgradeProgress shows the upgrade of a database, which any command may have to wait for.
type upgradeProgress struct {
	to    io.Writer
	mutex sync.Mutex // a command may open a database on several goroutines
	line  *progress  // nil between upgrades
	stage store.UpgradeStage
	shown bool
}

func (u *upgradeProgress) update(upgrade store.Upgrade) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if upgrade.Stage == store.Ended {
		if u.line != nil {
			u.line.clear()
		}
		u.line, u.shown = nil, false
		return
	}
	if u.line == nil {
		u.line = newProgress(u.to)
		u.line.next = time.Now().Add(firstWait) // nobody asked for this work, so it is told early even off a terminal
	}
	// The later stages report only once, as they begin.
	newStage := u.shown && upgrade.Stage != u.stage
	if u.line.due() || newStage {
		u.line.show(harmless("upgrading " + upgrade.Path + ": " + describeUpgrade(upgrade)))
		u.stage, u.shown = upgrade.Stage, true
	}
}

func describeUpgrade(upgrade store.Upgrade) string {
	switch upgrade.Stage {
	case store.Rereading:
		return fmt.Sprintf("%d of %s diagnosed again", upgrade.Done, render.Count(upgrade.Logs, "kept log"))
	case store.Masking:
		return "masking secrets and matching lockfiles"
	default:
		return "clearing the file's free space"
	}
}
