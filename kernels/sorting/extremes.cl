// Finds the least and the greatest entry of tiles and of open ranges. Only entries that are numbers need
// that, so for the caller's structs this file is empty.
//
// Extremes are updated in place, through a pointer. Mesa 25.0 miscompiles the form e = f(e, ...), in which a
// function builds a new struct from the one that it replaces.

#include "sorting/ranges.cl"

#ifndef ITEM_SIZE

// The extremes of no entries, which any entry replaces.
INLINE Extremes no_extremes(void) {
    Extremes none = {past_end(), (Entry)(0)};
    return none;
}

INLINE void widen_extremes(Extremes *extremes, Entry least, Entry greatest) {
    extremes->least = before(least, extremes->least) ? least : extremes->least;
    extremes->greatest = before(extremes->greatest, greatest) ? greatest : extremes->greatest;
}

// Reports whether all entries between these extremes are the same.
INLINE bool all_same(Extremes extremes) {
    return !before(extremes.least, extremes.greatest);
}

// How many work-items take part in the first of the two steps of reduce_extremes.
#define EXTREMES_REDUCERS 16

// Widens the extremes of work-item 0 to those of the whole work-group. `scratch` has room for the extremes of
// each work-item.
INLINE void reduce_extremes(local Extremes *scratch, Extremes *own) {
    scratch[item_id()] = *own;
    group_sync();
    if (item_id() < EXTREMES_REDUCERS) {
        for (uint i = 1; i < ROUND_GROUP_SIZE / EXTREMES_REDUCERS; i++)
            widen_extremes(own, scratch[i * EXTREMES_REDUCERS + item_id()].least,
                           scratch[i * EXTREMES_REDUCERS + item_id()].greatest);
        scratch[item_id()] = *own;
    }
    group_sync();
    if (item_id() == 0) {
        for (uint i = 1; i < EXTREMES_REDUCERS; i++)
            widen_extremes(own, scratch[i].least, scratch[i].greatest);
    }
}

// The work-group combines the extremes of a range's tiles. Only work-item 0 gets the whole result.
INLINE Extremes range_extremes(local Extremes *scratch, global const Range *range,
                               global const Extremes *tile_extremes) {
    Extremes own = no_extremes();
    tile_extremes += range->first_tile;
#pragma unroll 4
    for (uint tile = item_id(); tile < divide_up(range->count, ROUND_TILE); tile += ROUND_GROUP_SIZE)
        widen_extremes(&own, tile_extremes[tile].least, tile_extremes[tile].greatest);
    reduce_extremes(scratch, &own);
    return own;
}

// Work-group t writes the extremes of tile t to tile_extremes[t].
kernel GROUP_OF(ROUND_GROUP_SIZE) void measure_tiles(global const Entry *entries, global const Range *ranges,
                                                     global const uint *tile_owners,
                                                     global Extremes *tile_extremes) {
    local Extremes scratch[ROUND_GROUP_SIZE];
    HeldPositions positions = held_positions(&ranges[tile_owners[get_group_id(0)]]);
    Extremes own = no_extremes();
    FOR_HELD(i, positions.count, ROUND_PER_ITEM, {
        Entry entry = (entries + positions.first)[i * ROUND_GROUP_SIZE];
        widen_extremes(&own, entry, entry);
    });
    reduce_extremes(scratch, &own);
    if (item_id() == 0)
        tile_extremes[get_group_id(0)] = own;
}

// Work-group r combines the extremes of the tiles of range r, and stores them in the range.
kernel GROUP_OF(ROUND_GROUP_SIZE) void measure_ranges(global Range *ranges,
                                                      global const Extremes *tile_extremes) {
    local Extremes scratch[ROUND_GROUP_SIZE];
    Extremes extremes = range_extremes(scratch, &ranges[get_group_id(0)], tile_extremes);
    if (item_id() == 0)
        ranges[get_group_id(0)].extremes = extremes;
}

#endif
