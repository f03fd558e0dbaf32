// One round on medium ranges. Several are packed into a tile, which one work-group sorts in local memory by a
// sample sort:
//
//   1. One key in every TILE_SPLITTER_SPACING is a splitter. Each range's splitters are sorted by counting.
//   2. Each entry finds its bucket by a binary search. As in split.cl, there is a bucket between each two
//      splitters and one for the keys that equal each.
//   3. Unmixed buckets are finished. The entries of the others are gathered, bucket by bucket.
//   4. Those are ranked by counting within their buckets, and their ties are settled.
//
// Needs: ROTATION_TILE, MEDIUM_GROUP_SIZE, TILE_RANGES, TILE_SPLITTER_SPACING

#include "bzip2/encode/bwt/ties.cl"
#include "common/scan.cl"

#define MEDIUM_PER_ITEM (ROTATION_TILE / MEDIUM_GROUP_SIZE)
#define TILE_SPLITTERS (ROTATION_TILE / TILE_SPLITTER_SPACING)
#define TILE_BUCKETS_PER_ITEM ((2 * TILE_SPLITTERS + TILE_RANGES) / MEDIUM_GROUP_SIZE + 1)
#define TILE_BUCKETS (TILE_BUCKETS_PER_ITEM * MEDIUM_GROUP_SIZE)

#if ROTATION_TILE > MOST_TALLIED || TILE_SPLITTERS > MEDIUM_GROUP_SIZE
#error "the tile is too large"
#endif

// Consecutive ranges of the list.
typedef struct {
    ushort first, count;
} RotationTile;

// A work-item packs TILE_RANGES consecutive ranges of the list into as few tiles as their order allows.
kernel void pack_tiles(global RotationState *states, uint stride, global MediumRange *ranges,
                       global RotationTile *tiles) {
    global RotationState *state = states + get_group_id(1);
    ranges += block_offset(stride, MEDIUM_SPACING);
    tiles += block_offset(stride, MEDIUM_SPACING);
    uint next = get_global_id(0) * TILE_RANGES, end = min(next + TILE_RANGES, state->medium_ranges);
    while (next < end) {
        uint first = next, filled = 0;
        do {
            ranges[next].start = filled;
            filled += ranges[next++].size;
        } while (next < end && filled + ranges[next].size <= ROTATION_TILE);
        tiles[atomic_inc(&state->tiles)] = (RotationTile){first, next - first};
    }
}

// What step 4 needs to know of a mixed bucket. See find_tie.
typedef struct __attribute__((aligned(8))) {
    uint row;
    ushort first, rivals;
} TileBucket;

typedef struct {
    // The members of a union are used at different times, in the order in which they are listed.
    union {
        struct {
            ulong sampled[TILE_SPLITTERS], splitters[TILE_SPLITTERS];
        };
        ulong keys[ROTATION_TILE];
    };
    union {
        uint equal_splitters[TILE_SPLITTERS];
        uint entries[ROTATION_TILE];
        uint tie_tallies[ROTATION_TILE];
    };
    union {
        ushort bucket_ids[ROTATION_TILE];
        ushort tie_starts[ROTATION_TILE];
    };
    union {
        uint bucket_tallies[TILE_BUCKETS];
        // Each is the start in the tile, plus GATHERED times the start among the gathered entries.
        uint bucket_starts[TILE_BUCKETS];
    };
    TileBucket buckets[TILE_BUCKETS];
    MediumRange ranges[TILE_RANGES];
    uchar column[ROTATION_TILE];
    uint scratch[SCRATCH_WORDS(MEDIUM_GROUP_SIZE)];
    uint listed;
} MediumLocal;

#define GATHERED (1 << 16)

// The entries that a work-item holds in steps 1 to 3. Entry k is at tile_index(k).
typedef struct {
    uint count;
    uint entries[MEDIUM_PER_ITEM];
    ulong keys[MEDIUM_PER_ITEM];
    uint places[MEDIUM_PER_ITEM]; // see held_place
} MediumHeld;

INLINE uint tile_index(uint k) {
    return k * MEDIUM_GROUP_SIZE + item_id();
}

// Packs what is known of a held entry into one register.
#define HELD_RANGE_BITS 6
#define HELD_BUCKET_BITS 12

INLINE uint held_place(uint range, uint bucket, uint rank) {
    return range | (bucket | rank << HELD_BUCKET_BITS) << HELD_RANGE_BITS;
}

INLINE uint held_range(uint place) {
    return place % (1 << HELD_RANGE_BITS);
}

INLINE uint held_bucket(uint place) {
    return (place >> HELD_RANGE_BITS) % (1 << HELD_BUCKET_BITS);
}

INLINE uint held_rank(uint place) {
    return place >> (HELD_RANGE_BITS + HELD_BUCKET_BITS);
}

// Returns the range that holds an index of the tile, given one that is not past it.
INLINE uint range_at(local const MediumLocal *shared, uint range, uint index) {
    while (index >= shared->ranges[range].start + shared->ranges[range].size)
        range++;
    return range;
}

// The row at an index of the tile, which is in that range.
INLINE uint row_at(local const MediumLocal *shared, uint range, uint index) {
    return shared->ranges[range].row + index - shared->ranges[range].start;
}

// The first splitter at or after an index of the tile.
INLINE uint splitter_from(uint index) {
    return divide_up(index, TILE_SPLITTER_SPACING);
}

// Loads the tile's ranges, clears the counters, and returns the tile's size.
INLINE uint open_tile(global const MediumRange *ranges, uint count, local MediumLocal *shared) {
    if (item_id() < count)
        shared->ranges[item_id()] = ranges[item_id()];
    if (item_id() < TILE_SPLITTERS)
        shared->equal_splitters[item_id()] = 0;
    if (item_id() == 0)
        shared->listed = 0;
    UNROLL for (uint k = 0; k < TILE_BUCKETS_PER_ITEM; k++) {
        shared->bucket_tallies[tile_index(k)] = 0;
    }
    group_sync();
    return shared->ranges[count - 1].start + shared->ranges[count - 1].size;
}

// Loads the work-item's entries and their keys, and stores the keys that are splitters.
INLINE void load_tile(Rotations r, global const uint *entries, local MediumLocal *shared, MediumHeld *held) {
    uint range = 0;
    UNROLL for (uint k = 0; k < MEDIUM_PER_ITEM; k++) {
        if (k < held->count) {
            range = range_at(shared, range, tile_index(k));
            held->places[k] = range;
            held->entries[k] = entries[row_at(shared, range, tile_index(k))];
        }
    }
    UNROLL for (uint k = 0; k < MEDIUM_PER_ITEM; k++) {
        if (k < held->count)
            held->keys[k] = rotation_key(r, held->entries[k], row_at(shared, held->places[k], tile_index(k)));
    }
    UNROLL for (uint k = 0; k < MEDIUM_PER_ITEM; k++) {
        if (k < held->count && item_id() % TILE_SPLITTER_SPACING == 0)
            shared->sampled[tile_index(k) / TILE_SPLITTER_SPACING] = held->keys[k];
    }
    group_sync();
}

// Step 1. A work-item places one splitter.
INLINE void sort_tile_splitters(local MediumLocal *shared, uint size) {
    uint index = item_id() * TILE_SPLITTER_SPACING;
    if (index < size) {
        MediumRange range = shared->ranges[range_at(shared, 0, index)];
        uint first = splitter_from(range.start), end = splitter_from(range.start + range.size);
        ulong key = shared->sampled[item_id()];
        uint place = first + count_less(shared->sampled + first, end - first, key);
        shared->splitters[place + atomic_inc(&shared->equal_splitters[place])] = key;
    }
    group_sync();
}

// Each range has one bucket more than twice its splitters. So the range's number is added to its buckets'.
INLINE uint tile_bucket_of(local const MediumLocal *shared, uint range, ulong key) {
    MediumRange own = shared->ranges[range];
    uint splitter = splitter_from(own.start), count = splitter_from(own.start + own.size) - splitter;
    if (count == 0)
        return range + 2 * splitter;
    for (; count > 1; count -= count / 2) // finds the last splitter that is not above the key, or the first
        splitter += shared->splitters[splitter + count / 2] <= key ? count / 2 : 0;
    ulong found = shared->splitters[splitter];
    return range + 2 * splitter + (found <= key) + (found < key);
}

// Step 2.
INLINE void classify_tile(local MediumLocal *shared, MediumHeld *held) {
    UNROLL for (uint k = 0; k < MEDIUM_PER_ITEM; k++) {
        if (k < held->count) {
            uint range = held->places[k], bucket = tile_bucket_of(shared, range, held->keys[k]);
            uint rank = tally_entry(&shared->bucket_tallies[bucket], held->entries[k]);
            held->places[k] = held_place(range, bucket, rank);
        }
    }
    group_sync();
}

// Turns the buckets' tallies into their starts, and returns how many entries are in mixed buckets.
INLINE uint scan_tile_buckets(local MediumLocal *shared) {
    uint first = item_id() * TILE_BUCKETS_PER_ITEM, sizes[TILE_BUCKETS_PER_ITEM], own = 0;
    UNROLL for (uint k = 0; k < TILE_BUCKETS_PER_ITEM; k++) {
        uint tally = shared->bucket_tallies[first + k];
        sizes[k] = tally_count(tally) * (tally >= MIXED_TALLY ? 1 + GATHERED : 1);
        own += sizes[k];
    }
    GroupSum sum = group_sum(shared->scratch, own, MEDIUM_GROUP_SIZE);
    UNROLL for (uint k = 0; k < TILE_BUCKETS_PER_ITEM; k++) {
        shared->bucket_starts[first + k] = sum.before;
        sum.before += sizes[k];
    }
    group_sync();
    return sum.total / GATHERED;
}

// Step 3 for one entry.
INLINE void finish_or_gather(Rotations r, local MediumLocal *shared, uint entry, ulong key, uint place) {
    uint range = held_range(place), bucket = held_bucket(place), rank = held_rank(place);
    uint starts = shared->bucket_starts[bucket], index = starts % GATHERED, first = starts / GATHERED;
    uint gathered = shared->bucket_starts[bucket + 1] / GATHERED - first;
    if (gathered == 0) {
        shared->column[index + rank] = (uchar)entry_label(entry);
        if (entry_label(entry) >= ORIGIN_LABEL)
            r.state->origin = row_at(shared, range, index);
        return;
    }
    shared->keys[first + rank] = key;
    shared->entries[first + rank] = entry;
    shared->bucket_ids[first + rank] = bucket;
    bool equal_keys = (bucket - range) % 2 == 1;
    if (rank == 0)
        shared->buckets[bucket] =
            (TileBucket){row_at(shared, range, index), first, equal_keys ? 0 : gathered};
}

// Step 3. The last bytes go through local memory, so that a warp writes consecutive rows. The rows of mixed
// buckets get meaningless bytes for now.
INLINE void gather_mixed_buckets(Rotations r, local MediumLocal *shared, const MediumHeld *held) {
    UNROLL for (uint k = 0; k < MEDIUM_PER_ITEM; k++) {
        if (k < held->count)
            finish_or_gather(r, shared, held->entries[k], held->keys[k], held->places[k]);
    }
    group_sync();
    UNROLL for (uint k = 0; k < MEDIUM_PER_ITEM; k++) {
        if (k < held->count)
            r.column[row_at(shared, held_range(held->places[k]), tile_index(k))] =
                shared->column[tile_index(k)];
    }
}

// The first half of step 4.
INLINE void find_tile_ties(Rotations r, local MediumLocal *shared, uint gathered, TiedEntry *tied) {
    UNROLL for (uint k = 0; k < MEDIUM_PER_ITEM; k++) {
        uint i = tile_index(k);
        tied[k].tie = NO_TIE;
        if (i < gathered) {
            TileBucket bucket = shared->buckets[shared->bucket_ids[i]];
            tied[k] =
                find_tie(r, shared->keys, i, shared->entries[i], bucket.row, bucket.first, bucket.rivals);
            shared->tie_tallies[i] = 0;
        }
    }
    // What follows overwrites bytes of the column and entries that other work-items have used.
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// Makes medium ranges of the ties that settle_ties has left.
INLINE void list_medium_ties(Rotations r, local const MediumLocal *shared, const TiedEntry *tied,
                             global uint *entries, global MediumRange *next) {
    UNROLL for (uint k = 0; k < MEDIUM_PER_ITEM; k++) {
        if (tied[k].tie == NO_TIE)
            continue;
        entries[tied[k].row + tied[k].rank] = tied[k].entry;
        if (tied[k].rank == 0)
            list_medium_range(r.state, next, tied[k].row, tally_count(shared->tie_tallies[tied[k].tie]));
    }
}

#define MEDIUM_PARAMETERS                                                                                    \
    global const RotationTile *tiles, global const MediumRange *ranges, global uint *entries,                \
        global MediumRange *next_ranges, global ShortEntry *next_short

INLINE void sort_medium_tile(Rotations r, uint stride, MEDIUM_PARAMETERS, local MediumLocal *shared) {
    if (get_group_id(0) >= r.state->tiles)
        return;
    uint lists = block_offset(stride, MEDIUM_SPACING), rows = block_offset(stride, 1);
    RotationTile tile = tiles[lists + get_group_id(0)];
    uint size = open_tile(ranges + lists + tile.first, tile.count, shared);

    MediumHeld held;
    held.count = count_held(item_id(), MEDIUM_GROUP_SIZE, size, MEDIUM_PER_ITEM);
    load_tile(r, entries + rows, shared, &held);
    sort_tile_splitters(shared, size);
    classify_tile(shared, &held);
    uint gathered = scan_tile_buckets(shared);
    gather_mixed_buckets(r, shared, &held);

    TiedEntry tied[MEDIUM_PER_ITEM];
    find_tile_ties(r, shared, gathered, tied);
    TieTables tables = {shared->tie_tallies, shared->tie_starts, &shared->listed};
    settle_ties(r, tables, tied, MEDIUM_PER_ITEM, next_short + rows);
    list_medium_ties(r, shared, tied, entries + rows, next_ranges + lists);
    end_in_step();
}

kernel GROUP_OF(MEDIUM_GROUP_SIZE) void sort_medium_by_bytes(ROTATION_PARAMETERS, MEDIUM_PARAMETERS) {
    local MediumLocal shared;
    sort_medium_tile(BLOCK_ROTATIONS(false), stride, tiles, ranges, entries, next_ranges, next_short,
                     &shared);
}

kernel GROUP_OF(MEDIUM_GROUP_SIZE) void sort_medium_by_pivots(ROTATION_PARAMETERS, MEDIUM_PARAMETERS) {
    local MediumLocal shared;
    sort_medium_tile(BLOCK_ROTATIONS(true), stride, tiles, ranges, entries, next_ranges, next_short, &shared);
}
