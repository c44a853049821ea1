package buildlog

import (
	"cmp"
	"regexp"
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
)

// Statement is the remedy that an error itself states. Each value is a checked name or version, never a
// command, since a log is anyone's text. What the error does not state is zero.
type Statement struct {
	Feature    string        // to turn on
	Upgrade    crate.Package // the oldest release of a crate that is free of the fault
	Target     string        // that the toolchain lacks
	Rust       string        // the oldest that would do
	Subcommand string        // that cargo lacks
	Missing    []SystemFile  // that the machine lacks
	// OlderTool is the newest release of the tool being installed that supports this Rust.
	OlderTool crate.Package
	// Library and Program are the two versions of a crate whose library and command-line tool must agree.
	Library, Program crate.Package
}

const quotedName = "[\"'`]([A-Za-z0-9][\\w+-]*)[\"'`]"

var (
	featureRequests = []*regexp.Regexp{
		regexp.MustCompile(`(?i)\b(?:enabl(?:e|ing)|activate|add|requires?|needs?|gated behind) (?:\w+ ){0,4}` + quotedName + `[^.]{0,40} feature`),
		regexp.MustCompile(`\benable the ([a-z][a-z0-9_-]*) feature\b`), // as when Markdown has eaten the backticks
		regexp.MustCompile(`(?i)\b(?:enabl(?:e|ing)|activate|requires?|needs?) (?:\w+ ){0,5}features?:? ` + quotedName),
		regexp.MustCompile(`(?i)one of (?:the )?(?:following )?features?\W+?` + quotedName),
		regexp.MustCompile(`(?i)feature ` + quotedName + `.* (?:must be|needs to be|is not) enabled`),
		regexp.MustCompile(`(?i)` + quotedName + ` (?:or \S+ )?features? (?:must be enabled|needs to be enabled|is not enabled|is disabled|is required)`),
	}
	missingTarget     = regexp.MustCompile("the `([a-z0-9][\\w.-]*)` target may not be installed")
	missingSubcommand = regexp.MustCompile("no such (?:sub)?command: `([a-z][\\w-]*)`")
	wantedRust        = regexp.MustCompile(`requires rustc (1\.\d+(?:\.\d+)?)`)
)

// rustThatBrought gives the release of Rust that first read an edition or a format of lockfile.
var rustThatBrought = map[string]string{
	"edition2021": "1.56", "`2021` edition": "1.56", "edition2024": "1.85", "`2024` edition": "1.85", "lock file version 4": "1.78",
}

// statementIn reads the lines of an error.
func statementIn(said []string) Statement {
	var s Statement
	for _, text := range said {
		s.readRust(text)
		s.readVersions(text)
		if s.Feature == "" {
			s.Feature = featureIn(text)
		}
		s.Target = cmp.Or(s.Target, firstGroup(missingTarget, text))
		s.Subcommand = cmp.Or(s.Subcommand, firstGroup(missingSubcommand, text))
	}
	return s
}

func featureIn(text string) string {
	if match.Any(text, "unstable", "nightly", "#![feature", "target feature", "target_feature", "Cargo feature called") { // no crate's
		return ""
	}
	for _, request := range featureRequests {
		if feature := firstGroup(request, text); feature != "" && feature != "following" {
			return feature
		}
	}
	return ""
}

func (s *Statement) readRust(text string) {
	wanted := firstGroup(wantedRust, text)
	for words, rust := range rustThatBrought {
		if strings.Contains(text, words) {
			wanted = rust
		}
	}
	if crate.CompareRust(wanted, s.Rust) > 0 {
		s.Rust = wanted
	}
}

func (s *Statement) readVersions(text string) {
	take := func(into *crate.Package, forms ...string) {
		for _, form := range forms {
			if found, ok := match.Form(text, form); ok && into.Name == "" {
				*into = found.Package
			}
		}
	}
	take(&s.Upgrade, "*update '{name}' to version '>={version}", "*update to '{name}' v{version}", "*upgrade to '{name}' v{version}")
	take(&s.OlderTool, "'{name} {version}' supports rustc")
	take(&s.Library, "version of {name} that uses a different", "a different version of {name} than this binary")
	if found, ok := match.Form(text, "rust * file*: {version}"); ok && s.Library.Name != "" {
		s.Library.Version = found.Version
	}
	if found, ok := match.Form(text, "this binary*: {version}"); ok && s.Library.Version != "" {
		s.Program = crate.Package{Name: s.Library.Name, Version: found.Version}
	}
}
