package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

// A progressBar shows on a terminal how much input has been read. Short reads never draw it.
type progressBar struct {
	done, total atomic.Int64
	stopped     chan struct{}
	drawing     sync.WaitGroup
}

func startProgress(out io.Writer) *progressBar {
	bar := &progressBar{stopped: make(chan struct{})}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		bar.drawing.Go(func() { bar.draw(out) })
	}
	return bar
}

func (b *progressBar) set(done, total int64) {
	b.done.Store(done)
	b.total.Store(total)
}

// stop erases the bar.
func (b *progressBar) stop() {
	close(b.stopped)
	b.drawing.Wait()
}

func (b *progressBar) draw(out io.Writer) {
	const eraseLine = "\r\x1b[K"
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for erase := ""; ; erase = eraseLine {
		select {
		case <-b.stopped:
			_, _ = io.WriteString(out, erase)
			return
		case <-ticker.C:
			_, _ = io.WriteString(out, eraseLine+progressLine(b.done.Load(), b.total.Load()))
		}
	}
}

func progressLine(done, total int64) string {
	const width, megabyte = 30, 1_000_000
	if total <= 0 || done > total {
		return fmt.Sprintf("Reading %d MB", done/megabyte)
	}
	filled := int(width * done / total)
	return fmt.Sprintf("Reading [%s%s] %3d%% of %d MB", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), 100*done/total, total/megabyte)
}
