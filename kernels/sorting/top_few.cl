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
//
// The top level has 0 `tile_bits`, and no tiles that have won. A work-item owns one of its elements.
kernel GROUP_OF(TOP_GROUP_SIZE) void list_candidates(global const Key *elements, uint count, ulong flip,
                                                     global const TopCandidate *tiles, uint k, uint tile_bits,
                                                     uint level, global uint *list_lengths,
                                                     global TopCandidate *list) {
    local TopCandidate hopefuls[TOP_FEW_LONGEST_TILE];
    local uint hopeful_count;
    bool is_top = tile_bits == 0;
    uint better_tiles = is_top ? 0 : get_group_id(0), length = is_top ? TOP_GROUP_SIZE : 1u << tile_bits;
    uint tile = is_top ? get_group_id(0) : tiles[better_tiles].position, start = tile * length;
    if (item_id() == 0)
        hopeful_count = 0;
    group_sync();
    for (uint position = start + item_id(); position < min(start + length, count);
         position += TOP_GROUP_SIZE) {
        TopCandidate own = {canonical_code_of_key(elements[position], flip), position};
        if (is_top || !goes_before(tiles[k - 1], (TopCandidate){own.code, tile}))
            hopefuls[atomic_inc(&hopeful_count)] = own;
    }
    group_sync();
    for (uint i = item_id(); i < hopeful_count; i += TOP_GROUP_SIZE) {
        if (better_tiles + count_better(hopefuls, hopeful_count, hopefuls[i]) < k)
            list[atomic_inc(&list_lengths[level])] = hopefuls[i];
    }
}

// A work-item owns one listed candidate, and counts those that go before it. If they are fewer than k, it has
// won, and that is its place among the winners. The list goes through local memory, a part at a time.
kernel GROUP_OF(TOP_GROUP_SIZE) void pick_winners(global const TopCandidate *list,
                                                  global const uint *list_lengths, uint level, uint k,
                                                  global TopCandidate *winners, global uint *positions) {
    local TopCandidate part[TOP_GROUP_SIZE];
    uint length = get_group_id(0) * TOP_GROUP_SIZE < list_lengths[level] ? list_lengths[level] : 0;
    uint rank = get_global_id(0) < length ? 0 : k, first = 0;
    TopCandidate own = list[rank < k ? get_global_id(0) : 0];
    do {
        if (first + item_id() < length)
            part[item_id()] = list[first + item_id()];
        group_sync();
        if (rank < k)
            rank += count_better(part, min(length - first, (uint)TOP_GROUP_SIZE), own);
        group_sync();
        first += TOP_GROUP_SIZE;
    } while (first < length);
    if (rank < k) {
        winners[rank] = own;
        positions[rank] = own.position;
    }
}
