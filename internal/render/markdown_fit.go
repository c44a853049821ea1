package render

import "strings"

// issueLimit is the most that GitHub takes in an issue's body. It counts characters, so bytes are on the safe side.
const issueLimit = 65536

// room is how long the lists on a page may be. Its zero value sets no limit.
type room struct {
	sections int // issues, groups or roots
	subjects int // in each list of them
}

// fitForGitHub returns the fullest page that fits. It shortens the lists of subjects to 10, then drops sections
// down to 50, then shortens the lists to 3, and then drops more sections.
func fitForGitHub(sections int, describe func(Page, room)) func(Page) {
	return func(p Page) {
		most := room{sections: max(sections, 1), subjects: 1000}
		trial := func(measured Page) {
			measured.complete = p.complete
			describe(measured, most)
		}
		for len(markdownText(trial)) > issueLimit {
			if !most.shrink() {
				break
			}
		}
		describe(p, most)
	}
}

// shrink takes the next step in that order, and reports whether there was one.
func (r *room) shrink() bool {
	switch {
	case r.subjects > 10 || r.subjects > 3 && r.sections < 50:
		r.subjects = r.subjects * 2 / 3
	case r.sections > 1:
		r.sections = min(r.sections, 500) * 4 / 5
	default:
		return false
	}
	return true
}

// markdownText returns a page as Markdown.
func markdownText(describe func(Page)) string {
	var text strings.Builder
	out := New(&text, Markdown)
	out.Answer(Answer{Page: describe})
	_ = out.Flush() // a strings.Builder takes every write
	return text.String()
}
