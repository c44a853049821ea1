package render

import (
	"encoding/json"
	"regexp"
)

// Completer adds to a suggested depgraph command the flags by which the user named their runs. The code that
// suggests a command knows nothing of those, so each one is completed here, on its way out. A nil one adds nothing.
type Completer func(command string) string

// The places in which a suggested command stands. Each has the command as its second group.
var (
	commandInProse = regexp.MustCompile("(`)(depgraph [^`]+)(`)")
	commandInJSON  = regexp.MustCompile(`(?m)^( *"bisect": )("depgraph .+")(,?)$`)
)

// Command completes a command that stands alone.
func (c Completer) Command(command string) string {
	if c == nil {
		return command
	}
	return c(command)
}

// InProse completes the commands that a text has in backticks.
func (c Completer) InProse(text string) string { return c.replace(commandInProse, text, c) }

// inJSON completes the fields that hold a command, in indented JSON.
func (c Completer) inJSON(text string) string {
	return c.replace(commandInJSON, text, func(quoted string) string {
		var command string
		_ = json.Unmarshal([]byte(quoted), &command) // encoding/json has just written it
		return jsonValue(c(command))
	})
}

func (c Completer) replace(place *regexp.Regexp, text string, complete func(string) string) string {
	if c == nil {
		return text
	}
	return place.ReplaceAllStringFunc(text, func(found string) string {
		groups := place.FindStringSubmatch(found)
		return groups[1] + complete(groups[2]) + groups[3]
	})
}
