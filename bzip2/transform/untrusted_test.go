package transform_test

import (
	"errors"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/bzip2/transform"
	"github.com/blocksort/blocksort/internal/bz/decode"
	decoding "github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/encode"
	encoding "github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func TestAnUntrustedDeviceGivesNoWrongTransform(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("it launches no kernel that the other tests do not")
	}
	d, texts := gputest.Untrusted(t), [][]byte{synth.Text(1, 1000)}
	column, origin := reference.BWT(texts[0])
	columns, named, got := [][]byte{column}, bzip2.WithDevices((*ocl.Device)(d)), like(texts)
	forward := func(opts ...bzip2.Option) error {
		_, err := transform.BWT(got, texts, opts...)
		return err
	}
	inverse := func(opts ...bzip2.Option) error { return transform.InverseBWT(got, columns, []int{origin}, opts...) }
	check(t, forward(named), got, columns)
	check(t, inverse(named), got, texts)

	defer decode.PreferDevice(d)()
	defer encode.PreferDevice(d, 0)()
	defer encoding.EngineFor(d, 0).PlantFault(encoding.BWT)()
	defer decoding.EngineFor(d, 0).PlantFault(decoding.Walk)()
	if forward, inverse := forward(named), inverse(named); !errors.Is(forward, ocl.ErrDevice) || !errors.Is(inverse, ocl.ErrDevice) {
		t.Errorf("a faulty device gave the errors %v and %v", forward, inverse)
	}
	check(t, forward(), got, columns)
	check(t, inverse(), got, texts)
}
