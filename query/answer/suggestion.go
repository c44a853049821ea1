package answer

// Suggestion is a command to try in the project's folder.
type Suggestion struct {
	Purpose string `json:"purpose"` // such as "To see what requires it"
	Command string `json:"command"` // quoted for a POSIX shell
}
