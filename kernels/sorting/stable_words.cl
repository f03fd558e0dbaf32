// How local_sort.cl, which is not stable, sorts keys with values stably. It sorts one word for each key: the
// distance of the key's canonical code from the least possible, and below that the key's position.

#include "sorting/key.cl"

#define STABLE_POSITION_BITS 13
#define STABLE_POSITION_MASK ((1 << STABLE_POSITION_BITS) - 1)

INLINE ulong stable_word(ulong distance, uint position) {
    return distance << STABLE_POSITION_BITS | position;
}

// Reports whether distances up to this one leave room for a position.
INLINE bool fits_stable_word(ulong distance) {
    return distance >> (64 - STABLE_POSITION_BITS) == 0;
}

// Reports whether keys whose canonical codes are from `least` to `greatest` can be made again from their
// words. NaNs and zeros cannot, since their canonical codes do not tell their bits.
INLINE bool words_hold_keys(Key least, Key greatest, Key flip) {
    Key widest = greatest - least;
#if defined(MANTISSA_BITS) && defined(STABLE)
    if (canonical_code_of_key(0, flip) - least <= widest ||
        canonical_code_of_key(~(Key)0, flip) - least <= widest)
        return false;
#endif
    return fits_stable_word(widest);
}
