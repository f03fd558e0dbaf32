package main

import (
	"fmt"
	"io"
	"time"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/verify"
)

// A verifyReport is the document that --json prints.
type verifyReport struct {
	Version string         `json:"version"`
	Status  cli.Status     `json:"status"`
	Level   int            `json:"level,omitempty"` // only with --compress
	Devices []deviceReport `json:"devices"`         // none for the host
	Files   []verifiedFile `json:"files"`
	Total   verifyCounts   `json:"total"`

	Seconds       float64 `json:"seconds"`
	DeviceSeconds float64 `json:"device_seconds"`
	Threads       int     `json:"reference_threads"`

	failedFiles int64
}

type verifiedFile struct {
	Name         string          `json:"name"`
	Status       cli.Status      `json:"status"`
	Error        string          `json:"error,omitempty"`
	Mismatch     *mismatchReport `json:"mismatch,omitempty"`
	TrailingData bool            `json:"trailing_data"`
	verifyCounts

	onDevice bool
}

type verifyCounts struct {
	Blocks           int64   `json:"blocks"`
	Verified         int64   `json:"verified"`
	CRCOnly          int64   `json:"crc_only"`
	HostBlocks       int64   `json:"host_blocks"`
	InputBytes       int64   `json:"input_bytes"`
	OutputBytes      int64   `json:"output_bytes"`
	ReferenceSeconds float64 `json:"reference_seconds"`
}

type mismatchReport struct {
	Block           int64  `json:"block"`
	Offset          int64  `json:"offset"`
	FirstDifference int64  `json:"first_difference"`
	Stage           string `json:"stage,omitempty"`
	Device          *int   `json:"device,omitempty"`
	Saved           string `json:"saved,omitempty"`
}

func countsOf(r verify.Bzip2Report) verifyCounts {
	return verifyCounts{r.Blocks, r.Verified, r.CRCOnly, r.HostBlocks, r.InputBytes, r.OutputBytes, r.ReferenceTime.Seconds()}
}

func describeMismatch(e *verify.BlockError) *mismatchReport {
	report := &mismatchReport{Block: e.Block, Offset: e.Offset, FirstDifference: e.FirstDifference, Stage: e.Stage}
	if e.Device != nil {
		report.Device = &describeDevices([]*ocl.Device{e.Device})[0].Number
	}
	return report
}

func (r *verifyReport) add(f verifiedFile) {
	r.Files = append(r.Files, f)
	r.Status = max(r.Status, f.Status)
	if f.Status != cli.Done {
		r.failedFiles++
	}
	t := &r.Total
	t.Blocks += f.Blocks
	t.Verified += f.Verified
	t.CRCOnly += f.CRCOnly
	t.HostBlocks += f.HostBlocks
	t.InputBytes += f.InputBytes
	t.OutputBytes += f.OutputBytes
	t.ReferenceSeconds += f.ReferenceSeconds
}

// verdict returns the command's error. A file that did not pass comes before printErr, the error of printing the report.
func (r *verifyReport) verdict(printErr error) error {
	if r.Status == cli.Done {
		return printErr
	}
	return cli.WithStatus(r.Status, fmt.Errorf("%d of %s did not pass", r.failedFiles, cli.Counted(int64(len(r.Files)), "file")))
}

func (c verifyCounts) describe(onDevice bool) string {
	text := cli.Counted(c.Verified, "block") + " verified"
	if c.CRCOnly > 0 {
		text += fmt.Sprintf(", %d checked by CRC only", c.CRCOnly)
	}
	if c.HostBlocks > 0 && onDevice {
		text += fmt.Sprintf("; the host took %d", c.HostBlocks)
	}
	return text
}

func (f verifiedFile) print(w io.Writer) {
	name := f.Name
	if name == cli.StandardInput {
		name = "standard input"
	}
	if f.Status == cli.Done {
		fmt.Fprintf(w, "%s: ok: %s\n", name, f.describe(f.onDevice))
	} else {
		fmt.Fprintf(w, "%s: %s\n", name, f.Error)
	}
	if f.TrailingData {
		fmt.Fprintf(w, "%s: warning: trailing data from byte %d on was not checked\n", name, f.InputBytes)
	}
	if f.Mismatch != nil && f.Mismatch.Saved != "" {
		fmt.Fprintf(w, "%s: the block is saved as %s\n", name, f.Mismatch.Saved)
	}
}

func (r *verifyReport) printSummary(w io.Writer) error {
	checked, plainBytes := "decoder", r.Total.OutputBytes
	if r.Level > 0 {
		checked, plainBytes = "encoder", r.Total.InputBytes
	}
	rate := func(seconds float64) string {
		return cli.Rate(plainBytes, time.Duration(seconds*float64(time.Second)))
	}
	table := newTable(w)
	fmt.Fprintln(table)
	if len(r.Devices) == 0 {
		fmt.Fprintln(table, "device\tnone: this checked the host's", checked)
	}
	for _, d := range r.Devices {
		fmt.Fprintf(table, "device\t%s\n", d.title())
	}
	fmt.Fprintf(table, "blocks\t%s\n", r.Total.describe(len(r.Devices) > 0))
	fmt.Fprintf(table, "bytes\t%s from %s, in %.1f s\n", cli.Bytes(r.Total.OutputBytes), cli.Bytes(r.Total.InputBytes), r.Seconds)
	// After a failure the times include blocks that the byte counts do not, so a rate would be wrong.
	if r.Status == cli.Done && r.Total.Blocks > 0 {
		if r.DeviceSeconds > 0 {
			fmt.Fprintf(table, "device rate\t%s while busy\n", rate(r.DeviceSeconds))
		}
		fmt.Fprintf(table, "dsnet rate\t%s a thread, on up to %s\n", rate(r.Total.ReferenceSeconds), cli.Counted(int64(r.Threads), "thread"))
	}
	return table.Flush()
}
