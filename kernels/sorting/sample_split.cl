// One level of the sample sort. A work-group gathers one tile of a node, finds each key's child by a search
// among the node's splitters, and writes the tile grouped by child. strips.cl explains why that is enough.
//
// A node has up to LEVEL_MOST_WAYS children. That is a power of two from 4 to 256, and at most
// LEVEL_GROUP_SIZE. LEVEL_TILES_AHEAD is the distance to the tile that a work-group prefetches, or 0.
//
// Needs: LEVEL_GROUP_SIZE, LEVEL_PER_ITEM, LEVEL_MOST_WAYS, LEVEL_TILES_AHEAD

#include "common/scan.cl"
#include "sorting/search_tree.cl"
#include "sorting/strips.cl"
#include "sorting/value.cl"

#define LEVEL_TILE (LEVEL_GROUP_SIZE * LEVEL_PER_ITEM)

// How many keys a work-item searches for at once, so that their loads overlap. It is a multiple of 4.
#define SEARCHES_AT_ONCE 8

// Keys with values must keep their order, so each warp counts and ranks its own. Keys alone share counters.
#define LEVEL_COUNT_TABLES (HAS_VALUES ? LEVEL_GROUP_SIZE / WARP : 1)

#define FOR_SPLIT(i, length, statement) FOR_WARP_STRIPED(i, length, LEVEL_PER_ITEM, statement)

// The splitters of a node, as in search_tree.cl. Most steps of a search among codes of 8 bytes need only the
// high halves, and loading just those takes half the time.
typedef struct {
    uint high[LEVEL_MOST_WAYS], low[LEVEL_MOST_WAYS];
} SplitterTree;

// A work-group's local memory.
typedef struct {
    union {
        struct {
            SplitterTree tree;
            uint heads[LEVEL_TILE / WARP], shifts[LEVEL_TILE];
        } loading;
        Key codes[LEVEL_TILE];
        Value values[LEVEL_TILE];
    } phase;
    uint counts[LEVEL_COUNT_TABLES][LEVEL_MOST_WAYS]; // of each child, and later its next rank
    uint scratch[SCRATCH_WORDS(LEVEL_GROUP_SIZE)];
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

// Returns the depth of the tree of splitters. find_children needs at least two levels.
INLINE uint tree_depth(uint ways) {
    return max(32 - clz(ways - 1), 2u);
}

// Work-item c puts the least code of child c into the tree, which is filled up with GREATEST_CODE. Those
// codes are every `spacing`-th of `splitters`.
INLINE void plant_tree(local SplitterTree *tree, global const Key *splitters, uint spacing, uint ways) {
    uint child = item_id(), width = 1 << tree_depth(ways);
    if (child > 0 && child < width) {
        ulong splitter = child < ways ? splitters[child * spacing] : GREATEST_CODE;
        tree->low[tree_place(child, width)] = splitter;
        if (KEY_BITS == 64)
            tree->high[tree_place(child, width)] = splitter >> 32;
    }
}

INLINE Key splitter_at(local const SplitterTree *tree, uint place) {
    return KEY_BITS == 64 ? upsample(tree->high[place], tree->low[place]) : tree->low[place];
}

// Reports whether a code is not below the splitter that is `at` bytes into each half of the tree.
INLINE bool reaches_splitter(local const SplitterTree *tree, uint at, Key code) {
    local const SplitterTree *moved = (local const SplitterTree *)((local const uchar *)tree + at);
    if (KEY_BITS < 64)
        return code >= moved->low[0];
    uint high = moved->high[0], low = high;
    if (high == (uint)((ulong)code >> 32))
        low = moved->low[0];
    return code >= upsample(high, low);
}

// Finds the child of each of the work-item's keys: the last whose least code is not above the key's.
INLINE void find_children(SplitHeld *held, local const SplitterTree *tree, uint ways, Key flip) {
    const uint size = sizeof(uint), depth = tree_depth(ways);
    Key top = splitter_at(tree, 1), left = splitter_at(tree, 2), right = splitter_at(tree, 3);
    UNROLL for (uint first = 0; first < LEVEL_PER_ITEM; first += SEARCHES_AT_ONCE) {
        Key codes[SEARCHES_AT_ONCE];
        uint at[SEARCHES_AT_ONCE];
        UNROLL for (uint i = 0; i < SEARCHES_AT_ONCE && first + i < LEVEL_PER_ITEM; i++) {
            codes[i] = canonical_code(held->codes[first + i], flip);
            bool above = codes[i] >= top;
            at[i] = (above ? 6 * size : 4 * size) + (codes[i] >= (above ? right : left) ? size : 0);
        }
#pragma unroll 1
        for (uint level = 2; level < depth; level++) {
            UNROLL for (uint i = 0; i < SEARCHES_AT_ONCE && first + i < LEVEL_PER_ITEM; i++) {
                at[i] = descend_tree(at[i], reaches_splitter(tree, at[i], codes[i]), size);
            }
        }
        UNROLL for (uint i = 0; i < SEARCHES_AT_ONCE && first + i < LEVEL_PER_ITEM; i++) {
            uint child = min(at[i] / size - (1 << depth), ways - 1), *four = &held->children[(first + i) / 4];
            *four = i % 4 == 0 ? child : *four | child << i % 4 * 8;
        }
    }
}

// Work-item c replaces the counts of child c with their first ranks, and writes where its strip ends.
INLINE void lay_out_strips(local SplitLocal *shared, uint ways, global ushort *strip_ends) {
    uint child = item_id(), count = 0;
    for (uint table = 0; child < ways && table < LEVEL_COUNT_TABLES; table++)
        count += shared->counts[table][child];
    uint rank = group_sum(shared->scratch, count, LEVEL_GROUP_SIZE).before;
    if (child < ways) {
        strip_ends[child] = rank + count;
        for (uint table = 0; table < LEVEL_COUNT_TABLES; table++) {
            uint in_table = shared->counts[table][child];
            shared->counts[table][child] = rank;
            rank += in_table;
        }
    }
}

// The work-group copies a tile from local memory to a buffer.
#define WRITE_SPLIT_TILE(out, staged, length)                                                                \
    FOR_HELD(i, count_held(item_id(), LEVEL_GROUP_SIZE, length, LEVEL_PER_ITEM), LEVEL_PER_ITEM,             \
             ((out) + item_id())[i * LEVEL_GROUP_SIZE] = (staged)[i * LEVEL_GROUP_SIZE + item_id()])

#ifdef VALUE_WORD

// Writes the tile's codes and then its values, grouped by child and otherwise in their order.
INLINE void write_grouped(local SplitLocal *shared, const SplitHeld *held, uint length,
                          local uint *next_ranks, global Key *codes, global Value *values) {
    // Lanes past the tile's end come after all others, so the ranks that they take harm nothing.
    uint ranks[LEVEL_PER_ITEM];
#pragma unroll
    for (uint i = 0; i < LEVEL_PER_ITEM; i++) {
        ranks[i] = warp_rank_byte(shared->scratch, next_ranks, held_child(held, i));
        if (warp_striped(i, LEVEL_PER_ITEM) < length)
            shared->phase.codes[ranks[i]] = held->codes[i];
    }
    group_sync();
    WRITE_SPLIT_TILE(codes, shared->phase.codes, length);
    group_sync();
    FOR_SPLIT(i, length, shared->phase.values[ranks[i]] = held->values[i]);
    group_sync();
    WRITE_SPLIT_TILE(values, shared->phase.values, length);
}

#else

// Writes the tile's codes, grouped by child.
INLINE void write_grouped(local SplitLocal *shared, const SplitHeld *held, uint length,
                          local uint *next_ranks, global Key *codes, global Value *values) {
    FOR_SPLIT(i, length, shared->phase.codes[atomic_inc(&next_ranks[held_child(held, i)])] = held->codes[i]);
    group_sync();
    WRITE_SPLIT_TILE(codes, shared->phase.codes, length);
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
    for (uint table = 0; item_id() < LEVEL_MOST_WAYS && table < LEVEL_COUNT_TABLES; table++)
        shared.counts[table][item_id()] = 0;
    StripMap map = {shared.phase.loading.heads, shared.phase.loading.shifts, LEVEL_TILE / WARP};
    map_strips(map, tile, strips, LEVEL_GROUP_SIZE);

    SplitHeld held;
    UNROLL for (uint i = 0; i < LEVEL_PER_ITEM; i++) held.codes[i] = 0;
    FOR_GATHERED(i, real, position, map, tile, LEVEL_PER_ITEM, {
        held.codes[i] = in[position];
        WITH_VALUES(held.values[i] = values_in[position]);
    });
    plant_tree(&shared.phase.loading.tree, splitters + tile.node * ways * leaves_per_child, leaves_per_child,
               ways);
    prefetch_tile(later, strips, in, (global const uchar *)values_in, HAS_VALUES * sizeof(Value),
                  LEVEL_GROUP_SIZE);
    if (is_first_level) {
        UNROLL for (uint i = 0; i < LEVEL_PER_ITEM; i++) held.codes[i] = encode_key(held.codes[i], flip);
    }
    group_sync();

    local uint *counts = shared.counts[HAS_VALUES ? warp_id() : 0];
    find_children(&held, &shared.phase.loading.tree, ways, flip);
    FOR_SPLIT(i, tile.length, atomic_inc(&counts[held_child(&held, i)]));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // the whole tile is read before any of it is written
    lay_out_strips(&shared, tile.length > 0 ? ways : 0, strip_ends + tile.slot * ways);
    group_sync();
    UNROLL for (uint i = 0; i < LEVEL_PER_ITEM; i += 4) held.children[i / 4] =
        hide_from_optimizer(held.children[i / 4]);
    write_grouped(&shared, &held, tile.length, counts, out + tile.place, values_out + tile.place);
}
