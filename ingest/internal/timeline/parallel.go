package timeline

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel calls do with each number below n, on all cores.
func inParallel(n int, do func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}

// together runs tasks side by side.
func together(tasks ...func()) { inParallel(len(tasks), func(i int) { tasks[i]() }) }
