// The steps of network.cl that stay within a tile of BITONIC_TILE entries, which run in local memory. A
// work-group owns a tile. Between two barriers, each of its work-items owns one window of the tile.
//
// Needs: BITONIC_TILE

#include "common/tile.cl"
#include "sorting/network.cl"

#define BITONIC_GROUP_SIZE (BITONIC_TILE / BITONIC_WINDOW)

// The index of a position in local memory. Unused entries at regular intervals put the windows of
// neighbouring work-items into different banks.
#define BITONIC_PADDED(position) ((position) + ((position) >> (BITONIC_DEGREE > 3 ? BITONIC_DEGREE : 3)))

// Returns the address of position own_bits + common_bits, where the two have no set bit in common. Each can
// then be padded separately, and the second term, which is the same for all work-items, is cheap to compute.
INLINE local Entry *bitonic_tile_entry(local Entry *tile, uint own_bits, uint common_bits) {
    return tile + BITONIC_PADDED(own_bits) + BITONIC_PADDED(common_bits);
}

// Returns the address of a window's i-th entry.
INLINE local Entry *local_window_entry(local Entry *tile, BitonicWindow window, uint i) {
    return bitonic_tile_entry(tile, i < BITONIC_HALF_WINDOW ? window.lower : window.upper,
                              i % BITONIC_HALF_WINDOW << window.low_bit);
}

// Copies `count` entries into the tile, and fills the rest of it with past_end().
INLINE void load_bitonic_tile(local Entry *tile, global const Entry *from, uint count) {
    uint held_count = count_held(item_id(), BITONIC_GROUP_SIZE, count, BITONIC_WINDOW);
    Entry held[BITONIC_WINDOW];
#pragma unroll
    for (uint i = 0; i < BITONIC_WINDOW; i++)
        held[i] = i < held_count ? (from + item_id())[i * BITONIC_GROUP_SIZE] : past_end();
#pragma unroll
    for (uint i = 0; i < BITONIC_WINDOW; i++)
        *bitonic_tile_entry(tile, item_id(), i * BITONIC_GROUP_SIZE) = held[i];
    group_sync();
}

// Copies the tile's first `count` entries out.
INLINE void store_bitonic_tile(global Entry *to, local Entry *tile, uint count) {
    uint held_count = hide_from_optimizer(count_held(item_id(), BITONIC_GROUP_SIZE, count, BITONIC_WINDOW));
#pragma unroll
    for (uint i = 0; i < BITONIC_WINDOW; i++) {
        Entry entry = *bitonic_tile_entry(tile, item_id(), i * BITONIC_GROUP_SIZE);
        if (i < held_count)
            (to + item_id())[i * BITONIC_GROUP_SIZE] = entry;
    }
}

INLINE void load_bitonic_window(Entry *held, local Entry *tile, BitonicWindow window) {
#pragma unroll
    for (uint i = 0; i < BITONIC_WINDOW; i++)
        held[i] = *local_window_entry(tile, window, i);
}

INLINE void store_bitonic_window(local Entry *tile, BitonicWindow window, const Entry *held) {
#pragma unroll
    for (uint i = 0; i < BITONIC_WINDOW; i++)
        *local_window_entry(tile, window, i) = held[i];
}

// Makes up to BITONIC_DEGREE steps of a phase that has `steps` steps to go, and returns how many are left.
INLINE uint merge_in_tile(local Entry *tile, uint count, uint steps, bool mirrored) {
    uint steps_left = sub_sat(steps, (uint)BITONIC_DEGREE);
    BitonicWindow window = bitonic_window(item_id(), steps_left, mirrored);
    if (window.lower < count) {
        Entry held[BITONIC_WINDOW];
        load_bitonic_window(held, tile, window);
        merge_window(held, steps - steps_left, mirrored);
        store_bitonic_window(tile, window, held);
    }
    group_sync();
    return steps_left;
}

// Makes the first BITONIC_DEGREE phases, in which each work-item sorts consecutive entries in its registers.
INLINE void sort_windows(local Entry *tile) {
    BitonicWindow window = bitonic_window(item_id(), 0, false);
    Entry held[BITONIC_WINDOW];
    load_bitonic_window(held, tile, window);
#pragma unroll
    for (uint phase = 1; phase <= BITONIC_DEGREE; phase++) {
        compare_step(held, phase - 1, true);
        merge_window(held, phase - 1, false);
    }
    store_bitonic_window(tile, window, held);
    group_sync();
}

// Sorts up to BITONIC_TILE entries. `from` and `to` may be the same.
INLINE void sort_tile(local Entry *tile, global const Entry *from, global Entry *to, uint count) {
    load_bitonic_tile(tile, from, count);
    sort_windows(tile);
    // One loop runs through the later phases and their steps, so that merge_in_tile is inlined only once. It
    // ends when a phase is complete whose runs, of 2^phase entries, cover `count`.
    for (uint phase = BITONIC_DEGREE, steps = 0; steps > 0 || 1 << phase < count;) {
        bool starts_phase = steps == 0;
        phase += starts_phase;
        steps = merge_in_tile(tile, count, starts_phase ? phase : steps, starts_phase);
    }
    store_bitonic_tile(to, tile, count);
}

// Work-group g sorts leaf g of the quicksort or the bucket sort from `in` to `out`, which may be the same
// buffer. A leaf has its start in x and its length in y.
kernel void sort_leaves(global const Entry *in, global Entry *out, global const uint2 *leaves) {
    local Entry tile[BITONIC_PADDED(BITONIC_TILE)];
    uint2 leaf = leaves[get_group_id(0)];
    sort_tile(tile, in + leaf.x, out + leaf.x, leaf.y);
}

// Work-group g sorts, in place, tile g of the `count` entries from entries[first] on.
kernel void sort_tiles(global Entry *entries, ulong first, ulong count) {
    local Entry tile[BITONIC_PADDED(BITONIC_TILE)];
    ulong start = (ulong)get_group_id(0) * BITONIC_TILE;
    sort_tile(tile, entries + first + start, entries + first + start,
              min(count - start, (ulong)BITONIC_TILE));
}

// Work-group g makes the last `steps` steps of a phase on the same tile as in sort_tiles. merge_across_tiles
// has made that phase's earlier steps.
kernel void merge_tiles(global Entry *entries, ulong first, ulong count, uint steps) {
    local Entry tile[BITONIC_PADDED(BITONIC_TILE)];
    ulong start = (ulong)get_group_id(0) * BITONIC_TILE;
    uint length = min(count - start, (ulong)BITONIC_TILE);
    load_bitonic_tile(tile, entries + first + start, length);
    while (steps > 0)
        steps = merge_in_tile(tile, length, steps, false);
    store_bitonic_tile(entries + first + start, tile, length);
}
