package triage

import (
	"cmp"
	"regexp"
	"strings"
)

var wordPattern = regexp.MustCompile(`[\pL\d_]+`)

// titleOf returns the members' commonest message, with `_` for each quoted name that not all of them have.
func titleOf(members []*Member) string {
	counts := map[string]int{}
	for _, member := range members {
		counts[member.symptom.title]++
	}
	commonest := members[0].symptom.title
	titlesWith := map[string]int{}
	for title, count := range counts {
		if cmp.Or(counts[commonest]-count, len(title)-len(commonest), cmp.Compare(title, commonest)) < 0 {
			commonest = title
		}
		seen := map[string]bool{}
		for _, word := range wordPattern.FindAllString(title, -1) {
			if !seen[word] {
				seen[word] = true
				titlesWith[word]++
			}
		}
	}

	pieces := strings.Split(commonest, "`")
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = wordPattern.ReplaceAllStringFunc(pieces[i], func(word string) string {
			if titlesWith[word] < len(counts) {
				return "_"
			}
			return word
		})
	}
	title := cmp.Or(strings.Join(pieces, "`"), "no error in the log")

	first := members[0]
	if commonest == "" && !first.Run.HasLog() {
		title = "no log was read"
	}
	where := cmp.Or(first.Site.Package.Name, first.Run.Subject.Name)
	switch {
	case first.Site.Hidden:
		return title + " (behind it: " + where + ")"
	case first.symptom.personal && where != "":
		return title + " (in " + where + ")"
	}
	return title
}
