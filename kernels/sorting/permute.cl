// Reorders keys or values after local_sort.cl has sorted the words of stable_words.cl.

#include "sorting/local_sort.cl"
#include "sorting/stable_words.cl"

// For each of a work-item's sorted words, the position that its key had. They are 0 at first.
typedef struct {
    uint pairs[(LOCAL_SORT_PER_ITEM + 1) / 2]; // 16 bits each, the earlier word's in the low half
} SortedPositions;

INLINE void keep_position(SortedPositions *positions, uint i, Word word) {
    positions->pairs[i / 2] |= ((uint)word & STABLE_POSITION_MASK) << i % 2 * 16;
}

INLINE uint kept_position(const SortedPositions *positions, uint i) {
    return (ushort)(positions->pairs[i / 2] >> i % 2 * 16);
}

// Puts `length` elements of a buffer in the order of `positions`. They go through the local array `staged`.
#define PERMUTE_SORTED(Type, elements, staged, positions, length)                                            \
    do {                                                                                                     \
        global Type *own = (elements) + hide_from_optimizer(held_at(0));                                     \
        Type moving[LOCAL_SORT_PER_ITEM];                                                                    \
        UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) moving[i] = (Type){0};                         \
        FOR_SORTED(i, length, moving[i] = own[i * WARP]);                                                    \
        group_sync();                                                                                        \
        FOR_SORTED(i, length, HELD(staged, i) = moving[i]);                                                  \
        group_sync();                                                                                        \
        FOR_SORTED(i, length, own[i * WARP] = (staged)[kept_position(positions, i)]);                        \
    } while (0)
