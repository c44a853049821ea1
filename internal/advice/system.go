package advice

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/move"
	"depgraph/query/answer"
)

//go:embed system_packages.tsv
var systemPackageTable string

// systemPackage is what two package managers call one package. Homebrew may have none.
type systemPackage struct{ debian, homebrew string }

// systemPackages gives the package that holds each file.
var systemPackages = sync.OnceValue(func() map[buildlog.SystemFile]systemPackage {
	packages := map[buildlog.SystemFile]systemPackage{}
	for line := range strings.Lines(systemPackageTable) {
		fields := strings.Fields(line)
		if fields[0] == "#" {
			continue
		}
		for _, file := range fields[2:] {
			packages[buildlog.SystemFile(file)] = systemPackage{debian: fields[0], homebrew: strings.TrimPrefix(fields[1], "-")}
		}
	}
	return packages
})

// missingFiles returns what the machine lacks, if its user can install that with a package manager.
func (f Failure) missingFiles() []buildlog.SystemFile {
	isCraters := f.Run.Mode != ""
	bringsItsOwn := f.Log.Builder == buildlog.Nix || f.Log.Builder == buildlog.Bazel
	if isCraters || bringsItsOwn || f.Run.Target.OS() == crate.Windows {
		return nil
	}
	return f.Log.Stated.Missing
}

// installMissing names only packages from the table, since a log is anyone's text.
func (f Failure) installMissing() suggestions {
	isMac := f.Run.Target.OS() == crate.MacOS
	var names []string
	for _, file := range f.missingFiles() {
		name := systemPackages()[file].debian
		if isMac {
			name = systemPackages()[file].homebrew
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch {
	case isMac && slices.Contains(f.missingFiles(), "cc"):
		return suggest(answer.InstallOnMac, "", "xcode-select", "--install")
	case len(names) == 0:
		return nil
	case isMac:
		return suggest(answer.InstallOnMac, "", slices.Concat([]string{"brew", "install"}, names)...)
	case f.Log.Builder == buildlog.Docker:
		return suggestions{{Aim: answer.InstallInImage, Command: "apt-get update && apt-get install -y " + move.ShellLine(names)}}
	}
	return suggest(answer.InstallOnDebian, "", slices.Concat([]string{"sudo", "apt-get", "install"}, names)...)
}

// searchForMissing is for a file that the table lacks.
func (f Failure) searchForMissing() suggestions {
	files := f.missingFiles()
	if len(files) == 0 || len(f.installMissing()) > 0 || f.Run.Target.OS() == crate.MacOS {
		return nil
	}
	return suggest(answer.FindSystemPackage, "", "apt-file", "search", "/"+string(files[0]))
}
