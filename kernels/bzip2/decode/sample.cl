// A hashed sample of the whole numbers. The inverse BWT uses it to choose where its walks start.
//
// A sample cuts the numbers into intervals of `spacing`, a power of two up to 256, and takes exactly one
// number from each. Which one depends on a hash of the interval, so the sample has no regular pattern. A
// `salt` is mixed into the hash, and can be chosen so that the sample takes one particular number.

#include "common/warp.cl"

// A hash from 0 to 255. The factors are large odd constants that mix bits well.
INLINE uint sample_hash(uint x) {
    x *= 0x9E3779B1u;
    return ((x ^ (x >> 15)) * 0x85EBCA6Bu) >> 24;
}

// The salt with which a sample takes the number `member`. It cancels the hash of that number's interval.
INLINE uint sample_salt_for(uint member, uint spacing) {
    return sample_hash(member / spacing) ^ member;
}

// The number that a sample takes from its n-th interval.
INLINE uint sample_member(uint n, uint spacing, uint salt) {
    return n * spacing + (sample_hash(n) ^ salt) % spacing;
}

// Whether a sample takes x.
INLINE bool sample_contains(uint x, uint spacing, uint salt) {
    return (sample_hash(x / spacing) ^ salt ^ x) % spacing == 0;
}
