package store

import (
	"context"
	"errors"
	"reflect"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// handleOf returns the SQLite handle of one of the driver's connections. The driver has no call for it.
func handleOf(conn any) (uintptr, error) {
	field := reflect.ValueOf(conn).Elem().FieldByName("db")
	if field.Kind() != reflect.Uintptr {
		return 0, errors.New("this version of the SQLite driver hides its handle")
	}
	return uintptr(field.Uint()), nil
}

// interruptWhenDone stops a connection's statement when the context ends. The driver does
// that only up to a query's first row.
// The function returned must be called before the connection is closed.
func interruptWhenDone(ctx context.Context, handle uintptr) (stop func()) {
	interrupted := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		tls := libc.NewTLS()
		defer tls.Close()
		sqlite3.Xsqlite3_interrupt(tls, handle)
	})
	return func() {
		if !cancel() {
			<-interrupted
		}
	}
}
