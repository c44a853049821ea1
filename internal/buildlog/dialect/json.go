package dialect

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
)

// Record is a line of cargo's --message-format=json.
type Record struct {
	crate.Package        // empty at the end of the build
	Folder        string // of a workspace crate
	Failed        bool   // it is an error, or the end of a failed build
	Finished      bool   // it is the end of a build that worked
}

func jsonLine(rest string) Event {
	const nearStart = 64
	switch match.Between(match.Head(rest, nearStart), `reason":"`, `"`) {
	case "compiler-artifact", "compiler-message", "build-script-executed", "build-finished":
		return Event{Type: JSON, Sure: true}
	}
	return Event{}
}

// ReadJSON reads what the course of a run needs of a JSON line, without decoding it all.
func ReadJSON(line string) Record {
	start := match.Head(line, longestLine)
	if strings.Contains(start, `"reason":"build-finished"`) {
		return Record{
			Failed:   strings.Contains(start, `"success":false`),
			Finished: strings.Contains(start, `"success":true`),
		}
	}
	var record Record
	record.Failed = strings.Contains(start, `"compiler-message"`) && strings.Contains(line, `"level":"error`)
	pkg, source, ok := crate.ParseID(match.Between(start, `"package_id":"`, `"`))
	if !ok {
		return record
	}
	switch {
	case strings.HasPrefix(source, "path+"):
		record.Folder = strings.TrimPrefix(source, "path+file://")
	case strings.HasPrefix(source, "git+"):
		// Since Cargo 1.77 the id has no commit, but the folder of the checkout is named after it.
		pkg = pkg.AtCommit(cmp.Or(crate.CommitOf(source), checkoutCommit(start)))
		if pkg.Commit() == "" { // it would pass for the registry's release
			return record
		}
	}
	record.Package = pkg
	return record
}

var checkoutFolder = regexp.MustCompile(`"manifest_path":"[^"]*?checkouts[/\\]+[^/\\]+[/\\]+([0-9a-f]+)[/\\]`)

// checkoutCommit reads the commit in a JSON line's checkouts/REPOSITORY-HASH/COMMIT/Cargo.toml, or returns "".
func checkoutCommit(line string) string {
	found := checkoutFolder.FindStringSubmatch(line)
	if found == nil {
		return ""
	}
	return found[1]
}

// RenderedError returns the error in a JSON line as rustc would have printed it, or "".
func RenderedError(line string) string {
	var record struct {
		Message struct{ Rendered, Message, Level string }
	}
	err := json.Unmarshal([]byte(line), &record)
	message := record.Message
	switch {
	case err != nil || !strings.HasPrefix(message.Level, "error"):
		return ""
	case message.Rendered == "":
		return message.Level + ": " + message.Message
	}
	return message.Rendered
}
