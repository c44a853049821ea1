package ingest

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"depgraph/internal/run"
	"depgraph/internal/source"
	"depgraph/internal/store"
)

// companions finds the lockfiles that come with a log, in one of three ways.
type companions map[company]*party

type closeness uint8

const (
	sameName    closeness = iota // night.log and night.lock
	sameFolder                   // logs beside their folder's only lockfile, a Cargo.lock
	sameCommand                  // the only two sources are a log and a lockfile
)

// company is one place where logs and a lockfile can meet.
type company struct {
	closeness closeness
	place     run.Digest // of its path, since there may be a million
}

// party is those that have met there.
type party struct {
	runs        []run.ID
	first, last time.Time            // when the runs started
	jobs        map[string]time.Time // when a run of each job started
	ranAgain    bool                 // a job ran again later, perhaps with another lockfile
	lockfiles   []run.LockfileID
	ambiguous   bool // a lockfile there is not plainly theirs
}

func (c companions) at(closeness closeness, place string) *party {
	key := company{closeness: closeness, place: run.DigestOf([]byte(place))}
	if c[key] == nil {
		c[key] = &party{}
	}
	return c[key]
}

func (c companions) addLog(p *parsedLog, id run.ID) {
	if p.Mode != "" && !p.place.Named {
		return // Crater's reports hold no lockfiles
	}
	file := fileOf(p.place)
	c.at(sameName, stem(file)).addRun(id, p.Provenance)
	if p.place.InFile {
		c.at(sameCommand, "").addRun(id, p.Provenance)
	}
	if !p.place.Named {
		c.at(sameFolder, path.Dir(file)).addRun(id, p.Provenance)
	}
}

// fileOf returns the file that a person would call the log: for a CI run's download, the zip file.
func fileOf(at source.Place) string {
	if end := strings.LastIndex(at.String(), ".zip/"); end >= 0 && !strings.Contains(at.Member, "/") {
		return at.String()[:end+len(".zip")]
	}
	file, _, _ := strings.Cut(at.String(), "#")
	return file
}

func stem(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

func (c companions) addLockfile(at source.Place, id run.LockfileID) {
	c.at(sameName, stem(at.String())).addLockfile(id)
	if at.Named {
		c.at(sameCommand, "").addLockfile(id)
		return
	}
	folder := c.at(sameFolder, path.Dir(fileOf(at)))
	folder.addLockfile(id)
	folder.ambiguous = folder.ambiguous || path.Base(at.Member) != source.LockfileName
}

func (p *party) addLockfile(id run.LockfileID) {
	if !slices.Contains(p.lockfiles, id) {
		p.lockfiles = append(p.lockfiles, id)
	}
	p.ambiguous = p.ambiguous || len(p.lockfiles) > 1
}

func (p *party) addRun(id run.ID, origin run.Provenance) {
	const sameRound = 30 * time.Minute // two jobs of one CI run can share a name
	p.runs = append(p.runs, id)
	started := origin.StartedAt
	if started.IsZero() {
		return
	}
	if other, known := p.jobs[origin.Job]; known && started.Sub(other).Abs() > sameRound {
		p.ranAgain = true
	}
	if p.jobs == nil {
		p.jobs = map[string]time.Time{}
	}
	p.jobs[origin.Job] = started
	if p.first.IsZero() || started.Before(p.first) {
		p.first = started
	}
	if started.After(p.last) {
		p.last = started
	}
}

// isOneBuild reports whether the party is one lockfile and the jobs of one CI run, not the logs of many nights.
func (p *party) isOneBuild() bool {
	const longestRun = 12 * time.Hour
	return len(p.lockfiles) == 1 && !p.ambiguous && !p.ranAgain && p.last.Sub(p.first) <= longestRun
}

// introduceCompanions gives each lockfile to the runs that it came with.
func (s *session) introduceCompanions(ctx context.Context, sources int) error {
	for company, party := range s.companions {
		if !party.isOneBuild() || company.closeness == sameCommand && sources != 2 {
			continue
		}
		for _, id := range party.runs {
			if err := s.writer.GiveLockfile(ctx, id, party.lockfiles[0], store.Beside); err != nil {
				return err
			}
		}
	}
	return nil
}
