package triage

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"depgraph/internal/crate"
	"depgraph/query/answer"
)

func idOf(key issueKey) answer.IssueID {
	return answer.IssueID(fmt.Sprintf("%08x", uint32(xxh3.HashString(string(key)))))
}

// register gives issues their ids, and remembers those of earlier experiments.
type register struct {
	byError     map[exactError]answer.IssueID
	byKey       map[issueKey]answer.IssueID
	experiments map[answer.IssueID][]string
	subjects    map[subjectIn]bool
}

// exactError is an error with all of its names. It stays the same when
// a new experiment shows that one of them is the compiler's, which changes its key.
type exactError struct {
	project string
	family  string
	title   string
}

type subjectIn struct {
	issue   answer.IssueID
	subject string
}

func newRegister() *register {
	return &register{
		byError:     map[exactError]answer.IssueID{},
		byKey:       map[issueKey]answer.IssueID{},
		experiments: map[answer.IssueID][]string{},
		subjects:    map[subjectIn]bool{},
	}
}

func (m *Member) exactError() exactError {
	return exactError{project: m.project.name, family: m.symptom.family, title: m.symptom.title}
}

// enter gives an experiment's issues their ids, and says which were known.
func (r *register) enter(experiment string, issues []*Issue) {
	taken := map[answer.IssueID]bool{}
	for _, issue := range issues {
		issue.OwnID = unusedID(issue.keyForID(), taken)
		taken[issue.OwnID] = true
	}
	for _, issue := range issues {
		issue.ID = r.inherit(issue, taken)
		taken[issue.ID] = true
	}
	for _, issue := range issues {
		r.remember(experiment, issue)
	}
}

// unusedID steps past the rare hash that two keys share.
func unusedID(key issueKey, taken map[answer.IssueID]bool) answer.IssueID {
	for taken[idOf(key)] {
		key += "\n"
	}
	return idOf(key)
}

// keyForID is the issue's key, but for an issue whose errors are all about one missing name. That
// name is then the likely change, and the id is the one that it will have once the name has recurred.
func (i *Issue) keyForID() issueKey {
	var about issueKey
	for _, member := range i.Members {
		names := member.symptom.names
		at := slices.IndexFunc(names, func(n name) bool { return n.decisive })
		if at < 0 || member.symptom.personal {
			return i.key
		}
		key := member.symptom.keyAbout(names[at])
		if about != "" && key != about {
			return i.key
		}
		about = key
	}
	return about
}

// inherit returns the id that the issue had in an earlier experiment, unless another issue has it now.
func (r *register) inherit(issue *Issue, taken map[answer.IssueID]bool) answer.IssueID {
	if len(r.experiments[issue.OwnID]) > 0 {
		return issue.OwnID
	}
	if id := r.byKey[issue.keyForID()]; id != "" && !taken[id] {
		return id
	}
	for _, member := range issue.Members {
		if id := r.byError[member.exactError()]; id != "" && !taken[id] {
			return id
		}
	}
	return issue.OwnID
}

func (r *register) remember(experiment string, issue *Issue) {
	issue.KnownIn = answer.List(slices.Clip(r.experiments[issue.ID]))
	r.experiments[issue.ID] = append(r.experiments[issue.ID], experiment)
	r.byKey[issue.keyForID()] = issue.ID
	for _, member := range issue.Members {
		r.byError[member.exactError()] = issue.ID
		if !r.subjects[subjectOf(member)] {
			issue.NewSubjects++
		}
	}
	for _, member := range issue.Members {
		r.subjects[subjectOf(member)] = true
	}
}

// subjectOf leaves the version out, since a retry takes each crate's latest.
func subjectOf(member *Member) subjectIn {
	return subjectIn{issue: member.Issue.ID, subject: crate.Fold(member.Run.Subject.Name)}
}
