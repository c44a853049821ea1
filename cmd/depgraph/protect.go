package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// checkOutput refuses a path at which writing would destroy a database, or something that the command reads: the
// sources of its --logs and --index, its rules, and otherInputs. An input may be a folder.
func checkOutput(c *cobra.Command, path string, otherInputs ...string) error {
	const remedy = "and was left as it is; name another file to write"
	if isPartOfDatabase(linkTarget(path)) {
		return fmt.Errorf("%s is a database or a part of one, %s", path, remedy)
	}
	output, err := os.Stat(path)
	if err != nil || !output.Mode().IsRegular() {
		return nil //nolint:nilerr // there is nothing to lose, and writing will say what is wrong
	}
	start, err := startOf(path)
	if err != nil {
		return fmt.Errorf("%s cannot be read to see what it holds, %s", path, remedy)
	}
	search := inputSearch{file: output, skipFolders: earlierOutput.Match(start), seen: map[string]bool{}}
	for _, input := range append(inputsOf(c), otherInputs...) {
		if input == standardStream && search.isOpenAs(c.InOrStdin()) || search.finds(input) {
			return fmt.Errorf("%s is one of this command's inputs, %s", path, remedy)
		}
	}
	return nil
}

// inputsOf returns the sources and the rules that a reading command was given.
func inputsOf(c *cobra.Command) []string {
	logs, _ := c.Flags().GetStringArray("logs") // a command without these flags has no such inputs
	index, _ := c.Flags().GetString("index")
	return append(logs, index, os.Getenv(rulesVariable))
}

// earlierOutput matches a web page, an export's SQL or a list of names. None is read from a folder of logs, so one
// that an earlier command left there may be replaced.
var earlierOutput = regexp.MustCompile(`^(?:(?i:<!doctype html)|-- Run this in|[\w./@+\n-]*$)`)

// sqliteHeaders start a database, its write-ahead log in either byte order, and its rollback journal.
var sqliteHeaders = []string{"SQLite format 3\x00", "\x37\x7f\x06\x82", "\x37\x7f\x06\x83", "\xd9\xd5\x05\xf9"}

// isPartOfDatabase reports whether a path is an SQLite file, or is where SQLite keeps one of its side files.
func isPartOfDatabase(path string) bool {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		database, named := strings.CutSuffix(path, suffix)
		if !named {
			continue
		}
		start, _ := startOf(database) // checkOutput refuses a file that cannot be read
		for _, header := range sqliteHeaders {
			if bytes.HasPrefix(start, []byte(header)) {
				return true
			}
		}
	}
	return false
}

// startOf returns the first bytes of a regular file. It opens nothing else, since a pipe would block.
func startOf(path string) ([]byte, error) {
	const enough = 4096
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, enough))
}

// inputSearch looks for a file among inputs by its identity, so that links of either kind hide nothing.
type inputSearch struct {
	file        fs.FileInfo
	skipFolders bool
	seen        map[string]bool // folders, by their real paths
}

func (s inputSearch) isOpenAs(stream io.Reader) bool {
	file, isFile := stream.(*os.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && os.SameFile(info, s.file)
}

func (s inputSearch) finds(input string) bool {
	info, err := os.Stat(input)
	if err != nil { // a URL, or something that could not be read either
		return false
	}
	if !info.IsDir() || s.skipFolders {
		return os.SameFile(info, s.file)
	}
	folder, err := filepath.EvalSymlinks(input)
	if err != nil || s.seen[folder] {
		return false
	}
	s.seen[folder] = true
	entries, _ := os.ReadDir(folder) // what cannot be listed was not read
	for _, entry := range entries {
		if s.finds(filepath.Join(folder, entry.Name())) {
			return true
		}
	}
	return false
}
