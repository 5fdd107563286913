package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/schedlens/schedlens/ingest/internal/decode"
	"github.com/schedlens/schedlens/ingest/internal/frame"
	"github.com/schedlens/schedlens/ingest/internal/record"
)

// A pipeline splits several files at once into batches, which any idle decoder takes.
type pipeline struct {
	files    []*file
	jobs     chan job
	progress func(done, total int64)
	done     atomic.Int64
	total    int64
	// stops has, for each file, the fault that ended it early without ending the run, or nil.
	stops []*frame.Error
}

type job struct {
	file  int32
	batch *frame.Batch
}

func readFiles(ctx context.Context, files []*file, options Options) (*record.Pile, error) {
	workers := runtime.GOMAXPROCS(0)
	p := &pipeline{files: files, jobs: make(chan job, 2*workers), progress: options.Progress, stops: make([]*frame.Error, len(files))}
	if !slices.ContainsFunc(files, func(f *file) bool { return f.Name == cleanName("-") }) {
		for _, f := range files {
			p.total += f.Bytes
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	decoders := make([]*decode.Decoder, workers)
	for i := range decoders {
		decoders[i] = decode.New(options.Cluster)
		group.Go(func() error { return p.decode(ctx, decoders[i]) })
	}
	// A read from a terminal or a pipe cannot be interrupted, so only its result is waited for.
	split := make(chan error, 1)
	go func() { split <- p.splitAll(ctx, workers) }()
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
	for i, stop := range p.stops {
		if stop == nil {
			continue
		}
		reason := record.CutFile
		if errors.Is(stop, frame.ErrArchive) {
			reason = record.Archive
		}
		pile.File(int32(i)).Add(reason, 1, record.Position{File: int32(i), Line: int32(stop.Line)})
	}
	return pile, nil
}

func (p *pipeline) decode(ctx context.Context, d *decode.Decoder) error {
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
			j.batch.Release()
		}
	}
}

func (p *pipeline) located(index int32, err error) error {
	if fault, ok := errors.AsType[*frame.Error](err); ok {
		return fmt.Errorf("%s:%d: %w", p.files[index].Name, fault.Line, fault.Err)
	}
	return fmt.Errorf("%s: %w", p.files[index].Name, err)
}

func (p *pipeline) splitAll(ctx context.Context, workers int) error {
	defer close(p.jobs)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := range p.files {
		group.Go(func() error {
			if err := p.split(ctx, int32(i)); err != nil {
				return p.located(int32(i), err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (p *pipeline) split(ctx context.Context, index int32) error {
	f := p.files[index]
	opened, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	stored := &digester{ctx: ctx, pipeline: p, source: opened, hash: xxh3.New128()}
	err = frame.Split(stored, func(batch *frame.Batch) error {
		select {
		case p.jobs <- job{index, batch}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if fault, ok := errors.AsType[*frame.Error](err); ok && (errors.Is(err, frame.ErrCut) || errors.Is(err, frame.ErrArchive)) {
		p.stops[index], err = fault, nil
	}
	f.Bytes, f.Digest = stored.bytes, fmt.Sprintf("xxh128:%x", stored.hash.Sum(nil))
	return err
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
