package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/schedlens/schedlens/ingest/internal/frame"
)

// A source is a file that workers take turns to split.
type source struct {
	index int32
	// turn guards next and stop. The worker that holds queue is the next to get it.
	queue, turn sync.Mutex
	next        func() (*frame.Batch, error, bool)
	stop        func()
	lastWait    time.Duration // guarded by queue
}

func newSource(index int32, batches iter.Seq2[*frame.Batch, error]) *source {
	s := &source{index: index}
	s.next, s.stop = iter.Pull2(batches)
	return s
}

// batch returns the next one. At the end it returns nil, and to one caller the reason, if any.
func (s *source) batch() (*frame.Batch, error) {
	s.awaitTurn()
	defer s.turn.Unlock()
	batch, err, _ := s.next()
	return batch, err
}

// awaitTurn spins, since a turn takes about as long as waking from sleep does. It sleeps while the
// turns are long, as those at a slow disk or a pipe are.
func (s *source) awaitTurn() {
	const patience = time.Millisecond
	s.queue.Lock()
	defer s.queue.Unlock()
	start := time.Now()
	for !s.turn.TryLock() {
		if s.lastWait > patience || time.Since(start) > patience {
			s.turn.Lock()
			break
		}
	}
	s.lastWait = time.Since(start)
}

func (s *source) close() {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.stop()
}

var errUnwanted = errors.New("no more batches are wanted")

// batches yields those of a file, and last any error. It fills in the file's size and digest.
func (p *pipeline) batches(ctx context.Context, f *file) iter.Seq2[*frame.Batch, error] {
	return func(yield func(*frame.Batch, error) bool) {
		opened, err := f.open()
		if err != nil {
			yield(nil, err)
			return
		}
		defer opened.Close()
		stored, wanted := &digester{ctx: ctx, pipeline: p, source: opened, hash: xxh3.New128()}, true
		err = frame.Split(stored, func(batch *frame.Batch) error {
			if wanted = wanted && yield(batch, nil); !wanted {
				return errUnwanted
			}
			return nil
		})
		f.Bytes, f.Digest = stored.bytes, fmt.Sprintf("xxh128:%x", stored.hash.Sum(nil))
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

// A digester hashes and counts a file as it is read. The hash identifies a file and does not
// resist forgery: SHA-256 would take longer than the rest of ingest.
type digester struct {
	*pipeline
	ctx    context.Context
	source io.Reader
	hash   *xxh3.Hasher128
	bytes  int64
}

func (d *digester) Read(buffer []byte) (int, error) {
	if err := d.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := d.source.Read(buffer)
	_, _ = d.hash.Write(buffer[:n]) // which never fails
	if d.bytes += int64(n); d.progress != nil {
		d.progress(d.done.Add(int64(n)), d.total)
	}
	return n, err
}
