// The last level of the sample sort: a work-group gathers one tile of a leaf, sorts it, and writes it to the
// leaf's final place. Nearly every leaf is a single tile. sample_leftovers.cl lists what is left to do for
// the others, and for tiles that this kernel only gathers.
//
// FINISH_TILES_AHEAD is the distance to the tile that a work-group prefetches, or 0.
//
// Needs: FINISH_TILES_AHEAD

#include "sorting/guides.cl"
#include "sorting/permute.cl"
#include "sorting/strips.cl"
#include "sorting/value.cl"

typedef union {
    struct {
        uint heads[LOCAL_SORT_CAPACITY / WARP], shifts[LOCAL_SORT_CAPACITY];
    } loading;
    GuidedSort sorting;
    Value values[LOCAL_SORT_CAPACITY];
} LeafLocal;

#ifdef VALUE_WORD

// Copies a tile's values to its place in the output. They wait there to be reordered, since the registers are
// needed for the keys meanwhile.
INLINE void gather_values(StripMap map, NodeTile tile, global const Value *in, global Value *out) {
    Value held[LOCAL_SORT_PER_ITEM];
    UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) held[i] = (Value){0};
    FOR_GATHERED(i, real, position, map, tile, LOCAL_SORT_PER_ITEM, held[i] = in[position]);
    FOR_SORTED(i, tile.length, HELD(out, i) = held[i]);
}

// Returns the word of a canonical code at a position of its tile.
INLINE Word leaf_word(Key code, uint position, LeafBounds bounds) {
    return stable_word(code - bounds.least, position);
}

// Writes the keys of the sorted words, and reorders `values` to match.
INLINE void write_leaf(local LeafLocal *shared, uint length, LeafBounds bounds, Key flip, global Key *keys,
                       global Value *values) {
    Value moving[LOCAL_SORT_PER_ITEM];
    LOAD_UNSORTED(Value, moving, values, length); // they arrive while the keys are written
    HeldNumbers positions = {0};
    FOR_SORTED(i, length, {
        Word word = HELD(shared->sorting.sort.words, i);
        keep_position(&positions, i, word);
        HELD(keys, i) = decode_key((word >> STABLE_POSITION_BITS) + bounds.least, flip);
    });
    STORE_SORTED(Value, moving, values, shared->values, &positions, length);
}

#else

INLINE Word leaf_word(Key code, uint position, LeafBounds bounds) {
    return code;
}

INLINE void write_leaf(local LeafLocal *shared, uint length, LeafBounds bounds, Key flip, global Key *keys,
                       global Value *values) {
    FOR_SORTED(i, length, HELD(keys, i) = decode_key(HELD(shared->sorting.sort.words, i), flip));
}

#endif

INLINE BinScale leaf_scale(LeafBounds bounds) {
    return bin_scale(leaf_word(bounds.least, 0, bounds),
                     leaf_word(bounds.greatest, STABLE_POSITION_MASK, bounds));
}

// Returns the fraction at which a guide's interval starts. `sample` is the leaf's part of the sorted sample.
INLINE uint guide_start(global const Key *sample, uint per_leaf, uint guide, LeafBounds bounds) {
    Key code = sample[min(guide, GUIDES - 1u) * per_leaf / GUIDES];
    Word word = leaf_word(min(max(code, bounds.least), bounds.greatest), 0, bounds);
    if (guide >= GUIDES)
        word = leaf_word(bounds.greatest, STABLE_POSITION_MASK, bounds);
    return guide == 0 ? 0 : fraction_of_word(word, leaf_scale(bounds));
}

// Work-group t finishes tiles[t]. It reads codes, and writes keys. The sorted sample has `per_leaf` codes of
// each leaf, or that is 0 and the leaves have no guides.
kernel void finish_leaves(global const Key *restrict in, global const Value *restrict values_in,
                          global Key *restrict out, global Value *restrict values_out, ulong flip,
                          global const NodeTile *tiles, global const Strip *strips,
                          global const Key *splitters, uint leaves_per_root, global const Key *sample,
                          uint per_leaf) {
    local LeafLocal shared;
    NodeTile tile = tiles[get_group_id(0)], later = tile_ahead(tiles, FINISH_TILES_AHEAD);
    LeafBounds bounds = leaf_bounds(splitters, tile.node, leaves_per_root);
    StripMap map = {shared.loading.heads, shared.loading.shifts, LOCAL_SORT_CAPACITY / WARP};
    sample += tile.node * per_leaf;
    if (MAY_USE_GUIDES)
        group_prefetch(sample, per_leaf * sizeof(Key), LOCAL_SORT_GROUP_SIZE);
    map_strips(map, tile, strips, LOCAL_SORT_GROUP_SIZE);

    WITH_VALUES(gather_values(map, tile, values_in, values_out + tile.place));
    bool all_equal = bounds.least == bounds.greatest;
    bool only_gathered = HAS_VALUES && !words_hold_keys(bounds.least, bounds.greatest, flip);
    Word held[LOCAL_SORT_PER_ITEM];
    UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) held[i] = bounds.least;
    if (!all_equal || only_gathered)
        FOR_GATHERED(i, real, position, map, tile, LOCAL_SORT_PER_ITEM, held[i] = in[position]);
    if (!all_equal)
        prefetch_tile(later, strips, in, (global const uchar *)values_in, HAS_VALUES * sizeof(Value),
                      LOCAL_SORT_GROUP_SIZE);

    bool needs_sort = !all_equal && !only_gathered;
    if (!needs_sort)
        FOR_SORTED(i, tile.length, HELD(out + tile.place, i) = decode_key(held[i], flip));
    if (MAY_SKIP_BARRIERS && !needs_sort)
        return;

    GuideInterval interval = {0, 0};
    if (MAY_USE_GUIDES) {
        interval.start = guide_start(sample, per_leaf, item_id(), bounds);
        interval.end = guide_start(sample, per_leaf, item_id() + 1, bounds);
    }
    uint length = needs_sort ? tile.length : 0;
    UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) held[i] = leaf_word(held[i], held_at(i), bounds);
    sort_with_guides(&shared.sorting, held, length, leaf_scale(bounds), interval, per_leaf > 0, HAS_VALUES);
    write_leaf(&shared, length, bounds, flip, out + tile.place, values_out + tile.place);
}
