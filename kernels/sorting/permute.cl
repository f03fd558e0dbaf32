// Reorders keys or values after local_sort.cl has sorted the words of stable_words.cl.

#include "sorting/local_sort.cl"
#include "sorting/stable_words.cl"

// Keeps the position that the key of the work-item's i-th sorted word had.
INLINE void keep_position(HeldNumbers *positions, uint i, Word word) {
    keep_number(positions, i, (uint)word & STABLE_POSITION_MASK);
}

// Fills `moving` with the work-item's elements of a buffer of `length`.
#define LOAD_UNSORTED(Type, moving, elements, length)                                                        \
    do {                                                                                                     \
        global const Type *own = (elements) + hide_from_optimizer(held_at(0));                               \
        UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) moving[i] = (Type){0};                         \
        FOR_SORTED(i, length, moving[i] = own[i * WARP]);                                                    \
    } while (0)

// Writes those elements back in the order of `positions`. They go through the local array `staged`.
#define STORE_SORTED(Type, moving, elements, staged, positions, length)                                      \
    do {                                                                                                     \
        global Type *own = (elements) + hide_from_optimizer(held_at(0));                                     \
        group_sync();                                                                                        \
        FOR_SORTED(i, length, HELD(staged, i) = moving[i]);                                                  \
        group_sync();                                                                                        \
        FOR_SORTED(i, length, own[i * WARP] = (staged)[kept_number(positions, i)]);                          \
    } while (0)

// Puts `length` elements of a buffer in the order of `positions`.
#define PERMUTE_SORTED(Type, elements, staged, positions, length)                                            \
    do {                                                                                                     \
        Type moving[LOCAL_SORT_PER_ITEM];                                                                    \
        LOAD_UNSORTED(Type, moving, elements, length);                                                       \
        STORE_SORTED(Type, moving, elements, staged, positions, length);                                     \
    } while (0)
