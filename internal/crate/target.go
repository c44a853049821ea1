package crate

import (
	"regexp"
	"slices"
	"strings"
)

// Target is a target triple. Parts that a log does not show are `?`, as in `?-pc-windows-?`.
type Target string

// The targets that a log can reveal without naming one.
const (
	CraterTarget Target = "x86_64-unknown-linux-gnu"
	SomeLinux    Target = "?-unknown-linux-?"
	SomeWindows  Target = "?-pc-windows-?"
	SomeMac      Target = "?-apple-darwin"
)

// truth is three-valued, ordered so that `all` is the minimum and `any` the maximum.
type truth int

const (
	no truth = iota - 1
	unknown
	yes
)

const maxCfgDepth = 32

var cfgToken = regexp.MustCompile(`"[^"]*"|\w+|\S`)

// Needs reports whether a dependency limited to `platform` (a triple or a `cfg(...)`) certainly applies.
func (t Target) Needs(platform string) bool {
	if !strings.HasPrefix(platform, "cfg(") {
		return platform == "" || platform == string(t)
	}
	e := cfgReader{tokens: cfgToken.FindAllString(platform, -1), facts: t.facts()}
	return e.expression(0) == yes
}

// cfgKeys are those that rustc sets. Any other is off unless someone sets it.
var cfgKeys = []string{
	"target_os", "target_family", "target_arch", "target_env", "target_vendor", "target_pointer_width",
	"target_endian", "target_has_atomic", "target_feature", "target_abi", "panic",
}

// OS is an operating system, as the cfg key target_os names it.
type OS string

// The systems that are not Linux.
const (
	MacOS   OS = "macos"
	Windows OS = "windows"
)

// OS returns a target's operating system, or "?".
func (t Target) OS() OS { return OS(t.facts()["target_os"]) }

// facts gives each cfg key its value; "?" where the target leaves it open.
func (t Target) facts() map[string]string {
	parts := strings.Split(string(t), "-")
	has := func(part string) bool { return slices.Contains(parts, part) }
	f := map[string]string{}
	for _, key := range cfgKeys {
		f[key] = "?"
	}
	if len(parts) < 3 {
		return f
	}
	f["target_vendor"] = parts[1]
	switch {
	case has("linux") && !strings.Contains(string(t), "android"):
		f["target_os"], f["target_family"] = "linux", "unix"
	case has("darwin"):
		f["target_os"], f["target_family"], f["target_env"] = "macos", "unix", ""
	case has("windows"):
		f["target_os"], f["target_family"] = "windows", "windows"
	}
	if env := parts[len(parts)-1]; env == "gnu" || env == "musl" || env == "msvc" {
		f["target_env"], f["target_abi"] = env, ""
	}
	switch parts[0] {
	case "x86_64", "aarch64":
		f["target_arch"], f["target_pointer_width"], f["target_endian"] = parts[0], "64", "little"
	case "i686":
		f["target_arch"], f["target_pointer_width"], f["target_endian"] = "x86", "32", "little"
	}
	return f
}

type cfgReader struct {
	tokens []string
	facts  map[string]string
}

func (r *cfgReader) next() string {
	if len(r.tokens) == 0 {
		return ""
	}
	token := r.tokens[0]
	r.tokens = r.tokens[1:]
	return token
}

func (r *cfgReader) accept(token string) bool {
	found := len(r.tokens) > 0 && r.tokens[0] == token
	if found {
		r.next()
	}
	return found
}

func (r *cfgReader) expression(depth int) truth {
	name := r.next()
	switch {
	case depth > maxCfgDepth:
		return unknown
	case r.accept("="):
		return r.fact(name, strings.Trim(r.next(), `"`))
	case r.accept("("):
		lowest, highest := yes, no
		for len(r.tokens) > 0 && !r.accept(")") {
			value := r.expression(depth + 1)
			lowest, highest = min(lowest, value), max(highest, value)
			r.accept(",")
		}
		switch name {
		case "any":
			return highest
		case "not":
			return -lowest
		}
		return lowest
	case name == "unix" || name == "windows":
		return r.fact("target_family", name)
	case name == "true":
		return yes
	}
	return no // a custom cfg is off unless someone sets it
}

func (r *cfgReader) fact(key, value string) truth {
	switch known, ok := r.facts[key]; {
	case known == "?":
		return unknown
	case ok && known == value:
		return yes
	}
	return no
}
