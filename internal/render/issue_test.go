package render

import (
	"fmt"
	"strings"
	"testing"

	"depgraph/query"
	"depgraph/query/answer"
)

func madeUpIssue(number, subjects int) answer.Issue {
	issue := answer.Issue{ID: answer.IssueID(fmt.Sprintf("%08x", number)), Title: fmt.Sprint("error ", number)}
	for s := range subjects {
		evidence := answer.Evidence{Subject: fmt.Sprintf("s%d@1.0.0", s), URL: "https://example.com/a(b)/log.txt"}
		issue.Subjects = append(issue.Subjects, evidence.Subject)
		issue.Runs = append(issue.Runs, answer.Regression{Evidence: evidence, Cause: "subject"})
	}
	return issue
}

func answerText(t *testing.T, format Format, write func(*Output)) string {
	t.Helper()
	var text strings.Builder
	out := New(&text, format)
	write(out)
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestTriageFitsGitHubAndSaysWhatItLeftOut(t *testing.T) {
	for _, c := range []struct {
		issues, subjects int
		says             string
	}{
		{2, 3, "[`s2@1.0.0`](https://example.com/a%28b%29/log.txt)\n"},
		{3, 6000, " more\n"},
		{4000, 4, "Left out for length"},
	} {
		r := &query.TriageResult{Experiment: "beta", Paired: true}
		for number := range c.issues {
			r.Issues = append(r.Issues, madeUpIssue(number, c.subjects))
		}
		text := answerText(t, Markdown, func(o *Output) { o.Triage(r, 0) })
		if len(text) > issueLimit || !strings.Contains(text, c.says) || !strings.Contains(text, "### 1. `error 0`") {
			t.Errorf("%d issues of %d take %d bytes:\n%.2000s", c.issues, c.subjects, len(text), text)
		}
	}
}

func TestOneIssueFitsGitHubAndSaysWhatItLeftOut(t *testing.T) {
	r := &query.IssueResult{Issue: madeUpIssue(1, 20_000), Paired: true}
	for i := range 3000 {
		r.Roots = append(r.Roots, fmt.Sprintf("root%d@1.0.0", i))
		r.RootDetails = append(r.RootDetails, answer.Root{Crate: fmt.Sprint("root", i), Version: "1.0.0", Subjects: 1})
		r.Diagnostic = append(r.Diagnostic, strings.Repeat("long ", 100))
	}
	text := answerText(t, Markdown, func(o *Output) { o.Issue(r) })
	for _, says := range []string{"more subjects", "more roots", "more lines]", "Registry crates (20000)"} {
		if len(text) > issueLimit || !strings.Contains(text, says) {
			t.Errorf("%d bytes, which should say %q", len(text), says)
		}
	}
}

func TestNewIssuesComeFirstAndMarkedOnesFoldToALine(t *testing.T) {
	filed, known, fresh := madeUpIssue(1, 9), madeUpIssue(2, 5), madeUpIssue(3, 1)
	filed.Mark = &answer.Mark{Status: answer.MarkFiled, URL: new("https://example.com/7")}
	filed.KnownIn = []string{"beta-1"}
	filed.NewSubjects = 2
	known.KnownIn = []string{"beta-1"}
	r := &query.TriageResult{Paired: true, Issues: []answer.Issue{filed, known, fresh}}
	text := answerText(t, Table, func(o *Output) { o.Triage(r, 0) })
	rest := text
	const marked = "00000001 filed, 9 subjects (2 new): error 1 https://example.com/7\n"
	for _, next := range []string{"1. error 3", "2. error 2", marked} {
		var found bool
		if _, rest, found = strings.Cut(rest, next); !found {
			t.Fatalf("%q is missing or out of order:\n%s", next, text)
		}
	}
	if strings.Contains(text, "s8@") {
		t.Errorf("the marked issue's subjects are listed:\n%s", text)
	}
}

func TestRunsOfOneSubjectAreNotCalledSubjects(t *testing.T) {
	issue := madeUpIssue(1, 3)
	issue.Subjects = []string{"app@1.0.0", "app@1.0.0", "app@1.0.0"}
	issue.RootDetails = []answer.Root{{Crate: "loom", Version: "0.4.2", Subjects: 3}}
	r := &query.TriageResult{Issues: []answer.Issue{issue}}
	text := answerText(t, Table, func(o *Output) { o.Triage(r, 0) })
	for _, says := range []string{"3 runs of 1 subject.", "loom@0.4.2: 3 runs.", "\n   app@1.0.0\n"} {
		if !strings.Contains(text, says) {
			t.Errorf("it should say %q:\n%s", says, text)
		}
	}
}
