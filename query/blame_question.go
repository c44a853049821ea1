package query

import (
	"context"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/store"
)

// checkCrateNames refuses a mistyped name before the analysis is waited for.
func checkCrateNames(ctx context.Context, db *store.DB, crates []string) error {
	for _, text := range crates {
		selector, err := crate.ParseSelector(text)
		if err != nil {
			return err
		}
		prefix, _, _ := strings.Cut(selector.Name, "*")
		alike, err := db.Crates(ctx, prefix)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(alike, selector.MatchesName) {
			continue
		}
		known, err := knownPackages(ctx, db)
		if err != nil {
			return err
		}
		if _, err := crate.Select([]string{text}, known); err != nil {
			return err
		}
	}
	return nil
}

// knownPackages returns the packages of every run, and those that only a rebuild has had.
func knownPackages(ctx context.Context, db *store.DB) ([]crate.Package, error) {
	known, err := db.Packages(ctx)
	if err != nil {
		return nil, err
	}
	_, rebuilt, err := readProofs(ctx, db, "")
	return append(known, rebuilt...), err
}

// question is the packages that blame is asked about. With no crate named, those are the findings' crates.
type question struct {
	isOpen   bool // no crate was named
	ids      []int32
	packages map[crate.Package]bool
	crates   []string        // in the order asked
	whole    map[string]bool // by folded name: no versions of it were singled out
}

func (a *analysis) ask(texts []string) (question, error) {
	q := question{isOpen: len(texts) == 0, packages: map[crate.Package]bool{}, whole: map[string]bool{}}
	if q.isOpen {
		for _, f := range a.Findings {
			q.addCrate(f.Crate, true)
		}
		for id, p := range a.Packages {
			if q.isWhole(p.Name) {
				q.addPackage(int32(id), p)
			}
		}
	}
	for _, text := range texts {
		ids, err := crate.Select([]string{text}, a.Packages)
		if err != nil {
			return q, err
		}
		slices.SortFunc(ids, func(x, y int32) int { return crate.Compare(a.Packages[x], a.Packages[y]) })
		for _, id := range ids {
			q.addCrate(a.Packages[id].Name, !strings.Contains(text, "@"))
			q.addPackage(id, a.Packages[id])
		}
	}
	slices.SortFunc(q.ids, func(x, y int32) int { return crate.Compare(a.Packages[x], a.Packages[y]) })
	return q, nil
}

func (q *question) addAll(packages []crate.Package) {
	for id, p := range packages {
		if p.Name != "" {
			q.addCrate(p.Name, true)
			q.addPackage(int32(id), p)
		}
	}
	slices.SortFunc(q.ids, func(x, y int32) int { return crate.Compare(packages[x], packages[y]) })
}

func (q *question) addCrate(name string, whole bool) {
	if !q.names(name) {
		q.crates = append(q.crates, name)
	}
	q.whole[crate.Fold(name)] = q.isWhole(name) || whole
}

func (q *question) isWhole(name string) bool { return q.whole[crate.Fold(name)] }

func (q *question) addPackage(id int32, p crate.Package) {
	if !q.has(p.Name, p.Version) {
		q.packages[crate.Package{Name: crate.Fold(p.Name), Version: p.Version}] = true
		q.ids = append(q.ids, id)
	}
}

func (q *question) names(name string) bool {
	_, named := q.whole[crate.Fold(name)]
	return named
}

func (q *question) has(name, version string) bool {
	return q.packages[crate.Package{Name: crate.Fold(name), Version: version}]
}

// concerns reports whether a finding is about one of the packages, as its subject or as a party to it.
func (q *question) concerns(f *Finding) bool {
	isAsked := func(version string) bool { return q.has(f.Crate, version) }
	return q.isOpen ||
		len(f.Versions) == 0 && q.names(f.Crate) ||
		slices.ContainsFunc(f.Versions, isAsked) ||
		slices.ContainsFunc(f.Parties(), q.names)
}
