package query

import (
	"context"
	"fmt"
	"slices"
	"time"

	"depgraph/internal/run"
	"depgraph/internal/secret"
	"depgraph/internal/store"
)

// MarkStatus is what was decided about an issue.
type MarkStatus string

// The statuses.
const (
	MarkFiled    MarkStatus = "filed"    // it has been reported
	MarkAccepted MarkStatus = "accepted" // the breakage is intended
	MarkSpurious MarkStatus = "spurious" // it is not the toolchain's doing
	MarkNone     MarkStatus = "none"     // takes a mark back
)

// Mark is a decision about an issue.
type Mark struct {
	Status MarkStatus `json:"status"` // filed, accepted or spurious
	URL    *string    `json:"url"`    // where it was filed
	Note   *string    `json:"note"`   // the user's words
}

// MarkOptions is a decision to record.
type MarkOptions struct {
	Database string
	Issue    string // its id, or the first digits
	Status   MarkStatus
	// URL and Note replace those of the issue's present mark. Nil keeps them. Secrets in them are masked.
	URL, Note *string
}

// MarkResult is an issue after it was marked.
type MarkResult struct {
	ID    string `json:"id"`    // in full
	Title string `json:"title"` // empty for a mark whose issue is not among these runs
	Mark  *Mark  `json:"mark"`  // nil when it was taken back
}

// Check returns an error for a status that is none of the four.
func (s MarkStatus) Check() error {
	if !slices.Contains([]MarkStatus{MarkFiled, MarkAccepted, MarkSpurious, MarkNone}, s) {
		return fmt.Errorf("%q is not a status; give filed, accepted, spurious or none", string(s))
	}
	return nil
}

// MarkIssue records a decision about an issue of any experiment in the database.
func MarkIssue(ctx context.Context, options MarkOptions) (*MarkResult, error) {
	if err := options.Status.Check(); err != nil {
		return nil, err
	}
	scope := store.Scope{Database: options.Database}
	target, err := store.Reading(ctx, scope, func(db *store.DB, all store.Filter) (markTarget, error) {
		return newTriager(db).findMarkTarget(ctx, all, options.Issue)
	})
	if err != nil {
		return nil, err
	}

	mark := options.replace(target.present)
	mark.Issue = target.id
	mark.Runs = target.runs
	err = writeTo(ctx, options.Database, func(w *store.Writer) error { return w.AddMark(ctx, mark) })
	if err != nil {
		return nil, err
	}
	return &MarkResult{ID: target.id, Title: target.title, Mark: newMark(mark)}, nil
}

type markTarget struct {
	id      string
	title   string
	runs    []run.ID
	present store.Mark
}

func (t *triager) findMarkTarget(ctx context.Context, all store.Filter, id string) (markTarget, error) {
	experiments, err := t.sort(ctx, all)
	if err != nil {
		return markTarget{}, err
	}
	found, err := findIssue(experiments, id)
	if err == nil {
		runs := t.runsToMark(experiments, found.ID)
		return markTarget{id: string(found.ID), title: found.Title, runs: runs, present: t.markOf(found.Issue)}, nil
	}
	// A merged mark may be about runs that are not here.
	if present, marked := t.marks[id]; marked {
		return markTarget{id: id, runs: present.Runs, present: present}, nil
	}
	return markTarget{}, err
}

// replace returns the mark that follows the present one.
func (o MarkOptions) replace(present store.Mark) store.Mark {
	mark := store.Mark{Status: string(o.Status), Time: time.Now()}
	if !mark.Time.After(present.Time) { // that one came from a machine whose clock is ahead
		mark.Time = present.Time.Add(time.Nanosecond)
	}
	if o.Status == MarkNone {
		return mark
	}
	mark.URL = present.URL
	if o.URL != nil {
		mark.URL = secret.MaskString(*o.URL)
	}
	mark.Note = present.Note
	if o.Note != nil {
		mark.Note = secret.MaskString(*o.Note)
	}
	return mark
}

func newMark(mark store.Mark) *Mark {
	status := MarkStatus(mark.Status)
	if status == "" || status == MarkNone {
		return nil
	}
	return &Mark{Status: status, URL: nullable(mark.URL), Note: nullable(mark.Note)}
}
