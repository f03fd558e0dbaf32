package quick

// loops are the quicksort's inner loops, in one instruction set.
type loops[K Integer] struct {
	lanes  int // how many keys a vector holds
	fewLen int // the most keys that sortFew takes

	// partition moves the keys that are below the pivot to the front, and counts them. It takes at least fewLen keys.
	partition func(keys []K, pivot K) (lows int)
	// sortFew takes from `lanes` to fewLen keys.
	sortFew func(keys []K)
	// encode and decode take the whole vectors of keys, and leave the rest.
	encode, decode recodeFunc[K]
}

// A recodeFunc applies the Coding that has these fields.
type recodeFunc[K Integer] func(keys []K, magnitude, nans, flip K)

// A form is the loops of one instruction set.
type form struct {
	name  string
	for32 loops[int32]
	for64 loops[int64]
}

var (
	// forms lists those that this processor can run, the fastest first.
	forms = append(vectorForms(), form{"Go", plainLoops[int32](), plainLoops[int64]()})
	// inUse is changed only by Forms.
	inUse = &forms[0]
)

// Vectorized reports whether the loops use vector instructions. Without them, a radix sort is faster for most keys.
func Vectorized() bool { return inUse.for64.lanes > 1 }

// Forms is for tests and benchmarks. It yields the name of each form of the loops that this processor can run, which all
// code uses meanwhile.
func Forms(yield func(string) bool) {
	defer func(before *form) { inUse = before }(inUse)
	for i := range forms {
		inUse = &forms[i]
		if !yield(inUse.name) {
			return
		}
	}
}

func loopsOf[K Integer]() *loops[K] {
	if l, ok := any(&inUse.for32).(*loops[K]); ok {
		return l
	}
	return any(&inUse.for64).(*loops[K])
}

func plainLoops[K Integer]() loops[K] {
	return loops[K]{1, leastSample, partitionGo[K], insertionSort[K], encodeGo[K], decodeGo[K]}
}

// partitionGo is Lomuto's partition, in a form that has no branch to mispredict.
func partitionGo[K Integer](keys []K, pivot K) (lows int) {
	for i, key := range keys {
		keys[i], keys[lows] = keys[lows], key
		var isLow int
		if key < pivot {
			isLow = 1
		}
		lows += isLow
	}
	return lows
}

func insertionSort[K Integer](keys []K) {
	for next := 1; next < len(keys); next++ {
		key, at := keys[next], next
		for ; at > 0 && keys[at-1] > key; at-- {
			keys[at] = keys[at-1]
		}
		keys[at] = key
	}
}

func encodeGo[K Integer](keys []K, magnitude, nans, flip K) {
	for i, key := range keys {
		key = invertIfNegative(key, magnitude)
		keys[i] = (key + nans) ^ flip
	}
}

func decodeGo[K Integer](keys []K, magnitude, nans, flip K) {
	for i, code := range keys {
		code = (code ^ flip) - nans
		keys[i] = invertIfNegative(code, magnitude)
	}
}

func invertIfNegative[K Integer](key, bits K) K { return key ^ K(int64(key)>>63)&bits }
