package rebuild

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/workbench"
)

// journal holds the outcome of each finished build. A search always asks the same questions
// when it gets the same answers, so it resumes by starting again and being answered from here.
type journal struct {
	path     string
	size     int
	unplayed map[lockfile.Fingerprint][]workbench.Result
}

type journalLine struct {
	Lockfile lockfile.Fingerprint `json:"lockfile"` // that was built
	Result   workbench.Result     `json:"outcome"`  // of that build
}

// openJournal reads the earlier builds, or clears them away if they were made under another digest.
func (w *workFolder) openJournal(digest string) (*journal, error) {
	j := &journal{path: w.journalPath(), unplayed: map[lockfile.Fingerprint][]workbench.Result{}}
	digestPath := filepath.Join(w.trials(), "digest")
	if earlier, _ := os.ReadFile(digestPath); string(earlier) != digest { // none is as good as another
		return j, errors.Join(
			workbench.RemoveAll(w.trials()),
			os.Mkdir(w.trials(), 0o700),
			os.WriteFile(digestPath, []byte(digest), 0o600),
		)
	}
	data, _ := os.ReadFile(j.path) // without it every build is made again
	for raw := range bytes.Lines(data) {
		var line journalLine
		if json.Unmarshal(raw, &line) == nil { // a crash may have cut one short
			j.unplayed[line.Lockfile] = append(j.unplayed[line.Lockfile], line.Result)
			j.size++
		}
	}
	return j, nil
}

func (j *journal) replay(key lockfile.Fingerprint) (workbench.Result, bool) {
	earlier := j.unplayed[key]
	if len(earlier) == 0 {
		return workbench.Result{}, false
	}
	j.unplayed[key] = earlier[1:]
	return earlier[0], true
}

func (j *journal) add(line journalLine) error {
	data, err := json.Marshal(line)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	j.size++
	_, err = fmt.Fprintf(file, "\n%s", data) // the line break comes first, to end a line that was cut short
	return errors.Join(err, file.Close())
}

// forget drops every build.
func (j *journal) forget() error {
	j.size = 0
	clear(j.unplayed)
	return os.Remove(j.path)
}
