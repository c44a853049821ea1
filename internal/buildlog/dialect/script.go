package dialect

import "regexp"

// scriptFile matches the file of a compiled build script, which is named after its source. It is
// build/NAME-HASH/build-script-build, and from Cargo 1.100 on build/NAME/HASH/out/build_script_build.
// The second name is also the script's crate, as in a backtrace or rustc's arguments, so it counts only in a path.
var scriptFile = regexp.MustCompile(`build-script-|[/\\]build_script_`)

// ScriptAt returns where the folder of a compiled build script ends in a line, or -1 if the line names none.
func ScriptAt(line string) int {
	found := scriptFile.FindStringIndex(line[:min(len(line), longestLine)])
	if found == nil {
		return -1
	}
	return found[0]
}
