package buildlog

import "bytes"

// HideSecrets overwrites the user and password of every HTTP URL in a log with stars.
// Cargo prints a git dependency's URL as it was written, token and all.
func HideSecrets(text []byte) {
	for {
		at := bytes.Index(text, []byte("://"))
		if at < 0 {
			return
		}
		web := hasSuffix(text[:at], "http") || hasSuffix(text[:at], "https")
		text = text[at+len("://"):]
		authority := head(text, longestPrefix)
		if end := bytes.IndexAny(authority, "/ \n\"'`"); end >= 0 {
			authority = authority[:end]
		}
		for i := 0; web && i < bytes.LastIndexByte(authority, '@'); i++ {
			authority[i] = '*'
		}
	}
}
