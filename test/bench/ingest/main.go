//go:build unix

// Command ingest measures schedlens ingest beside DuckDB, on a real audit log multiplied to any
// size, and prints a Markdown table. Run it from the top of the checkout:
//
//	go build -o /tmp/schedlens ./cmd/schedlens
//	go run ./test/bench/ingest -schedlens /tmp/schedlens -duckdb duckdb
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/klauspost/compress/zstd"
)

var (
	capture   = flag.String("capture", "test/captures/mixed-1.34.3/audit.log.zst", "the log to multiply, compressed with zstd")
	megabytes = flag.Int64("mb", 1000, "the size of the plain log")
	only      = flag.String("forms", "plain,gzip,zstd,aks", "the forms to measure")
	runs      = flag.Int("runs", 5, "the runs of each program, of which the fastest counts")
	schedlens = flag.String("schedlens", "schedlens", "the program to measure")
	duckdb    = flag.String("duckdb", "", "DuckDB's command line, to compare with")
	writeOnly = flag.String("write", "", "only write the logs, to this folder")
)

func main() {
	flag.Parse()
	run := measureAll
	if *writeOnly != "" {
		run = writeAll
	}
	if err := run(slices.DeleteFunc(forms, func(f form) bool { return !slices.Contains(strings.Split(*only, ","), f.name) })); err != nil {
		log.Fatal(err)
	}
}

func writeAll(forms []form) error {
	packed, err := os.Open(*capture)
	if err != nil {
		return err
	}
	defer packed.Close()
	unpacked, err := zstd.NewReader(packed)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(unpacked)
	if err != nil {
		return err
	}
	m, err := newMultiplier(text)
	for i := 0; err == nil && i < len(forms); i++ {
		err = write(m, forms[i])
	}
	return err
}

func write(m *multiplier, f form) error {
	file, err := os.Create(filepath.Join(*writeOnly, f.file))
	if err != nil {
		return err
	}
	out, err := f.wrap(file)
	if err == nil {
		err = errors.Join(m.write(out, *megabytes*1e6), out.Close(), file.Sync())
	}
	return errors.Join(err, file.Close())
}

func measureAll(forms []form) error {
	dir, err := os.MkdirTemp("", "ingest")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// A child starts with its parent's peak memory on its account, so another process multiplies.
	if _, err := measure(os.Args[0], append(os.Args[1:], "-write", dir)...); err != nil {
		return err
	}
	fmt.Printf("%d MB of audit lines on %d cores, fastest of %d runs.\n\n", *megabytes, runtime.NumCPU(), *runs)
	fmt.Println("| Form | Stored MB | Seconds | CPU seconds | Peak MB | MB/s | DuckDB seconds | DuckDB CPU seconds | Times as fast |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, f := range forms {
		if err := printRow(f, dir); err != nil {
			return err
		}
	}
	return nil
}

func printRow(f form, dir string) error {
	path := filepath.Join(dir, f.file)
	sql := strings.NewReplacer("FILE", path, "OUT", filepath.Join(dir, "duckdb.parquet")).Replace(strings.Replace(query, "SOURCE", f.source, 1))
	var ours, theirs []cost
	for range *runs {
		c, err := measure(*schedlens, "ingest", path, "--out", filepath.Join(dir, "dataset"))
		if ours = append(ours, c); err == nil && *duckdb != "" {
			c, err = measure(*duckdb, "-c", sql)
			theirs = append(theirs, c)
		}
		if err != nil {
			return err
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	best, peer := fastest(ours), " | | "
	if theirs != nil {
		c := fastest(theirs)
		peer = fmt.Sprintf("%.2f | %.2f | %.1f", c.wall.Seconds(), c.cpu.Seconds(), c.wall.Seconds()/best.wall.Seconds())
	}
	fmt.Printf("| %s | %d | %.2f | %.2f | %d | %.0f | %s |\n", f.name, info.Size()/1e6, best.wall.Seconds(), best.cpu.Seconds(), best.peak/1e6, float64(*megabytes)/best.wall.Seconds(), peer)
	return nil
}

type cost struct {
	wall, cpu time.Duration
	peak      int64 // bytes
}

func fastest(costs []cost) cost {
	return slices.MinFunc(costs, func(a, b cost) int { return int(a.wall - b.wall) })
}

func measure(program string, args ...string) (cost, error) {
	command, start := exec.Command(program, args...), time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	state := command.ProcessState
	c := cost{wall: time.Since(start), cpu: state.UserTime() + state.SystemTime(), peak: state.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" {
		c.peak *= 1024
	}
	return c, nil
}
