//go:build unix

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A cost is what one process took, with what it printed.
type cost struct {
	wall, cpu time.Duration
	peak      int64 // bytes
	output    []byte
}

// measure runs a program to its end. A verdict of schedlens, exit status 3 or 4, is no failure.
func measure(program string, args ...string) (cost, error) {
	var complaints bytes.Buffer
	command, start := exec.Command(program, args...), time.Now()
	command.Stderr = &complaints
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() < 3) {
		return cost{}, fmt.Errorf("%s: %w\n%s", command, err, &complaints)
	}
	state := command.ProcessState
	c := cost{time.Since(start), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss, output}
	if runtime.GOOS != "darwin" {
		c.peak *= 1024
	}
	return c, nil
}

// typical runs a program several times and returns the run of median wall time.
func typical(program string, args ...string) (cost, error) {
	costs := make([]cost, *runs)
	for i := range costs {
		var err error
		if costs[i], err = measure(program, args...); err != nil {
			return cost{}, err
		}
	}
	return median(costs), nil
}

func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[len(costs)/2]
}
