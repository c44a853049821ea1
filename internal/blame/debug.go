package blame

import (
	"fmt"
	"os"
)

var debugging = os.Getenv("BLAME_DEBUG") != ""

func debugf(format string, args ...any) {
	if debugging {
		fmt.Fprintf(os.Stderr, format+"\n", args...)
	}
}
