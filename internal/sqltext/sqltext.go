// Package sqltext looks into SQL just far enough to bind its arguments and count its statements.
package sqltext

import (
	"errors"
	"regexp"
	"strings"
)

// token matches what hides other tokens (comments and quotes), then parameters, words and any other character.
var token = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|'[^']*'?|"[^"]*"?|` + "`[^`]*`?" + `|:?\w+|\S`)

func isComment(t string) bool { return strings.HasPrefix(t, "--") || strings.HasPrefix(t, "/*") }

// Single returns a statement without its leading comments and closing semicolon, and its words in upper case.
func Single(text string) (statement string, words []string, err error) {
	start, end, closed := -1, 0, false
	for _, at := range token.FindAllStringIndex(text, -1) {
		switch t := text[at[0]:at[1]]; {
		case isComment(t):
		case t == ";":
			closed = start >= 0
		case closed:
			return "", nil, errors.New("there is more than one statement here; give one at a time")
		default:
			if end, words = at[1], append(words, strings.ToUpper(t)); start < 0 {
				start = at[0]
			}
		}
	}
	if start < 0 {
		return "", nil, errors.New("there is no statement here; `depgraph query` lists the embedded queries")
	}
	return text[start:end], words, nil
}

// Bind turns each :name into as many question marks as it has values, and returns the values in their order.
func Bind[V any](statement string, values map[string][]V) (bound string, args []V, err error) {
	bound = token.ReplaceAllStringFunc(statement, func(t string) string {
		name, isParameter := strings.CutPrefix(t, ":")
		if !isParameter || name == "" {
			return t
		}
		if len(values[name]) == 0 && err == nil {
			err = errors.New("nothing is given for :" + name + "; add " + name + "=VALUE after the query")
		}
		args = append(args, values[name]...)
		return strings.TrimSuffix(strings.Repeat("?, ", len(values[name])), ", ")
	})
	return bound, args, err
}

// Literal quotes text as a string.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
