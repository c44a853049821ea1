package blame

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// mostWorkers bounds the memory that their scratch space takes.
const mostWorkers = 8

// inParallel returns what a function makes of each item, in their order. It uses several cores,
// so the function must change nothing that its other calls read.
func inParallel[Item, Result any](items []Item, work func(Item) Result) []Result {
	results := make([]Result, len(items))
	const mostTurns = 1000 // a worker takes several items at once where they are many
	step := len(items)/mostTurns + 1
	var taken atomic.Int64
	take := func() int { return int(taken.Add(1)-1) * step }
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), mostWorkers, len(items)) {
		workers.Go(func() {
			for first := take(); first < len(items); first = take() {
				for i := first; i < min(first+step, len(items)); i++ {
					results[i] = work(items[i])
				}
			}
		})
	}
	workers.Wait()
	return results
}

// scratchPool lends scratch space to one goroutine at a time.
type scratchPool[T any] struct{ pool sync.Pool }

func newScratchPool[T any](fresh func() *T) *scratchPool[T] {
	return &scratchPool[T]{pool: sync.Pool{New: func() any { return fresh() }}}
}

func newBufferPool[T any]() *scratchPool[[]T] {
	return newScratchPool(func() *[]T { return new([]T) })
}

func (p *scratchPool[T]) borrow() *T        { return p.pool.Get().(*T) }
func (p *scratchPool[T]) giveBack(space *T) { p.pool.Put(space) }
