package render

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"depgraph/query/answer"
)

func TestEveryRemarkHasASentence(t *testing.T) {
	source, err := os.ReadFile("../../query/answer/remark.go")
	if err != nil {
		t.Fatal(err)
	}
	kinds := regexp.MustCompile(`RemarkKind = "(.+?)"`).FindAllSubmatch(source, -1)
	if len(kinds) != len(remarkWords) {
		t.Errorf("%d kinds, and %d sentences", len(kinds), len(remarkWords))
	}
	for _, kind := range kinds {
		sentence := Remark(answer.Remark{Kind: answer.RemarkKind(kind[1]), Detail: "x."})
		if !strings.HasSuffix(sentence, ".") || strings.Contains(sentence, "{") {
			t.Errorf("%s: %q", kind[1], sentence)
		}
	}
}

func TestATrialNamesEveryPackageThatMoved(t *testing.T) {
	moved := []string{"a@1.0.0", "b@1.0.0", "c@1.0.0", "d@1.0.0", "e@" + strings.Repeat("8092f84a", 5)}
	got := Trial(answer.BisectTrial{Purpose: answer.TryMixture, Moved: moved, Among: 9, Base: answer.OnGood})
	if want := "5 of 9 changes, with a 1.0.0, b 1.0.0, c 1.0.0, d 1.0.0 and e 8092f84 in the good lockfile"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
