package answer

import (
	"fmt"
	"slices"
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

// Check returns an error for a status that is none of the four.
func (s MarkStatus) Check() error {
	if !slices.Contains([]MarkStatus{MarkFiled, MarkAccepted, MarkSpurious, MarkNone}, s) {
		return fmt.Errorf("%q is not a status; give filed, accepted, spurious or none", string(s))
	}
	return nil
}
