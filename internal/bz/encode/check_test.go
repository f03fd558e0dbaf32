package encode

import (
	"slices"
	"testing"

	decoding "github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// threeBlocks returns a result as a device would give it.
func threeBlocks() *result {
	all := new(result)
	var bits format.BitWriter
	bits.WriteBits(0, 3)
	for seed := range uint64(3) {
		cutter := host.NewCutter(1, 0)
		cutter.Add(synth.Text(seed, 1000))
		one := encodeBlock(takeBlock(cutter))
		one.blocks[0].Start = bits.Len()
		bits.CopyBits(one.data, 0, one.blocks[0].Bits)
		all.blocks, all.data = append(all.blocks, one.blocks[0]), bits.Bytes()
	}
	return all
}

// The host would pass any good block that the device did not, so only this test shows that the device passes them.
func TestBothCheckersPassBlocksUpToAWrongOne(t *testing.T) {
	engine := decoding.EngineFor(gputest.Device(t), 0)
	for name, spoil := range map[string]func(data []byte, last *device.Block){
		"nothing":      nil,
		"magic number": func(data []byte, last *device.Block) { data[last.Start/8+1] ^= 1 },
		"symbols":      func(data []byte, _ *device.Block) { data[len(data)-20] ^= 1 },
		"size":         func(_ []byte, last *device.Block) { last.Size++ },
		"CRC":          func(_ []byte, last *device.Block) { last.CRC++ },
		"end":          func(_ []byte, last *device.Block) { last.Bits-- },
	} {
		r, wrong := threeBlocks(), 0
		if spoil != nil {
			spoil(r.data, &r.blocks[2])
			wrong = 1
		}
		c := &check{left: slices.Clone(r.blocks), deviceTask: &deviceTask{
			dispatcher: &dispatcher{ctx: t.Context(), level: 1}, task: &task{Work: work{result: r}},
		}}
		if checkOnDevice(engine, []*check{c}); len(c.left) != wrong || c.fault != nil {
			t.Errorf("with a wrong %s, the device left %d blocks, and gave %v", name, len(c.left), c.fault)
		}
		if err := checkOnHost(r, r.blocks[2], 0, 1); (err != nil) != (wrong > 0) {
			t.Errorf("with a wrong %s, the host gave %v", name, err)
		}
	}
}

func TestAnUntrustedDevicesCRCsMustBeThoseOfTheInput(t *testing.T) {
	text := slices.Concat(synth.Text(0, 1000), synth.Text(1, 1000), synth.Text(2, 1000), []byte("left for the next span"))
	for mistake, want := range map[uint32]error{0: nil, 1: errOtherInput} {
		blocks := threeBlocks().blocks
		blocks[1].CRC ^= mistake
		done := &deviceTask{
			task: &task{Work: work{result: &result{by: gputest.Untrusted(t)}}}, span: device.Span{Blocks: blocks}, uploaded: true,
			inputCRC: crcOfStart(slices.Collect(slices.Chunk(text, 7)), 3000),
		}
		if done.noteResult(nil); done.fault != want {
			t.Errorf("with a CRC that is off by %d, the fault is %v", mistake, done.fault)
		}
	}
}
