package render

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"depgraph/query/answer"
)

func TestEveryObstacleHasASentence(t *testing.T) {
	source, err := os.ReadFile("../../query/answer/suggestion.go")
	if err != nil {
		t.Fatal(err)
	}
	kinds := regexp.MustCompile(`ObstacleKind = "(.+?)"`).FindAllSubmatch(source, -1)
	if len(kinds) != len(obstacleWords) {
		t.Errorf("%d kinds, and %d sentences", len(kinds), len(obstacleWords))
	}
	for _, kind := range kinds {
		sentence := deref(doubtOf(answer.Obstacle{Kind: answer.ObstacleKind(kind[1])}))
		if !strings.HasSuffix(sentence, ".") || strings.Contains(sentence, "{") {
			t.Errorf("%s: %q", kind[1], sentence)
		}
	}
	if doubt := doubtOf(answer.Obstacle{}); doubt != nil {
		t.Errorf("without an obstacle: %q", *doubt)
	}
}
