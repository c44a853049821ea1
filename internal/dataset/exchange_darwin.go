package dataset

import "golang.org/x/sys/unix"

// exchange gives two folders each other's names in one atomic step.
func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }
