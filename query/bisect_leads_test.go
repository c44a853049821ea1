package query

import (
	"testing"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
	"depgraph/query/answer"
)

var fromGit = lockfile.ID{Name: "gitkit", Version: "0.4.0", Source: "git+https://example.invalid/gitkit#8092f84aa0"}

func TestAFindingOnACommitIsAHintOnlyWhereThatCommitIsLocked(t *testing.T) {
	bad := lockfile.New(lockfile.Format3, []*lockfile.Package{{ID: fromGit}})
	for version, want := range map[string]int{"0.4.0#8092f84": 1, "0.4.0": 1, "0.4.0#1111111": 0} {
		finding := Finding{Crate: fromGit.Name, Versions: []string{version}, Verdict: answer.Culprit}
		if hints := (suspicions{bad: bad, findings: []Finding{finding}}).hints(search.Failure{}); len(hints) != want {
			t.Errorf("%s: %v", version, hints)
		}
	}
}
