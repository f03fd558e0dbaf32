package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/verify"
)

const verifyHelp = `Decodes each bzip2 file on the best GPU, and compares every block with what an independent decoder,
dsnet's, makes of it. It also checks that no block was skipped or invented. No FILE, or -, means
standard input. It goes at dsnet's speed, on all cores.

With --compress it checks compressing, and takes any file. Each block must have exactly the bits
that the host's encoder gives, and dsnet must decode it to the input. No output is written.

For a bug report, --save keeps a block that mismatches as DIR/NAME.blockN.bz2, and replaces no
file. That block holds some of your data, so look at it before you send it.

--json prints the status, the devices, and in "files" each file's status, counts of blocks and
any "error". A "mismatch" there gives the block, its first wrong byte, the stage and the saved
file. docs/verifying.md lists every field.

The status:
  0  all agrees
  1  wrong usage, no GPU, or a file could not be read
  2  a file is damaged, or is not bzip2
  3  a mismatch, or a fault of the device`

// A verifier is the settings of blocksort verify.
type verifier struct {
	strict  bool
	level   int // of compressing, or 0 to check decoding
	saveDir string
	choice  cli.Choice
	options []bzip2.Option
	stderr  io.Writer
}

func newVerifyCommand() *cobra.Command {
	v := new(verifier)
	c := &cobra.Command{
		Use:   "verify [FILE...]",
		Short: "Check a device's decoding or compressing against an independent decoder",
		Long:  verifyHelp,
		Example: `  blocksort verify dump.xml.bz2
  blocksort verify --device 1 --strict --save . *.bz2
  blocksort verify --compress dump.xml`,
	}
	compress := c.Flags().BoolP("compress", "z", false, "check compressing the files, and not decoding them")
	level := addLevelFlag(c)
	c.Flags().BoolVar(&v.strict, "strict", false, "give status 3 for a block checked by CRC only, or left to the host")
	c.Flags().StringVar(&v.saveDir, "save", "", "save a block that mismatches into `DIR`, for a bug report")
	deviceFlags, asJSON := addDeviceToCheckFlags(c, "host, gpu or N[,N...]"), addJSONFlag(c)

	c.RunE = func(c *cobra.Command, files []string) (err error) {
		files, v.stderr = orStandardInput(files), c.ErrOrStderr()
		if v.choice, err = chooseDeviceToCheck(deviceFlags); err != nil {
			return err
		}
		switch {
		case *compress:
			v.level = *level
			v.options, err = v.choice.EncodeOptions(v.level)
		case c.Flags().Changed("level"):
			err = errors.New("--level goes only with --compress")
		default:
			v.options, err = v.choice.DecodeOptions()
		}
		if err != nil {
			return err
		}
		if err := checkSaveDir(v.saveDir); err != nil {
			return err
		}
		if *asJSON {
			report := v.run(files, func(verifiedFile) {})
			return report.verdict(printJSON(c.OutOrStdout(), report))
		}
		report := v.run(files, func(f verifiedFile) { f.print(c.OutOrStdout()) })
		return report.verdict(report.printSummary(c.OutOrStdout()))
	}
	return c
}

// run checks the files in order, and calls show after each.
func (v *verifier) run(files []string, show func(verifiedFile)) verifyReport {
	report := verifyReport{Version: cli.Version(), Devices: describeDevices(v.choice.Devices), Threads: runtime.GOMAXPROCS(0)}
	report.Level = v.level
	var profiles []func() []gpu.Timing
	for _, d := range v.choice.Devices {
		profiles = append(profiles, (*gpu.Device)(d).Profile())
	}
	start := time.Now()
	for _, name := range files {
		file := v.check(name)
		show(file)
		report.add(file)
	}
	report.Seconds = time.Since(start).Seconds()
	for _, stop := range profiles {
		for _, timing := range stop() {
			report.DeviceSeconds += timing.Time.Seconds()
		}
	}
	return report
}

func (v *verifier) check(name string) verifiedFile {
	passed, err := v.verify(name)
	file := verifiedFile{Name: cli.Name(name), verifyCounts: countsOf(passed), onDevice: !v.choice.Host}
	if err == bzip2.ErrTrailingData {
		file.TrailingData = true
		err = nil
	}
	if mismatch, ok := errors.AsType[*verify.BlockError](err); ok {
		file.Status, file.Error = cli.Fault, strings.TrimPrefix(err.Error(), "verify: ")
		file.Mismatch = describeMismatch(mismatch)
		if v.saveDir != "" && mismatch.Stream != nil {
			if file.Mismatch.Saved, err = v.save(name, mismatch); err != nil {
				file.Error += "; " + err.Error()
			}
		}
	} else if err != nil {
		err = cli.DecodeError(err, bzip2.Stats{Blocks: passed.Blocks, InputOffset: passed.InputBytes})
		file.Status, file.Error = cli.StatusOf(err), err.Error()
	} else if v.strict && (passed.CRCOnly > 0 || passed.HostBlocks > 0 && file.onDevice) {
		file.Status, file.Error = cli.Fault, "fails --strict: "+file.describe(file.onDevice)
	}
	return file
}

func (v *verifier) verify(name string) (verify.Bzip2Report, error) {
	src := os.Stdin
	if name != cli.StandardInput {
		var err error
		if src, err = os.Open(name); err != nil {
			return verify.Bzip2Report{}, cli.FileCause(name, err)
		}
		defer src.Close()
	}
	if cli.IsTerminal(src) {
		return verify.Bzip2Report{}, errors.New("is a terminal: name a file, or pipe one in")
	}
	size := int64(progress.Unknown)
	if info, err := src.Stat(); err == nil {
		size = progress.SizeOf(info)
	}
	var in, out atomic.Int64
	defer progress.Start(v.stderr, true, size, func() (int64, int64) { return in.Load(), out.Load() }).Stop()
	if v.level > 0 {
		return verify.Bzip2Writer(src, func(r verify.Bzip2Report) {
			in.Store(r.InputBytes)
			out.Store(r.InputBytes) // the bar's rate is that of the plain data
		}, v.options...)
	}
	return verify.Bzip2(src, func(r verify.Bzip2Report) {
		in.Store(r.InputBytes)
		out.Store(r.OutputBytes)
	}, v.options...)
}

// save writes the mismatched block to a file, and returns that file's name in a form that is safe to print.
func (v *verifier) save(name string, mismatch *verify.BlockError) (string, error) {
	if name == cli.StandardInput {
		name = "stdin"
	}
	target := filepath.Join(v.saveDir, fmt.Sprintf("%s.block%d.bz2", strings.TrimSuffix(filepath.Base(name), ".bz2"), mismatch.Block))
	if err := save(target, mismatch.Stream, 0o600); err != nil { // it holds part of the user's data
		return "", err
	}
	return cli.Name(target), nil
}
