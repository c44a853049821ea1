package graph

import (
	"cmp"
	"slices"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

const (
	// MostExamined is how many projects on some versions have their graph examined. A share is then within about
	// 7 points of the truth, and a question takes no longer in a larger database.
	MostExamined = 200
	// mostUntraced is how many users of a package are kept only so that they can be named.
	mostUntraced = 5
)

// User is the run that stands for a project among those that have some package.
type User struct {
	Project int32 // its place in an order that is random, but for putting those with a lockfile first
	Run     run.ID
	Traced  bool // some known edge leads to the package in this run
}

// SampleUsers returns the first users of each package, by its id. It takes the runs of each project.
// The order is the same for all packages, so that [MergeUsers] can make a fair sample of several.
func (g *Graph) SampleUsers(projects [][]run.ID) [][]User {
	s := sampler{
		Graph: g, users: make([][]User, len(g.Packages)),
		traced: make([]int, len(g.Packages)), askedIn: make([]RunIndex, len(g.Packages)),
	}
	for place, runs := range g.shuffle(projects) {
		for _, r := range runs {
			s.add(int32(place), r)
		}
	}
	return s.users
}

// shuffle orders the projects, and in each its runs that count: those with a lockfile first, and then those that failed.
func (g *Graph) shuffle(projects [][]run.ID) [][]RunIndex {
	byLockfile := func(a, b RunIndex) int { return answer.TrueFirst(g.Lockfile(a) != 0, g.Lockfile(b) != 0) }
	var shuffled [][]RunIndex
	for _, ids := range projects {
		var runs []RunIndex
		for _, id := range ids {
			if r, found := g.Find(id); found && g.Counts(r) {
				runs = append(runs, r)
			}
		}
		slices.SortStableFunc(runs, func(a, b RunIndex) int {
			return cmp.Or(byLockfile(a, b), answer.TrueFirst(g.Outcome(a).Failed(), g.Outcome(b).Failed()))
		})
		if len(runs) > 0 {
			shuffled = append(shuffled, runs)
		}
	}
	// A run's id is a hash.
	slices.SortFunc(shuffled, func(a, b []RunIndex) int {
		return cmp.Or(byLockfile(a[0], b[0]), cmp.Compare(g.RunID(a[0]), g.RunID(b[0])))
	})
	return shuffled
}

type sampler struct {
	*Graph
	users   [][]User   // by package
	traced  []int      // by package: how many of its users are
	askedIn []RunIndex // by package: one more than the last run in which an edge led to it
}

func (s *sampler) add(project int32, r RunIndex) {
	hasLockfile := s.Lockfile(r) != 0
	if !hasLockfile {
		s.markNeeds(s.ID(s.Subject(r)), r)
		for _, use := range s.Uses(r) {
			s.markNeeds(use.Package(), r)
		}
	}
	for _, use := range s.Uses(r) {
		id := use.Package()
		s.offer(id, User{Project: project, Run: s.RunID(r), Traced: hasLockfile || s.askedIn[id] == r+1})
	}
	for _, id := range s.Downloads(r) {
		s.offer(id, User{Project: project, Run: s.RunID(r)})
	}
}

func (s *sampler) markNeeds(id run.PackageID, r RunIndex) {
	for _, needed := range s.Needs(id) {
		s.askedIn[needed] = r + 1
	}
}

// offer keeps one more traced user than is examined, to show that there were more.
func (s *sampler) offer(id run.PackageID, user User) {
	users := s.users[id]
	if s.traced[id] > MostExamined || !user.Traced && len(users) >= mostUntraced {
		return
	}
	if last := len(users) - 1; last >= 0 && users[last].Project == user.Project {
		if users[last].Traced || !user.Traced {
			return
		}
		users = users[:last]
	}
	s.users[id] = append(users, user)
	if user.Traced {
		s.traced[id]++
	}
}

// MergeUsers makes one sample of those of several packages, with each project once and the traced ones first.
// It reports whether it left out any project that could have been traced.
func MergeUsers(samples ...[]User) (users []User, partial bool) {
	users = slices.Concat(samples...)
	slices.SortStableFunc(users, func(a, b User) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), answer.TrueFirst(a.Traced, b.Traced))
	})
	users = slices.CompactFunc(users, func(a, b User) bool { return a.Project == b.Project })
	slices.SortStableFunc(users, func(a, b User) int { return answer.TrueFirst(a.Traced, b.Traced) })
	if len(users) <= MostExamined {
		return users, false
	}
	return users[:MostExamined], users[MostExamined].Traced
}
