package query

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"depgraph/internal/advice"
	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

const (
	// DefaultContext is how many lines Show gives after the evidence unless told. It gives half as many before.
	DefaultContext = 8
	// NoContext asks Show for the line of the evidence alone.
	NoContext = -1
)

// longestShownLine cuts what is shown of a log's line.
const longestShownLine = 500

// ShowOptions names a run.
type ShowOptions struct {
	Scope
	Run     string // an id or its first digits, or SUBJECT[@VERSION][:SIDE]
	Context int    // lines after the evidence: DefaultContext when 0, and none when negative
	// Folder is where the user is. If it is in the run's project, the commands are planned from that project's files.
	Folder string
}

// Run is a row of the view `runs`. What is NULL there is nil here.
type Run struct {
	ID             int64   `json:"id"`              // the same in every database
	Source         string  `json:"source"`          // the path or URL that it was read from
	Experiment     *string `json:"experiment"`      // Crater's, or as given to ingest
	Toolchain      *string `json:"toolchain"`       // likewise
	Side           *string `json:"side"`            // start or end
	Mode           *string `json:"mode"`            // Crater's, such as check-only
	Subject        *string `json:"subject"`         // a crate, or ORG/REPO
	SubjectVersion *string `json:"subject_version"` // its version or commit
	Outcome        string  `json:"outcome"`         // pass, prepare-fail, build-fail, test-fail or unknown
	FailedStep     *string `json:"failed_step"`     // prepare, build, test-build or test
	Cause          *string `json:"cause"`           // whose the failure is
	Label          *string `json:"label"`           // of the rule that matched
	Signature      *string `json:"signature"`       // the error without what varies between runs
	Evidence       *string `json:"evidence"`        // the line that shows it
	EvidenceLine   *int    `json:"evidence_line"`   // that line's number
	Reported       *string `json:"reported"`        // Crater's own result

	Kind      *string `json:"kind"`       // the form of the failure, such as compile or build-script
	Message   *string `json:"message"`    // the error as printed
	StartedAt *string `json:"started_at"` // RFC 3339, in UTC
	Job       *string `json:"job"`        // the CI job's name, with its matrix values
	Attempt   *int    `json:"attempt"`    // 1 for the first try
	CommitID  *string `json:"commit_id"`  // what was built
	Branch    *string `json:"branch"`     // and on which branch
	Rustc     *string `json:"rustc"`      // its version, as the log printed it
	Runner    *string `json:"runner"`     // the machine's image and its version
}

func newRun(r *run.Run) Run {
	f := &r.Failure
	row := Run{
		ID:             int64(r.ID),
		Source:         r.Source(),
		Experiment:     answer.Nullable(r.Experiment),
		Toolchain:      answer.Nullable(r.Toolchain),
		Side:           answer.Nullable(r.Side),
		Mode:           answer.Nullable(r.Mode),
		Subject:        answer.Nullable(r.Subject.Name),
		SubjectVersion: answer.Nullable(r.Subject.Version),
		Outcome:        string(r.Outcome),
		FailedStep:     answer.Nullable(f.Step),
		Cause:          answer.Nullable(f.Cause),
		Label:          answer.Nullable(f.Label),
		Signature:      answer.Nullable(f.Signature),
		Evidence:       answer.Nullable(f.Evidence),
		Reported:       answer.Nullable(r.Reported),
		Kind:           answer.Nullable(f.Kind),
		Message:        answer.Nullable(f.Message),
		Job:            answer.Nullable(r.Job),
		CommitID:       answer.Nullable(r.Commit),
		Branch:         answer.Nullable(r.Branch),
		Rustc:          answer.Nullable(r.Rustc),
		Runner:         answer.Nullable(r.Runner),
	}
	if f.Line > 0 {
		row.EvidenceLine = new(f.Line)
	}
	if r.Attempt > 0 {
		row.Attempt = new(r.Attempt)
	}
	if !r.StartedAt.IsZero() {
		row.StartedAt = new(r.StartedAt.Format(time.RFC3339))
	}
	return row
}

// ShowResult is one run in full.
type ShowResult struct {
	Run
	URL        string              `json:"url,omitempty"` // where its log is published
	Labels     map[string]string   `json:"labels"`        // as given to ingest
	Steps      []Step              `json:"steps"`         // in order
	Implicated []Implicated        `json:"implicated"`    // the foremost first
	Leads      []string            `json:"leads"`         // other dependencies that the error touches, as name@version
	Excerpt    []Line              `json:"excerpt"`       // around the evidence, or the log's end; empty if not kept
	Packages   map[string][]string `json:"packages"`      // name@version, by phase

	Place       string              `json:"place"`        // the file and line, where the failure is in the subject's source
	FailedTests []string            `json:"failed_tests"` // but for those that passed on a retry
	Updates     []ShownMove         `json:"updates"`      // the changes to the lockfile that cargo announced
	Lockfiles   int                 `json:"lockfiles"`    // that fit; with several, `locked` is what they agree on
	RequiredBy  []string            `json:"required_by"`  // from what asks for the failing package up to the subject
	Advice      []string            `json:"advice"`       // what rustc, cargo or a build script suggested
	Commands    []answer.Suggestion `json:"commands"`     // to try, the likeliest first

	Mismatch      *string  `json:"mismatch"`       // rust-too-old, crate-too-old or needs-nightly, where the error suggests one
	ConflictsWith []string `json:"conflicts_with"` // as required_by, from the version that cargo had already chosen
	Installing    *string  `json:"installing"`     // the tool on which `cargo install` failed

	// Explanation is null for a run that did not fail, and for a file that is in no database.
	Explanation *answer.Explanation `json:"explanation"`
	Finding     *Finding            `json:"finding"` // that the explanation names; else null

	File *ShownFile `json:"file,omitempty"` // only from [ShowFile]

	failure advice.Failure
}

// NeedsNewerCargo reports whether the run failed on a manifest of an edition that its cargo does not know.
func (s *ShowResult) NeedsNewerCargo() bool {
	return s.Message != nil && buildlog.NeedsNewerCargo(*s.Message)
}

// Step is a part of a run, and the line at which it begins.
type Step struct {
	Name   string `json:"name"`   // prepare, build, test-build or test
	Line   int    `json:"line"`   // its number in the file
	Result string `json:"result"` // ok, failed or unfinished
}

// Implicated is a dependency that a failure points at.
type Implicated struct {
	Package string `json:"package"` // name@version, or the name where the log has no version
	Role    string `json:"role"`    // failed or trigger
	Line    int    `json:"line"`    // that points at it
}

// Line is a line of a log without its wrappers.
type Line struct {
	Number int    `json:"number"` // in the file
	Text   string `json:"text"`   // cut to 500 bytes
}

// ShownMove is a change to the lockfile.
type ShownMove struct {
	Crate string  `json:"crate"` // its name
	From  *string `json:"from"`  // null for one that was added
	To    *string `json:"to"`    // null for one that was removed
}

// Show returns one run's steps, diagnosis and packages.
func Show(ctx context.Context, options ShowOptions) (*ShowResult, error) {
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (*ShowResult, error) {
		r, err := db.FindRun(ctx, filter, options.Run, store.WithPackages|store.WithLog)
		if err != nil {
			return nil, err
		}
		result, err := showRun(ctx, db, r, options.Context, options.Folder)
		if err != nil || !r.Outcome.Failed() {
			return result, err
		}
		return result, result.addExplanation(ctx, db, filter, r.ID)
	})
}

// addExplanation adds why a run failed. The way out of its finding goes before what the log alone suggests.
func (s *ShowResult) addExplanation(ctx context.Context, db *store.DB, filter store.Filter, id run.ID) error {
	a, err := analyse(ctx, db, filter)
	if err != nil {
		return err
	}
	explanation, f := a.explanationOf(id)
	s.Explanation = explanation
	if f == nil {
		return nil
	}
	known, err := experiments(ctx, db, filter)
	if err != nil {
		return err
	}
	finding, err := readFinding(ctx, db, *f, known)
	if err != nil {
		return err
	}
	s.Finding = &finding
	s.Commands = s.failure.PutWayOutFirst(s.Commands, a.causeOf(id).Package, f.WayOut(explanation.Version))
	return newTracer(db, filter, a).addReach(ctx, s.Finding)
}

func showRun(ctx context.Context, db *store.DB, r *run.Run, contextLines int, folder string) (*ShowResult, error) {
	experiment, err := db.Experiment(ctx, r.Experiment)
	if err != nil {
		return nil, err
	}
	log, err := store.LogText(r, nil)
	if err != nil {
		return nil, err
	}
	excerpt, err := excerptOf(r, log, max(cmp.Or(contextLines, DefaultContext), 0))
	if err != nil {
		return nil, err
	}
	resolution, err := db.LockfileOf(ctx, r)
	if err != nil {
		return nil, err
	}
	explanation := buildlog.Explain(log, r.Failure)
	failure := advice.Failure{Run: r, Log: explanation, Planner: advice.ForLockfile(resolution)}
	if planner, isThere := advice.ForRunIn(ctx, folder, r); isThere {
		failure.Planner = planner
	}
	result := &ShowResult{
		Run:         newRun(r),
		URL:         cmp.Or(experiment.LogURL(r), r.URL),
		Labels:      r.Labels.Map(),
		Steps:       stepsOf(r),
		Implicated:  []Implicated{},
		Leads:       list(names(r.Failure.Leads)),
		Excerpt:     excerpt,
		Packages:    map[string][]string{},
		Place:       r.Failure.Place,
		FailedTests: list(r.FailedTests),
		Updates:     []ShownMove{},
		Lockfiles:   r.FittingLockfiles,
		RequiredBy:  list(names(explanation.RequiredBy)),
		Advice:      list(explanation.Advice),
		Commands:    list(failure.Suggestions()),

		failure:       failure,
		Mismatch:      answer.Nullable(buildlog.MismatchOf(&r.Failure)),
		ConflictsWith: list(names(explanation.ConflictsWith)),
		Installing:    answer.Nullable(r.Failure.Tool.Name),
	}
	for _, i := range r.Failure.Implicated {
		shown := Implicated{Package: i.Package.String(), Role: string(i.Role), Line: i.Line}
		result.Implicated = append(result.Implicated, shown)
	}
	for _, u := range r.Updates {
		result.Updates = append(result.Updates, ShownMove{Crate: u.Crate, From: answer.Nullable(u.From), To: answer.Nullable(u.To)})
	}
	for phase := range run.PhaseCount {
		packages := r.PackagesIn(phase)
		slices.SortFunc(packages, crate.Compare)
		result.Packages[phase.String()] = names(packages)
	}
	return result, nil
}

// excerptOf returns the lines around a run's evidence. In place of a line of JSON it gives the error inside.
func excerptOf(r *run.Run, log []byte, after int) ([]Line, error) {
	evidence := r.Failure.Line
	around, err := store.Around(r, evidence, after, longestShownLine)
	excerpt := []Line{}
	isJSON := false
	for _, l := range around {
		excerpt = append(excerpt, Line(l))
		isJSON = isJSON || l.Number == evidence && strings.HasPrefix(l.Text, `{"`)
	}
	if !isJSON {
		return excerpt, err
	}
	for _, diagnostic := range buildlog.Diagnostics(log) {
		if diagnostic.Line != evidence {
			continue
		}
		excerpt = excerpt[:0]
		for _, text := range diagnostic.Text[:min(len(diagnostic.Text), after+1)] {
			excerpt = append(excerpt, Line{Number: evidence, Text: buildlog.Excerpt([]byte(text), longestShownLine)})
		}
	}
	return excerpt, err
}

func stepsOf(r *run.Run) []Step {
	steps := []Step{}
	last := len(r.Steps) - 1
	for i, s := range r.Steps {
		steps = append(steps, Step{Name: string(s.Step), Line: s.Line, Result: "ok"})
		if s.Line <= r.Failure.Line {
			last = i
		}
	}
	switch {
	case last < 0 || r.Outcome == run.Pass:
	case r.Outcome == run.BuildFail && r.Steps[last].Step == run.Test && r.Mode == "": // a command after the tests
	case r.Outcome.Failed():
		steps[last].Result = "failed"
	default:
		steps[last].Result = "unfinished"
	}
	return steps
}
