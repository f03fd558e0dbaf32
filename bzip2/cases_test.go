package bzip2_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os/exec"
	"sync"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func checkCases(t *testing.T, read func(*bzip2.Reader) ([]byte, error), where ...bzip2.Option) {
	for _, c := range synth.Cases() {
		if c.Large && testing.Short() {
			continue
		}
		r := bzip2.NewReader(bytes.NewReader(c.Data), where...)
		got, err := read(r)
		if verdictOf(err) != c.Verdict || !bytes.Equal(got, c.Want) {
			t.Errorf("%s: got %d bytes and error %v; want %d and %v", c.Name, len(got), err, len(c.Want), c.Verdict)
		}
		if stats := r.Stats(); stats.HostBlocks > 0 && !c.LeftToHost && t.Name() == "TestCases/device" {
			t.Errorf("%s: the device left %d blocks to the host", c.Name, stats.HostBlocks)
		}
	}
}

func TestCases(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		checkCases(t, func(r *bzip2.Reader) ([]byte, error) { return io.ReadAll(r) }, where...)
	})
}

func TestCasesAsBatches(t *testing.T) {
	checkCases(t, func(r *bzip2.Reader) ([]byte, error) { return readBatches(t, r) }, onDevice(gputest.Device(t)))
}

// agreeOnDeviceAndHost returns what both made of the file.
func agreeOnDeviceAndHost(t *testing.T, file []byte, device bzip2.Option) ([]byte, error) {
	want, wantErr := io.ReadAll(bzip2.NewReader(bytes.NewReader(file), bzip2.HostOnly()))
	got, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(file), device))
	if !bytes.Equal(got, want) || verdictOf(err) < 0 || verdictOf(err) != verdictOf(wantErr) ||
		err != nil && err.Error() != wantErr.Error() {
		t.Errorf("the device gives %d bytes and %v, the host %d and %v, for %x", len(got), err, len(want), wantErr, file)
	}
	return want, wantErr
}

func mutant(seed uint64) []byte { return synth.Mutate(rand.New(rand.NewPCG(seed, 0))) }

// TestManyDamagedStreamsAtOnce has many Readers share the device's batches.
func TestManyDamagedStreamsAtOnce(t *testing.T) {
	device := onDevice(gputest.Device(t))
	readers, each := 20, 10
	if gputest.Runtime() == "gpu" {
		readers, each = 500, 200
	}
	var running sync.WaitGroup
	for reader := range readers {
		running.Go(func() {
			for i := 0; i < each && !t.Failed(); i++ {
				_, _ = agreeOnDeviceAndHost(t, damaged(uint64(reader*each+i)), device)
			}
		})
	}
	running.Wait()
	mustGive(t, threeBlocks().open(device), threeBlocks().plain)
}

// damaged returns a mutant that is not good.
func damaged(seed uint64) []byte {
	for ; ; seed += 1 << 32 {
		file := mutant(seed)
		if _, err := bzip2.NewReader(bytes.NewReader(file), bzip2.HostOnly()).Check(); err != nil {
			return file
		}
	}
}

// FuzzAgainstBzip2 holds the device, the host and the bzip2 program against each other. The seed picks a stream that
// is mutated at the level of the format, with its CRCs mended, and the other bytes flip bits in that.
func FuzzAgainstBzip2(f *testing.F) {
	device := onDevice(gputest.Device(f))
	for seed := range uint64(40) {
		f.Add(seed, []byte{})
	}
	f.Add(uint64(1), []byte{0, 200})
	f.Fuzz(func(t *testing.T, seed uint64, flips []byte) {
		file := mutant(seed)
		if len(flips) == 2 && len(file) > 0 { // other lengths leave the mended CRCs alone
			bit := (int(flips[0])<<8 | int(flips[1])) % (len(file) * 8)
			file[bit/8] ^= 1 << (bit % 8)
		}
		got, err := agreeOnDeviceAndHost(t, file, device)
		program := exec.CommandContext(t.Context(), "bzip2", "-dc")
		program.Stdin = bytes.NewReader(file)
		want, programErr := program.Output()
		if program.ProcessState == nil {
			t.Fatal(programErr)
		}
		accepted := verdictOf(err) == synth.Good || verdictOf(err) == synth.Trailing
		if t.Context().Err() == nil && (accepted != (programErr == nil) || accepted && !bytes.Equal(got, want)) {
			t.Errorf("we give %d bytes and %v, bzip2 %d and %v, for %x", len(got), err, len(want), programErr, file)
		}
	})
}
