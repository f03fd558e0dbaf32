package entropy

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// An expectation is a last column, with what package reference makes of it. Any bytes will do as a column.
type expectation struct {
	name    string
	column  []byte
	header  format.Header
	symbols []uint16
	bits    format.BitWriter
}

func expect(name string, column []byte) *expectation {
	e := &expectation{name: name, column: column}
	e.header, e.symbols = reference.EncodeColumn(column, len(column)*2/3)
	e.header.CRC = format.UpdateCRC(0, column)
	e.header.Write(&e.bits)
	reference.WriteSymbols(&e.bits, &e.header, e.symbols)
	return e
}

// A rig is a batch on the device under test. Its buffers start out full of garbage.
type rig struct {
	Batch
	blocks []*expectation
}

func newRig(t testing.TB, blocks []*expectation) *rig {
	t.Helper()
	r := &rig{blocks: blocks}
	var origins, crcs []uint32
	for _, b := range blocks {
		r.Lengths = append(r.Lengths, uint32(len(b.column)))
		origins, crcs = append(origins, uint32(b.header.Origin)), append(crcs, b.header.CRC)
	}
	r.Stride = gpu.DivideUp(int(slices.Max(r.Lengths)), columnChunk) * columnChunk
	d, count := gputest.Device(t), int64(len(blocks))
	sizes := append([]int64{count * int64(r.Stride), count * wordBytes, count * wordBytes}, ScratchSizes(len(blocks), r.Stride)...)
	buffers, err := d.Account(0).Alloc(t.Context(), sizes...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(buffers.Release)
	r.Columns, r.Origins, r.CRCs, r.Scratch = buffers[0], buffers[1], buffers[2], buffers[3:]

	q := d.Queue()
	for i, buffer := range buffers {
		q.Fill(buffer, 0, sizes[i], 0xA5C3E17B)
	}
	for i, b := range blocks {
		q.Write(r.Columns, int64(i*r.Stride), b.column)
	}
	q.Write(r.Origins, 0, gpu.Bytes(origins))
	q.Write(r.CRCs, 0, gpu.Bytes(crcs))
	if err := q.Close(); err != nil {
		t.Fatal(err)
	}
	return r
}

// encode leaves the blocks in the first scratch buffer, with gap(i) bits before block i.
func (r *rig) encode(t testing.TB, gap func(i int) int) (starts []int64, bits []int) {
	t.Helper()
	q := r.Columns.Device().Queue()
	m, err := Measure(q, r.Batch)
	if err == nil {
		end := 0
		for i, size := range m.Bits {
			starts = append(starts, int64(end+gap(i)))
			end += gap(i) + size
		}
		m.Pack(q, r.Scratch[0], starts)
	}
	if err := errors.Join(err, q.Close()); err != nil {
		t.Fatal(err)
	}
	return starts, m.Bits
}

func download[T any](t testing.TB, buffer *gpu.Buffer, first, count int) []T {
	t.Helper()
	values := make([]T, count)
	if err := buffer.Download(t.Context(), gpu.Bytes(values), int64(first)*int64(gpu.SizeOf[T]())); err != nil {
		t.Fatal(err)
	}
	return values
}

// check compares the output of encode with the reference's. For a wrong block it names the first stage that differs.
func (r *rig) check(t testing.TB, starts []int64, bits []int) {
	t.Helper()
	last := len(starts) - 1
	output := download[byte](t, r.Scratch[0], 0, gpu.DivideUp(int(starts[last])+bits[last], 32)*wordBytes)
	var whole format.BitWriter
	for i, want := range r.blocks {
		symbols := download[uint16](t, nameScratch(r.Scratch).symbols, i*symbolRoom(r.Stride), len(want.symbols)+1)
		var header format.Header
		headerErr := header.Parse(output, int(starts[i]))
		switch {
		case !slices.Equal(symbols, append(slices.Clip(want.symbols), want.header.EndOfBlock())):
			t.Fatalf("%s: the symbols differ", want.name)
		case headerErr != nil:
			t.Fatalf("%s: the header: %v", want.name, headerErr)
		case !bytes.Equal(header.Alphabet, want.header.Alphabet):
			t.Fatalf("%s: the alphabet is %v, want %v", want.name, header.Alphabet, want.header.Alphabet)
		case !bytes.Equal(header.Selectors, want.header.Selectors):
			t.Fatalf("%s: the selectors differ", want.name)
		case !slices.EqualFunc(header.Lengths, want.header.Lengths, bytes.Equal):
			t.Fatalf("%s: the code lengths are %v, want %v", want.name, header.Lengths, want.header.Lengths)
		case bits[i] != want.bits.Len():
			t.Fatalf("%s: %d bits, want %d", want.name, bits[i], want.bits.Len())
		}
		whole.WriteBits(0, int(starts[i])-whole.Len())
		whole.CopyBits(want.bits.Bytes(), 0, bits[i])
	}
	whole.WriteBits(0, 8*len(output)-whole.Len())
	if !bytes.Equal(output, whole.Bytes()) {
		t.Fatal("the packed bits differ")
	}
}

// checkBlocks encodes the blocks as one batch. Most touch the block before them, and some leave a gap.
func checkBlocks(t *testing.T, blocks ...*expectation) {
	t.Helper()
	r := newRig(t, blocks)
	starts, bits := r.encode(t, func(i int) int { return []int{0, 0, 1, 0, 45}[i%5] })
	r.check(t, starts, bits)
}

func columnOf(text []byte) []byte {
	column, _ := reference.BWT(text)
	return column
}

// withoutRuns returns a column whose every byte makes one symbol.
func withoutRuns(length int) []byte {
	column := synth.Random(uint64(length), length)
	for i := range column {
		column[i] = column[i]%16<<1 | byte(1-i%2)
	}
	return column
}

// withIndices returns a column whose move-to-front indices are those given.
func withIndices(indices []byte) []byte {
	column := make([]byte, len(indices))
	reference.InverseMTF(column, indices)
	return column
}

func TestCompilesForGPUs(t *testing.T) {
	gputest.CompileForGPUs(t, func(gpu.Traits) []gpu.Source { return []gpu.Source{Source()} })
}

func TestKindsOfData(t *testing.T) {
	length := 70_000
	if gputest.Simulated() {
		length = 900
	}
	checkBlocks(t,
		expect("text", columnOf(synth.Text(1, length))),
		expect("DNA", columnOf(synth.DNA(2, length))),
		expect("random", synth.Random(3, length)),
		expect("runs", synth.Runs(4, length)),
		expect("always the last in the list", bytes.Repeat(reference.FirstBytes(256), length/256)),
	)
}

// A block's first run is all zeros if its value is the least, which may give it one more digit.
func TestTheFirstRun(t *testing.T) {
	var blocks []*expectation
	lengths := []int{1, 3}
	if !gputest.Simulated() {
		lengths = append(lengths, 2, 4, 7, 8, columnChunk-1, columnChunk, columnChunk+1, 2*columnChunk-1, 3*columnChunk)
	}
	for _, length := range lengths {
		for _, rest := range []string{"", "a", "z"} {
			blocks = append(blocks, expect(fmt.Sprintf("%d and %q", length, rest), append(bytes.Repeat([]byte("m"), length), rest...)))
		}
	}
	checkBlocks(t, blocks...)
}

func TestRunsAcrossChunks(t *testing.T) {
	var blocks []*expectation
	ends := []int{columnChunk + 1}
	if !gputest.Simulated() {
		ends = append(ends, columnChunk-1, columnChunk, 3*columnChunk, 3*columnChunk+33)
	}
	for _, end := range ends {
		column := slices.Concat([]byte("dacb"), bytes.Repeat([]byte("e"), end-4))
		blocks = append(blocks, expect(fmt.Sprint("to the end at ", end), column),
			expect(fmt.Sprint("up to ", end), slices.Concat(column, []byte("afdbeec"))))
	}
	checkBlocks(t, blocks...)
}

func TestAlphabetsThatSpellAMagicNumber(t *testing.T) {
	var spelt format.BitWriter
	spelt.WriteBits(format.BlockMagic, format.MagicBits)
	// Here the magic number starts in the row that says which others are in use.
	var fromFirstRow []byte
	rows := 0
	for row := range format.MapWidth {
		if format.Bits(spelt.Bytes(), row, 1) == 0 {
			continue
		}
		rows++
		for column := range format.MapWidth {
			if rows > 2 || format.Bits(spelt.Bytes(), rows*format.MapWidth+column, 1) == 1 {
				fromFirstRow = append(fromFirstRow, byte(row*format.MapWidth+column))
			}
		}
	}
	twice := slices.DeleteFunc(synth.SpellingMagic(5), func(b byte) bool { return !slices.Contains(synth.SpellingMagic(208), b) })
	blocks := []*expectation{expect("from the first row", fromFirstRow), expect("twice", twice)}
	for first := 0; first < 3*format.MapWidth && !gputest.Simulated(); first++ {
		blocks = append(blocks, expect(fmt.Sprint("from ", first), synth.SpellingMagic(first)))
	}
	for _, b := range blocks {
		if len(b.header.Alphabet) == len(b.column) {
			t.Fatalf("%s: the alphabet spells no magic number", b.name)
		}
	}
	checkBlocks(t, blocks...)
}

// These numbers of symbols lie on both sides of each step in the number of groups, tables, paths and sections.
func TestNumbersOfSymbols(t *testing.T) {
	steps := []int{format.GroupSize}
	if !gputest.Simulated() || gputest.Full() {
		steps = append(steps, reference.PathGroups*format.GroupSize, columnChunk, sectionSymbols)
		steps = append(steps, reference.SymbolsForExtraTable[:]...)
	}
	var blocks []*expectation
	for _, step := range steps {
		for length := step - 2; length <= step; length++ {
			blocks = append(blocks, expect(fmt.Sprint(length, " symbols"), withoutRuns(length)))
		}
	}
	checkBlocks(t, blocks...)
}

// Counts that grow as fast as Fibonacci's numbers make the deepest trees, so the floor on weights must rise.
func TestCodesThatWouldBeTooLong(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("so many symbols take too long under Oclgrind")
	}
	var indices []byte
	for index, count, next := byte(24), 1, 2; index > 0; index, count, next = index-1, next, count+next {
		indices = append(indices, bytes.Repeat([]byte{index}, count)...)
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(indices), func(i, j int) { indices[i], indices[j] = indices[j], indices[i] })
	deep := expect("deep", append(withIndices(indices), reference.FirstBytes(256)...))
	if longest := slices.Max(slices.Concat(deep.header.Lengths...)); longest < reference.LongestCode-1 {
		t.Fatalf("the longest code has only %d bits", longest)
	}
	checkBlocks(t, deep)
}

func TestTheLongestBlocks(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("so many symbols take too long under Oclgrind")
	}
	checkBlocks(t,
		expect("the most symbols", withoutRuns(format.MaxLength)),
		expect("one byte", []byte{255}),
		expect("one run", make([]byte, format.MaxLength)),
	)
}

// randomColumn joins stretches that differ in how large their indices are and in how long their runs are.
func randomColumn(r *rand.Rand, length int) []byte {
	indices := make([]byte, 0, length)
	widest := 1 + r.IntN(8)
	for len(indices) < length {
		width, zeros := r.IntN(widest+1), r.Float64()
		for range min(1+r.IntN(1<<r.IntN(12)), length-len(indices)) {
			var index byte
			if r.Float64() >= zeros {
				index = byte(r.IntN(1 << r.IntN(width+1)))
			}
			indices = append(indices, index)
		}
	}
	return withIndices(indices)
}

func TestRandomColumns(t *testing.T) {
	count, lengthBits := 100, 16
	switch {
	case gputest.Simulated():
		count, lengthBits = 3, 11
	case gputest.Full():
		count, lengthBits = 300, 19
	}
	var blocks []*expectation
	for seed := range uint64(count) {
		r := rand.New(rand.NewPCG(seed, 0))
		blocks = append(blocks, expect(fmt.Sprint("seed ", seed), randomColumn(r, 1+r.IntN(1<<(lengthBits-r.IntN(6))))))
	}
	checkBlocks(t, blocks...)
}

func TestAnImpossibleSizeIsAFault(t *testing.T) {
	r := newRig(t, []*expectation{expect("short", []byte("abc"))})
	for _, bits := range []int{0, 8*MostBytes(3) + 1} {
		q := r.Columns.Device().Queue()
		m := Measured{batch: r.Batch, scratch: nameScratch(r.Scratch), extents: []blockExtent{{length: 3, bits: uint32(bits)}}}
		q.Write(m.scratch.extents, 0, gpu.Bytes(m.extents))
		if err := m.readBits(q); !errors.Is(err, gpu.ErrDevice) {
			t.Errorf("%d bits: got the error %v", bits, err)
		}
		_ = q.Close() // it has the same error
	}
}

func TestTheFirstScratchBufferHoldsAnyOutput(t *testing.T) {
	for stride := columnChunk; stride < format.MaxLength+columnChunk; stride += columnChunk {
		if room, need := ScratchSizes(1, stride)[0], MostBytes(stride)+wordBytes; room < int64(need) {
			t.Errorf("stride %d: %d bytes for an output of %d", stride, room, need)
		}
	}
}
