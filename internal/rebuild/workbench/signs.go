package workbench

import "regexp"

// Signs are errors in a failed run's output that may come from the sandbox or the copy, and not from the code.
type Signs struct {
	Refused    bool `json:"refused,omitempty"`     // the network or a file was denied
	NoFile     bool `json:"no_file,omitempty"`     // a file was missing
	NoVariable bool `json:"no_variable,omitempty"` // an environment variable was missing
}

// These are the words of the C library, Rust's standard library and curl.
var (
	refusal = regexp.MustCompile(`Read-only file system|Permission denied|Operation not permitted|` +
		`Network is unreachable|Connection refused|failed to lookup address|name resolution|Could not resolve host`)
	missingFile     = regexp.MustCompile(`No such file or directory|cannot find the (file|path)|(?m:: (command )?not found$)`)
	missingVariable = regexp.MustCompile(`NotPresent|environment variable (not found|\S+ not defined)`)
)

func signsIn(log []byte) Signs {
	return Signs{Refused: refusal.Match(log), NoFile: missingFile.Match(log), NoVariable: missingVariable.Match(log)}
}
