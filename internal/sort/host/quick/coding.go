package quick

import (
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// A Coding replaces the bits of keys by Integers that sort the same way, and back. Those are the codes of package key with
// the top bit inverted, since vector instructions compare signed integers. So the quicksort orders even NaNs and zeros as
// the radix sort does.
//
// A key's code is (key + nans) ^ flip, after the bits of `magnitude` have been inverted in a negative key.
type Coding[K Integer] struct{ magnitude, nans, flip K }

// CodingOf returns the Coding of an order whose keys are as wide as K.
func CodingOf[K Integer](o key.Order) Coding[K] {
	if o.Float {
		return Coding[K]{^leastOf[K](), 1<<o.MantissaBits() - 1, K(o.Flip())}
	}
	return Coding[K]{flip: K(o.Flip()) ^ leastOf[K]()}
}

// Encode replaces keys by their codes.
func (c Coding[K]) Encode(w *workers.Team, keys []K) {
	c.recode(w, keys, loopsOf[K]().encode, encodeGo)
}

// Decode undoes Encode.
func (c Coding[K]) Decode(w *workers.Team, codes []K) {
	c.recode(w, codes, loopsOf[K]().decode, decodeGo)
}

func (c Coding[K]) recode(w *workers.Team, keys []K, vectors, rest recodeFunc[K]) {
	if c == (Coding[K]{}) {
		return
	}
	lanes, chunks := loopsOf[K]().lanes, cut(keys, chunkLen(w, len(keys)))
	w.Each(len(chunks), len(keys), func(i int) {
		chunk := chunks[i]
		vectors(chunk, c.magnitude, c.nans, c.flip)
		rest(chunk[len(chunk)-len(chunk)%lanes:], c.magnitude, c.nans, c.flip)
	})
}
