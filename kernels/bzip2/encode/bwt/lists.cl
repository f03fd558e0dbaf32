// The lists of open ranges that one round leaves for the next. Each block has its own.
//
// The entries of long and medium ranges lie in an array that has an element for each row, at the range's
// rows. Those of short ranges are in the list itself.
//
// Needs: SPLIT_CHUNK, CHUNK_SPACING, MEDIUM_SPACING, LONGEST_SHORT_RANGE

#include "bzip2/encode/bwt/rotations.cl"

// A long range is listed as its chunks, so that many work-groups can split it.
typedef struct {
    uint row, size; // of the range
    uint offset;    // of the chunk in the range
} SplitChunk;

// How many entries a chunk has.
INLINE uint chunk_size(SplitChunk chunk) {
    return min(chunk.size - chunk.offset, (uint)SPLIT_CHUNK);
}

INLINE void list_long_range(global RotationState *state, global SplitChunk *next, uint row, uint size) {
    next += atomic_add(&state->next_chunks, divide_up(size, SPLIT_CHUNK));
    atomic_add(&state->next_long_entries, size);
    for (uint offset = 0; offset < size; offset += SPLIT_CHUNK)
        *next++ = (SplitChunk){row, size, offset};
}

typedef struct {
    uint row;
    ushort size;
    ushort start; // where its entries start in their tile; pack_tiles sets it
} MediumRange;

INLINE void list_medium_range(global RotationState *state, global MediumRange *next, uint row, uint size) {
    next[atomic_inc(&state->next_medium_ranges)] = (MediumRange){row, size, 0};
    atomic_add(&state->next_medium_entries, size);
}

// The entries of a short range follow each other in the list.
typedef struct __attribute__((aligned(8))) {
    uint entry;
    uint place; // from the lowest bit up: the range's first row, the entry's index in it, and its size less 1
} ShortEntry;

#define SHORT_INDEX_BITS 6
#if LONGEST_SHORT_RANGE > 1 << SHORT_INDEX_BITS
#error "a short range's size does not fit in a ShortEntry"
#endif

INLINE ShortEntry short_entry(uint entry, uint row, uint index, uint size) {
    return (ShortEntry){entry, row | (index | (size - 1) << SHORT_INDEX_BITS) << POSITION_BITS};
}

INLINE uint short_range_row(ShortEntry e) {
    return e.place % (1 << POSITION_BITS);
}

INLINE uint short_range_index(ShortEntry e) {
    return (e.place >> POSITION_BITS) % (1 << SHORT_INDEX_BITS);
}

INLINE uint short_entry_row(ShortEntry e) {
    return short_range_row(e) + short_range_index(e);
}

INLINE uint short_range_size(ShortEntry e) {
    return (e.place >> (POSITION_BITS + SHORT_INDEX_BITS)) + 1;
}
