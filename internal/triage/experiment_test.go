package triage_test

import (
	"slices"
	"strings"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/triage"
)

// experiment is some regressions, made up in memory.
type experiment struct {
	failures    []triage.Failure
	diagnostics map[run.ID][]triage.Diagnostic
	logsRead    int
}

// fails adds a subject with errors in its own code.
func (e *experiment) fails(subject string, errors ...string) *run.Run {
	r := &run.Run{ID: run.NewID(subject), Subject: crate.ParsePackage(subject), Outcome: run.BuildFail}
	r.Side = run.End
	if e.diagnostics == nil {
		e.diagnostics = map[run.ID][]triage.Diagnostic{}
	}
	for i, text := range errors {
		diagnostic := triage.Diagnostic{Line: i + 1, Text: strings.Split(text, "\n")}
		e.diagnostics[r.ID] = append(e.diagnostics[r.ID], diagnostic)
	}
	headline := e.diagnostics[r.ID][0].Text[0]
	r.Failure = run.Failure{
		Kind: run.CompileError, Cause: run.InSubject, Message: headline, Signature: headline, Line: 1,
	}
	e.failures = append(e.failures, triage.Failure{Run: r})
	return r
}

// brokenBy adds a subject whose dependencies fail. Each is a package, a space and its error.
func (e *experiment) brokenBy(subject string, dependencies ...string) {
	var errors []string
	var implicated []run.Implicated
	for i, dependency := range dependencies {
		name, text, _ := strings.Cut(dependency, " ")
		headline, _, _ := strings.Cut(text, "\n")
		pkg := crate.ParsePackage(name)
		errors = append(errors, text)
		implicated = append(implicated, run.Implicated{
			Package: pkg, Role: run.Failed, Line: i + 1, Kind: run.CompileError, Cause: run.InDependency,
			Message: headline, Signature: pkg.Name + ": " + headline,
		})
	}
	r := e.fails(subject, errors...)
	r.Failure.Cause = run.InDependency
	r.Failure.Implicated = implicated
}

// otherwise adds a failure that is no error of the compiler's.
func (e *experiment) otherwise(subject string, kind run.Kind, signature, evidence string) {
	r := e.fails(subject, evidence)
	r.Failure.Kind = kind
	r.Failure.Signature = signature
}

func (e *experiment) issues(t *testing.T) []*triage.Issue {
	return e.after(t, triage.NewFiler(), "only")
}

// after files the experiment under a name, after those that the filer has seen.
func (e *experiment) after(t *testing.T, filer *triage.Filer, name string) []*triage.Issue {
	t.Helper()
	issues, err := filer.File(name, e.failures, func(r *run.Run) ([]triage.Diagnostic, error) {
		e.logsRead++
		return e.diagnostics[r.ID], nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return issues
}

func subjects(runs []*run.Run) string {
	var names []string
	for _, r := range runs {
		names = append(names, r.Subject.Name)
	}
	return strings.Join(names, " ")
}

// partition lists each issue's subjects, as in "a b | c".
func partition(issues []*triage.Issue) string {
	var parts []string
	for _, issue := range issues {
		parts = append(parts, subjects(issue.FailedRuns()))
	}
	slices.Sort(parts)
	return strings.Join(parts, " | ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
