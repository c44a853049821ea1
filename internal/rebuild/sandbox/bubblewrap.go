package sandbox

import (
	"slices"
	"strings"
)

func bubblewrapCommand(box Box, command []string) ([]string, error) {
	line := []string{"bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"}
	if box.Wide {
		// The machine's sockets come into sight with its files, so seccomp must keep the command from them.
		var err error
		if command, err = helperCommand(task{Box: box}, command); err != nil {
			return nil, err
		}
		line = append(line, "--ro-bind", "/", "/", "--dev", "/dev")
	} else {
		line = append(line, "--dev", "/dev", "--tmpfs", "/tmp")
		for _, path := range outermost(slices.Concat(system, box.ReadOnly)) {
			line = append(line, "--ro-bind-try", path, path)
		}
	}
	for _, folder := range box.Writable {
		line = append(line, "--bind", folder, folder)
	}
	line = append(line, "--proc", "/proc", "--remount-ro", "/", "--chdir", box.Folder, "--")
	return append(line, command...), nil
}

// outermost drops the paths that lie in another. Such a path may be a link, on which nothing can be mounted.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !slices.ContainsFunc(kept, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }) {
			kept = append(kept, path)
		}
	}
	return kept
}
