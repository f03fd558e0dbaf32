// A range that is too long for one work-group is cut into pieces of one length, of which the last may be
// shorter. The pieces are sorted on their own, and then merged.

#include "common/warp.cl"

// Consecutive positions of a buffer.
typedef struct __attribute__((aligned(8))) {
    uint start, length;
} KeyRange;

typedef struct __attribute__((aligned(16))) {
    KeyRange whole; // the range that it is a piece of
    KeyRange own;   // where it lies within that range
} Piece;
