package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// install follows `cargo install`. The packages of a tool say nothing about the project whose job
// installs it, so they are set aside, unless the log shows no project and is about the tool.
type install struct {
	tool    crate.Package // the last one begun
	origin  string        // as cargo printed it
	running bool
	subject crate.Package // the tool, where the run is about it

	packagesBefore [printedPhases]int
	updatesBefore  int

	worked, failed setAside
}

// setAside is what the builds of some tools printed.
type setAside struct {
	packages byPhase
	updates  []run.Update
}

func (s *scanner) beginInstall(e dialect.Event) {
	if s.crater.rustwide {
		return
	}
	if dialect.IsFolder(e.Detail) { // the project's own code
		s.workspace.members = append(s.workspace.members, member{Package: e.Package, folder: e.Detail, isRoot: true})
		return
	}
	s.markInstall(e.Package, e.Detail)
	// The tool itself is downloaded first.
	downloaded := s.packages.seen[run.PhaseDownloaded]
	if len(downloaded) > 0 && downloaded[len(downloaded)-1].Name == e.Name {
		s.install.packagesBefore[run.PhaseDownloaded]--
	}
}

func (s *scanner) markInstall(tool crate.Package, origin string) {
	s.endInstall()
	s.install.tool = tool
	s.install.origin = origin
	s.install.running = true
	s.install.updatesBefore = len(s.result.Updates)
	for phase, seen := range s.packages.seen {
		s.install.packagesBefore[phase] = len(seen)
	}
}

// installFailed takes in the last line of a failed install, which names the tool in a log that lacks the first.
func (s *scanner) installFailed(e dialect.Event) {
	_, isOwn := mentionedMember(s.lines.Text)
	isKnown := s.install.running && s.install.tool.Name == e.Name
	if !isOwn && !isKnown {
		s.markInstall(e.Package, match.Between(e.Detail, " v"+e.Version+" (", ")"))
	}
	s.fail(s.stepOf(e), certain)
	s.endInstall()
}

// endInstall sets aside what the build of a tool printed, if one is running.
func (s *scanner) endInstall() {
	if !s.install.running {
		return
	}
	s.install.running = false
	aside := &s.install.worked
	if slices.ContainsFunc(s.failures, func(f *failure) bool { return f.tool.Name == s.install.tool.Name }) {
		aside = &s.install.failed
	}
	for phase := range printedPhases {
		taken := s.packages.takeFrom(phase, s.install.packagesBefore[phase])
		aside.packages[phase] = append(aside.packages[phase], taken...)
	}
	aside.updates = append(aside.updates, s.result.Updates[s.install.updatesBefore:]...)
	s.result.Updates = s.result.Updates[:s.install.updatesBefore]
}

// takeBack makes what was set aside the run's own.
func (s *scanner) takeBack(aside *setAside) {
	s.result.Updates = append(s.result.Updates, aside.updates...)
	for phase, dependencies := range aside.packages {
		for _, dependency := range dependencies {
			s.packages.add(s.packages.intern(dependency.Package), run.Phase(phase))
		}
	}
	*aside = setAside{}
}

// settleInstall decides, at the end of the log, whether the run was about the tool. The failure may be nil.
func (s *scanner) settleInstall(f *failure) {
	finished := !s.install.running
	s.endInstall()
	switch {
	case s.install.tool.Name == "":
	case f != nil && f.tool.Name != "":
		// A CI job is about its project, even when it gets no further than its tools.
		if f.jobStep == "" && rootOf(s.workspace.members).Name == "" {
			s.install.subject = f.tool
			s.takeBack(&s.install.failed)
		}
	case !s.holdsMoreThanTools():
		s.install.subject = s.install.tool
		s.takeBack(&s.install.failed) // a first try, which was made good
		s.takeBack(&s.install.worked)
		if finished {
			s.result.Progress = run.Linked
		}
	}
}

// failedTool returns the tool whose install a failure ended, if it ended one.
func (f *failure) failedTool() run.Tool {
	tool := run.Tool{Name: strings.Clone(f.tool.Name)}
	if strings.Contains(f.toolOrigin, "://") {
		tool.Origin = excerpt(f.toolOrigin, longestEvidence)
	}
	return tool
}

func (s *scanner) holdsMoreThanTools() bool {
	built := len(s.packages.seen[run.PhaseCompiled]) + len(s.packages.seen[run.PhaseCached])
	hasProject := built > 0 || rootOf(s.workspace.members).Name != ""
	return hasProject || len(s.failures) > 0 || s.result.Progress > run.NothingBuilt
}
