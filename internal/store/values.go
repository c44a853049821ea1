package store

import (
	"database/sql/driver"
	"encoding/json"
	"strconv"

	"depgraph/internal/run"
)

// nullText scans a nullable column into a string type, with NULL as "".
type nullText[T ~string] struct{ into *T }

func orEmpty[T ~string](into *T) nullText[T] { return nullText[T]{into} }

func (t nullText[T]) Scan(value any) error {
	s, _ := value.(string)
	*t.into = T(s)
	return nil
}

// number scans a nullable column into an integer type, with NULL as 0.
type number[T ~int | ~int64 | ~uint8] struct{ into *T }

func orZero[T ~int | ~int64 | ~uint8](into *T) number[T] { return number[T]{into} }

func (n number[T]) Scan(value any) error {
	i, _ := value.(int64)
	*n.into = T(i)
	return nil
}

// jsonList is a column that holds a JSON array, with NULL for an empty one.
type jsonList[T any] []T

func (l jsonList[T]) Value() (driver.Value, error) {
	if len(l) == 0 {
		return nil, nil
	}
	array, err := json.Marshal([]T(l))
	return string(array), err
}

func (l *jsonList[T]) Scan(value any) error {
	*l = nil
	array, isText := value.(string)
	if !isText {
		return nil
	}
	return json.Unmarshal([]byte(array), (*[]T)(l))
}

// orNull binds "" as NULL. Any other text goes as a plain string, which database/sql need not convert.
func orNull[T ~string](text T) any {
	if text == "" {
		return nil
	}
	return string(text)
}

// numberOrNull is orNull for a number, with 0 as NULL.
func numberOrNull[T ~int | ~int64](number T) any {
	if number == 0 {
		return nil
	}
	return int64(number)
}

// PackageID is a package's number in one database.
type PackageID = run.PackageID

func appendIDList(out []byte, ids []PackageID) []byte {
	if len(ids) == 0 {
		return out
	}
	separator := byte('[')
	for _, id := range ids {
		out = strconv.AppendInt(append(out, separator), int64(id), 10)
		separator = ','
	}
	return append(out, ']')
}

// idList scans a JSON array of package ids, reusing its memory.
type idList []PackageID

func (l *idList) Scan(value any) error {
	list, _ := value.(string)
	*l = parseIDList(*l, list)
	return nil
}

// parseIDList reads what appendIDList wrote. It writes over the buffer.
func parseIDList(buffer []PackageID, list string) []PackageID {
	ids, id := buffer[:0], PackageID(0)
	for i := 1; i < len(list); i++ {
		if digit := list[i] - '0'; digit < 10 {
			id = id*10 + PackageID(digit)
		} else {
			ids, id = append(ids, id), 0
		}
	}
	return ids
}
