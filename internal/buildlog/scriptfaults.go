package buildlog

import (
	"cmp"
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// buildScriptFault blames the crate whose script failed, never the helper in which it panicked.
func (d *diagnosis) buildScriptFault(b *block) fault {
	f := fault{kind: run.BuildScript, evidence: b.headline(), message: "failed"}
	f.blameOn(d.ownerOfScript(b), "")
	if f.cause == run.Unexplained {
		f.suspect.Name = cmp.Or(b.event.Name, crateOfScript(b.lines))
	}
	switch b.event.Message {
	case dialect.ScriptLogged:
		_, f.message, _ = strings.Cut(b.event.Detail, ": ")
		f.context = b.lines
	case dialect.ScriptRejected:
		f.message = b.event.Detail
	default:
		output := scriptOutput(b)
		f.readScriptOutput(output)
		f.leads = d.generatorLeads(&f, output)
	}
	return f
}

func isReplayedError(l line) bool { return dialect.Recognise(l.text).Message == dialect.ScriptReplayed }

// replayedFault reads a C compiler's error that cargo repeats as a warning, in a log that stops before cargo's own.
func (d *diagnosis) replayedFault(loose lines) fault {
	first := loose[slices.IndexFunc(loose, isReplayedError)]
	e := dialect.Recognise(first.text)
	f := fault{kind: run.BuildScript, evidence: first, context: lines{first}}
	_, f.message, _ = strings.Cut(e.Detail, ": ")
	f.blameOn(dependency(e.Package), "")
	if d.isOwn(e.Name) {
		f.blameOn(owner{whose: ofSubject}, "")
	}
	return f
}

func (d *diagnosis) ownerOfScript(b *block) owner {
	switch {
	case b.event.ByBazel():
		return d.ownerOf(b.event.Detail)
	case b.event.Message == dialect.ScriptLogged && d.isOwn(b.event.Name):
		return owner{whose: ofSubject}
	case b.event.Version != "":
		return d.ownerOfMention(b.event.Package, b.headline().text)
	}
	// The first line was cut off. The script's own path names its crate, as does a panic in its source.
	name := b.event.Name
	if name == "" {
		name = crateOfScript(b.lines)
	}
	o := d.named(name)
	if name != "" && o.Version == "" && o.whose != ofSubject {
		inPath := d.ownerInPaths(name, b.lines)
		if inPath.whose == ofDependency {
			return inPath
		}
	}
	at := b.find("panicked at ")
	if o.whose != ofNobodyKnown || at < 0 {
		return o
	}
	path := readPanic(b.lines[at:]).path
	if match.Is(path, "*build.rs:", "*/build/", `*\build\`, "build/") {
		return d.ownerOf(path)
	}
	return owner{}
}

// crateOfScript reads the folder under target/debug/build in which a script lies.
func crateOfScript(all lines) string {
	at := slices.IndexFunc(all, func(l line) bool { return dialect.ScriptAt(l.text) >= 0 })
	if at < 0 {
		return ""
	}
	folders := splitPath(nil, all[at].text[:dialect.ScriptAt(all[at].text)])
	for i := len(folders) - 1; i > 0; i-- {
		if folders[i-1] == "build" && crate.IsName(folders[i]) {
			return crateOfBuildFolder(folders[i])
		}
	}
	return ""
}

// scriptOutput returns a failed script's lines without its instructions to cargo.
func scriptOutput(b *block) lines {
	all := b.lines
	if !b.headless {
		all = all[1:]
	}
	return slices.DeleteFunc(slices.Clone(all), func(l line) bool {
		if match.AnyPrefix(l.text, "cargo:warning=", "cargo::warning=", "cargo::error=") {
			return false
		}
		return match.AnyPrefix(l.text, "cargo:", "Caused by:", "note: ")
	})
}

// readScriptOutput finds the error at which a script gave up. Before that it may have tried out the
// compiler and looked for libraries, and the errors of those probes did not stop it.
func (f *fault) readScriptOutput(output lines) {
	final := lastPanic(output)
	panicked := final >= 0
	if !panicked {
		final = lastError(output)
	}
	if final < 0 {
		f.context = output
		f.takeLastWords(output)
		return
	}
	f.evidence = output[final]
	f.message = output[final].text
	f.context = output[final:]
	if panicked {
		f.message = readPanic(output[final:]).message
	}
	said := strings.ToLower(match.Head(f.message, longestEvidence))
	relays := match.Any(said, relayWords...)
	if !panicked || relays || match.Any(said, absenceWords...) {
		f.earlier = output[:final]
	}
	// A compiler's error says more than the report that it failed.
	first := firstCompilerError(output)
	if first >= 0 && (relays || !panicked && isCompilerError(f.message)) {
		f.evidence = output[first]
		f.message = output[first].text
		f.context = output[min(first, final):]
		f.earlier = nil
	}
}

var (
	// relayWords are in a message that only passes on the failure of some command.
	relayWords = []string{
		"did not execute successfully", "command fail", "exit status", "exit code", "exitstatus", "success()",
		"failed to build", "failed to compile", "failed to run", "failed to execute", "failed to generate",
		"build failed", "compilation failed", "make failed", "unable to generate", "could not compile",
		"error occurred", "error while", "error building", "explicit panic", "`err` value: ()", "script failed",
	}
	// absenceWords are in one that may sum up a search, whose steps say what was missing.
	absenceWords = []string{"find", "found", "install", "missing", "locate", "`none`", "pkg"}
	// probeMarks are in the names of the files with which scripts try out a compiler.
	probeMarks = []string{
		"probe", "conftest", "flag_check", "detect_compiler_family", "family detection", "CMakeTmp", "CMakeScratch",
		"<anon>",
	}
	// echoWords are in a panic that only follows another.
	echoWords = []string{"Any { .. }", "PoisonError", "scoped thread panicked", "cannot unwind", "in a destructor"}
)

func lastPanic(output lines) int {
	last := -1
	for i, l := range output {
		if !strings.Contains(l.text, "panicked at ") {
			continue
		}
		if last < 0 || !match.Any(readPanic(output[i:]).message, echoWords...) {
			last = i
		}
	}
	return last
}

func lastError(output lines) int {
	for i, l := range slices.Backward(output) {
		isError := match.Any(l.text, "error: ", "Error: ", "ERROR: ", "error occurred") || isCompilerError(l.text)
		if isError && !isProbe(output, i) && !match.AnyPrefix(l.text, "error: aborting", "process didn't exit") {
			return i
		}
	}
	return -1
}

func isCompilerError(text string) bool {
	return match.Any(text, ": error: ", ": fatal error", "CMake Error", "): error C") ||
		strings.HasPrefix(text, "error[E")
}

func firstCompilerError(output lines) int {
	for i, l := range output {
		if isCompilerError(l.text) && !isProbe(output, i) {
			return i
		}
	}
	return -1
}

func isProbe(output lines, i int) bool {
	if match.Any(output[i].text, probeMarks...) && !strings.Contains(output[i].text, "error occurred") {
		return isCompilerError(output[i].text)
	}
	return i+1 < len(output) && match.Any(output.pathAt(i+1), probeMarks...)
}

// takeLastWords describes a script that exited without anything that looks like an error.
func (f *fault) takeLastWords(output lines) {
	exit := output.find("process didn't exit successfully")
	if exit >= 0 {
		f.message = cmp.Or(strings.TrimSpace(exitStatus(output[exit].text)), f.message)
	}
	start := output.find("--- std", "--std")
	if start < 0 || strings.Contains(f.message, "signal") {
		return
	}
	for _, l := range slices.Backward(output[start:]) {
		isCargos := match.AnyPrefix(l.text, "--", "For more information")
		said := dialect.Recognise(l.text).Type
		if (said == dialect.Text || said == dialect.CommandFailed && givesReason(l)) && !isCargos {
			f.evidence = l
			f.message = l.text
			return
		}
	}
}

// givesReason tells a command's own complaint from the report that it failed.
func givesReason(l line) bool { return strings.HasPrefix(l.text, "fatal: ") || dialect.IsDeath(l.text) }
