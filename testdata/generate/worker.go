package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const stepLimit = 10 * time.Second

// worker imitates one of Crater's, down to keeping its downloads from run to run.
type worker struct {
	scratch    string
	toolchains [2]toolchain
}

type toolchain struct{ name, sysroot string }

func newWorker(ctx context.Context, scratch, registry string) (*worker, error) {
	w := &worker{scratch: scratch}
	for side, channel := range []string{"stable", "nightly"} {
		version, err := exec.CommandContext(ctx, "rustc", "+"+channel, "-V").Output()
		sysroot, errSysroot := exec.CommandContext(ctx, "rustc", "+"+channel, "--print", "sysroot").Output()
		if err = errors.Join(err, errSysroot); err != nil {
			return nil, fmt.Errorf("rustc +%s: %w; install it with rustup", channel, err)
		}
		w.toolchains[side] = toolchain{strings.Fields(string(version))[1], strings.TrimSpace(string(sysroot))}
	}
	config := fmt.Sprintf("[source.crates-io]\nreplace-with = \"sample\"\n[registries.sample]\nindex = \"sparse+%s/index/\"\n", registry)
	return w, files{"cargo-home/config.toml": []byte(config)}.writeTo(scratch)
}

type result struct {
	log, lockfile []byte
	verdict       string // in Crater's words
}

var (
	registryFolder = regexp.MustCompile(`127\.0\.0\.1-[0-9a-f]+`)
	linkerCommand  = regexp.MustCompile(`(= note: +"cc") .*`)
)

func (w *worker) run(ctx context.Context, s source, experiment string, side int) (r result, err error) {
	tc, workdir := w.toolchains[side], filepath.Join(w.scratch, "workdir")
	for _, folder := range []string{workdir, filepath.Join(w.scratch, "target")} {
		if err := os.RemoveAll(folder); err != nil {
			return r, err
		}
	}
	if err := s.files().writeTo(workdir); err != nil {
		return r, err
	}
	verb, steps := "testing", [][2]string{{"fetch", "prepare-fail"}, {"build --frozen", "build-fail"}, {"test --frozen --no-run", "build-fail"}, {"test --frozen", "test-fail"}}
	if s.checkOnly {
		verb, steps = "checking", [][2]string{steps[0], {"check --frozen --all --all-targets", "build-fail"}}
	}
	log := fmt.Sprintf("[INFO] this log was made by testdata/generate, from stand-in crates\n[INFO] %s %s-%s against %s for %s\n"+
		"[INFO] extracting crate %[2]s %[3]s into /workspace/builds/worker-0-tc%[6]d/source\n", verb, s.name, s.version, tc.name, experiment, side+1)
	r.verdict = "test-pass"
	for _, step := range steps {
		output, reason, err := w.cargo(ctx, tc, strings.Fields(step[0]))
		if err != nil {
			return r, err
		}
		if log += output; reason != "" {
			r.verdict = step[1] + ":" + reason
			break
		}
	}
	log = strings.NewReplacer(w.scratch, "/opt/rustwide", tc.sysroot, "/opt/rustwide/rustup-home/toolchains/"+tc.name).Replace(log)
	r.log = []byte(linkerCommand.ReplaceAllString(registryFolder.ReplaceAllString(log, "sample-registry"), `$1 "<arguments left out>"`))
	r.lockfile, err = os.ReadFile(filepath.Join(workdir, "Cargo.lock"))
	return r, err
}

// cargo runs one step, and returns its part of the log and, if it failed, Crater's reason.
func (w *worker) cargo(ctx context.Context, tc toolchain, args []string) (log, reason string, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	c := exec.CommandContext(ctx, filepath.Join(tc.sysroot, "bin/cargo"), args...)
	c.Dir, c.WaitDelay = filepath.Join(w.scratch, "workdir"), time.Second
	c.Env = []string{"PATH=" + filepath.Join(tc.sysroot, "bin") + ":/usr/bin:/bin", "CARGO_HOME=" + filepath.Join(w.scratch, "cargo-home"),
		"CARGO_TARGET_DIR=" + filepath.Join(w.scratch, "target"), "CARGO_INCREMENTAL=0"}
	var stdout, stderr bytes.Buffer
	c.Stdout, c.Stderr = &stdout, &stderr
	err = c.Run()
	log = fmt.Sprintf("[INFO] running `Command { std: \"docker\" \"create\" \"sample-image\" \"/opt/rustwide/cargo-home/bin/cargo\" \"+%s\" \"%s\", kill_on_drop: false }`\n",
		tc.name, strings.Join(args, `" "`))
	// The two streams were read apart. Cargo's verdict on tests comes after their output.
	before, verdict, testsFailed := strings.Cut(stderr.String(), "error: test failed")
	if log += prefixed("stderr", before) + prefixed("stdout", stdout.String()); testsFailed {
		log += prefixed("stderr", "error: test failed"+verdict)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil {
		log, reason = log+fmt.Sprintf("[ERROR] error running command: command timed out after %.0f seconds\n", stepLimit.Seconds()), "timeout"
	} else if exited {
		reason = "unknown"
	} else if err != nil {
		return "", "", err
	}
	return log + "[INFO] running `Command { std: \"docker\" \"inspect\" \"sample-container\", kill_on_drop: false }`\n", reason, nil
}

func prefixed(stream, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString("[INFO] [" + stream + "] " + strings.TrimSuffix(line, "\n") + "\n")
	}
	return out.String()
}
