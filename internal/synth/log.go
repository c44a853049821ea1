package synth

import (
	"fmt"
	"math/rand/v2"
)

const (
	stdout   = "[INFO] [stdout] "
	stderr   = "[INFO] [stderr] "
	registry = "/opt/rustwide/cargo-home/registry/src/index.crates.io-0123456789abcdef/"
	finished = stderr + "    Finished `%s` profile [unoptimized + debuginfo] target(s) in %.2fs\n"
)

type logWriter struct {
	Experiment
	names []string
	noise *rand.Rand
	text  []byte
}

func (w *logWriter) printf(format string, args ...any) { w.text = fmt.Appendf(w.text, format, args...) }

// step writes one cargo command in its container, and returns what its body does.
func (w *logWriter) step(toolchain, slot, args string, body func() bool) bool {
	container := fmt.Sprintf("%016x%016x%016x%016x", w.noise.Uint64(), w.noise.Uint64(), w.noise.Uint64(), w.noise.Uint64())
	docker := func(args string) {
		w.printf("[INFO] running `Command { std: \"docker\" %s \"%s\", kill_on_drop: false }`\n", args, container)
	}
	w.printf(`[INFO] running `+"`"+`Command { std: "docker" "create" "-v" "/var/lib/crater-agent-workspace/builds/worker-0-%s/target:/opt/rustwide/target:rw,Z" `+
		`"-v" "/var/lib/crater-agent-workspace/builds/worker-0-%[1]s/source:/opt/rustwide/workdir:ro,Z" "-v" "/var/lib/crater-agent-workspace/cargo-home:/opt/rustwide/cargo-home:ro,Z" `+
		`"-e" "CARGO_TARGET_DIR=/opt/rustwide/target" "-e" "RUST_BACKTRACE=full" "-e" "RUSTFLAGS=--cap-lints=warn" "-e" "CARGO_HOME=/opt/rustwide/cargo-home" `+
		`"-w" "/opt/rustwide/workdir" "-m" "1610612736" "--user" "0:0" "--network" "none" "made-up-image" "/opt/rustwide/cargo-home/bin/cargo" "+%s" %s, kill_on_drop: false }`+"`\n"+
		stdout+"%s\n", slot, toolchain, args, container)
	docker(`"start" "-a"`)
	ok := body()
	docker(`"inspect"`)
	docker(`"rm" "-f"`)
	return ok
}

func (w *logWriter) log(s subject, toolchain, slot string) []byte {
	w.text = w.text[:0]
	w.printf("[INFO] fetching crate %[1]s 0.1.0...\n[INFO] testing %[1]s-0.1.0 against %s for %s\n[INFO] extracting crate %[1]s 0.1.0 into /workspace/builds/worker-0-%[4]s/source\n",
		s.name, toolchain, w.Name, slot)
	_ = w.step(toolchain, slot, `"metadata" "--no-deps" "--format-version=1"`, func() bool { return true }) &&
		w.step(toolchain, slot, `"build" "--frozen" "--message-format=json"`, func() bool { return w.build(s, toolchain) }) &&
		w.step(toolchain, slot, `"test" "--frozen" "--no-run" "--message-format=json"`, func() bool { return w.link(s) }) &&
		w.step(toolchain, slot, `"test" "--frozen"`, func() bool { return w.test(s) })
	return w.text
}

func (w *logWriter) compileError(name, message, place string) bool {
	w.printf(stdout+"%s\n"+stdout+"  --> %s\n"+stdout+"   |\n"+stdout+"\n"+stderr+"error: could not compile `%s` (lib) due to 1 previous error\n", message, place, name)
	return false
}

func (w *logWriter) build(s subject, toolchain string) bool {
	for _, crate := range s.crates {
		name, version := w.names[crate], "1."+string(rune('0'+s.version[crate]))+".0"
		w.text = append(append(append(append(append(w.text, stderr+"   Compiling "...), name...), " v"...), version...), '\n')
		switch {
		case w.Harmless:
		case crate == Uncompilable && s.hasBad(crate) && toolchain == End:
			return w.compileError(name, "error[E0282]: type annotations needed", registry+name+"-"+version+"/src/lib.rs:83:9")
		case crate == Victim && s.hasBad(Trigger):
			return w.compileError(name, "error[E0308]: mismatched types", registry+name+"-"+version+"/src/glue.rs:12:5")
		}
	}
	w.printf(stderr+"   Compiling %s v0.1.0 (/opt/rustwide/workdir)\n", s.name)
	if s.fault < 0.08 || s.fault < 0.085 && toolchain == End {
		return w.compileError(s.name, "error[E0425]: cannot find value `"+s.symbol+"` in this scope", fmt.Sprintf("src/lib.rs:%d:9", s.line))
	}
	w.printf(finished, "dev", 60*w.noise.Float64())
	return true
}

func (w *logWriter) link(s subject) bool {
	w.printf(stderr+"   Compiling %s v0.1.0 (/opt/rustwide/workdir)\n", s.name)
	complaint := ""
	switch {
	case w.Harmless:
	case s.hasBad(Unlinkable) && s.line%4 != 0:
		complaint = "undefined symbol: native_start"
	case s.hasBad(LeftHalf) && s.hasBad(RightHalf):
		complaint = "duplicate symbol: shared_table"
	}
	if complaint != "" {
		w.printf(stdout+"error: linking with `cc` failed: exit status: 1\n"+stdout+"  |\n"+stdout+"  = note: rust-lld: error: %s\n"+stdout+"\n"+
			stderr+"error: could not compile `%s` (lib test) due to 1 previous error\n", complaint, s.name)
		return false
	}
	w.printf(finished, "test", 9*w.noise.Float64())
	return true
}

func (w *logWriter) test(s subject) bool {
	w.printf(finished, "test", w.noise.Float64())
	w.printf(stderr+"     Running unittests src/lib.rs (/opt/rustwide/target/debug/deps/app-%016x)\n"+stdout+"\n"+stdout+"running 1 test\n", w.noise.Uint64())
	if s.fault < 0.92 {
		w.printf(stdout + "test works ... ok\n" + stdout + "\n" + stdout + "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s\n")
		return true
	}
	w.printf(stdout+"test works ... FAILED\n"+stdout+"\n"+stdout+"failures:\n"+stdout+"\n"+stdout+"---- works stdout ----\n"+
		stdout+"thread 'works' (7) panicked at src/lib.rs:%d:5:\n"+stdout+"assertion failed: %s.is_ok()\n"+stdout+"\n"+stdout+"failures:\n"+stdout+"    works\n"+stdout+"\n"+
		stdout+"test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s\n"+stderr+"error: test failed, to rerun pass `--lib`\n", s.line, s.symbol)
	return false
}
