package replay

// A rank orders the entries of a heap: the lowest major first, then minor, then sequence.
type rank struct{ major, minor, sequence int64 }

func (r rank) before(other rank) bool {
	if r.major != other.major {
		return r.major < other.major
	}
	if r.minor != other.minor {
		return r.minor < other.minor
	}
	return r.sequence < other.sequence
}

type ranked[T any] struct {
	rank
	value T
}

// A heap yields its values by rank. container/heap would allocate for each of them.
type heap[T any] []ranked[T]

func (h *heap[T]) push(r rank, value T) {
	*h = append(*h, ranked[T]{})
	entries, at := *h, len(*h)-1
	for at > 0 && r.before(entries[(at-1)/2].rank) {
		entries[at], at = entries[(at-1)/2], (at-1)/2
	}
	entries[at] = ranked[T]{r, value}
}

func (h *heap[T]) pop() T {
	entries, size := *h, len(*h)-1
	top, last, at := entries[0].value, entries[size], 0
	for child := 1; child < size; child = 2*at + 1 {
		if child+1 < size && entries[child+1].before(entries[child].rank) {
			child++
		}
		if !entries[child].before(last.rank) {
			break
		}
		entries[at], at = entries[child], child
	}
	entries[at], entries[size] = last, ranked[T]{}
	*h = entries[:size]
	return top
}
