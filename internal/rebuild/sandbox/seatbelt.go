package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// seatbeltBase is what any build needs on macOS. All else is denied, the network with it.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.bsd.dirhelper"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))
`

// macSystem is where macOS keeps its libraries, its linker and its SDK.
var macSystem = []string{
	"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library/Apple", "/Library/Developer",
	"/Library/Preferences/com.apple.dt.Xcode.plist", "/Applications", "/var/db/dyld", "/var/db/timezone", "/var/select",
}

func seatbeltCommand(box Box, command []string) []string {
	line := []string{"/usr/bin/sandbox-exec"}
	profile := []string{seatbeltBase}
	allow := func(operations string, paths []string) {
		for _, path := range paths {
			// A rule matches only the real path. It goes in as a parameter, which needs no quoting.
			if resolved, err := filepath.EvalSymlinks(path); err == nil {
				name := fmt.Sprint("PATH", len(line))
				line = append(line, "-D", name+"="+resolved)
				profile = append(profile, fmt.Sprintf("(allow %s (subpath (param %q)))", operations, name))
			}
		}
	}
	allow("file-read*", slices.Concat(system, macSystem, box.ReadOnly))
	allow("file-read* file-write*", box.Writable)
	if box.Wide {
		profile = append(profile, "(allow file-read*)")
	}
	return slices.Concat(line, []string{"-p", strings.Join(profile, "\n"), "--"}, command)
}
