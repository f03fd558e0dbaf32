// Maps keys to codes: unsigned integers of the same width that sort the same way. internal/sort/key is the
// same in Go.
//
// KEY is that unsigned type. MANTISSA_BITS is defined for floats, and STABLE for sorts that keep ties in
// order. `flip` has the bits to invert at the end: the sign's for a signed integer, and all for a descending
// sort.

typedef KEY Key;

#define KEY_BITS (8 * (uint)sizeof(Key))
#define LAST_CODE ((Key)~0ul)
#define SIGN ((Key)(1ul << (KEY_BITS - 1)))

#ifdef MANTISSA_BITS

// There are this many NaNs of each sign. Adding it wraps the positive ones round to the front.
#define NANS (((Key)1 << MANTISSA_BITS) - 1)

// Inverts a negative number's magnitude, so that floats sort as signed integers. It is its own inverse.
INLINE Key mirror_negative(Key bits) {
    return bits ^ (-(bits >> (KEY_BITS - 1)) & ~SIGN);
}

INLINE Key encode(Key key, Key flip) {
    return (mirror_negative(key) + (SIGN + NANS)) ^ flip;
}

INLINE Key decode(Key code, Key flip) {
    return mirror_negative((code ^ flip) - (SIGN + NANS));
}

#else

INLINE Key encode(Key key, Key flip) {
    return key ^ flip;
}

INLINE Key decode(Key code, Key flip) {
    return code ^ flip;
}

#endif

// What a code is sorted by. A stable sort must tie all NaNs, and both zeros, which cannot be undone.
INLINE Key rank_of(Key code, Key flip) {
#if defined(MANTISSA_BITS) && defined(STABLE)
    code ^= flip;
    code = code < 2 * NANS ? 0 : code + (code == SIGN - 1 + NANS);
    code ^= flip;
#endif
    return code;
}

INLINE Key rank_of_key(Key key, Key flip) {
    return rank_of(encode(key, flip), flip);
}
