package query

import (
	"context"
	"time"

	"depgraph/internal/run"
	"depgraph/internal/secret"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// MarkOptions is a decision to record.
type MarkOptions struct {
	Database string
	Issue    string // its id, or the first digits
	Status   answer.MarkStatus
	// URL and Note replace those of the issue's present mark. Nil keeps them. Secrets in them are masked.
	URL, Note *string
}

// MarkResult is an issue after it was marked.
type MarkResult struct {
	ID    string       `json:"id"`    // in full
	Title string       `json:"title"` // empty for a mark whose issue is not among these runs
	Mark  *answer.Mark `json:"mark"`  // nil when it was taken back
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
	if o.Status == answer.MarkNone {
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

func newMark(mark store.Mark) *answer.Mark {
	status := answer.MarkStatus(mark.Status)
	if status == "" || status == answer.MarkNone {
		return nil
	}
	return &answer.Mark{Status: status, URL: answer.Nullable(mark.URL), Note: answer.Nullable(mark.Note)}
}
