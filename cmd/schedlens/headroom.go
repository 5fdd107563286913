package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// paceCollector sets the garbage collector's pace now and after each collection. Most of what reading
// and replaying allocate stays live. So by default a small heap is collected often for nothing, and a
// large one is allowed to double.
func paceCollector() {
	setHeadroom()
	// A cleanup would tell of a collection only once its object is swept, which waits for an idle core. Ingesting
	// 10 GB then takes a quarter more memory.
	go func() {
		last, _ := heapSize()
		for range time.Tick(10 * time.Millisecond) {
			live, all := heapSize()
			largestHeap.Store(max(all, largestHeap.Load()))
			if live != last {
				last = live
				setHeadroom()
			}
		}
	}()
}

// extraHeadroom is bytes that a command would rather spend than wait for the collector, and largestHeap the most that it has had.
var extraHeadroom, largestHeap atomic.Uint64

// spendMemory raises the headroom at once: a collection that meets a table before it is filled reads
// its fresh pages, and each then faults twice.
func spendMemory(bytes uint64) {
	extraHeadroom.Store(bytes)
	setHeadroom()
}

// setHeadroom lets the heap grow by a fixed amount or a fixed share, or back to nearly its largest size, whichever is most.
func setHeadroom() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const headroom, leastPercent, leastHeap = 144 << 20, 12, 4 << 20
	live, _ := heapSize()
	live = max(live, leastHeap)
	goal := max(live+headroom+extraHeadroom.Load(), largestHeap.Load()/100*98) // all of it would creep up by what each collection overshoots
	debug.SetGCPercent(int(max(leastPercent, 100*(goal-live)/live)))
}

// heapSize returns the bytes that the last collection kept, and those of all objects now.
func heapSize() (live, all uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}
