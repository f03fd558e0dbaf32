// The bitonic sorting network, in the form in which every comparator puts the lesser entry at the lower
// position. A comparator that reaches past the end of the data can then be skipped, so any length sorts in
// place.
//
// Phase p merges sorted runs of 2^(p-1) entries in pairs, in p steps. Its first step is mirrored: within each
// 2^p entries it compares the first with the last, the second with the last but one, and so on. The other
// steps compare positions that differ only in bit p - 2, then in bit p - 3, and so on down to bit 0.
//
// A work-item loads a window of 2^BITONIC_DEGREE entries into registers, and makes up to BITONIC_DEGREE
// consecutive steps on them before it stores them again. A window is the positions that those steps compare
// with each other: they differ in the BITONIC_DEGREE bits from `low_bit` up.
//
// Needs: BITONIC_DEGREE

#include "sorting/entry.cl"

#define BITONIC_WINDOW (1 << BITONIC_DEGREE)
#define BITONIC_HALF_WINDOW (BITONIC_WINDOW / 2)

// Each half of a window is BITONIC_HALF_WINDOW positions that are 2^low_bit apart.
typedef struct {
    ulong lower, upper; // the first position of each half
    uint low_bit;
} BitonicWindow;

// Returns window `number`. Its first position is that number with BITONIC_DEGREE zeros inserted at `low_bit`.
// If the first step is mirrored, the upper half has the bits below `low_bit` inverted.
INLINE BitonicWindow bitonic_window(ulong number, uint low_bit, bool mirrored) {
    ulong below = (1ul << low_bit) - 1, lower = (number & ~below) << BITONIC_DEGREE | (number & below);
    BitonicWindow window = {lower, (mirrored ? lower ^ below : lower) | (ulong)BITONIC_HALF_WINDOW << low_bit,
                            low_bit};
    return window;
}

// Makes one step on a window in registers: it compares entries whose indexes differ in `bit`, and if the step
// is mirrored also in all lower bits.
INLINE void compare_step(Entry *held, uint bit, bool mirrored) {
#pragma unroll
    for (uint i = 0; i < BITONIC_WINDOW; i++) {
        if ((i >> bit & 1) == 0)
            put_in_order(&held[i], &held[i ^ (mirrored ? (2 << bit) - 1 : 1 << bit)]);
    }
}

// Makes the steps for bits steps - 1 down to 0 of a window's indexes. The first of them may be mirrored only
// if `steps` is BITONIC_DEGREE.
INLINE void merge_window(Entry *held, uint steps, bool mirrored) {
    if (mirrored)
        compare_step(held, BITONIC_DEGREE - 1, true);
#pragma unroll
    for (int bit = BITONIC_DEGREE - 1; bit >= 0; bit--) {
        if (bit < steps - mirrored)
            compare_step(held, bit, false);
    }
}
