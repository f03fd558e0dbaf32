// A round of the iterative quicksort of Mujić and others (doi:10.1109/INFOTEH57020.2023.10094180), on the
// lists of ranges.cl. It splits each open range into a front, of the entries up to a pivot, and a back, of
// the entries after it.
//
// For numbers, the pivot is the midpoint of the range's extremes. Each round then halves the distance between
// the extremes, so the width of an entry bounds the number of rounds. Structs have no midpoint. Their pivot
// is a median of samples, which is stored in place of the range's least entry.

#include "common/scan.cl"
#include "sorting/extremes.cl"

#ifdef ITEM_SIZE

INLINE Entry pivot_of(global const Range *range) {
    return range->extremes.least;
}

// Sorts three entries, which leaves their median in the middle.
INLINE void sort_three_entries(Entry *three) {
    put_in_order(&three[0], &three[1]);
    put_in_order(&three[1], &three[2]);
    put_in_order(&three[0], &three[1]);
}

// Work-item r of the launch picks the pivot of range r from nine evenly spaced entries: the median of three
// medians of three. `count` is the number of ranges.
kernel void sample_pivots(global const Entry *entries, global Range *ranges, uint count) {
    if (get_global_id(0) >= count)
        return;
    global Range *range = &ranges[get_global_id(0)];
    uint step = range->count / 9;
    Entry medians[3];
    for (uint i = 0; i < 3; i++) {
        global const Entry *at = entries + range->start + 3 * i * step + step / 2;
        Entry samples[3] = {at[0], at[step], at[2 * step]};
        sort_three_entries(samples);
        medians[i] = samples[1];
    }
    sort_three_entries(medians);
    range->extremes.least = medians[1];
}

#else

INLINE Entry pivot_of(global const Range *range) {
    return midpoint(range->extremes.least, range->extremes.greatest);
}

#endif

// A number for each side of a pivot.
typedef struct {
    uint front, back;
} Sides;

// Work-group t moves the entries of tile t from `in` to the front or the back of their range in `out`. A
// work-item holds ROUND_PER_ITEM of them, which is at most 32.
//
// taken[r] starts at zero, and counts the entries that have gone to each side of range r, so one atomic for
// each side reserves the tile's room. The tile is partitioned in local memory first, so that each side is
// written to consecutive addresses.
//
// For numbers, tile_extremes[t] gets the two entries that are closest to the pivot: the least of the back,
// and the greatest of the front. So in these Extremes, `least` sorts after `greatest`.
kernel GROUP_OF(ROUND_GROUP_SIZE) void partition_tiles(global const Entry *restrict in,
                                                       global Entry *restrict out, global const Range *ranges,
                                                       global const uint *tile_owners, global Sides *taken,
                                                       global Extremes *tile_extremes) {
    local Entry partitioned[ROUND_TILE];
    local uint scratch[ROUND_GROUP_SIZE];
    local Sides slot_to_place; // what to add to an index of `partitioned` to get the place in the output
    uint owner = tile_owners[get_group_id(0)];
    global const Range *range = &ranges[owner];
    HeldPositions positions = held_positions(range);
    Entry pivot = pivot_of(range), held[ROUND_PER_ITEM];
    uint goes_back = 0; // bit i is set if held[i] sorts after the pivot
    FOR_HELD(i, positions.count, ROUND_PER_ITEM, held[i] = (in + positions.first)[i * ROUND_GROUP_SIZE]);
    FOR_HELD(i, positions.count, ROUND_PER_ITEM, goes_back |= (uint)before(pivot, held[i]) << i);

    // One scan serves both sides: the back's count is in the high 16 bits, and the front's in the low.
    uint back_count = popcount(goes_back);
    GroupSum both = group_sum(scratch, back_count << 16 | (positions.count - back_count), ROUND_GROUP_SIZE);
    Sides total = {both.total & 0xffff, both.total >> 16};
    if (item_id() == 0) {
        uint front_taken = atomic_add(&taken[owner].front, total.front);
        uint back_taken = atomic_add(&taken[owner].back, total.back);
        slot_to_place.front = range->start + front_taken;
        slot_to_place.back = range->start + range->count - back_taken - total.back - total.front;
    }
    Sides slot = {both.before & 0xffff, total.front + (both.before >> 16)};
    FOR_HELD(i, positions.count, ROUND_PER_ITEM, {
        uint back = goes_back >> i & 1;
        partitioned[back ? slot.back : slot.front] = held[i];
        slot.back += back;
        slot.front += 1 - back;
    });
    group_sync();

    FOR_HELD(i, positions.count, ROUND_PER_ITEM, {
        uint at = i * ROUND_GROUP_SIZE + item_id();
        out[(at < total.front ? slot_to_place.front : slot_to_place.back) + at] = partitioned[at];
    });

#ifndef ITEM_SIZE
    local Extremes reduction[ROUND_GROUP_SIZE];
    Extremes closest = no_extremes();
    FOR_HELD(i, positions.count, ROUND_PER_ITEM, {
        bool back = goes_back >> i & 1;
        widen_extremes(&closest, back ? held[i] : closest.least, back ? closest.greatest : held[i]);
    });
    reduce_extremes(reduction, &closest);
    if (item_id() == 0)
        tile_extremes[get_group_id(0)] = closest;
#endif
}

// Work-group r adds the front and the back of range r to the round's output. For numbers it gives each side
// its extremes: one is the range's own, and the other is the side's entry that is closest to the pivot.
kernel GROUP_OF(ROUND_GROUP_SIZE) void split_ranges(global const Range *ranges, global const Sides *taken,
                                                    global const Extremes *tile_extremes,
                                                    global Range *next_ranges, global Leaf *leaves,
                                                    global RoundOutputCounts *output_counts) {
    global const Range *range = &ranges[get_group_id(0)];
    Extremes front = range->extremes, back = front;
    bool done = false;
#ifndef ITEM_SIZE
    local Extremes scratch[ROUND_GROUP_SIZE];
    Extremes closest = range_extremes(scratch, range, tile_extremes);
    done = all_same(front);
    front.greatest = closest.greatest;
    back.least = closest.least;
#endif
    if (item_id() == 0 && !done) {
        RoundOutput output = {next_ranges, leaves, output_counts};
        Sides lengths = taken[get_group_id(0)];
        add_range_or_leaf(output, range->start, lengths.front, front);
        add_range_or_leaf(output, range->start + lengths.front, lengths.back, back);
    }
}
