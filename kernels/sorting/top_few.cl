// Finds the first k keys without any sort, if k is small. best_of_tiles of top.cl is applied to the keys,
// then to its own result, and so on, until a level has few elements. The first k elements of each level are
// its winners. They are found from the top down, since they lie in the tiles of the winners of the level
// above.

#include "sorting/key.cl"

// An element of a level. Candidates are in the order of their codes, and if those tie, of their positions.
typedef struct __attribute__((aligned(16))) {
    ulong code;
    uint position;
} TopCandidate;

INLINE bool goes_before(TopCandidate a, TopCandidate b) {
    return (a.code < b.code) | ((a.code == b.code) & (a.position < b.position));
}

// A work-item owns one element of a tile that has won, and lists it unless k tiles have better ones. That
// usually leaves little more than k. The top level has 0 `tile_bits`, and all its elements are listed.
kernel void list_candidates(global const Key *elements, uint count, ulong flip,
                            global const TopCandidate *tiles, uint k, uint tile_bits, uint level,
                            global uint *list_lengths, global TopCandidate *list) {
    uint position = get_global_id(0), tile = position >> tile_bits;
    if (tile_bits > 0) {
        if (tile >= k)
            return;
        position += (tiles[tile].position - tile) << tile_bits;
    }
    if (position >= count)
        return;
    TopCandidate own = {canonical_code_of_key(elements[position], flip), position};
    if (tile_bits == 0 || !goes_before(tiles[k - 1], (TopCandidate){own.code, position >> tile_bits}))
        list[atomic_inc(&list_lengths[level])] = own;
}

// A work-item owns one listed candidate, and counts those that go before it. If they are fewer than k, it has
// won, and that is its place among the winners.
kernel void pick_winners(global const TopCandidate *restrict list, global const uint *list_lengths,
                         uint level, uint k, global TopCandidate *winners, global uint *positions) {
    const uint at_once = 16; // so that the loads overlap
    uint length = list_lengths[level], rank = 0;
    if (get_global_id(0) >= length)
        return;
    TopCandidate own = list[get_global_id(0)];
    for (uint first = 0; first < length && rank < k; first += at_once) {
#pragma unroll
        for (uint i = 0; i < at_once; i++)
            rank += goes_before(list[min(first + i, length - 1)], own) & (first + i < length);
    }
    if (rank < k) {
        winners[rank] = own;
        positions[rank] = own.position;
    }
}
