package secret

import (
	"bytes"
	"regexp"
)

var (
	urlChars = allBut("\"`<>")
	digits   = setOf(digitChars)
)

// authorityEnds are what ends a URL's host, or the URL itself in a list. A careless password may hold them too.
const authorityEnds = "/?#',"

// urlCredentials hides what stands between :// and @.
func (m *masker) urlCredentials() {
	from := 0             // just after the last @
	wasInsideURL := false // the last @ ended credentials, or seemed to
	for at := range m.find("@") {
		word := urlChars.trailing(m.text[from:at])
		if wasInsideURL && len(word) == at-from && !bytes.ContainsAny(word, authorityEnds) {
			m.hide(m.text[from-1 : at]) // that @ was part of the password
		} else {
			credentials := credentialsIn(word, m.text[at+1:])
			m.hide(credentials)
			wasInsideURL = len(credentials) > 0
		}
		from = at + 1
	}
}

// credentialsIn returns the user and password at the end of a word that an @ follows, if it has any.
func credentialsIn(word, afterAt []byte) []byte {
	scheme := bytes.LastIndex(word, []byte("://"))
	if scheme < 0 {
		return nil
	}
	credentials := word[scheme+len("://"):]
	if string(credentials) == "git" || bytes.HasPrefix(afterAt, []byte("sha256:")) { // ssh://git@host, or an image
		return nil
	}
	end := bytes.IndexAny(credentials, authorityEnds)
	if end < 0 {
		return credentials
	}
	// Either the @ is in the path, as in cargo's https://host/index#name@1.0.0, or a password was not escaped.
	// In the first case, what follows a colon is a port.
	user, port, _ := bytes.Cut(credentials[:end], []byte(":"))
	if len(digits.leading(port)) == len(port) || bytes.HasPrefix(user, []byte("[")) {
		return nil
	}
	return credentials
}

var (
	// hookURL matches a URL up to a host label or a path segment that says it is a webhook's.
	hookURL = regexp.MustCompile(`(?i)https?://(?:[\w.:-]+[./](?:[\w.-]+/)*)?(?:incoming-?)?(?:web)?hook$`)
	// hookPath matches the rest of that URL, and captures its path.
	hookPath = regexp.MustCompile(`^s?(?:\.[\w.:-]+)?/([\w/@.~%=-]+)`)
)

// webhook hides the generated parts of a webhook's path, since whoever has the address can post to it.
func (m *masker) webhook(at int) {
	const longestPath = 512
	const longestWord = 20
	end := at + len("hook")
	path := hookPath.FindSubmatch(head(m.text[end:], longestPath))
	if path == nil {
		return
	}
	start := hookURL.Find(tail(m.text[:end], nearby))
	if start == nil || bytes.Contains(start, []byte("://github.com/")) { // a repository may have such a name
		return
	}
	for segment := range bytes.SplitSeq(bytes.TrimRight(path[1], "."), []byte("/")) {
		if isSecret(segment, possible) || len(segment) > longestWord {
			m.hide(segment)
		}
	}
}
