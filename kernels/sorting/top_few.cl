// Finds the first k keys without any sort, if k is small. best_of_tiles of top.cl is applied to the keys,
// then to its own result, and so on, until a level has few elements. The first k elements of each level are
// its winners. They are found from the top down, since they lie in the tiles of the winners of the level
// above.
//
// Needs: TOP_GROUP_SIZE, TOP_FEW_LONGEST_TILE

#include "common/tile.cl"
#include "sorting/key.cl"

// An element of a level. Candidates are in the order of their codes, and if those tie, of their positions.
typedef struct __attribute__((aligned(16))) {
    ulong code;
    uint position;
} TopCandidate;

INLINE TopCandidate element_at(global const Key *elements, uint position, Key flip) {
    return (TopCandidate){canonical_code_of_key(elements[position], flip), position};
}

INLINE bool goes_before(TopCandidate a, TopCandidate b) {
    return (a.code < b.code) | ((a.code == b.code) & (a.position < b.position));
}

INLINE uint count_better(local const TopCandidate *others, uint count, TopCandidate own) {
    uint better = 0;
    UNROLL_BY_4 for (uint i = 0; i < count; i++) better += goes_before(others[i], own);
    return better;
}

// Work-group t owns the tile that came t-th on the level above, and lists those of its elements that may
// still win. An element is left out if k tiles have better ones, which usually leaves little more than k in
// all. It is also left out if k - t of its own tile are better, so no input leaves more than k (k + 1) / 2.
kernel GROUP_OF(TOP_GROUP_SIZE) void list_candidates(global const Key *elements, uint count, ulong flip,
                                                     global const TopCandidate *tiles, uint k, uint tile_bits,
                                                     uint level, global uint *list_lengths,
                                                     global TopCandidate *list) {
    local TopCandidate hopefuls[TOP_FEW_LONGEST_TILE];
    local uint hopeful_count;
    uint better_tiles = get_group_id(0), tile = tiles[better_tiles].position, start = tile << tile_bits;
    if (item_id() == 0)
        hopeful_count = 0;
    group_sync();
    for (uint position = start + item_id(); position < min(start + (1u << tile_bits), count);
         position += TOP_GROUP_SIZE) {
        TopCandidate own = element_at(elements, position, flip);
        if (!goes_before(tiles[k - 1], (TopCandidate){own.code, tile}))
            hopefuls[atomic_inc(&hopeful_count)] = own;
    }
    group_sync();
    for (uint i = item_id(); i < hopeful_count; i += TOP_GROUP_SIZE) {
        if (better_tiles + count_better(hopefuls, hopeful_count, hopefuls[i]) < k)
            list[atomic_inc(&list_lengths[level])] = hopefuls[i];
    }
}

// In the last two kernels a warp owns one candidate, and each lane compares it with every 32nd of the others.
// If fewer than k go before it in all, it has won, and that is its place among the winners.

#define TOP_GROUP_WARPS (TOP_GROUP_SIZE / WARP)

// Returns the sum of the lanes' counts. `sums` has a word for each warp.
INLINE uint sum_of_lanes(local uint *sums, uint count) {
    if (lane_id() == 0)
        sums[warp_id()] = 0;
    group_sync();
    if (count > 0)
        atomic_add(&sums[warp_id()], count);
    group_sync();
    return sums[warp_id()];
}

// The warp's first lane stores a candidate at its rank, if that is among the best k.
INLINE void keep_winner(TopCandidate candidate, uint rank, uint k, global TopCandidate *winners,
                        global uint *positions) {
    if (rank < k && lane_id() == 0) {
        winners[rank] = candidate;
        positions[rank] = candidate.position;
    }
}

// Picks the winners of the top level, where every element is a candidate. It also zeroes the list's length
// for each level below.
kernel GROUP_OF(TOP_GROUP_SIZE) void pick_top_winners(global const Key *elements, uint count, ulong flip,
                                                      uint level, global uint *list_lengths, uint k,
                                                      global TopCandidate *winners, global uint *positions) {
    local uint sums[TOP_GROUP_WARPS];
    if (get_global_id(0) < level)
        list_lengths[get_global_id(0)] = 0;
    uint number = get_global_id(0) / WARP, better = 0;
    TopCandidate own = element_at(elements, min(number, count - 1), flip);
    UNROLL_BY_4 for (uint i = lane_id(); i < count; i += WARP) {
        better += goes_before(element_at(elements, i, flip), own);
    }
    uint rank = sum_of_lanes(sums, better);
    if (number < count)
        keep_winner(own, rank, k, winners, positions);
}

// Picks the winners of a lower level from its list.
kernel GROUP_OF(TOP_GROUP_SIZE) void pick_winners(global const TopCandidate *list,
                                                  global const uint *list_lengths, uint level, uint k,
                                                  global TopCandidate *winners, global uint *positions) {
    local uint sums[TOP_GROUP_WARPS];
    uint number = get_global_id(0) / WARP, better = 0;
    uint count = number < list_lengths[level] ? list_lengths[level] : 0;
    TopCandidate own = list[number < count ? number : 0];
    UNROLL_BY_4 for (uint i = lane_id(); i < count; i += WARP) {
        better += goes_before(list[i], own);
    }
    uint rank = sum_of_lanes(sums, better);
    if (number < count)
        keep_winner(own, rank, k, winners, positions);
}
