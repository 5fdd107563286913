package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/schedlens/schedlens/ingest/internal/decode"
	"github.com/schedlens/schedlens/ingest/internal/frame"
	"github.com/schedlens/schedlens/ingest/internal/record"
)

// A pipeline splits several files at once into batches. A splitter queues them for helpers, and
// decodes them itself when the queue is full. So no goroutine sleeps while there is work, which
// would cost a wake-up for each batch.
type pipeline struct {
	files []*file
	jobs  chan job
	// idle has a decoder for each file that may be split at once.
	idle     chan *decode.Decoder
	progress func(done, total int64)
	done     atomic.Int64
	total    int64
}

type job struct {
	file  int32
	batch *frame.Batch
}

func readFiles(ctx context.Context, files []*file, options Options) (*record.Pile, error) {
	cores := runtime.GOMAXPROCS(0)
	splitters, helpers := min(cores, len(files)), cores-1
	p := &pipeline{files: files, jobs: make(chan job, 8*helpers), idle: make(chan *decode.Decoder, splitters), progress: options.Progress, total: totalBytes(files)}
	group, ctx := errgroup.WithContext(ctx)
	decoders := make([]*decode.Decoder, splitters+helpers)
	for i := range decoders {
		if decoders[i] = decode.New(options.Cluster); i < splitters {
			p.idle <- decoders[i]
		} else {
			group.Go(func() error { return p.help(ctx, decoders[i]) })
		}
	}
	// A read from a terminal or a pipe cannot be interrupted, so only its result is waited for.
	split := make(chan error, 1)
	go func() { split <- p.splitAll(ctx) }()
	group.Go(func() error {
		select {
		case err := <-split:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	pile := record.NewPile()
	for _, d := range decoders {
		pile.Merge(d.Pile)
	}
	return pile, nil
}

// totalBytes returns the size of the files, or 0 if one is standard input.
func totalBytes(files []*file) (total int64) {
	for _, f := range files {
		if f.Name == cleanName("-") {
			return 0
		}
		total += f.Bytes
	}
	return total
}

func (p *pipeline) help(ctx context.Context, d *decode.Decoder) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case j, ok := <-p.jobs:
			if !ok {
				return nil
			}
			if err := d.Decode(j.file, j.batch); err != nil {
				return p.located(j.file, err)
			}
		}
	}
}

func (p *pipeline) located(index int32, err error) error {
	if fault, ok := errors.AsType[*frame.Error](err); ok {
		return fmt.Errorf("%s:%d: %w", p.files[index].Name, fault.Line, fault.Err)
	}
	return fmt.Errorf("%s: %w", p.files[index].Name, err)
}

func (p *pipeline) splitAll(ctx context.Context) error {
	defer close(p.jobs)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(p.idle))
	for i := range int32(len(p.files)) {
		group.Go(func() error {
			d := <-p.idle
			defer func() { p.idle <- d }()
			if err := p.split(ctx, d, i); err != nil {
				return p.located(i, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (p *pipeline) split(ctx context.Context, d *decode.Decoder, index int32) error {
	f := p.files[index]
	opened, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	stored := &digester{ctx: ctx, pipeline: p, source: opened, hash: xxh3.New128()}
	var undecodable error // which has its own line, where Split would give the one it has reached
	err = frame.Split(stored, func(batch *frame.Batch) error {
		select {
		case p.jobs <- job{index, batch}:
		default:
			undecodable = cmp.Or(undecodable, d.Decode(index, batch))
		}
		return undecodable
	})
	f.Bytes, f.Digest = stored.bytes, fmt.Sprintf("xxh128:%x", stored.hash.Sum(nil))
	return cmp.Or(undecodable, countStop(d.Pile, index, err))
}

// countStop counts a fault that ends a file early without ending the run, and returns any other.
func countStop(pile *record.Pile, index int32, err error) error {
	fault, ok := errors.AsType[*frame.Error](err)
	if !ok || !errors.Is(err, frame.ErrCut) && !errors.Is(err, frame.ErrArchive) {
		return err
	}
	reason := record.CutFile
	if errors.Is(err, frame.ErrArchive) {
		reason = record.Archive
	}
	pile.File(index).Add(reason, 1, record.Position{File: index, Line: int32(fault.Line)})
	return nil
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
