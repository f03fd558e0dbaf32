package key

import (
	"cmp"
	"math"
	"testing"

	"pgregory.net/rapid"
)

type celsius float32

func TestMapKeepsTheOrder(t *testing.T) {
	t.Run("uint8", keepsOrder[uint8, uint8])
	t.Run("int16", keepsOrder[int16, uint16])
	t.Run("int32", keepsOrder[int32, uint32])
	t.Run("int64", keepsOrder[int64, uint64])
	t.Run("named float32", keepsOrder[celsius, uint32])
	t.Run("float64", keepsOrder[float64, uint64])
}

func classOf[K Key](k K) string {
	switch {
	case k < 0:
		return "negative"
	case k == 0:
		return "zero"
	case k > 0:
		return "positive"
	}
	return "NaN"
}

func keepsOrder[K Key, C Code](t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := OrderOf[K](rapid.Bool().Draw(t, "descending"))
		m, sign := MapOf[C](order), uint64(1)<<(8*order.Size-1)
		infinity := sign - 1<<order.MantissaBits()
		patterns := []uint64{0, 1, sign - 1, sign, sign + 1, math.MaxUint64, infinity, infinity + 1, sign | infinity, sign | infinity + 1}
		patterns = append(patterns, rapid.SliceOfN(rapid.Uint64(), 5, 5).Draw(t, "bits")...)
		keys := make([]K, len(patterns))
		bits := Bits[C](keys)
		for i, pattern := range patterns {
			bits[i] = C(pattern)
		}
		for i, a := range bits {
			if back := m.Decode(m.Encode(a)); back != a {
				t.Fatalf("%#x comes back as %#x", a, back)
			}
			for j, b := range bits {
				want := cmp.Compare(keys[i], keys[j])
				if order.Descending {
					want = -want
				}
				classA, classB := m.ClassStarts().Class(m.Encode(a)), m.ClassStarts().Class(m.Encode(b))
				sameClass := classOf(keys[i]) == classOf(keys[j])
				if order.Float && (sameClass != (classA == classB) || want < 0 && classA > classB) {
					t.Fatalf("%v is of class %d, and %v of class %d", keys[i], classA, keys[j], classB)
				}
				byCanonical, byCode := cmp.Compare(m.Canonical(m.Encode(a)), m.Canonical(m.Encode(b))), cmp.Compare(m.Encode(a), m.Encode(b))
				if byCanonical != want || want != 0 && byCode != want {
					t.Fatalf("%v against %v: canonical codes say %d and codes %d, want %d", keys[i], keys[j], byCanonical, byCode, want)
				}
			}
		}
	})
}
