package history

import (
	"maps"
	"slices"
)

// spell is a stretch in which one job shows a symptom and never gets past it.
type spell struct {
	good     *build   // the last run before it that was free of the symptom, or nil
	failures []*build // oldest first
	mended   *build   // the first run after it that was free of the symptom, or nil
}

func (s *spell) first() *build { return s.failures[0] }
func (s *spell) last() *build  { return s.failures[len(s.failures)-1] }

// episode is the spells of one symptom that overlap in time, in any of a project's jobs.
type episode struct {
	trail    *trail
	spells   []*spell // by their first round
	latest   map[*job]*spell
	failures []*build // oldest first
	last     *round   // of those with a failure
	ended    *build   // the first run after that round in which an affected job was free of it, or nil
}

// episodes returns the episodes of each symptom in turn, oldest first.
func (p *project) episodes() [][]*episode {
	trails := map[symptom]*trail{}
	for _, r := range p.rounds {
		for _, b := range r.builds {
			for _, s := range b.symptoms {
				if trails[s] == nil {
					trails[s] = &trail{symptom: s, companions: map[symptom]bool{}}
				}
				trails[s].failures = append(trails[s].failures, b)
			}
		}
	}
	var all [][]*episode
	for _, s := range slices.SortedFunc(maps.Keys(trails), compareSymptoms) {
		all = append(all, trails[s].episodes())
	}
	return all
}

// spells returns the trail's spells, by their first round.
func (t *trail) spells() []*spell {
	var spells []*spell
	latest := map[*job]*spell{}
	for _, failed := range t.failures {
		s := latest[failed.job]
		if s != nil && (s.mended == nil || s.mended.index > failed.index) {
			s.failures = append(s.failures, failed)
			continue
		}
		s = &spell{
			good:     t.lastFree(failed.job.builds[:failed.index], failed),
			failures: []*build{failed},
			mended:   t.firstFree(failed.job.builds[failed.index:], failed),
		}
		latest[failed.job] = s
		spells = append(spells, s)
	}
	return spells
}

func (t *trail) lastFree(builds []*build, failed *build) *build {
	for _, b := range slices.Backward(builds) {
		if b.isFreeOf(t, failed) {
			return b
		}
	}
	return nil
}

func (t *trail) firstFree(builds []*build, failed *build) *build {
	for _, b := range builds {
		if b.isFreeOf(t, failed) {
			return b
		}
	}
	return nil
}

func (t *trail) episodes() []*episode {
	var episodes []*episode
	var current *episode
	for _, s := range t.spells() {
		if current == nil || !current.lastsInto(s.first().round) {
			current = &episode{trail: t, last: s.last().round, latest: map[*job]*spell{}}
			episodes = append(episodes, current)
		}
		current.add(s)
	}
	for _, e := range episodes {
		slices.SortFunc(e.failures, compareBuilds)
		e.ended = e.findEnd()
	}
	return episodes
}

// lastsInto reports whether no affected job had got past the symptom before a round.
func (e *episode) lastsInto(r *round) bool {
	if r.number <= e.last.number {
		return true // this spares the search for every job of a round but the first
	}
	ended := e.findEnd()
	return ended == nil || ended.round.number >= r.number
}

func (e *episode) add(added *spell) {
	e.spells = append(e.spells, added)
	e.latest[added.first().job] = added
	e.failures = append(e.failures, added.failures...)
	if added.last().round.number > e.last.number {
		e.last = added.last().round
	}
}

// findEnd returns the first run after the last failure in which an affected job was free of the symptom, or nil.
func (e *episode) findEnd() (ended *build) {
	for j, s := range e.latest {
		later, _ := slices.BinarySearchFunc(j.builds, e.last.number+1, func(b *build, number int) int {
			return b.round.number - number
		})
		free := e.trail.firstFree(j.builds[later:], s.last())
		if free != nil && (ended == nil || compareBuilds(free, ended) < 0) {
			ended = free
		}
	}
	return ended
}

// latestSpells returns the latest spell of each affected job.
func (e *episode) latestSpells() map[*job]*spell { return e.latest }

// opening returns the spells that began in the episode's first round.
func (e *episode) opening() []*spell {
	count := 1
	for count < len(e.spells) && e.spells[count].first().round == e.spells[0].first().round {
		count++
	}
	return e.spells[:count]
}

// groupEpisodes puts together the episodes that are one break: tests, or
// dependencies, that began to fail in the same round and stopped in the same round.
func groupEpisodes(episodes []*episode) [][]*episode {
	type key struct {
		kind         symptomKind
		began, ended *round
		name         string
	}
	var groups [][]*episode
	numbers := map[key]int{}
	for _, e := range episodes {
		k := key{kind: e.trail.kind, began: e.spells[0].first().round}
		if e.ended != nil {
			k.ended = e.ended.round
		}
		if k.kind != failedTest && k.kind != failedCrate {
			k.name = e.trail.name
		}
		number, known := numbers[k]
		if !known {
			number = len(groups)
			numbers[k] = number
			groups = append(groups, nil)
		}
		groups[number] = append(groups[number], e)
	}
	return groups
}
