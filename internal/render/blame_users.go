package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"depgraph/query"
)

// userSections lists the subjects under each version: first those that it hurt, and then its other users.
func userSections(p Page, r *query.BlameResult) {
	isHurt := func(u query.User) bool { return u.Verdict != nil }
	var hurt, others []query.User
	for _, u := range slices.Concat(r.Subjects, r.OtherSubjects) {
		if isHurt(u) {
			hurt = append(hurt, u)
		} else {
			others = append(others, u)
		}
	}
	byVersion(p, hurt, "subject", "failed with", func(u query.User) string { return through(u.Path) })
	if slices.ContainsFunc(hurt, func(u query.User) bool { return len(u.Path) == 0 }) {
		p.Gap()
		p.Paragraph("A path takes edges, which logs lack: ingest the subjects' lockfiles, or `--index`.")
	}
	noun := "subject"
	if len(hurt) > 0 {
		noun = "other subject"
	}
	byVersion(p, others, noun, "had", func(u query.User) string { return ", " + howItFared(r, u) })
}

func byVersion(p Page, users []query.User, noun, verb string, detail func(query.User) string) {
	title := func(u query.User) string { return u.Crate + " " + cmp.Or(u.Package().Version, "(version not shown)") }
	for len(users) > 0 {
		count := 1
		for count < len(users) && title(users[count]) == title(users[0]) {
			count++
		}
		p.Heading(Strong, Count(count, noun)+" "+verb+" "+title(users[0]))
		for _, u := range users[:count] {
			subject := Literal(cmp.Or(Subject(u.Subject), u.Source)).LinkTo(u.URL)
			p.Indented().Item("", subject, Words(fmt.Sprintf(", run %d", u.RunID)+detail(u)))
		}
		users = users[count:]
	}
}

func through(path []string) string {
	switch len(path) {
	case 0:
		return ""
	case 2:
		return ", directly"
	}
	return ", through " + strings.Join(path[1:len(path)-1], " > ")
}

func howItFared(r *query.BlameResult, u query.User) string {
	if u.Explanation == nil {
		return u.Outcome
	}
	return whyItFailed(r, u.Explanation)
}
