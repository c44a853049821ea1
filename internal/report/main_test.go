package report_test

import (
	"testing"

	"depgraph/internal/testkit"
)

func TestMain(m *testing.M) {
	defer testkit.UseOwnCache()()
	m.Run()
	for _, started := range browsers {
		started.close()
	}
}
