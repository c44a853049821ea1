package blame

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/query/answer"
)

// pointedFindings returns a finding on each crate that a breakage's errors name.
func (c *corpus) pointedFindings(b *breakage) []*finding {
	var crates []crateID
	for _, f := range b.failures {
		for _, id := range f.pointsAt {
			crates = append(crates, c.crateOf[id])
		}
	}
	var findings []*finding
	for _, id := range sortedSet(crates) {
		findings = append(findings, c.pointedFinding(b, id))
	}
	return findings
}

// pointedFinding has only the versions that the failing runs themselves show.
func (c *corpus) pointedFinding(b *breakage, id crateID) *finding {
	f := c.newTriggerFinding(answer.PointedAt, b, id)
	mixesVersions := false
	var usedLine *lineID
	namedLines := c.commonestNamedLines(b, id)
	for _, one := range b.failures {
		named := slices.DeleteFunc(slices.Clone(one.pointsAt), func(p packageID) bool { return c.crateOf[p] != id })
		if len(named) == 0 {
			continue
		}
		f.runs = append(f.runs, one.run)
		named = slices.DeleteFunc(named, func(p packageID) bool { return !c.hasVersion(p) })
		mixesVersions = mixesVersions || len(named) > 1
		line := cmp.Or(c.neededLine(one.in, id), namedLines[one.in])
		if len(named) > 1 || len(named) == 1 && !c.standsInFor(named[0], line, c.unitOf[one.run]) {
			f.packages = append(f.packages, named...)
			continue
		}
		if line == noLine {
			if usedLine == nil {
				usedLine = new(c.usualLine(b, id))
			}
			line = *usedLine
		}
		if version := c.shownAmong(c.unitOf[one.run], c.lines[line].versions); version != noPackage {
			f.packages = append(f.packages, version)
		}
	}
	f.packages = sortedSet(f.packages)
	f.projects = c.countProjects(f.runs)
	switch {
	case mixesVersions:
		f.doubt = answer.MixesVersions
	case b.isInSubject():
		f.doubt = answer.ErrorInSubject
	case 2*len(f.runs) < len(b.failures):
		f.doubt = answer.SeldomNamed
	}
	return f
}

// commonestNamedLines returns, by version of the victim, the release line of a crate that most of its errors name.
func (c *corpus) commonestNamedLines(b *breakage, id crateID) map[packageID]lineID {
	named := map[packageID][]lineID{}
	for _, one := range b.failures {
		for _, p := range one.pointsAt {
			if c.crateOf[p] == id && c.hasVersion(p) && one.in != noPackage {
				named[one.in] = append(named[one.in], c.lineOf[p])
			}
		}
	}
	lines := map[packageID]lineID{}
	for victim, all := range named {
		lines[victim] = commonest(all)
	}
	return lines
}

// standsInFor reports whether a named version is not on the line that the victim needs, while its unit may have that line.
// An error that gives only a crate's name gets the version that the log printed, and the cache may have hidden the right one.
func (c *corpus) standsInFor(named packageID, needed lineID, u unitID) bool {
	if needed == noLine {
		return false
	}
	versions := c.lines[needed].versions
	isOtherLine := crate.ReleaseLine(c.Packages[named].Version) != crate.ReleaseLine(c.Packages[versions[0]].Version)
	return isOtherLine && (!c.units[u].complete || c.shownAmong(u, versions) != noPackage)
}

// isNamedByMostErrors reports whether the victim's own errors are enough to clear the victim.
func (f *finding) isNamedByMostErrors() bool {
	return f.Basis == answer.PointedAt && f.doubt != answer.ToolchainFits && 2*len(f.runs) >= len(f.alike)
}

// newTriggerFinding starts a finding on a crate that breaks another.
func (c *corpus) newTriggerFinding(basis answer.Basis, b *breakage, id crateID) *finding {
	f := newFinding(basis, id, b.stage())
	f.Signature = b.signature
	f.alike = b.runs()
	if !b.isInSubject() {
		f.Victims = []string{c.crates[b.crate].name}
		f.partners = b.packages()
	}
	return f
}

// neededLine returns the one release line of a crate that a package has edges to, or noLine.
// A requirement keeps to one line, so an edge from any lockfile tells which of several it is.
func (c *corpus) neededLine(from packageID, id crateID) lineID {
	var lines []lineID
	for _, needed := range c.Needs(from) {
		if c.crateOf[needed] == id {
			lines = append(lines, c.lineOf[needed])
		}
	}
	if lines = sortedSet(lines); len(lines) != 1 {
		return noLine
	}
	return lines[0]
}

// usualLine stands in for neededLine where no edge is known. A build may hold several release lines of a crate and
// hide any of them, so this returns the line that most of the victim's users show, or noLine on a tie.
func (c *corpus) usualLine(b *breakage, id crateID) lineID {
	projects := c.usersOfLines(b.packages())
	if len(projects) == 0 {
		projects = [][]unitID{c.unitsOf(b.runs())}
	}
	best, most := noLine, 0
	for _, line := range c.crates[id].lines {
		count := 0
		for _, units := range projects {
			shows := func(u unitID) bool { return c.shownAmong(u, c.lines[line].versions) != noPackage }
			count += int(oneIf(slices.ContainsFunc(units, shows)))
		}
		if count > most {
			best, most = line, count
		} else if count == most {
			best = noLine
		}
	}
	return best
}

// usersOfLines returns, project by project, some of the units that have the release lines of some packages.
func (c *corpus) usersOfLines(packages []packageID) [][]unitID {
	var versions []packageID
	for _, id := range packages {
		versions = append(versions, c.lines[c.lineOf[id]].versions...)
	}
	return c.byProject(evenSample(c.unitsWith(sortedSet(versions)), c.limits.maxSample))
}
