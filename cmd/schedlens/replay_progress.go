package main

import (
	"io"

	"github.com/spf13/cobra"
)

func startReplayProgress(_ *cobra.Command) *progressBar { return startProgress(io.Discard) }

func (b *progressBar) share(float64) {}
