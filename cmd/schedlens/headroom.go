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
		last := liveHeap()
		for range time.Tick(10 * time.Millisecond) {
			if live := liveHeap(); live != last {
				last = live
				setHeadroom()
			}
		}
	}()
}

// extraHeadroom is bytes that a command would rather spend than wait for the collector.
var extraHeadroom atomic.Uint64

// spendMemory raises the headroom at once: a collection that meets a table before it is filled reads
// its fresh pages, and each then faults twice.
func spendMemory(bytes uint64) {
	extraHeadroom.Store(bytes)
	setHeadroom()
}

// mostLive is the most bytes that any collection has kept.
var mostLive atomic.Uint64

// setHeadroom lets the heap grow past that by a fixed amount, or by a fixed share once that is more.
func setHeadroom() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const headroom, leastPercent, leastHeap = 144 << 20, 12, 4 << 20
	live := max(liveHeap(), leastHeap)
	most := max(live, mostLive.Load())
	mostLive.Store(most)
	debug.SetGCPercent(int(100 * (most - live + max(headroom+extraHeadroom.Load(), most*leastPercent/100)) / live))
}

// liveHeap returns the bytes that the last collection kept.
func liveHeap() uint64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return live[0].Value.Uint64()
}
