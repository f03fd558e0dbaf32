// Finds the first k keys of a stable sort. The keys are cut into tiles of 2^tile_bits. The result is among
// the keys of the k tiles whose best keys come first, which are the candidates. So after one read of all
// keys, only the tiles' best keys and the candidates need sorting. Both are kept as canonical codes.
//
// Needs: TOP_GROUP_SIZE, TOP_PER_ITEM

#include "common/tile.cl"
#include "sorting/key.cl"

// Writes the least code of each tile to `best`. A work-group owns TOP_GROUP_SIZE * TOP_PER_ITEM keys, which
// are one or more tiles. The work-items of a tile take its keys in turn, TOP_PER_ITEM each.
kernel GROUP_OF(TOP_GROUP_SIZE) void best_of_tiles(global const Key *keys, uint count, ulong flip,
                                                   uint tile_bits, global Key *best) {
    local Key least[TOP_GROUP_SIZE];
    uint items = (1u << tile_bits) / TOP_PER_ITEM, item = item_id() & (items - 1);
    uint start = (get_global_id(0) - item) * TOP_PER_ITEM;

    // A position past the end reads the last key again, which belongs to the last tile too. With no test
    // around them, the loads overlap.
    Key code = GREATEST_CODE;
    UNROLL for (uint i = 0; i < TOP_PER_ITEM; i++) {
        Key key = keys[min(start + item + i * items, count - 1)];
        code = min(code, encode_key(key, flip));
    }
    least[item_id()] = code;
    for (uint distance = items / 2; distance > 0; distance /= 2) {
        group_sync();
        if (item < distance)
            least[item_id()] = min(least[item_id()], least[item_id() + distance]);
    }
    group_sync();
    if (item == 0 && start < count)
        best[start >> tile_bits] = canonical_code(least[item_id()], flip);
}

// Returns the position of a candidate among the keys. `tiles` lists the chosen tiles in rising order.
INLINE uint candidate_position(uint candidate, global const uint *tiles, uint tile_bits) {
    return tiles[candidate >> tile_bits] << tile_bits | (candidate & ((1u << tile_bits) - 1));
}

// A work-item writes the code of one candidate. Those past the last key get the greatest code, so a stable
// sort leaves them behind all others.
kernel void gather_candidates(global const Key *keys, uint count, ulong flip, global const uint *tiles,
                              uint tile_bits, global Key *codes, uint candidates) {
    uint candidate = get_global_id(0);
    if (candidate >= candidates)
        return;
    uint position = candidate_position(candidate, tiles, tile_bits);
    codes[candidate] = position < count ? canonical_code_of_key(keys[position], flip) : GREATEST_CODE;
}

// A work-item replaces one of the k winners' numbers among the candidates by its position among the keys.
kernel void locate_winners(global uint *winners, uint k, global const uint *tiles, uint tile_bits) {
    uint i = get_global_id(0);
    if (i < k)
        winners[i] = candidate_position(winners[i], tiles, tile_bits);
}
