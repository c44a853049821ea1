package secret

import (
	"bytes"
	"regexp"
)

// command is a program that takes a secret in an argument whose name does not say so.
type command struct {
	program string // what must stand before the keyword, if anything
	keyword string
	// arguments matches from the end of the keyword to the start of the secret.
	arguments *regexp.Regexp
	secrecy   secrecy
}

// These are parts of the patterns below. Rust's Command prints each argument in quotes.
const (
	nextArgument = `["']?,? +["']?`
	anyArguments = `(?:["']?,? [^\n|;&]*?)?` + nextArgument
)

var commands = []command{
	{"", "curl", anchored(anyArguments + `(?:-[a-zA-Z]*[uU]|--user|--proxy-user)(?:=|` + nextArgument + `)?[^\s:"']*:`), certain},
	{"", "mysql", anchored(`(?:dump|admin)?` + anyArguments + `-p["']?`), certain},
	{"", "sshpass", anchored(nextArgument + `-p(?:` + nextArgument + `)?`), certain},
	{"", "redis-cli", anchored(anyArguments + `-a` + nextArgument), certain},
	{"docker", "login", anchored(anyArguments + `-p` + nextArgument), certain},
	{"podman", "login", anchored(anyArguments + `-p` + nextArgument), certain},
	{"cargo", "login", anchored(`(?:` + nextArgument + `--registry\S* \S+)?` + nextArgument), possible},
	{"", "login", anchored(` \S+ password `), certain}, // .netrc
	{"", "add-mask", anchored(`::`), certain},          // GitHub Actions' own command to hide a value
	{"", "telegram", anchored(`\.org/bot`), possible},  // a bot's address
}

func (c command) hideArgument(m *masker, at int) {
	const longestCommand = 512
	before := bytes.TrimRight(tail(m.text[:at], nearby), `"', `)
	isCrate := bytes.HasSuffix(before, []byte(" -p")) // as in cargo test -p mysql
	if isCrate || !endsWord(m.text[:at]) || !bytes.HasSuffix(before, []byte(c.program)) {
		return
	}
	rest := m.text[at+len(c.keyword):]
	arguments := c.arguments.Find(restOfLine(head(rest, longestCommand)))
	if arguments == nil {
		return
	}
	rest = rest[len(arguments):]
	if word := wordAt(head(rest, nearby)); isSecret(word, c.secrecy) && !commonWord.Match(word) {
		m.hide(wordAt(rest))
	}
}

// echoedIntoPipe matches a line up to the subcommand of the program that it feeds.
var echoedIntoPipe = regexp.MustCompile(`\b(?:echo(?: -n)?|printf \S+) ["']?([^\s"'|]+)["']? \| (?:[\w-]+ )+$`)

// pipedToLogin hides what a shell hands to a login on its standard input: echo VALUE | docker login.
func (m *masker) pipedToLogin(at int) {
	before := tail(m.text[:at], 4*nearby)
	isWord := len(wordAt(head(m.text[at:], nearby))) == len("login")
	if !isWord || !bytes.Contains(before, []byte(" | ")) { // which is much quicker than the pattern
		return
	}
	if echoed := echoedIntoPipe.FindSubmatch(before); echoed != nil && isSecret(echoed[1], certain) {
		m.hide(echoed[1])
	}
}
