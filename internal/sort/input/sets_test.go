package input

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/blocksort/blocksort/internal/sort/key"
)

const (
	setLen   = 3*setChunkLen + 7
	sentence = "the cat sat on the mat, and the rat sat on the cat. "
)

var testCorpus = fstest.MapFS{
	"dna":   {Data: []byte(">CAT, a name and no bases\n" + strings.Repeat("TTTTTTTTTTN\n", 20))},
	"text":  {Data: []byte(sentence + sentence[:contextLen])},
	"linux": {Data: bytes.Repeat([]byte(sentence), setLen/len(sentence)+2)},
}

func mustMake[K key.Key](t *testing.T, name string) []K {
	t.Helper()
	keys, err := MakeSet[K](Sets[slices.IndexFunc(Sets, func(s Set) bool { return s.Name == name })], setLen, testCorpus)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

// share returns the share of the keys for which a test holds.
func share(keys []uint64, holds func(i int, key uint64) bool) float64 {
	count := 0
	for i, key := range keys {
		if holds(i, key) {
			count++
		}
	}
	return float64(count) / float64(len(keys))
}

func TestSetsAreWhatTheirNamesSay(t *testing.T) {
	window := func(key uint64) string { return string(binary.BigEndian.AppendUint64(nil, key)) }
	times, prices, normal := mustMake[uint64](t, "times"), mustMake[float64](t, "prices"), mustMake[float64](t, "normal")
	morton, twice := slices.Sorted(slices.Values(mustMake[uint64](t, "morton"))), sentence+sentence
	for _, c := range []struct {
		set, property string
		want          float64
		holds         func(i int, key uint64) bool
	}{
		{"kmers", "have no error, and are the complement of all Ts", math.Pow(0.995, 31), func(_ int, k uint64) bool { return k == 0 }},
		{"text", "start with five bytes of the file", 1, func(_ int, k uint64) bool { return strings.Contains(twice, window(k)[:5]) }},
		{"source", "are the file's", 1, func(i int, k uint64) bool { return window(k) == twice[i%len(sentence):][:8] }},
		{"times", "follow within ten minutes", 31.0 / 32, func(i int, k uint64) bool { return i > 0 && k-times[i-1] < 600e9 }},
		{"prices", "are whole cents up to 20", 0.5, func(i int, _ uint64) bool { return prices[i] == math.Round(min(prices[i], 20)*100)/100 }},
		{"normal", "lie within one deviation", 0.68, func(i int, _ uint64) bool { return math.Abs(normal[i]) < 1 }},
		{"morton", "have a close neighbour", 0.55, func(i int, _ uint64) bool { return i > 0 && bits.Len64(morton[i]^morton[i-1]) <= 45 }},
		{"edges", "join two of 2^24 vertices", 1, func(_ int, k uint64) bool { return k&0xff000000_ff000000 == 0 }},
		{"ids", "are the commonest", 1.0 / 26, func(_ int, k uint64) bool { return k == scramble(1) }},
	} {
		keys := mustMake[uint64](t, c.set)
		if got := share(keys, c.holds); math.Abs(got-c.want) > 0.2*min(c.want, 1-c.want)+0.001 {
			t.Errorf("%s: %.3f of the keys %s, want %.3f", c.set, got, c.property, c.want)
		}
		if !slices.Equal(keys, mustMake[uint64](t, c.set)) {
			t.Errorf("%s differs from one call to the next", c.set)
		}
	}
	if !slices.ContainsFunc(mustMake[uint64](t, "text"), func(k uint64) bool { return !strings.Contains(twice, window(k)) }) {
		t.Error("text: every key is in the file, so the text has only been repeated")
	}
}

func TestEveryTypeOfASetSortsAlike(t *testing.T) {
	floats, signed, narrow := mustMake[float64](t, "normal"), mustMake[int64](t, "normal"), mustMake[float32](t, "normal")
	for i := 1; i < setLen; i++ {
		if cmp.Compare(floats[i-1], floats[i]) != cmp.Compare(signed[i-1], signed[i]) || narrow[i] != float32(floats[i]) {
			t.Fatalf("key %d is %v, %v and %v", i, floats[i], signed[i], narrow[i])
		}
	}
}

func TestSetsThatCannotBeMade(t *testing.T) {
	errorOf := func(_ any, err error) error { return err }
	kmers, text, source := Sets[0], Sets[1], Sets[2]
	empty := fstest.MapFS{"dna": {}, "text": {}}
	for want, err := range map[string]error{
		"no keys of the type uint32":  errorOf(MakeSet[uint32](kmers, 1, testCorpus)),
		"no keys of the type float64": errorOf(MakeSet[float64](kmers, 1, testCorpus)),
		"a corpus with the file dna":  errorOf(MakeSet[uint64](kmers, 1, nil)),
		"has 0 bases":                 errorOf(MakeSet[uint64](kmers, 1, empty)),
		"has 0 bytes":                 errorOf(MakeSet[uint64](text, 1, empty)),
		"open linux":                  errorOf(MakeSet[uint64](source, 1, empty)),
		"and not for 1000000":         errorOf(MakeSet[uint64](source, 1_000_000, testCorpus)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
