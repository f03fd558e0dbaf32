package reference_test

import (
	"bytes"
	"compress/bzip2"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// forSamples checks a property on data of many kinds, from 1 to 8,192 bytes long. Each sample has a seed of its own.
func forSamples(t *testing.T, holds func(r *rand.Rand, data []byte) bool) {
	t.Helper()
	kinds := []func(seed uint64, n int) []byte{
		synth.Text, synth.DNA, synth.Random, synth.Runs,
		func(seed uint64, n int) []byte { return bytes.Repeat(synth.DNA(seed, 1+int(seed%7)), 1+n/8) },
		func(seed uint64, n int) []byte { return bytes.Repeat([]byte{byte(seed)}, n) },
	}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		data := kinds[int(seed)%len(kinds)](seed, 1+r.IntN(1<<r.IntN(14)))
		if !holds(r, data) {
			t.Fatalf("seed %d: the property does not hold for the %d bytes %.60q", seed, len(data), data)
		}
	}
}

func TestByteRunsComeBack(t *testing.T) {
	forSamples(t, func(_ *rand.Rand, data []byte) bool {
		text, used := reference.CollapseRuns(data, math.MaxInt)
		got, err := reference.ExpandRuns(text)
		return err == nil && used == len(data) && bytes.Equal(got, data)
	})
}

func TestByteRunsStopAtTheLimitWithoutPartingARunFromItsCount(t *testing.T) {
	forSamples(t, func(r *rand.Rand, data []byte) bool {
		limit := r.IntN(len(data))
		text, used := reference.CollapseRuns(data, limit)
		got, err := reference.ExpandRuns(text)
		full := used == len(data) || len(text)+format.RunThreshold+1 > limit
		return err == nil && len(text) <= limit && full && bytes.Equal(got, data[:used])
	})
}

func TestScrambleUndoesItself(t *testing.T) {
	const firstFlipped = 617
	forSamples(t, func(_ *rand.Rand, data []byte) bool {
		text := bytes.Clone(data)
		reference.Scramble(text)
		changed := !bytes.Equal(text, data)
		reference.Scramble(text)
		return changed == (len(data) > firstFlipped) && bytes.Equal(text, data)
	})
}

func TestBWTComesBack(t *testing.T) {
	forSamples(t, func(_ *rand.Rand, data []byte) bool {
		column, origin := reference.BWT(data)
		got := make([]byte, len(data))
		reference.InverseBWT(got, column, origin)
		return bytes.Equal(got, data)
	})
}

func TestBWTIsTheLastColumnOfTheSortedRotations(t *testing.T) {
	forSamples(t, func(_ *rand.Rand, data []byte) bool {
		twice := slices.Concat(data, data)
		var rows [][]byte
		for start := range data {
			rows = append(rows, twice[start:start+len(data)])
		}
		slices.SortFunc(rows, bytes.Compare)
		var wantColumn []byte
		for _, row := range rows {
			wantColumn = append(wantColumn, row[len(row)-1])
		}
		wantOrigin, _ := slices.BinarySearchFunc(rows, data, bytes.Compare)
		column, origin := reference.BWT(data)
		return origin == wantOrigin && bytes.Equal(column, wantColumn)
	})
}

func TestMTFComesBack(t *testing.T) {
	forSamples(t, func(_ *rand.Rand, data []byte) bool {
		alphabet := reference.Alphabet(data)
		fromAlphabet, fromAll := reference.MTFFrom(alphabet, data), reference.MTF(data)
		inRange := int(slices.Max(fromAlphabet)) < len(alphabet)
		reference.InverseMTFFrom(fromAlphabet, alphabet, fromAlphabet)
		reference.InverseMTF(fromAll, fromAll)
		return inRange && bytes.Equal(fromAlphabet, data) && bytes.Equal(fromAll, data)
	})
}

func TestInverseMTF(t *testing.T) {
	got := []byte{2, 0, 1, 255, 2}
	reference.InverseMTF(got, got)
	if !bytes.Equal(got, []byte{2, 2, 0, 255, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestZeroRunsComeBack(t *testing.T) {
	forSamples(t, func(_ *rand.Rand, data []byte) bool {
		indices := reference.MTF(data)
		got, err := reference.ExpandZeros(reference.CollapseZeros(indices))
		return err == nil && bytes.Equal(got, indices)
	})
}

func TestHeaderAndSymbolsComeBack(t *testing.T) {
	forSamples(t, func(r *rand.Rand, data []byte) bool {
		header, symbols := reference.EncodeColumn(data, r.IntN(len(data)))
		reference.FitTables(&header, symbols, format.MinTables+r.IntN(format.MaxTables-format.MinTables+1))
		header.CRC = r.Uint32()
		header.Randomised = r.IntN(2) == 0

		var w format.BitWriter
		start := r.IntN(8)
		w.WriteBits(0, start)
		header.WritePadded(&w, r.IntN(3))
		header.DataBit = w.Len()
		reference.WriteSymbols(&w, &header, symbols)

		var parsed format.Header
		if err := parsed.Parse(w.Bytes(), start); err != nil || !reflect.DeepEqual(parsed, header) {
			return false
		}
		got, end, err := reference.ReadSymbols(w.Bytes(), &parsed)
		return err == nil && end == w.Len() && slices.Equal(got, symbols)
	})
}

// Counts that double from symbol to symbol make the deepest tree, which has to be cut down to bzip2's longest code.
func TestFittedTablesAreCompleteAndShort(t *testing.T) {
	const longest = 17
	header := format.Header{Alphabet: reference.FirstBytes(40)}
	var symbols []uint16
	for symbol := range uint16(19) {
		symbols = append(symbols, slices.Repeat([]uint16{symbol}, 1<<symbol)...)
	}
	reference.FitTables(&header, symbols, 1)
	space := 0
	for _, length := range header.Lengths[0] {
		space += 1 << format.MaxCodeLength >> length
	}
	if space != 1<<format.MaxCodeLength || slices.Max(header.Lengths[0]) > longest {
		t.Errorf("got the lengths %v", header.Lengths[0])
	}
}

func TestBlockComesBackHereAndInTheStandardLibrary(t *testing.T) {
	forSamples(t, func(_ *rand.Rand, data []byte) bool {
		var w format.BitWriter
		w.BeginStream(1)
		crc := reference.WriteBlock(&w, data)
		end := w.Len()
		w.EndStream(crc)
		ours, err := reference.Trace(w.Bytes(), firstBlock)
		theirs, theirErr := io.ReadAll(bzip2.NewReader(bytes.NewReader(w.Bytes())))
		return err == nil && ours.End == end && bytes.Equal(ours.Output, data) && theirErr == nil && bytes.Equal(theirs, data)
	})
}

const firstBlock = 8 * format.StreamHeaderBytes

func TestTrace(t *testing.T) {
	// The rotations of "baaaa\x02" sort as \x02baaaa, a\x02baaa, aa\x02baa, aaa\x02ba, aaaa\x02b, baaaa\x02.
	file := synth.Blocks([]byte("baaaaaa"))
	s, err := reference.Trace(file, firstBlock)
	if err != nil {
		t.Fatal(err)
	}
	if string(s.Header.Alphabet) != "\x02ab" || s.Header.Origin != 5 || !slices.Equal(s.Symbols, []uint16{2, 0, 0, 3, 3}) ||
		string(s.Column) != "aaaab\x02" || string(s.Text) != "baaaa\x02" || string(s.Output) != "baaaaaa" ||
		s.CRC != s.Header.CRC || format.Bits(file, s.End, format.MagicBits) != format.EndMagic {
		t.Errorf("got %+v", s)
	}
}

func TestTraceKeepsFinishedStages(t *testing.T) {
	b := synth.FromData([]byte("banana"))
	b.Origin = 6
	s, err := reference.Trace(synth.NewStream(9).Add(b).End().Bytes(), firstBlock)
	if err == nil || !slices.Equal(s.Symbols, b.Symbols) || string(s.Column) != "nnbaaa" || s.Text != nil {
		t.Errorf("got %+v, %v", s, err)
	}
}
