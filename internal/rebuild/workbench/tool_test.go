package workbench

import (
	"strings"
	"testing"
)

func TestAToolsErrorHoldsNoSecret(t *testing.T) {
	const password = "made-up-9f3k2m8q"
	text := toolError{printed: "error: failed to fetch https://robot:" + password + "@git.example/kit"}.Error()
	if strings.Contains(text, password) || !strings.Contains(text, "git.example/kit") {
		t.Error(text)
	}
}
