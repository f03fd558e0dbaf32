// The lists of work that the quicksort and the bucket sort share.
//
// Both sorts work in rounds, on a list of open ranges: parts of the array that hold the right entries, but
// not yet in order. A round cuts every open range into tiles, one for each work-group, and splits the range
// into smaller parts while it moves the entries to the other of two buffers. A part of at most BITONIC_TILE
// entries becomes a leaf, which sort_leaves sorts into the first buffer. A longer part becomes an open range
// of the next round.
//
// A range whose entries are all the same needs no sorting. It is still moved once, so that both buffers hold
// it, and is then left off the lists.
//
// Needs: ROUND_GROUP_SIZE, ROUND_PER_ITEM, BITONIC_TILE

#include "common/tile.cl"
#include "sorting/entry.cl"

#define ROUND_TILE (ROUND_GROUP_SIZE * ROUND_PER_ITEM)

typedef struct {
    Entry least, greatest;
} Extremes;

// An open range. The host writes the first one, and may read the list.
typedef struct __attribute__((aligned(16))) {
    uint start, count;
    uint first_tile; // the tiles of all open ranges are numbered together, and a range's are consecutive
    uint unused;     // makes `extremes` start at byte 16, whatever the alignment of an entry
    Extremes extremes;
} Range;

typedef uint2 Leaf; // a start and a count

// What a round has produced. The host sets it to zero before the round, and reads it afterwards.
typedef struct {
    uint ranges, tiles, leaves;
} RoundOutputCounts;

typedef struct {
    global Range *ranges;
    global Leaf *leaves;
    global RoundOutputCounts *counts;
} RoundOutput;

// Adds a part of a range to the next round's open ranges, or to the leaves if it is short enough.
INLINE void add_range_or_leaf(RoundOutput output, uint start, uint count, Extremes extremes) {
    if (count > BITONIC_TILE) {
        Range range = {start, count, atomic_add(&output.counts->tiles, divide_up(count, ROUND_TILE)), 0,
                       extremes};
        output.ranges[atomic_inc(&output.counts->ranges)] = range;
    } else if (count > 0) {
        output.leaves[atomic_inc(&output.counts->leaves)] = (Leaf)(start, count);
    }
}

// Work-group r writes r to tile_owners[t], for each tile t of range r. A tile's owner is its range.
kernel GROUP_OF(ROUND_GROUP_SIZE) void list_tiles(global const Range *ranges, global uint *tile_owners) {
    global const Range *range = &ranges[get_group_id(0)];
    for (uint tile = item_id(); tile < divide_up(range->count, ROUND_TILE); tile += ROUND_GROUP_SIZE)
        tile_owners[range->first_tile + tile] = get_group_id(0);
}

// The positions of the entries that a work-item holds: `count` of them, from `first` on, `step` apart.
typedef struct {
    uint first, step, count;
} HeldPositions;

// Work-group t owns tile t, which is part of `range`. Neighbouring work-items hold neighbouring entries.
INLINE HeldPositions held_positions(global const Range *range) {
    uint first = range->start + (get_group_id(0) - range->first_tile) * ROUND_TILE + item_id();
    HeldPositions own = {first, ROUND_GROUP_SIZE,
                         count_held(first, ROUND_GROUP_SIZE, range->start + range->count, ROUND_PER_ITEM)};
    return own;
}
