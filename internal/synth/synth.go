// Package synth makes up Crater experiments of any size, with known culprits, for tests and benchmarks.
// Every name in them is invented.
package synth

import (
	"archive/tar"
	"cmp"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// The toolchains of every experiment.
const (
	Start = "1.90.0"
	End   = "beta-2025-10-01"
)

// The planted faults, as numbers of crates. Each breaks at BadVersion only.
const (
	Uncompilable = 20 // does not compile on End
	Unlinkable   = 23 // leaves its users with an undefined symbol, and no log names it
	Trigger      = 26 // breaks Victim, whose error does not name it
	Victim       = 29
	LeftHalf     = 8 // with RightHalf, makes a duplicate symbol
	RightHalf    = 11

	versions   = 4
	badVersion = 2
	BadVersion = "1.2.0"
)

// Experiment describes what to make. The same description gives the same logs.
type Experiment struct {
	Name     string // "synthetic" when empty
	Seed     uint64
	Subjects int  // each has two runs
	Crates   int  // the ecosystem's size; each has four versions
	Packages int  // about how many each run builds
	Harmless bool // plant nothing
	// CrateName names a crate by its number; CrateName of this package when nil.
	CrateName func(int) string
}

// CrateName is the default name of a crate.
func CrateName(n int) string { return "made-" + word(n) }

func word(n int) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	var letters []byte
	for n += 70; n > 0; n /= len(consonants) * len(vowels) {
		letters = append(letters, consonants[n%len(consonants)], vowels[n/len(consonants)%len(vowels)])
	}
	return string(letters)
}

type subject struct {
	name    string
	crates  []int // in the order built
	version map[int]int
	fault   float64 // decides its own failure, on both sides alike
	symbol  string
	line    int
}

func (e Experiment) subject(n int) subject {
	random := rand.New(rand.NewPCG(e.Seed, uint64(n)))
	s := subject{name: "app-" + word(n), version: make(map[int]int, e.Packages), fault: random.Float64(), line: 1 + random.IntN(900),
		symbol: word(random.IntN(1 + e.Subjects/4))}
	date := random.Float64()
	add := func(crate int) {
		if _, has := s.version[crate]; !has {
			when := date
			if random.IntN(4) == 0 {
				when = random.Float64()
			}
			s.crates, s.version[crate] = append(s.crates, crate), int(when*versions)
		}
	}
	for wanted := min(e.Packages/2+random.IntN(e.Packages+1), e.Crates/2); len(s.crates) < wanted; {
		crate := int(math.Pow(float64(e.Crates+1), random.Float64())) - 1 // a few are very popular
		if crate == Victim {
			add(Trigger)
		}
		add(crate)
	}
	slices.Sort(s.crates)
	return s
}

func (s subject) hasBad(crate int) bool { return s.version[crate] == badVersion }

// Logs yields each log under its path in a Crater report. The text is reused.
func (e Experiment) Logs() iter.Seq2[string, []byte] {
	e.Name = cmp.Or(e.Name, "synthetic")
	if e.CrateName == nil {
		e.CrateName = CrateName
	}
	names := make([]string, e.Crates)
	for i := range names {
		names[i] = e.CrateName(i)
	}
	return func(yield func(string, []byte) bool) {
		w := &logWriter{Experiment: e, names: names, noise: rand.New(rand.NewPCG(e.Seed, math.MaxUint64))}
		for n := range e.Subjects {
			s := e.subject(n)
			for side, toolchain := range []string{Start, End} {
				if !yield(toolchain+"/reg/"+s.name+"-0.1.0/log.txt", w.log(s, toolchain, "tc"+strconv.Itoa(side+1))) {
					return
				}
			}
		}
	}
}

// WriteTar writes the logs as an uncompressed archive.
func (e Experiment) WriteTar(out io.Writer) error {
	archive := tar.NewWriter(out)
	for path, text := range e.Logs() {
		if err := archive.WriteHeader(&tar.Header{Name: path, Mode: 0o644, Size: int64(len(text))}); err != nil {
			return err
		}
		if _, err := archive.Write(text); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return archive.Close()
}
