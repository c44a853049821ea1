package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// cargoFaults reads the errors that cargo raises before it compiles anything.
func (d *diagnosis) cargoFaults(b *block) []fault {
	f := b.fault(b.kind)
	// A download or a look-up fails when the manifest in it does not parse, which is no network fault.
	manifest := b.find("failed to parse manifest at", "failed to parse the manifest")
	switch {
	case b.event.Message == dialect.SomeManifest:
		f.message = b.rootCause().text
	case manifest >= 0:
		d.manifestFault(b, b.lines[manifest], &f)
	case b.kind == run.RustVersion:
		return d.rustVersionFaults(b, f)
	case b.kind == run.Resolution:
		d.resolutionFault(b, &f)
	case b.kind == run.Manifest:
		f.cause = run.InSubject
		f.message = b.rootCause().text
	case b.kind == run.Fetch:
		d.fetchFault(b, &f)
	}
	return []fault{f}
}

// ownerOfMention says whose a package is that a line names as `NAME vVERSION (ORIGIN)`.
func (d *diagnosis) ownerOfMention(p crate.Package, text string) owner {
	origin := match.Between(text, p.Name+" v"+p.Version+" (", ")")
	if dialect.IsFolder(origin) || d.isInstalledSubject(p.Name) {
		return owner{whose: ofSubject}
	}
	return dependency(dialect.AtOrigin(p, origin))
}

func (d *diagnosis) manifestFault(b *block, at line, f *fault) {
	f.kind = run.Manifest
	f.evidence = at
	f.message = b.rootCause().text
	_, path, _ := strings.Cut(at.text, "manifest")
	o := d.ownerOf(strings.Trim(strings.TrimPrefix(path, " at "), "`"))
	if o.whose == ofDependency && (o.Name == "" || o.guessed) && b.event.Name != "" { // a git checkout
		o.Package = b.event.Package
	}
	f.blameOn(o, "")
}

// manifestSyntaxFault reads an error in a Cargo.toml that cargo prints in rustc's style.
func (d *diagnosis) manifestSyntaxFault(b *block) fault {
	f := b.fault(run.Manifest)
	f.blameOn(d.ownerOf(b.span()), b.span())
	return f
}

func (d *diagnosis) fetchFault(b *block, f *fault) {
	f.message = b.rootCause().text
	switch {
	case b.has("failed to read `"): // a path dependency that is not there
		f.kind = run.Manifest
		f.cause = run.InSubject
	case b.has("configured source", "`replace-with`", "requires a lock file to be present", "replacement specification",
		"for override", "local registry path", "is not a repository"):
		f.cause = run.InSubject
	case b.has("the listed checksum of"): // a vendored file was edited
		f.blameOn(d.ownerOf(match.Between(b.headline().text, "`", "`")), "")
	case b.has("revspec '", "failed to find branch", "failed to find tag", "object not found", "checksum"),
		match.Is(f.message, "revision * not found", "invalid tarball", "could not find `Cargo.toml`"):
		f.blameOn(dependency(b.fetched()), "")
	}
}

// fetched returns the package that a failed download was of. The first lines of the error may name none.
func (b *block) fetched() crate.Package {
	if b.event.Name != "" {
		return b.event.Package
	}
	return dialect.Explain(b.rootCause().text).Package
}

func (d *diagnosis) rustVersionFaults(b *block, whole fault) []fault {
	var faults []fault
	for _, l := range b.lines {
		found, ok := match.Form(l.text, "{name}@{version} requires rustc ")
		if !ok || len(faults) == maxVerdicts {
			continue
		}
		wanted, _, _ := strings.Cut(found.Rest, " ")
		f := fault{kind: run.RustVersion, evidence: l, message: "requires rustc " + wanted}
		f.blameOn(dependency(found.Package), "")
		if d.isOwn(found.Name) {
			f.blameOn(owner{whose: ofSubject}, "")
		}
		faults = append(faults, f)
	}
	if d.isUnannouncedSubject(b, faults) {
		d.subject = faults[0].at
		faults[0].blameOn(owner{whose: ofSubject}, "")
		return faults[:1]
	}
	if len(faults) > 0 {
		return faults
	}
	// Up to Rust 1.76 the first line named the one package.
	wanted := match.Between(whole.message, "requires rustc ", " ")
	if wanted != "" && b.event.Name != "" {
		whole.blameOn(d.ownerOfMention(b.event.Package, whole.message), "")
		if strings.Contains(whole.message, "cannot install") {
			whole.blameOn(owner{whose: ofSubject}, "")
		}
		whole.message = "requires rustc " + wanted
	}
	return []fault{whole}
}

// isUnannouncedSubject tells a workspace crate that wants a newer rustc, which the list shows like any
// other. Cargo advises `cargo update` after the list unless a workspace crate is in it.
func (d *diagnosis) isUnannouncedSubject(b *block, faults []fault) bool {
	if len(faults) == 0 || d.subject.Name != "" || b.has("Either upgrade", "cargo update", "cargo install") {
		return false
	}
	_, printed := d.printed(faults[0].at.Name)
	if printed || slices.ContainsFunc(faults, func(f fault) bool { return f.at != faults[0].at }) {
		return false
	}
	for from := d.failure.from; from.Next(); {
		if from.Number > faults[len(faults)-1].evidence.number {
			return match.TrimIndent(from.Text) == ""
		}
	}
	return false // the log ends before the advice could
}

func (d *diagnosis) resolutionFault(b *block, f *fault) {
	if b.has("directory source", "re-vendored", " is yanked") { // then being offline hides no release
		f.context = nil
	}
	name := b.event.Name
	for _, l := range b.lines {
		searched, ok := match.Form(l.text, "searched package name: '{name}")
		if !ok && name == "" {
			searched, ok = match.Form(l.text, "failed to select a version for '{name}' which")
		}
		if ok {
			name = searched.Name
		}
	}
	feature := b.find("does not have that feature", "does not have these features", "with feature ", "with features: ")
	if feature >= 0 {
		f.evidence = b.lines[feature]
		f.message = b.lines[feature].text
	}
	// A conflict and a feature that the subject should not have asked for begin and end alike.
	mayBeFeature := match.Is(b.event.Detail, "failed to select a version for '{name}'.$", "* which could resolve") &&
		!b.has("links to the native", "previously selected")
	requirer := d.requirer(b)
	switch {
	case d.isOwn(name), feature >= 0 && requirer.whose == ofSubject:
		f.cause = run.InSubject
	case (feature >= 0 || mayBeFeature) && requirer.whose != ofDependency:
	default:
		f.blameOn(dependency(crate.Package{Name: name, Version: lockedVersion(b, name)}), "")
	}
}

// requirer returns the package whose requirement could not be met.
func (d *diagnosis) requirer(b *block) owner {
	for _, l := range b.lines {
		found, ok := match.Form(l.text, "*required by package '{name} v{version}")
		if ok {
			return d.ownerOfMention(found.Package, l.text)
		}
	}
	return owner{}
}

// lockedVersion returns the one release that is yanked or locked, without which the failure has no single version.
func lockedVersion(b *block, name string) string {
	var versions []string
	locked, ok := match.Form(b.headline().text, "*(locked to {version})")
	if ok {
		versions = append(versions, locked.Version)
	}
	for _, l := range b.lines {
		yanked, ok := match.Form(l.text, "*version {version} is yanked")
		if ok {
			versions = append(versions, yanked.Version)
		}
	}
	versions = slices.Compact(versions)
	if len(versions) != 1 || name == "" {
		return ""
	}
	return versions[0]
}
