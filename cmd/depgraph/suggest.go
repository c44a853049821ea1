package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"depgraph/internal/fetch"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/render"
)

// scopeFlags are those by which a reading command is told its runs, besides --db.
var scopeFlags = []string{"logs", "index", "experiment", "toolchain", "label"}

// completerFor returns what makes a suggested command read the same runs as the one that is running.
func completerFor(running *cobra.Command) render.Completer {
	database, scope := flagWords(running, "db"), scopeWords(running)
	if len(database)+len(scope) == 0 {
		return nil // which spares a search of all the output
	}
	return func(command string) string {
		words := strings.Fields(command)
		if len(words) < 2 || words[0] != "depgraph" || slices.Contains(words, "--db") || slices.Contains(words, "--help") {
			return command
		}
		suggested, _, err := running.Root().Find(words[1:2])
		switch {
		case err != nil, suggested.Name() == "diff": // which is suggested for two files
			return command
		case suggested.Flags().Lookup("logs") != nil:
			return withWords(command, slices.Concat(database, scope))
		case suggested.Name() != "bisect":
			return withWords(command, database)
		case slices.Contains(words, "--run"):
			return ingestFirst(running, database) + withWords(command, database)
		}
		return withWords(command, absolute(database)) // it is run in the project's folder
	}
}

func scopeWords(running *cobra.Command) (words []string) {
	if running.Flags().Lookup("logs") == nil { // ingest and bisect have flags of these names that mean other things
		return nil
	}
	for _, name := range scopeFlags {
		words = append(words, flagWords(running, name)...)
	}
	return words
}

// flagWords spells a flag as the user gave it, but for the secrets in a URL.
func flagWords(c *cobra.Command, name string) (words []string) {
	for _, value := range flagValues(c, name) {
		words = append(words, "--"+name, value)
	}
	return words
}

func flagValues(c *cobra.Command, name string) (values []string) {
	flag := c.Flags().Lookup(name)
	if flag == nil || !flag.Changed {
		return nil
	}
	switch given := flag.Value.(type) {
	case interface{ GetSlice() []string }:
		values = given.GetSlice()
	case labels:
		for _, key := range slices.Sorted(maps.Keys(*given.into)) {
			values = append(values, key+"="+(*given.into)[key])
		}
	default:
		values = []string{given.String()}
	}
	for i, value := range values {
		values[i] = fetch.RedactMessage(value)
	}
	return values
}

// ingestFirst returns the command that must go before one that takes a stored run, where the runs came from --logs.
func ingestFirst(running *cobra.Command, database []string) string {
	logs := flagValues(running, "logs")
	if len(logs) == 0 {
		return ""
	}
	return withWords("depgraph ingest", slices.Concat(logs, flagWords(running, "index"), database)) + " && "
}

// absolute returns the words of --db with a path that holds in any folder.
func absolute(database []string) []string {
	if len(database) == 0 {
		return nil
	}
	path, err := filepath.Abs(database[1])
	if err != nil {
		return database
	}
	return []string{database[0], path}
}

// withWords adds flags to a command, before any command of its own that it is to run.
func withWords(command string, words []string) string {
	own, toRun, runsOne := strings.Cut(command, " -- ")
	own = strings.TrimSpace(own + " " + move.ShellLine(words))
	if runsOne {
		return own + " -- " + toRun
	}
	return own
}
