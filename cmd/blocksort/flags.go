package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

// orStandardInput returns the files that a command was given, or standard input if there are none.
func orStandardInput(files []string) []string {
	if len(files) == 0 {
		return []string{cli.StandardInput}
	}
	return files
}

// addDeviceFlags gives c the flags --device and --memory.
func addDeviceFlags(c *cobra.Command) *cli.DeviceFlags {
	flags := cli.AddDeviceFlags(c.Flags())
	completeWithDevices(c)
	return flags
}

func completeWithDevices(c *cobra.Command) { completeWith(c, "device", deviceWords...) }

var deviceWords = []string{"auto", "host", "gpu"}

// completeWith makes shell completion offer these words as the value of one of c's flags.
func completeWith(c *cobra.Command, flag string, words ...string) {
	cobra.CheckErr(c.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// addJSONFlag gives c the flag --json.
func addJSONFlag(c *cobra.Command) *bool {
	return c.Flags().Bool("json", false, "print one JSON document")
}

// addLevelFlag gives c the flag --level.
func addLevelFlag(c *cobra.Command) *int {
	return c.Flags().Int("level", format.MaxLevel, "compress in blocks of `N` times 100 kB, from 1 to 9")
}

// addDeviceToCheckFlags is addDeviceFlags for a command that calls chooseDeviceToCheck. The help lists its choices.
func addDeviceToCheckFlags(c *cobra.Command, choices string) *cli.DeviceFlags {
	flags := addDeviceFlags(c)
	c.Flags().Lookup("device").Usage = "check this `DEVICE`: " + choices + " (default $" + gpu.EnvDevice + ", or the best GPU)"
	return flags
}

// chooseDeviceToCheck resolves the flags of verify and selftest. There "auto" means the best GPU, and having none is an
// error: a check that passed on the host would look like a check of a GPU.
func chooseDeviceToCheck(flags *cli.DeviceFlags) (cli.Choice, error) {
	choice, err := flags.Choose()
	if err != nil || choice.Host {
		return choice, err
	}
	choice = bestGPUOrHost(choice)
	if choice.Host {
		return choice, errors.New("there is no GPU to check: 'blocksort devices' lists what --device can name")
	}
	return choice, nil
}

// bestGPUOrHost turns an automatic choice into the best GPU, or into the host if there is no GPU.
func bestGPUOrHost(choice cli.Choice) cli.Choice {
	if choice.Host || len(choice.Devices) > 0 {
		return choice
	}
	if best := gpu.Best(); best != nil {
		choice.Devices = []*ocl.Device{(*ocl.Device)(best)}
	}
	choice.Host = len(choice.Devices) == 0
	return choice
}

// needsDevice returns the error for work that the host cannot do, when no device was chosen.
func needsDevice(work string) error {
	return fmt.Errorf("%s needs a device: name one with --device, as blocksort devices numbers them", work)
}

// addContextsFlag gives c the hidden flag --contexts. It makes one device act as several, so that the code for several
// devices can be run on a machine with one.
func addContextsFlag(c *cobra.Command) *int {
	contexts := c.Flags().Int("contexts", 1, "use each device as if it were `N`")
	cobra.CheckErr(c.Flags().MarkHidden("contexts"))
	return contexts
}

// inContexts lists each device so many times. Each copy has an OpenCL context of its own.
func inContexts(devices []*ocl.Device, contexts int) (all []*ocl.Device) {
	for _, d := range devices {
		all = append(all, d)
		for range contexts - 1 {
			all = append(all, (*ocl.Device)((*gpu.Device)(d).Twin()))
		}
	}
	return all
}
