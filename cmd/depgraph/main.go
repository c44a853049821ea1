// Depgraph reads Rust build logs in bulk, and says which dependency versions cause the failures.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"depgraph/internal/store"
)

func main() {
	// A closed pipe then comes back as an error, and temporary files are still removed.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends it at once
	ctx = store.OnUpgrade(ctx, (&upgradeProgress{to: os.Stderr}).update)
	status := execute(ctx, os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr})
	stop()
	os.Exit(status)
}
