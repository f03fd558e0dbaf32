// Counts and ranks the keys of a tile by their children, in one level of the sample sort. A work-group calls
// clear_counts, count_key for each key, and lay_out_strips. Then count_key or rank_key gives each key its
// place.
//
// Lanes whose counters lie in the same bank of local memory wait for each other, most of all if their keys
// have the same child. So there are several tables of counters. With LEVEL_BANK_PER_LANE, which is for keys
// without values, each lane has its own.
//
// Needs: LEVEL_GROUP_SIZE, LEVEL_MOST_WAYS

#include "common/scan.cl"
#include "common/tile.cl"
#include "sorting/key.cl"
#include "sorting/value.cl"

// Writes where a child's strip ends, if the node has that child. The last one's strip ends with the tile,
// since it takes the keys that the search has put past it.
INLINE void end_strip(global ushort *strip_ends, uint ways, uint child, uint end, uint tile_length) {
    if (child < ways)
        strip_ends[child] = child == ways - 1 ? tile_length : end;
}

#ifdef LEVEL_BANK_PER_LANE

// Row r has the counters of child r in the low halves of its words, and those of child r + COUNT_ROWS in the
// high halves. They count bytes of keys, so a tile has less than 64 KiB.
#define COUNT_ROWS (LEVEL_MOST_WAYS / 2)

// In the scan, work-items 2r and 2r + 1 each own half of row r. A quad is four neighbouring words.
#define OWNED_QUADS (WARP / 2 / 4)

typedef union {
    uint rows[COUNT_ROWS][WARP];
    uint4 quads[LEVEL_MOST_WAYS][OWNED_QUADS];
} ChildCounts;

// Returns the work-item's i-th quad. Neighbouring lanes start at different banks.
INLINE local uint4 *owned_quad(local ChildCounts *counts, uint i) {
    return &counts->quads[item_id()][(item_id() / 2 + i) % OWNED_QUADS];
}

INLINE void clear_counts(local ChildCounts *counts) {
    if (item_id() < LEVEL_MOST_WAYS) {
        UNROLL for (uint i = 0; i < OWNED_QUADS; i++) {
            *owned_quad(counts, i) = (uint4)(0, 0, 0, 0);
        }
    }
}

// Counts a key of a child. After lay_out_strips, the result is the key's place in the tile, in bytes.
INLINE uint count_key(local ChildCounts *counts, uint child) {
    const uint low_step = sizeof(Key), high_step = sizeof(Key) << 16;
    uint is_high = child / COUNT_ROWS;
    // `word` is &rows[child % COUNT_ROWS][lane_id()]. It is found by multiplying, since the search keeps the
    // GPU's logic units busy. get_local_size(1) is always 1, but the compiler does not know that, and so
    // cannot turn the multiplication back into a logic instruction.
    uint wrap = -(uint)sizeof(ChildCounts) * (uint)get_local_size(1);
    uint offset = (child * WARP + lane_id()) * (uint)sizeof(uint) + is_high * wrap;
    local uint *word = (local uint *)((local uchar *)counts + offset);
    return half_of(atomic_add(word, low_step + is_high * (high_step - low_step)), is_high);
}

// Replaces each count with the place of its first key, and writes where the strips of `ways` children end.
// It loads the counts twice, since the registers are full of keys.
INLINE void lay_out_strips(local ChildCounts *counts, local uint *scratch, uint ways, uint tile_length,
                           global ushort *strip_ends) {
    uint sum = 0;
    if (item_id() < LEVEL_MOST_WAYS) {
        UNROLL for (uint i = 0; i < OWNED_QUADS; i++) {
            uint4 quad = *owned_quad(counts, i);
            sum += quad.x + quad.y + quad.z + quad.w;
        }
    }
    GroupSum sums = group_sum(scratch, sum, LEVEL_GROUP_SIZE);
    if (item_id() < LEVEL_MOST_WAYS) {
        uint places = sums.before + (sums.total << 16); // the high halves' keys follow all the low halves'
        UNROLL for (uint i = 0; i < OWNED_QUADS; i++) {
            uint4 quad = *owned_quad(counts, i);
            uint second = places + quad.x, third = second + quad.y, fourth = third + quad.z;
            *owned_quad(counts, i) = (uint4)(places, second, third, fourth);
            places = fourth + quad.w;
        }
        if (item_id() % 2 == 1) {
            end_strip(strip_ends, ways, item_id() / 2, (ushort)places / sizeof(Key), tile_length);
            end_strip(strip_ends, ways, item_id() / 2 + COUNT_ROWS, (places >> 16) / sizeof(Key),
                      tile_length);
        }
    }
}

#else

// Keys with values must keep their order, so each warp has a table. For keys alone, the lanes take turns at
// a few, which start in different banks.
#define COUNT_TABLES (HAS_VALUES ? LEVEL_GROUP_SIZE / WARP : 4)
#define COUNT_TABLE_WORDS (LEVEL_MOST_WAYS + (HAS_VALUES ? 0 : WARP / COUNT_TABLES))

typedef struct {
    uint tables[COUNT_TABLES][COUNT_TABLE_WORDS];
    WITH_VALUES(uint scratch[SCRATCH_WORDS(LEVEL_GROUP_SIZE)];)
} ChildCounts;

INLINE local uint *own_table(local ChildCounts *counts) {
    return counts->tables[HAS_VALUES ? warp_id() : item_id() % COUNT_TABLES];
}

INLINE void clear_counts(local ChildCounts *counts) {
    for (uint table = 0; item_id() < LEVEL_MOST_WAYS && table < COUNT_TABLES; table++)
        counts->tables[table][item_id()] = 0;
}

INLINE uint count_key(local ChildCounts *counts, uint child) {
    return atomic_inc(&own_table(counts)[child]) * sizeof(Key);
}

// Work-item c replaces the counts of child c with their first places, and writes where its strip ends.
INLINE void lay_out_strips(local ChildCounts *counts, local uint *scratch, uint ways, uint tile_length,
                           global ushort *strip_ends) {
    uint child = item_id(), count = 0;
    for (uint table = 0; child < LEVEL_MOST_WAYS && table < COUNT_TABLES; table++)
        count += counts->tables[table][child];
    uint place = group_sum(scratch, count, LEVEL_GROUP_SIZE).before;
    end_strip(strip_ends, ways, child, place + count, tile_length);
    for (uint table = 0; child < LEVEL_MOST_WAYS && table < COUNT_TABLES; table++) {
        uint in_table = counts->tables[table][child];
        counts->tables[table][child] = place;
        place += in_table;
    }
}

#ifdef VALUE_WORD
// Returns a key's place in the tile, in keys. Those of a child keep their order. All work-items call it
// together.
INLINE uint rank_key(local ChildCounts *counts, uint child) {
    return warp_rank_byte(counts->scratch, own_table(counts), child);
}
#endif

#endif
