package query_test

import (
	"testing"

	"depgraph/internal/testkit"
	"depgraph/internal/testkit/property"
)

func TestMain(m *testing.M) {
	defer testkit.UseOwnCache()()
	property.Main(m)
}
