package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
)

// owner says whose source a path is in.
type owner struct {
	whose whose
	// Package is the dependency, as far as it is known. A git checkout need not be named after its crate.
	crate.Package
	guessed bool // only a folder's name suggests it
}

type whose uint8

const (
	ofNobodyKnown whose = iota
	ofSubject
	ofDependency
	ofStd
)

func dependency(p crate.Package) owner { return owner{whose: ofDependency, Package: p} }

// ownerOf reads a path, which may have either slash and may have been shortened by hand.
func (d *diagnosis) ownerOf(path string) owner {
	const usualDepth = 24
	path = match.Head(path, longestLine)
	if path == "" {
		return owner{}
	}
	folders := splitPath(make([]string, 0, usualDepth), path)
	o := d.inCargosHome(folders)
	switch {
	case o.whose != ofNobodyKnown:
	case isStd(path):
		return owner{whose: ofStd}
	default:
		o = d.inOtherStore(folders)
	}
	if o.whose == ofDependency && d.isInstalledSubject(o.Name) {
		return owner{whose: ofSubject}
	}
	return o
}

// splitPath appends the parts of a path, less the empty ones that a doubled backslash would make.
func splitPath(parts []string, path string) []string {
	start := 0
	for i := range len(path) {
		if path[i] != '/' && path[i] != '\\' {
			continue
		}
		if i > start {
			parts = append(parts, path[start:i])
		}
		start = i + 1
	}
	return append(parts, path[start:])
}

// stdStarts and stdParts are in the paths of the standard library, over the years and as distributions build it.
var (
	stdStarts = []string{
		"/rustc/", "/rust/deps/", "library/", `library\`, "libcore/", "libstd/",
		"core/src/panicking.rs", "std/src/panicking.rs",
	}
	stdParts = []string{
		"/rustlib/src/", `\rustlib\src\`, "src/libcore/", "src/libstd/", "src/liballoc/",
		"/library/core/src/", "/library/std/src/", "/library/alloc/src/",
	}
)

func isStd(path string) bool {
	return match.AnyPrefix(path, stdStarts...) || strings.Contains(path, "lib") && match.Any(path, stdParts...)
}

// inCargosHome reads registry/src/INDEX/NAME-VERSION and git/checkouts/REPOSITORY-HASH/REVISION.
func (d *diagnosis) inCargosHome(folders []string) owner {
	for i := 1; i < len(folders)-1; i++ {
		switch {
		case folders[i-1] == "registry" && folders[i] == "src":
			for _, folder := range folders[i+1 : min(i+3, len(folders))] {
				p, ok := crate.SplitDirName(folder)
				if ok {
					return dependency(p)
				}
			}
			return dependency(crate.Package{})
		case folders[i] == "checkouts" && i+3 < len(folders) && hasHash(folders[i+1]):
			return d.inCheckout(withoutHash(folders[i+1]), folders[i+2], folders[i+3:len(folders)-1])
		}
	}
	return owner{}
}

const hashLength = 16

// hasHash finds cargo's NAME-0123456789abcdef.
func hasHash(folder string) bool {
	at := len(folder) - hashLength
	return at > 1 && folder[at-1] == '-' && strings.Trim(folder[at:], "0123456789abcdef") == ""
}

func withoutHash(folder string) string { return folder[:len(folder)-hashLength-1] }

// inCheckout matches the folders of a git checkout, innermost first, with the packages that the run printed.
func (d *diagnosis) inCheckout(repository, commit string, inside []string) owner {
	src := slices.Index(inside, "src")
	if src >= 0 {
		inside = inside[:src]
	}
	folders := append([]string{repository}, inside...)
	for _, folder := range slices.Backward(folders) {
		for _, name := range []string{folder, repository + "-" + folder} {
			p, ok := d.printedAt(name, commit)
			if ok {
				return dependency(p)
			}
			if d.isInstalledSubject(name) {
				return owner{whose: ofSubject}
			}
		}
	}
	// The folder above src is nearly always named after its crate.
	name := folders[len(folders)-1]
	if len(inside) > 0 && slices.Contains(partNames, name) || !crate.IsName(name) {
		name = ""
	}
	return owner{whose: ofDependency, Package: crate.Package{Name: name}, guessed: true}
}

// partNames are what a repository calls the folders of its crates in place of their names.
var partNames = strings.Fields(`api app backend base bin bindings build cli client codegen common config core crate
	crates crypto db derive engine ffi frontend gen impl internal io lib library macro macros main native net node parser
	primitives program proto protocol rpc rs runtime rust sdk server shared storage support sys test tests tools types
	ui util utils wasm web`)

// inOtherStore reads the paths of vendored crates, of distributions' and Bazel's copies, and of generated code.
func (d *diagnosis) inOtherStore(folders []string) owner {
	for i := len(folders) - 2; i >= 0; i-- {
		parent := ""
		if i > 0 {
			parent = folders[i-1]
		}
		o := d.inFolder(parent, folders[i], folders[i+1])
		if o.whose != ofNobodyKnown {
			return o
		}
		// Generated code is in build/NAME-HASH/out, or in build/NAME/HASH/out.
		if parent == "build" && slices.Contains(folders[i+1:min(i+3, len(folders))], "out") {
			return d.named(crateOfBuildFolder(folders[i]))
		}
	}
	if slices.ContainsFunc(folders[:len(folders)-1], isElision) { // the part that would tell was cut out
		return owner{}
	}
	return owner{whose: ofSubject}
}

func isElision(folder string) bool { return match.Any(folder, "...", "…", "<", "[..]", "***") }

// crateOfBuildFolder reads the NAME-HASH under target/debug/build, which from Cargo 1.100 on is NAME.
func crateOfBuildFolder(folder string) string {
	if hasHash(folder) {
		return withoutHash(folder)
	}
	return folder
}

// inFolder decides by one folder and its neighbours, or leaves the owner unknown.
func (d *diagnosis) inFolder(parent, folder, child string) owner {
	if parent == "external" {
		p, ok := bazelCrate(folder)
		if ok {
			return dependency(p)
		}
	}
	vendored := strings.Contains(parent, "vendor")
	p, versioned := crate.SplitDirName(folder)
	if !versioned {
		p = crate.Package{Name: folder}
	}
	mayBeCrates := (vendored || versioned) && crate.IsName(p.Name)
	if !mayBeCrates || d.isOwn(p.Name) {
		return owner{}
	}
	printed, wasPrinted := d.printed(p.Name)
	switch {
	case wasPrinted && !versioned:
		return dependency(printed)
	case wasPrinted, versioned && (vendored || isStore(parent)):
		return dependency(p)
	case versioned:
		// Cargo gives the subject's own paths from its root, so with nothing else to go by this is a dependency's.
		holdsCode := child == "src" || strings.Contains(child, ".rs")
		if holdsCode && d.subject.Name == "" {
			return dependency(p)
		}
	case d.sawNoPackages():
		return dependency(p)
	}
	return owner{}
}

// isStore finds the folders in which distributions keep crates, and what is left of a path to cargo's.
func isStore(folder string) bool {
	return isElision(folder) ||
		match.Any(folder, "registry", "cargo-crates", "crates.io", "github.com-", "bitbake", "gentoo")
}

// bazelCrate reads REPOSITORY__NAME-VERSION, and the older REPOSITORY__NAME__1_2_3.
func bazelCrate(folder string) (crate.Package, bool) {
	_, rest, _ := strings.Cut(folder, "__")
	name, version, isOld := strings.Cut(rest, "__")
	if isOld {
		rest = name + "-" + strings.ReplaceAll(version, "_", ".")
	}
	return crate.SplitDirName(rest)
}

// named says whose a crate is of which only the name is known.
func (d *diagnosis) named(name string) owner {
	p, printed := d.printed(name)
	switch {
	case d.isOwn(name):
		return owner{whose: ofSubject}
	case printed:
		return dependency(p)
	case d.sawWorkspace() && crate.IsName(name): // it was built earlier, and cached
		return dependency(crate.Package{Name: name})
	}
	return owner{}
}

// ownerInPaths looks for the folder of a crate anywhere in some lines, such as in rustc's command line.
func (d *diagnosis) ownerInPaths(name string, within lines) owner {
	for _, l := range within {
		for word := range strings.FieldsSeq(match.Head(l.text, longestLine)) {
			if !strings.Contains(word, name) {
				continue
			}
			o := d.ownerOf(word)
			if o.whose == ofDependency && crate.SameName(o.Name, name) {
				return o
			}
		}
	}
	return owner{}
}
