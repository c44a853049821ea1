package fetch

import (
	"net/url"
	"regexp"
	"strings"

	"depgraph/internal/secret"
)

// IsURL reports whether a source is to be fetched.
func IsURL(source string) bool {
	lower := strings.ToLower(source)
	return strings.HasPrefix(lower, "http://") || strings.HasPrefix(lower, "https://")
}

// Redact returns a URL without its user, password and query, any of which may be a secret.
// A secret in its path is masked.
func Redact(address string) string { return secret.MaskString(withoutCredentials(address)) }

func withoutCredentials(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		scheme, rest = "", address
	}
	parsed, err := url.Parse(address)
	if err == nil && parsed.Host != "" {
		return scheme + "://" + parsed.Host + parsed.EscapedPath()
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], "?")
	return strings.TrimPrefix(scheme+"://"+rest, "://")
}

// Join appends an escaped path to a URL, keeping its credentials and query.
func Join(address, path string) string {
	base, query, queried := strings.Cut(address, "?")
	if queried {
		query = "?" + query
	}
	return strings.TrimSuffix(base, "/") + "/" + path + query
}

// urlWithSecrets finds the URLs that have credentials or a query.
var urlWithSecrets = regexp.MustCompile(`\w+://(?:[^\s"'/]*:[^\s"]*@|[^\s"'/]*@|[^\s"']*\?)[^\s"']*`)

// placeholder matches the URLs that our own messages give as examples.
var placeholder = regexp.MustCompile(`^https?://USER(?::TOKEN)?@HOST(?:/|:8080\?catalog=hive&schema=depgraph)$`)

// RedactMessage redacts every URL in a message, and masks any other secret. Flag errors quote their arguments.
func RedactMessage(message string) string {
	var redacted strings.Builder
	from := 0
	for _, found := range urlWithSecrets.FindAllStringIndex(message, -1) {
		address := message[found[0]:found[1]]
		if !placeholder.MatchString(address) {
			address = Redact(address)
		}
		redacted.WriteString(secret.MaskString(message[from:found[0]]) + address)
		from = found[1]
	}
	return redacted.String() + secret.MaskString(message[from:])
}
