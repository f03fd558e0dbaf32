// One level of the sample sort. A work-group gathers one tile of a node, finds each key's child by a search
// among the node's splitters, and writes the tile grouped by child. strips.cl explains why that is enough.
//
// A node has up to LEVEL_MOST_WAYS children. That is a power of two from 4 to 256, and at most
// LEVEL_GROUP_SIZE. LEVEL_TILES_AHEAD is the distance to the tile that a work-group prefetches, or 0.
//
// Needs: LEVEL_GROUP_SIZE, LEVEL_PER_ITEM, LEVEL_MOST_WAYS, LEVEL_TILES_AHEAD

#include "sorting/child_counts.cl"
#include "sorting/child_search.cl"
#include "sorting/strips.cl"
#include "sorting/value.cl"

#define LEVEL_TILE (LEVEL_GROUP_SIZE * LEVEL_PER_ITEM)

#define FOR_SPLIT(i, length, statement) FOR_WARP_STRIPED(i, length, LEVEL_PER_ITEM, statement)

// A work-group's local memory.
typedef union {
    struct {
        uint heads[LEVEL_TILE / WARP], shifts[LEVEL_TILE];
    } loading;
    struct {
        union {
            NodeSplitters splitters;
            uint scratch[SCRATCH_WORDS(LEVEL_GROUP_SIZE)];
            Key codes[LEVEL_TILE];
            Value values[LEVEL_TILE];
        } phase;
        ChildCounts counts;
    } splitting;
} SplitLocal;

// A work-item's registers.
typedef struct {
    Key codes[LEVEL_PER_ITEM];
    WITH_VALUES(Value values[LEVEL_PER_ITEM];)
    uint children[(LEVEL_PER_ITEM + 3) / 4]; // a byte each
} SplitHeld;

INLINE uint held_child(const SplitHeld *held, uint i) {
    return byte_of(held->children[i / 4], i % 4);
}

// The work-group copies a tile from local memory to a buffer.
#define WRITE_SPLIT_TILE(out, staged, length)                                                                \
    FOR_HELD(i, count_held(item_id(), LEVEL_GROUP_SIZE, length, LEVEL_PER_ITEM), LEVEL_PER_ITEM,             \
             ((out) + item_id())[i * LEVEL_GROUP_SIZE] = (staged)[i * LEVEL_GROUP_SIZE + item_id()])

#ifdef VALUE_WORD

// Writes the tile's codes and then its values, grouped by child and otherwise in their order.
INLINE void write_grouped(local SplitLocal *shared, const SplitHeld *held, uint length, global Key *codes,
                          global Value *values) {
    // Lanes past the tile's end come after all others, so the ranks that they take harm nothing.
    uint ranks[LEVEL_PER_ITEM];
#pragma unroll
    for (uint i = 0; i < LEVEL_PER_ITEM; i++) {
        ranks[i] = rank_key(&shared->splitting.counts, held_child(held, i));
        if (warp_striped(i, LEVEL_PER_ITEM) < length)
            shared->splitting.phase.codes[ranks[i]] = held->codes[i];
    }
    group_sync();
    WRITE_SPLIT_TILE(codes, shared->splitting.phase.codes, length);
    group_sync();
    FOR_SPLIT(i, length, shared->splitting.phase.values[ranks[i]] = held->values[i]);
    group_sync();
    WRITE_SPLIT_TILE(values, shared->splitting.phase.values, length);
}

#else

// Writes the tile's codes, grouped by child.
INLINE void write_grouped(local SplitLocal *shared, const SplitHeld *held, uint length, global Key *codes,
                          global Value *values) {
    local uchar *staged = (local uchar *)shared->splitting.phase.codes;
    FOR_SPLIT(i, length,
              *(local Key *)(staged + count_key(&shared->splitting.counts, held_child(held, i))) =
                  held->codes[i]);
    group_sync();
    WRITE_SPLIT_TILE(codes, shared->splitting.phase.codes, length);
}

#endif

// Work-group t splits tiles[t] into `ways` strips, and writes their ends to its slot's row of strip_ends. A
// child has `leaves_per_child` leaves. The output has codes. The input has keys if this is the first level,
// and may then be the same buffer.
kernel void split_tiles(global const Key *in, global const Value *values_in, global Key *out,
                        global Value *values_out, ulong flip, uint is_first_level,
                        global const NodeTile *tiles, global const Strip *strips, global const Key *splitters,
                        uint ways, uint leaves_per_child, global ushort *strip_ends) {
    local SplitLocal shared;
    NodeTile tile = tiles[get_group_id(0)], later = tile_ahead(tiles, LEVEL_TILES_AHEAD);
    if (MAY_SKIP_BARRIERS && tile.length == 0)
        return;
    Key splitter =
        own_splitter(splitters + tile.node * ways * leaves_per_child, leaves_per_child, ways, flip);
    StripMap map = {shared.loading.heads, shared.loading.shifts, LEVEL_TILE / WARP};
    map_strips(map, tile, strips, LEVEL_GROUP_SIZE);

    SplitHeld held;
    UNROLL for (uint i = 0; i < LEVEL_PER_ITEM; i++) held.codes[i] = 0;
    FOR_GATHERED(i, real, position, map, tile, LEVEL_PER_ITEM, {
        held.codes[i] = in[position];
        WITH_VALUES(held.values[i] = values_in[position]);
    });
    group_sync();

    local ChildCounts *counts = &shared.splitting.counts;
    clear_counts(counts);
    store_splitter(&shared.splitting.phase.splitters, splitter, ways);
    prefetch_tile(later, strips, in, (global const uchar *)values_in, HAS_VALUES * sizeof(Value),
                  LEVEL_GROUP_SIZE);
    if (is_first_level) {
        UNROLL for (uint i = 0; i < LEVEL_PER_ITEM; i++) held.codes[i] = encode_key(held.codes[i], flip);
    }
    group_sync();

    find_children(held.children, held.codes, &shared.splitting.phase.splitters, ways);
    FOR_SPLIT(i, tile.length, count_key(counts, held_child(&held, i)));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // the whole tile is read before any of it is written
    lay_out_strips(counts, shared.splitting.phase.scratch, tile.length > 0 ? ways : 0, tile.length,
                   strip_ends + tile.slot * ways);
    group_sync();
    UNROLL for (uint i = 0; i < LEVEL_PER_ITEM; i += 4) held.children[i / 4] =
        hide_from_optimizer(held.children[i / 4]);
    write_grouped(&shared, &held, tile.length, out + tile.place, values_out + tile.place);
}
