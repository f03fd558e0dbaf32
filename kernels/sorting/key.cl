// Maps keys to codes: unsigned integers of the same width that sort in the same order as the keys.
// internal/sort/key does the same in Go.
//
// KEY is the unsigned type of the keys' width. Define MANTISSA_BITS too if the keys are floats, and STABLE if
// floats that compare equal must keep their order.
//
// The argument `flip` is a mask of the bits that encoding inverts last. It has the sign bit for signed
// integers, and for a descending sort all its bits are inverted.
//
// Needs: KEY

#include "common/warp.cl"

typedef KEY Key;

#define KEY_BITS (8 * (uint)sizeof(Key))
#define KEY_SIGN ((Key)(1ul << (KEY_BITS - 1)))
#define GREATEST_CODE ((Key)~0ul)

#ifdef MANTISSA_BITS

// How many bit patterns of each sign are NaNs.
#define NANS_PER_SIGN (((Key)1 << MANTISSA_BITS) - 1)

// In an ascending sort the NaNs have the first NAN_CODES codes, and the code of +0 follows that of -0.
#define NAN_CODES (2 * NANS_PER_SIGN)
#define MINUS_ZERO_CODE (KEY_SIGN - 1 + NANS_PER_SIGN)

// Inverts the magnitude of a negative float, after which floats sort like signed integers. Applying it twice
// gives back the float.
INLINE Key mirror_negative(Key bits) {
    return bits ^ (-(bits >> (KEY_BITS - 1)) & ~KEY_SIGN);
}

// Adding KEY_SIGN turns the order of signed integers into that of unsigned ones, in which the negative NaNs
// come first and the positive NaNs last. Adding NANS_PER_SIGN wraps the positive ones round to the front.
INLINE Key encode_key(Key key, Key flip) {
    return (mirror_negative(key) + (KEY_SIGN + NANS_PER_SIGN)) ^ flip;
}

INLINE Key decode_key(Key code, Key flip) {
    return mirror_negative((code ^ flip) - (KEY_SIGN + NANS_PER_SIGN));
}

#else

INLINE Key encode_key(Key key, Key flip) {
    return key ^ flip;
}

INLINE Key decode_key(Key code, Key flip) {
    return code ^ flip;
}

#endif

// Returns the number by which a code is sorted. That is the code itself, except in a stable sort of floats:
// there all NaNs get one canonical code, and -0 gets that of +0. A canonical code cannot be decoded.
INLINE Key canonical_code(Key code, Key flip) {
#if defined(MANTISSA_BITS) && defined(STABLE)
    code ^= flip;
    code = code < NAN_CODES ? 0 : code + (code == MINUS_ZERO_CODE);
    code ^= flip;
#endif
    return code;
}

INLINE Key canonical_code_of_key(Key key, Key flip) {
    return canonical_code(encode_key(key, flip), flip);
}

// Returns the least code whose canonical code is at least `bound`. Comparing codes with that gives the same
// answers as comparing their canonical codes with `bound`.
INLINE Key least_code_reaching(Key bound, Key flip) {
#if defined(MANTISSA_BITS) && defined(STABLE)
    if (flip != 0) // the order is reversed, so find the greatest ascending code that does not pass the bound
        return ~(max((Key)~bound, (Key)(NAN_CODES - 1)) - (~bound == MINUS_ZERO_CODE));
    if (bound > 0)
        return max(bound, (Key)NAN_CODES) - (bound == MINUS_ZERO_CODE + 1);
#endif
    return bound;
}
