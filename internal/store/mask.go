package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"strings"
	"unicode"

	"modernc.org/sqlite"

	"depgraph/internal/run"
	"depgraph/internal/secret"
)

// registerMasks gives SQL the functions that migrations/after_reread.sql calls.
func registerMasks(to *sqlite.Driver) error {
	return errors.Join(
		registerMask(to, "mask", 1, func(texts []string) string { return secret.MaskString(texts[0]) }),
		registerMask(to, "mask_labels", 1, func(texts []string) string { return maskLabels(run.Labels(texts[0])) }),
		registerMask(to, "mask_signature", 2, func(texts []string) string { return maskSignature(texts[0], texts[1]) }),
	)
}

// registerMask registers a function of texts that gives NULL when its first argument is NULL.
func registerMask(to *sqlite.Driver, name string, arguments int32, mask func([]string) string) error {
	call := func(_ *sqlite.FunctionContext, values []driver.Value) (driver.Value, error) {
		if values[0] == nil {
			return nil, nil
		}
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i], _ = value.(string)
		}
		return mask(texts), nil
	}
	return to.RegisterDeterministicScalarFunction(name, arguments, call)
}

func maskLabels(labels run.Labels) string {
	return cmp.Or(string(run.NewLabels(secret.MaskValues(labels.Map()))), "{}")
}

// maskSignature also masks the words that are secret in the message. The signature
// may have lost the rest of a URL, and with it the sign that they are secret.
func maskSignature(signature, message string) string {
	masked := secret.MaskString(message)
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(message, separates) {
		if !strings.Contains(masked, word) {
			signature = strings.ReplaceAll(signature, word, strings.Repeat("*", len(word)))
		}
	}
	return secret.MaskString(signature)
}

// vacuumDue reports whether an upgrade has yet to clear the file's free space.
func (db *DB) vacuumDue(ctx context.Context) (due bool, err error) {
	err = db.one(ctx, "SELECT vacuum_due FROM state", nil, &due)
	return due, err
}

// vacuum writes the file anew after an upgrade. Its free space holds what was just masked, and what an earlier
// release deleted. VACUUM cannot be part of the upgrade's transaction, so it stays due until it has been done.
func (w *Writer) vacuum(ctx context.Context) error {
	if due, err := w.vacuumDue(ctx); !due {
		return err
	}
	tellUpgrade(ctx, Upgrade{Path: w.Path, Stage: Compacting})
	_, err := w.conn.ExecContext(ctx, "VACUUM; UPDATE state SET vacuum_due = 0")
	return err
}
