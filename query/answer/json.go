package answer

// List returns a slice that JSON writes as an array, even when it is empty.
func List[T any](values []T) []T {
	if values == nil {
		return []T{}
	}
	return values
}

// Nullable returns a text that JSON writes as null when it is empty.
func Nullable[T ~string](value T) *string {
	if value == "" {
		return nil
	}
	return new(string(value))
}
