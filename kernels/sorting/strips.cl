// How the sample sort keeps track of its keys.
//
// The sort splits the keys in levels, like a tree. A node is the keys that lie between two splitters. A root
// is a range of the input that is to be sorted, and the nodes of the last level are the leaves.
//
// A level does not bring each child's keys together. A work-group takes one tile of a node, groups that
// tile's keys by child, and writes them back in one piece. The keys of one tile that belong to one child are
// a strip. So a child is a strip in each of its parent's tiles, and whoever reads it next gathers those.
// Nothing has to be counted before it is moved, no room can overflow, all writes are consecutive, and the
// order of the strips keeps the sort stable.
//
// After each level the strips are listed: child by child, and within a child tile by tile. A key's rank
// counts the keys before it in that list, whereas its position says where in a buffer it is.

#include "common/tile.cl"
#include "sorting/key.cl"

// A strip ends where the next in the list starts, and may be empty. One more marks the end of the list. The
// first list has a strip for each root.
typedef struct __attribute__((aligned(8))) {
    uint start;  // the rank of its first key
    uint source; // that key's position
} Strip;

// Consecutive keys of one node, which one work-group gathers.
typedef struct __attribute__((aligned(16))) {
    uint start, length;       // in ranks
    uint first_strip, strips; // the strips that have those keys
    uint source;              // the position of its first key
    uint place;               // the position from which the work-group writes the keys
    uint node;
    uint slot; // its number among the tiles of all nodes; see sample_lists.cl
} NodeTile;

// The part of a strip that lies in a tile. The tile's keys are numbered from 0.
typedef struct {
    uint from, to;
    uint shift; // what to add to a key's number to get its position
} StripPart;

INLINE StripPart strip_part(NodeTile tile, global const Strip *strips, uint number) {
    Strip strip = strips[tile.first_strip + number];
    uint end = strips[tile.first_strip + number + 1].start;
    return (StripPart){sub_sat(strip.start, tile.start), min(end - tile.start, tile.length),
                       strip.source + tile.start - strip.start};
}

// Tells the position of each key of a tile. The keys are taken in rows of 32, as a warp loads them.
typedef struct {
    local uint *heads;  // for each row, a bit for each key that is the first of a strip
    local uint *shifts; // for each such key, and for the first of each row, its strip's shift
    uint rows;
} StripMap;

// The work-group, of `items` work-items, fills in the map of a tile. A tile within one strip needs none.
INLINE void map_strips(StripMap map, NodeTile tile, global const Strip *strips, uint items) {
    if (item_id() < map.rows)
        map.heads[item_id()] = 1;
    group_sync();
    for (uint number = item_id(); tile.strips > 1 && number < tile.strips; number += items) {
        StripPart part = strip_part(tile, strips, number);
        if (part.from < part.to)
            atomic_or(&map.heads[part.from / WARP], 1u << part.from % WARP);
#pragma unroll 1
        for (uint at = part.from; at < part.to; at = (at | (WARP - 1)) + 1)
            map.shifts[at] = part.shift;
    }
    group_sync();
}

// Returns the number of the last lane of a mask, which must not be empty.
INLINE uint last_lane_of(uint lanes) {
#ifdef NVIDIA_PTX
    // NVIDIA's compiler makes clz from this instruction, and does not see that the subtractions cancel.
    uint number;
    __asm__("bfind.u32 %0, %1;" : "=r"(number) : "r"(lanes));
    return number;
#else
    return WARP - 1 - clz(lanes);
#endif
}

// Returns the shift of this lane's key in row first_row + i of the tile, where i is a constant.
INLINE uint mapped_shift(StripMap map, uint first_row, uint i) {
    uint head = last_lane_of((map.heads + first_row)[i] & ~lanes_above());
    return (map.shifts + first_row * WARP + head)[i * WARP];
}

// FOR_PADDED_WARP for the keys of a tile, with `position` set to that of key i. Padding gets the position of
// the tile's first key. A work-item holds up to `per_item` keys, which is at most 32.
#define FOR_GATHERED(i, real, position, map, tile, per_item, statement)                                      \
    do {                                                                                                     \
        if ((tile).strips == 1) {                                                                            \
            FOR_PADDED_WARP(i, real, (tile).length, per_item, {                                              \
                ulong position = (ulong)((tile).source + warp_striped(0, per_item)) + i * WARP;              \
                position = real ? position : (tile).source;                                                  \
                statement;                                                                                   \
            });                                                                                              \
        } else {                                                                                             \
            uint first_number = hide_from_optimizer(warp_striped(0, per_item));                              \
            FOR_PADDED_WARP(i, real, (tile).length, per_item, {                                              \
                uint position = mapped_shift(map, warp_id() * (per_item), i) + first_number + i * WARP;      \
                position = real ? position : (tile).source;                                                  \
                statement;                                                                                   \
            });                                                                                              \
        }                                                                                                    \
    } while (0)

// Asks for the keys of a later tile, and for its values if they have a size, to be brought into the cache.
INLINE void prefetch_tile(NodeTile tile, global const Strip *strips, global const Key *keys,
                          global const uchar *values, uint value_size, uint items) {
#ifdef NVIDIA_PTX
    if (tile.strips == 1) {
        group_prefetch(keys + tile.source, tile.length * sizeof(Key), items);
        group_prefetch(values + (ulong)tile.source * value_size, tile.length * value_size, items);
    } else if (item_id() < tile.strips) {
        StripPart part = strip_part(tile, strips, item_id());
        uint first = part.from + part.shift, count = sub_sat(part.to, part.from);
        item_prefetch(keys + first, count * sizeof(Key));
        item_prefetch(values + (ulong)first * value_size, count * value_size);
    }
#endif
}

// Returns the tile of the work-group that starts `ahead` later, or an empty one if there is none. It also
// prefetches what a still later call will return.
INLINE NodeTile tile_ahead(global const NodeTile *tiles, uint ahead) {
    NodeTile none = {0};
    if (ahead > 0 && item_id() == 0 && get_group_id(0) + 3 * ahead < get_num_groups(0))
        prefetch_line((global const uchar *)&tiles[get_group_id(0) + 3 * ahead]);
    return ahead > 0 && get_group_id(0) + ahead < get_num_groups(0) ? tiles[get_group_id(0) + ahead] : none;
}

// The least and the greatest canonical code that a leaf can have. The leaves of all roots are numbered
// together, and splitters[j] is the least code of leaf j.
typedef struct {
    Key least, greatest;
} LeafBounds;

INLINE LeafBounds leaf_bounds(global const Key *splitters, uint leaf, uint leaves_per_root) {
    bool is_last = (leaf + 1) % leaves_per_root == 0;
    return (LeafBounds){splitters[leaf], is_last ? GREATEST_CODE : splitters[leaf + 1] - 1};
}
