// A round of the adaptive bucket sort of Chen, Qin, Xie, Zhao and Heng (doi:10.1007/978-3-642-03095-6_28), on
// the lists of ranges.cl. Its entries are numbers.
//
// The interval between a range's extremes is cut into slices of equal width, which would hold about
// BUCKET_SLICE_LENGTH entries each if the entries were spread evenly. count_slices counts the entries of each
// slice, pack_slices joins neighbouring slices into leaves, and scatter_slices moves the entries. A slice
// that is too long for a leaf becomes an open range of the next round.
//
// Needs: BUCKET_SLICE_LENGTH, BUCKET_SLICES_PER_PACKER, BUCKET_CACHE_BITS

#include "common/scan.cl"
#include "sorting/extremes.cl"

// How a range is cut into slices.
typedef struct {
    uint first, count; // the number of its first slice, and how many it has
    uint shift;        // how far to shift a distance from the least entry, so that it fits 32 bits
    ulong scale;       // slices for each unit of shifted distance, times 2^32
} Slicing;

// All ranges keep their slices' counters in one array. A range's slices get numbers between its start and its
// end, both divided by BUCKET_SLICE_LENGTH, so no two ranges use the same counter. An open range is over four
// times as long as BUCKET_SLICE_LENGTH, and so has at least three slices. The distance between the extremes
// of a slice is therefore at most half that of the range.
INLINE Slicing slicing_of(global const Range *range) {
    Extremes extremes = range->extremes;
    ulong width = distance_in(extremes.least, extremes.greatest, extremes.greatest);
    uint count = range->count / BUCKET_SLICE_LENGTH - 1, shift = sub_sat(32u, (uint)clz(width));
    Slicing slicing = {divide_up(range->start, BUCKET_SLICE_LENGTH), count, shift,
                       ((ulong)count << 32) / ((width >> shift) + 1)};
    return slicing;
}

INLINE uint slice_of(Slicing slicing, Extremes extremes, Entry entry) {
    return slicing.first +
           ((distance_in(extremes.least, extremes.greatest, entry) >> slicing.shift) * slicing.scale >> 32);
}

// Replaces held_positions for nearly sorted input, where neighbouring entries fall into the same slice and
// would contend for its counter. Here a work-item holds a chunk of consecutive entries, and the chunks of one
// work-group are spread over the whole range.
INLINE HeldPositions far_apart_positions(global const Range *range) {
    uint chunk = item_id() * divide_up(range->count, ROUND_TILE) + get_group_id(0) - range->first_tile;
    HeldPositions own = {range->start + chunk * ROUND_PER_ITEM, 1,
                         count_held(chunk * ROUND_PER_ITEM, 1, range->count, ROUND_PER_ITEM)};
    return own;
}

// With skewed input, most atomics would go to a few global counters. So a work-group caches counters in a
// hash table in local memory. Every entry writes its slice's number to that slice's line of the table, and
// the last write wins the line, which favours the commonest slices. A slice that has won a line is counted
// there, and takes one global atomic for the whole work-group. The entries of other slices take one each.
#define BUCKET_CACHE_LINES (1 << BUCKET_CACHE_BITS)

typedef struct {
    uint slices[BUCKET_CACHE_LINES];
    uint counts[BUCKET_CACHE_LINES]; // and later what the slice's global counter held before they were added
} SliceCache;

INLINE uint slice_cache_line(uint slice) {
    return slice * 0x9e3779b1u >> (32 - BUCKET_CACHE_BITS);
}

// Loads the work-item's entries into `held`, and returns how many they are. Each entry adds one to its
// slice's counter, and places[i] gets the value that the counter had for held[i].
INLINE uint take_places_in_slices(local SliceCache *cache, global const Entry *in, global const Range *range,
                                  bool far_apart, global uint *counters, Entry *held, uint *places) {
    HeldPositions positions = far_apart ? far_apart_positions(range) : held_positions(range);
    Slicing slicing = slicing_of(range);
    Extremes extremes = range->extremes;
    uint slices[ROUND_PER_ITEM];
    FOR_HELD(i, positions.count, ROUND_PER_ITEM, held[i] = in[positions.first + i * positions.step]);
    for (uint line = item_id(); line < BUCKET_CACHE_LINES; line += ROUND_GROUP_SIZE)
        cache->counts[line] = 0;
    FOR_HELD(i, positions.count, ROUND_PER_ITEM, {
        slices[i] = slice_of(slicing, extremes, held[i]);
        atomic_xchg(&cache->slices[slice_cache_line(slices[i])], slices[i]);
    });
    group_sync();

    FOR_HELD(i, positions.count, ROUND_PER_ITEM, {
        uint line = slice_cache_line(slices[i]);
        bool cached = cache->slices[line] == slices[i];
        places[i] = cached ? atomic_inc(&cache->counts[line]) : atomic_inc(&counters[slices[i]]);
    });
    group_sync();

    for (uint line = item_id(); line < BUCKET_CACHE_LINES; line += ROUND_GROUP_SIZE) {
        if (cache->counts[line] > 0)
            cache->counts[line] = atomic_add(&counters[cache->slices[line]], cache->counts[line]);
    }
    group_sync();

    FOR_HELD(i, positions.count, ROUND_PER_ITEM, {
        uint line = slice_cache_line(slices[i]);
        places[i] += cache->slices[line] == slices[i] ? cache->counts[line] : 0;
    });
    return positions.count;
}

// Work-group t counts the entries of tile t into the counters of their slices, which start at zero.
kernel GROUP_OF(ROUND_GROUP_SIZE) void count_slices(global const Entry *in, global const Range *ranges,
                                                    global const uint *tile_owners, uint far_apart,
                                                    global uint *counters) {
    local SliceCache cache;
    Entry held[ROUND_PER_ITEM];
    uint places[ROUND_PER_ITEM];
    take_places_in_slices(&cache, in, &ranges[tile_owners[get_group_id(0)]], far_apart, counters, held,
                          places);
}

// Work-group r replaces the counts of range r's slices with their starts, and adds the slices to the round's
// output. A work-item owns consecutive slices, and packs as many into each leaf as fit. Its last leaf is only
// partly full, so it owns at least BUCKET_SLICES_PER_PACKER slices to keep such leaves rare.
kernel GROUP_OF(ROUND_GROUP_SIZE) void pack_slices(global const Range *ranges, global uint *counters,
                                                   global Range *next_ranges, global Leaf *leaves,
                                                   global RoundOutputCounts *output_counts) {
    local uint scratch[ROUND_GROUP_SIZE];
    global const Range *range = &ranges[get_group_id(0)];
    Slicing slicing = slicing_of(range);
    uint per_item = max(divide_up(slicing.count, ROUND_GROUP_SIZE), (uint)BUCKET_SLICES_PER_PACKER);
    uint first = slicing.first + item_id() * per_item,
         end = min(first + per_item, slicing.first + slicing.count);
    uint sum = 0;
    for (uint slice = first; slice < end; slice++)
        sum += counters[slice];

    // The part that is being packed has `packed` entries from `start` on.
    uint start = range->start + group_sum(scratch, sum, ROUND_GROUP_SIZE).before, packed = 0;
    RoundOutput output = {next_ranges, leaves, output_counts};
    bool done = all_same(range->extremes);
    for (uint slice = first; slice < end; slice++) {
        uint count = counters[slice];
        counters[slice] = start + packed;
        if (packed + count > BITONIC_TILE && !done) {
            add_range_or_leaf(output, start, packed, no_extremes());
            start += packed;
            packed = 0;
        }
        packed += count;
    }
    if (!done)
        add_range_or_leaf(output, start, packed, no_extremes());
}

// Work-group t moves the entries of tile t from `in` to their slices in `out`. A slice's counter holds its
// next free place.
kernel GROUP_OF(ROUND_GROUP_SIZE) void scatter_slices(global const Entry *in, global Entry *out,
                                                      global const Range *ranges,
                                                      global const uint *tile_owners, uint far_apart,
                                                      global uint *counters) {
    local SliceCache cache;
    Entry held[ROUND_PER_ITEM];
    uint places[ROUND_PER_ITEM];
    uint held_count = take_places_in_slices(&cache, in, &ranges[tile_owners[get_group_id(0)]], far_apart,
                                            counters, held, places);
    FOR_HELD(i, held_count, ROUND_PER_ITEM, out[places[i]] = held[i]);
}
