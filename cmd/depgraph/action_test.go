//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gopkg.in/yaml.v3"

	"depgraph/internal/store"
	"depgraph/internal/testkit"
	"depgraph/query/answer"
)

const actionToken = "made-up-token-for-tests"

// action is what the stand-in for GitHub's runner reads of action.yml.
type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			Run string
			Env map[string]string
		}
	}
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

// runner stands in for GitHub's. It runs the action's own steps, and skips those that use other actions.
type runner struct {
	action   action
	api      string
	requests atomic.Int32
	temp     string // it outlasts a job, so that the program is built once
}

// job is what a run of the action left behind.
type job struct {
	status               int
	log, summary, output string
}

func newRunner(t *testing.T) *runner {
	r := &runner{temp: t.TempDir()}
	text, err := os.ReadFile(projectPath(t, "action.yml"))
	testkit.Must(t, err)
	testkit.Must(t, yaml.Unmarshal(text, &r.action))
	routes := sampleAPI(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		isAPI := strings.HasPrefix(request.URL.Path, "/repos/")
		if request.Method != http.MethodGet || isAPI && request.Header.Get("Authorization") != "Bearer "+actionToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.api = server.URL
	return r
}

// sampleAPI serves the sample's ten nights, each as a workflow run with one job. The project commits no lockfile.
func sampleAPI(t *testing.T) *http.ServeMux {
	const repository = "/repos/example/tallybook"
	var runs []string
	for night := 10; night > 0; night-- {
		runs = append(runs, fmt.Sprintf(`{"id": %d, "run_attempt": 1, "status": "completed", "head_sha": "c1"}`, night))
	}
	routes := http.NewServeMux()
	for path, body := range map[string]string{
		"":                        `{"full_name": "example/tallybook", "default_branch": "main"}`,
		"/actions/runs":           `{"total_count": 10, "workflow_runs": [` + strings.Join(runs, ",") + `]}`,
		"/actions/runs/{id}/jobs": `{"jobs": [{"id": ID, "name": "test", "status": "completed"}]}`,
	} {
		routes.HandleFunc(repository+path, func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprint(w, strings.ReplaceAll(body, "ID", r.PathValue("id")))
		})
	}
	routes.HandleFunc(repository+"/actions/jobs/{id}/logs", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", fmt.Sprintf("http://%s/logs/2026-06-%02s-test.log", r.Host, r.PathValue("id")))
		w.WriteHeader(http.StatusFound)
	})
	routes.Handle("/logs/", http.FileServer(http.Dir(projectPath(t, "testdata/nightly"))))
	return routes
}

func (r *runner) run(t *testing.T, event, workspace string, with map[string]string) (j job) {
	t.Helper()
	values := map[string]string{"github.token": actionToken}
	evaluate := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(found string) string {
			value, known := values[expression.FindStringSubmatch(found)[1]]
			if !known {
				t.Fatalf("the stand-in does not know %s", found)
			}
			return value
		})
	}
	for name, input := range r.action.Inputs {
		values["inputs."+name] = evaluate(input.Default)
	}
	for name, value := range with {
		values["inputs."+name] = value
	}

	summary, output := testkit.Write(t, t.TempDir(), "summary", ""), testkit.Write(t, t.TempDir(), "output", "")
	env := []string{
		"GITHUB_API_URL=" + r.api, "GITHUB_REPOSITORY=example/tallybook", "GITHUB_EVENT_NAME=" + event, "GITHUB_JOB=explain",
		"GITHUB_ACTION_PATH=" + projectPath(t, "."), "GITHUB_STEP_SUMMARY=" + summary, "GITHUB_OUTPUT=" + output,
		"RUNNER_TEMP=" + r.temp, "GH_ENTERPRISE_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=", "GOPROXY=off",
	}
	for _, step := range r.action.Runs.Steps {
		if step.Run == "" || j.status != 0 {
			continue
		}
		if strings.Contains(step.Run, "${{") {
			t.Errorf("a shell would parse the value of the expression in %s", step.Run)
		}
		stepEnv := slices.Clone(env)
		for name, value := range step.Env {
			stepEnv = append(stepEnv, name+"="+evaluate(value))
		}
		status, log := runIn(t, workspace, stepEnv, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		j.status, j.log = status, j.log+log
	}
	j.summary, j.output = contentOf(t, summary), contentOf(t, output)
	return j
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(content)
}

func (j job) expect(t *testing.T, status int, inLog, inSummary string) {
	t.Helper()
	if j.status != status || !strings.Contains(j.log, inLog) || !strings.Contains(j.summary, inSummary) {
		t.Errorf("want status %d, %q and %q; got status %d\n%s\n%s", status, inLog, inSummary, j.status, j.log, j.summary)
	}
}

func TestTheActionRunsEndToEnd(t *testing.T) {
	t.Parallel()
	testkit.Tool(t, "bash")
	r := newRunner(t)
	proof := answer.PackageProof{Name: "centsplit", Version: "0.3.2", LastGood: "0.3.1"}
	findings := contentOf(t, publish(t, provenDatabase(t, "testdata/nightly/logs", proof), "osv"))
	published := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, findings) }))
	t.Cleanup(published.Close)

	// These names would make a file, or lose a word, if a shell parsed them.
	const oddFile, oddLockfile = "$(touch parsed) *.json", "-a `touch parsed`/Cargo.lock"
	workspace := t.TempDir()
	night := func(day string) string {
		return contentOf(t, projectPath(t, "testdata/nightly/locks/2026-06-"+day+".lock"))
	}
	testkit.Write(t, workspace, "Cargo.lock", night("10"))
	testkit.Write(t, workspace, oddLockfile, night("07"))
	testkit.Write(t, workspace, "victim.lock", night("03"))
	testkit.Write(t, workspace, oddFile, "[]")
	const repair = "cargo update -p centsplit@0.3.2 --precise 0.3.1"
	with := map[string]string{"findings": oddFile + "\r\n\n  " + published.URL + "\n"}
	and := func(name, value string) map[string]string {
		more := maps.Clone(with)
		more[name] = value
		return more
	}

	t.Run("a pull request is checked against the findings alone", func(t *testing.T) {
		j := r.run(t, "pull_request", workspace, with)
		j.expect(t, exitFound, "::error file=Cargo.lock,line=", repair)
		r.run(t, "pull_request", workspace, and("lockfile", oddLockfile)).expect(t, 0, "::notice", "0 findings")
		r.run(t, "pull_request", workspace, and("fail-on", "never")).expect(t, 0, "::error", repair)
		r.run(t, "pull_request", workspace, and("findings", "Cargo.lock")).expect(t, exitFailed, "not OSV", "")
		r.run(t, "pull_request", workspace, and("command", "; touch parsed")).expect(t, exitUsage, "must be auto", "")
		if _, err := os.Stat(filepath.Join(workspace, "parsed")); err == nil || r.requests.Load() > 0 || j.output != "" {
			t.Errorf("a shell parsed an input, or runs were fetched or cached: %v, %d, %q", err, r.requests.Load(), j.output)
		}
	})
	t.Run("a red run is explained", func(t *testing.T) {
		j := r.run(t, "schedule", t.TempDir(), nil)
		j.expect(t, 0, "::error title=Red since 2026-06-08", repair)
		if !strings.HasPrefix(j.output, fmt.Sprint("cache-key=depgraph-", store.Format, "-")) || strings.Contains(j.log+j.summary, actionToken) {
			t.Errorf("%+v", j)
		}
		r.run(t, "schedule", workspace, with).expect(t, 0, "::error file=Cargo.lock", "proven by rebuilding")
	})
	t.Run("a refused token still leaves the runs that were kept", func(t *testing.T) {
		r.run(t, "schedule", workspace, map[string]string{"token": "another"}).expect(t, 0, "Not every run", repair)
	})
	t.Run("without findings the repository's own runs count", func(t *testing.T) {
		inputs := map[string]string{"command": "check", "lockfile": "victim.lock", "fail-on": "named"}
		r.run(t, "push", workspace, inputs).expect(t, exitFound, "::warning file=victim.lock", "zonetab")
	})
}

// TestActionlintPasses gives it the manual's workflow, with the action beside it so that the inputs are checked too.
func TestActionlintPasses(t *testing.T) {
	t.Parallel()
	actionlint := testkit.Tool(t, "actionlint")
	folder := t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(folder, ".git"), 0o755))
	testkit.Write(t, folder, "action.yml", contentOf(t, projectPath(t, "action.yml")))
	workflow := strings.ReplaceAll(contentOf(t, projectPath(t, "docs/workflow.yml")), "uses: OWNER/depgraph@REF", "uses: ./")
	testkit.Write(t, folder, ".github/workflows/manual.yml", workflow)

	// It reads only the head of an action, so the steps are also given to it as a workflow's.
	var whole struct {
		Inputs map[string]any
		Runs   struct{ Steps []any }
	}
	testkit.Must(t, yaml.Unmarshal([]byte(contentOf(t, projectPath(t, "action.yml"))), &whole))
	for name := range whole.Inputs {
		whole.Inputs[name] = map[string]string{"type": "string"}
	}
	inputs, _ := json.Marshal(whole.Inputs) // JSON is YAML too
	steps, _ := json.Marshal(whole.Runs.Steps)
	testkit.Write(t, folder, ".github/workflows/steps.yml", fmt.Sprintf(
		"on:\n  workflow_call:\n    inputs: %s\njobs:\n  steps:\n    runs-on: ubuntu-latest\n    steps: %s\n", inputs, steps))

	if status, out := runIn(t, folder, nil, actionlint); status != 0 {
		t.Error(out)
	}
}
