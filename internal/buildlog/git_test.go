package buildlog_test

import (
	"fmt"
	"testing"

	"depgraph/internal/buildlog"
	"depgraph/internal/run"
	"depgraph/internal/testkit"
)

func TestCargosJSONGivesTheSameCommitAsItsText(t *testing.T) {
	rules, err := buildlog.LoadRules(nil)
	testkit.Must(t, err)
	const (
		artifact = `{"reason":"compiler-artifact","package_id":`
		id       = `"git+https://example.com/kit#kit@0.2.0"`
	)
	for _, log := range []string{
		"   Compiling kit v0.2.0 (https://example.com/kit#abc12345)\n" + `{"reason":"build-script-executed","package_id":` + id + "}",
		artifact + id + `,"manifest_path":"/c/git/checkouts/kit-0123456789abcdef/abc1234/Cargo.toml"}`,
		artifact + id + `,"manifest_path":"C:\\c\\git\\checkouts\\kit-0123456789abcdef\\abc1234\\Cargo.toml"}`,
		artifact + `"kit 0.2.0 (git+https://example.com/kit#abc1234567890abc1234567890abc1234567890a)"}`,
	} {
		r, _ := buildlog.NewParser(rules).Parse([]byte(log + "\n"))
		if got := fmt.Sprint(r.PackagesIn(run.PhaseCompiled)); got != "[kit@0.2.0#abc1234]" {
			t.Errorf("%s: %s", log, got)
		}
	}
}
