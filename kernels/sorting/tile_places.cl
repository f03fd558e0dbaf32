// Tells a tile of the stable radix sort where in the output its keys of each digit start. Work-item d finds
// that place for digit d. A work-group calls take_tile, publish_count and find_place, in that order.
//
// There are two forms, which keep different things in the buffer `counters`. With SWEEP_LOOK_BACK, a tile
// learns its places within the pass, by waiting for the counts of up to that many earlier tiles at a time.
// This is Merrill and Garland's decoupled look-back. Without it, earlier launches have computed the places.

#include "common/scan.cl"
#include "sorting/digits.cl"

#ifdef SWEEP_LOOK_BACK

// `counters` holds, one after the other:
//   - totals[pass][digit], from count_digits;
//   - for each pass, how many of its tiles have been taken, padded to SWEEP_RADIX words;
//   - two tables of status[tile][digit]. A pass uses table passes_done % 2, and clears the other one.
#define TILES_TAKEN_OFFSET (SWEEP_PASSES * SWEEP_RADIX)
#define STATUS_OFFSET (TILES_TAKEN_OFFSET + SWEEP_RADIX)

// A status is 0 until the tile has counted its keys. Then it is STATUS_COUNTED plus the tile's count of the
// digit. In the end it is STATUS_PLACED plus the place in the output where those keys end. The three are told
// apart by their size and not by flag bits, which leaves nearly all 32 bits for the place.
#define STATUS_COUNTED 1
#define STATUS_PLACED (STATUS_COUNTED + SWEEP_TILE + 1)

// A tile's status for this work-item's digit.
INLINE volatile global uint *tile_status(global uint *counters, uint passes_done, uint tile) {
    return counters + STATUS_OFFSET + (passes_done % 2 * (uint)get_num_groups(0) + tile) * SWEEP_RADIX +
           item_id();
}

// Returns the number of the work-group's tile. Work-groups take tiles in the order in which they start, so
// any tile that one of them waits for belongs to a work-group that is already running.
INLINE uint take_tile(global uint *counters, uint pass, local uint *shared_tile) {
    if (item_id() == 0)
        *shared_tile = atomic_inc(&counters[TILES_TAKEN_OFFSET + pass]);
    group_sync();
    return *shared_tile;
}

// Shows the tile's count to later tiles, and clears its status for the next pass. Tile 0 shows nothing until
// it knows its place, so every look-back ends there at the latest.
INLINE void publish_count(global uint *counters, uint passes_done, uint tile, uint count) {
    if (tile > 0)
        *tile_status(counters, passes_done, tile) = STATUS_COUNTED + count;
    *tile_status(counters, passes_done + 1, tile) = 0;
}

// Returns the place of the tile's first key of this work-item's digit, of which the tile has `count`. Tile 0
// takes it from a scan of the totals. Any other adds up the counts of the tiles before it, going backwards
// until it meets one that knows its place.
INLINE uint find_place(global uint *counters, uint pass, uint passes_done, uint tile, uint count,
                       local uint *scratch) {
    uint place = 0;
    if (tile == 0) {
        uint total = item_id() < SWEEP_RADIX ? counters[pass * SWEEP_RADIX + item_id()] : 0;
        place = group_sum(scratch, total, SWEEP_GROUP_SIZE).before;
    }
    if (item_id() >= SWEEP_RADIX)
        return 0;

    // Tiles finish at shorter intervals than one read of a status takes, so several are read at once.
    // `earlier` is how many tiles are not yet included in `place`.
    for (uint earlier = tile; earlier > 0;) {
        uint statuses[SWEEP_LOOK_BACK];
#pragma unroll
        for (uint i = 0; i < SWEEP_LOOK_BACK; i++)
            statuses[i] = *tile_status(counters, passes_done, sub_sat(earlier, i + 1));
        bool usable = true;
#pragma unroll
        for (uint i = 0; i < SWEEP_LOOK_BACK; i++) {
            usable = usable && statuses[i] != 0 && earlier > 0;
            if (usable) {
                place += statuses[i] - (statuses[i] < STATUS_PLACED ? STATUS_COUNTED : STATUS_PLACED);
                earlier = statuses[i] < STATUS_PLACED ? earlier - 1 : 0;
            }
        }
    }
    *tile_status(counters, passes_done, tile) = STATUS_PLACED + place + count;
    return place;
}

#else

// `counters` holds places[digit][tile]: the prefix sums of what count_tile_digits wrote for this pass.

INLINE uint take_tile(global uint *counters, uint pass, local uint *shared_tile) {
    return get_group_id(0);
}

INLINE void publish_count(global uint *counters, uint passes_done, uint tile, uint count) {
}

INLINE uint find_place(global uint *counters, uint pass, uint passes_done, uint tile, uint count,
                       local uint *scratch) {
    return item_id() < SWEEP_RADIX ? counters[item_id() * get_num_groups(0) + tile] : 0;
}

#endif
