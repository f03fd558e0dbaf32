package encode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// A watchedFile calls back before each write.
type watchedFile struct {
	bytes.Buffer
	onWrite func()
}

func (f *watchedFile) Write(p []byte) (int, error) {
	f.onWrite()
	return f.Buffer.Write(p)
}

func compress(t *testing.T, choice gpu.Choice, data []byte, onWrite func(Stats)) ([]byte, Stats, error) {
	var file watchedFile
	p := newPipeline(t.Context(), &file, choice)
	file.onWrite = func() { onWrite(p.Stats()) }
	_, err := p.ReadFrom(bytes.NewReader(data))
	err = errors.Join(err, p.Close())
	return file.Bytes(), p.Stats(), err
}

func onHost(t *testing.T, data []byte) []byte {
	file, _, err := compress(t, gpu.Choice{Host: true}, data, func(Stats) {})
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAnAutomaticPipelineFollowsTheVerdict(t *testing.T) {
	keepLittle(t)
	data := slices.Concat(synth.Text(1, 900_000), synth.Runs(2, 3_000_000), make([]byte, 700_000), synth.DNA(3, 1_500_000))
	want := onHost(t, data)
	const slow, similar, fast = 0.01, 1, 100
	for name, c := range map[string]struct {
		speedup func(Stats) float64
		ok      func(Stats) bool
	}{
		"too slow": {func(Stats) float64 { return slow }, func(s Stats) bool { return s.HostBlocks >= s.Blocks/2 }},
		"similar":  {func(Stats) float64 { return similar }, func(s Stats) bool { return s.HostBlocks > 0 }},
		"fast":     {func(Stats) float64 { return fast }, func(s Stats) bool { return s.HostBlocks == 0 }},
		"slow for a while": {
			func(s Stats) float64 { return map[bool]float64{true: slow, false: fast}[s.HostBlocks == 0] },
			func(s Stats) bool { return s.HostBlocks > 0 && s.HostBlocks < s.Blocks-10 },
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer PreferDevice(gputest.Device(t), 0)()
			workload.Load().PretendSpeedup(math.Inf(1))
			got, stats, err := compress(t, gpu.Choice{}, data, func(s Stats) { workload.Load().PretendSpeedup(c.speedup(s)) })
			if err != nil || !bytes.Equal(got, want) {
				t.Fatalf("the bytes differ from the host's (error %v)", err)
			}
			if !c.ok(stats) || len(stats.Devices) != 1 || stats.Fallback != nil {
				t.Errorf("stats %+v", stats)
			}
		})
	}
}

func TestAnUntrustedDeviceWritesNoWrongBlock(t *testing.T) {
	data := synth.Text(1, 30_000)
	want, d := onHost(t, data), gputest.Untrusted(t)
	named := gpu.Choice{Devices: []*gpu.Device{d}}
	if got, stats, err := compress(t, named, data, func(Stats) {}); err != nil || !bytes.Equal(got, want) || stats.HostBlocks > 0 {
		t.Fatalf("with no fault: %+v, %v", stats, err)
	}
	defer PreferDevice(d, 0)()
	// These faults come after the known answer, as one does that only long input shows.
	for stage := range device.Stages {
		undo := device.EngineFor(d, 0).PlantFault(stage)
		if got, _, err := compress(t, named, data, func(Stats) {}); !errors.Is(err, gpu.ErrDevice) || len(got) > 0 {
			t.Errorf("a fault in %v on the named device gave %d bytes and the error %v", stage, len(got), err)
		}
		if got, stats, err := compress(t, gpu.Choice{}, data, func(Stats) {}); err != nil || !bytes.Equal(got, want) || stats.Fallback == nil {
			t.Errorf("a fault in %v on the device that was picked gave %+v and the error %v", stage, stats, err)
		}
		undo()
	}
}

// The decoder that checks the blocks has the same CRC kernel, so it agrees with the wrong CRC.
func TestAMistakeThatTheEncoderSharesWithTheDecoderIsCaught(t *testing.T) {
	if !gputest.Full() {
		t.Skip("it builds the encoder and the decoder again, so it belongs to the full matrix")
	}
	const length = 30_000 // more than the known inputs have
	d := gputest.Untrusted(t, "return ~crc;", fmt.Sprintf("return ~crc ^ (end - begin == %d);", length))
	named := gpu.Choice{Devices: []*gpu.Device{d}}
	if _, _, err := compress(t, named, synth.Text(1, length-1), func(Stats) {}); err != nil {
		t.Fatal(err)
	}
	if got, _, err := compress(t, named, synth.Text(1, length), func(Stats) {}); !errors.Is(err, gpu.ErrDevice) || len(got) > 0 {
		t.Errorf("got %d bytes and the error %v", len(got), err)
	}
}

func TestAnUntrustedDeviceThatGivesAWrongAnswerIsNeverUsed(t *testing.T) {
	d := gputest.Untrusted(t)
	undo := device.EngineFor(d, 0).PlantFault(device.CRC)
	for range 2 {
		p := newPipeline(t.Context(), io.Discard, gpu.Choice{Devices: []*gpu.Device{d}})
		_, _ = p.Write([]byte("some input"))
		if err := p.Close(); !errors.Is(err, gpu.ErrDevice) || !strings.Contains(err.Error(), "known input") {
			t.Errorf("got the error %v", err)
		}
		undo()
	}
}
