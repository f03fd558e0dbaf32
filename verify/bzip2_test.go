package verify

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func textBlock(seed uint64) *synth.BlockSpec { return synth.FromData(synth.Text(seed, 700)) }

// twoStreams has five blocks of 700 bytes, with an empty stream between the third and the fourth.
func twoStreams() []byte {
	return synth.NewStream(9).Add(textBlock(0), textBlock(1), textBlock(2)).End().
		Begin(5).End().Begin(1).Add(textBlock(3), textBlock(4)).End().Bytes()
}

func onDevice(d *gpu.Device) bzip2.Option { return bzip2.WithDevices((*ocl.Device)(d)) }

func check(file []byte, opts ...bzip2.Option) (Bzip2Report, error) {
	return Bzip2(bytes.NewReader(file), nil, opts...)
}

func TestEveryRuleOfTheFormat(t *testing.T) {
	for _, c := range synth.Cases() {
		if c.Large && !gputest.Full() && (testing.Short() || len(c.Want) > 1<<20) {
			continue
		}
		option := bzip2.HostOnly()
		if gputest.Full() {
			option = onDevice(gputest.Device(t))
		}
		report, err := check(c.Data, option)
		ok := map[synth.Verdict]bool{
			synth.Good:      err == nil && report.InputBytes == int64(len(c.Data)),
			synth.Trailing:  err == bzip2.ErrTrailingData,
			synth.Truncated: err == io.ErrUnexpectedEOF,
			synth.NotBzip2:  errors.As(err, new(bzip2.StructuralError)),
			synth.Damaged:   errors.As(err, new(*bzip2.DamageError)),
		}[c.Verdict]
		if !ok || report.OutputBytes != int64(len(c.Want)) || report.Verified+report.CRCOnly != report.Blocks {
			t.Errorf("%s: want %v and %d bytes, got %+v, %v", c.Name, c.Verdict, len(c.Want), report, err)
		}
		if report.CRCOnly > 0 && !c.LeftToHost {
			t.Errorf("%s: dsnet did not judge %d ordinary blocks", c.Name, report.CRCOnly)
		}
	}
}

// FuzzNoFalseAlarm holds the framing and the use of dsnet against the host decoder, on any input.
func FuzzNoFalseAlarm(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		f.Add(synth.Mutate(r))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := check(file, bzip2.HostOnly(), bzip2.WithMaxOutput(10<<20)); errors.Is(err, ErrMismatch) {
			t.Error(err)
		}
	})
}

func TestEveryPrefixEndsAsForAReader(t *testing.T) {
	file := synth.NewStream(1).Add(synth.FromData([]byte("a"))).End().Begin(2).End().Raw("BZx").Bytes()
	for n := range len(file) + 1 {
		_, want := io.Copy(io.Discard, bzip2.NewReader(bytes.NewReader(file[:n]), bzip2.HostOnly()))
		if _, err := Bzip2(iotest.OneByteReader(bytes.NewReader(file[:n])), nil, bzip2.HostOnly()); err != want {
			t.Errorf("%d bytes: got %v, want %v", n, err, want)
		}
	}
}

func TestCountsOnADevice(t *testing.T) {
	file := synth.NewStream(9).Add(textBlock(1), synth.Randomised(synth.Text(2, 700)), textBlock(3)).End().Bytes()
	var steps []int64
	report, err := Bzip2(bytes.NewReader(file), func(r Bzip2Report) { steps = append(steps, r.OutputBytes) }, onDevice(gputest.Device(t)))
	want := Bzip2Report{
		Blocks: 3, Verified: 2, CRCOnly: 1, HostBlocks: 1,
		InputBytes: int64(len(file)), OutputBytes: 2100, ReferenceTime: report.ReferenceTime,
	}
	if err != nil || report != want || !slices.Equal(steps, []int64{700, 1400, 2100}) {
		t.Errorf("got %+v, %v, by way of %v", report, err, steps)
	}
}

func TestDamageIsNotBlamedOnTheDevice(t *testing.T) {
	bad := textBlock(2)
	bad.CRC++
	report, err := check(synth.NewStream(9).Add(textBlock(1), bad).End().Bytes(), onDevice(gputest.Device(t)))
	if damage, ok := errors.AsType[*bzip2.DamageError](err); !ok || damage.Block != 1 || report.Verified != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestNeverChecksTheHostUnasked(t *testing.T) {
	t.Setenv(gpu.EnvDevice, "")
	d, best := gputest.Device(t), gpu.Best
	t.Cleanup(func() { gpu.Best = best })

	gpu.Best = func() *gpu.Device { return nil }
	if report, err := check(twoStreams()); !errors.Is(err, ocl.ErrDevice) || report.Blocks > 0 {
		t.Errorf("with no GPU: %+v, %v", report, err)
	}
	gpu.Best = func() *gpu.Device { return d }
	if report, err := check(twoStreams()); err != nil || report.Verified != 5 || report.HostBlocks > 0 {
		t.Errorf("with a GPU: %+v, %v", report, err)
	}
}

func TestReaderOptions(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, c := range map[string]struct {
		option bzip2.Option
		blocks int64
		err    error
	}{
		"none":          {bzip2.Option{}, 5, bzip2.ErrTrailingData},
		"one thread":    {bzip2.WithConcurrency(1), 5, bzip2.ErrTrailingData},
		"any threads":   {bzip2.WithConcurrency(math.MaxInt), 5, bzip2.ErrTrailingData},
		"trailing data": {bzip2.IgnoreTrailingData(), 5, nil},
		"single stream": {bzip2.SingleStream(), 3, nil},
		"most output":   {bzip2.WithMaxOutput(1500), 2, bzip2.ErrMaxOutput},
		"cancelled":     {bzip2.WithContext(cancelled), 0, context.Canceled},
		"bad":           {bzip2.WithConcurrency(0), 0, bzip2.ErrOption},
	} {
		report, err := check(append(twoStreams(), "more"...), bzip2.HostOnly(), c.option)
		if !errors.Is(err, c.err) || report.Verified != c.blocks {
			t.Errorf("%s: %+v, %v", name, report, err)
		}
	}
}

func TestSourceErrorComesBackUnchanged(t *testing.T) {
	file := twoStreams()
	for _, n := range []int{0, len(file) / 2, len(file)} {
		src := io.MultiReader(bytes.NewReader(file[:n]), iotest.ErrReader(io.ErrClosedPipe))
		if _, err := Bzip2(src, nil, bzip2.HostOnly()); err != io.ErrClosedPipe {
			t.Errorf("after %d bytes: %v", n, err)
		}
	}
}

// A watchedSource repeats a stream, and notes the most memory that was live meanwhile.
type watchedSource struct {
	stream     strings.Reader
	text       string
	left, peak int
}

func (s *watchedSource) Read(p []byte) (int, error) {
	if s.stream.Len() == 0 && s.left > 0 {
		if s.left--; s.left%4 == 0 {
			s.peak = max(s.peak, liveBytes())
		}
		s.stream.Reset(s.text)
	}
	return s.stream.Read(p)
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 64 MB, which takes too long under the race detector")
	}
	padded := textBlock(1)
	padded.Padding = 2000 // much input for little work
	for name, stream := range map[string][]byte{
		"empty streams": synth.NewStream(9).End().Bytes(),
		"blocks":        synth.NewStream(9).Add(padded).End().Bytes(),
	} {
		src := &watchedSource{text: strings.Repeat(string(stream), 1<<20/len(stream)), left: 32}
		before := liveBytes()
		report, err := Bzip2(src, nil, bzip2.HostOnly(), bzip2.WithConcurrency(1))
		if grown := src.peak - before; err != nil || report.InputBytes < 30e6 || grown > 16<<20 {
			t.Errorf("%s: %d bytes more were live: %+v, %v", name, grown, report, err)
		}
	}
}

func TestPlainCRC(t *testing.T) {
	if got := plainCRC([]byte("123456789")); got != 0xfc891918 { // the check value of CRC-32/BZIP2
		t.Errorf("got %08x", got)
	}
}

// blocksOf lists a good file's blocks.
func blocksOf(t *testing.T, file []byte) (blocks []decode.Block) {
	t.Helper()
	config := decode.Defaults()
	config.Choice.Host = true
	p := decode.New(bytes.NewReader(file), config)
	defer p.Close()
	for {
		block, err := p.Peek(true)
		if err == io.EOF {
			return blocks
		} else if err != nil {
			t.Fatal(err)
		}
		block.Data = bytes.Clone(block.Data)
		blocks = append(blocks, block)
		p.Commit()
	}
}

func wrapped(file []byte, block decode.Block) []byte {
	return format.Wrap(file, int(block.At.Bit), int(block.End))
}
