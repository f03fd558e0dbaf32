// The bookkeeping between the levels of the sample sort: cutting nodes into tiles, and listing the strips
// that those tiles were split into. strips.cl explains the terms.
//
// Tiles are numbered without a scan. Their numbers, called slots, come in blocks. If node p starts at
// rank r, its first block is r / block_length + p, which leaves it at least as many as it can fill.
//
// Needs: SAMPLE_TILES_PER_BLOCK, SAMPLE_LIST_GROUP_SIZE

#include "sorting/strips.cl"

// The parameters of a kernel that say what the nodes of a level are, and the NodeList that they make.
#define NODE_PARAMETERS                                                                                      \
    global const uint *node_starts, uint node_count, global const Strip *roots, uint nodes_per_root
#define GIVEN_NODES                                                                                          \
    { node_starts, node_count, roots, nodes_per_root }

typedef struct {
    global const uint *starts; // the rank of each node's first key, and the end of the last node
    uint count;
    global const Strip *roots;
    uint per_root;
} NodeList;

// A block of slots, which all belong to one node.
typedef struct {
    uint node;
    uint number, siblings; // its number among the node's blocks, and how many those are
    uint start, length;    // the ranks of the node's keys from this block on
    uint place;            // where the key at `start` is written
} SlotBlock;

// On the first level the nodes are the roots, and `starts` is not used.
INLINE uint node_start(NodeList nodes, uint node) {
    return nodes.per_root == 1 ? nodes.roots[node].start : nodes.starts[node];
}

INLINE uint first_block_of(NodeList nodes, uint node, uint block_length) {
    return node_start(nodes, node) / block_length + node;
}

INLINE SlotBlock find_slot_block(NodeList nodes, uint block, uint block_length) {
    uint node = 0;
    for (uint end = nodes.count; end - node > 1;) {
        uint middle = (node + end) / 2;
        if (first_block_of(nodes, middle, block_length) <= block)
            node = middle;
        else
            end = middle;
    }
    uint first = first_block_of(nodes, node, block_length),
         next = first_block_of(nodes, node + 1, block_length);
    uint start = node_start(nodes, node) + (block - first) * block_length;
    Strip root = nodes.roots[node / nodes.per_root];
    return (SlotBlock){node,
                       block - first,
                       next - first,
                       start,
                       sub_sat(node_start(nodes, node + 1), start),
                       start - root.start + root.source};
}

// Returns the numbers of the strips that have the keys of two ranks. The two searches' loads overlap.
INLINE uint2 find_strips(global const Strip *strips, uint count, uint first_rank, uint last_rank) {
    uint first = 0, last = 0;
    while (count > 1) {
        uint half_count = count / 2;
        first += strips[first + half_count].start <= first_rank ? half_count : 0;
        last += strips[last + half_count].start <= last_rank ? half_count : 0;
        count -= half_count;
    }
    return (uint2)(first, last);
}

// Tiles run in the order of the regions of the buffer from which they start to gather. Neighbouring strips
// are then read at about the same time, and the cache lines that they share come from memory only once.
INLINE uint region_of(NodeTile tile, uint region_length) {
    return tile.source / region_length;
}

// Work-item s describes the tile of slot s, which may be empty. It counts the tile in its region, unless
// region_counts is null. A block has `per_block` slots.
kernel void describe_tiles(NODE_PARAMETERS, global const Strip *strips, uint strip_count, uint tile_length,
                           uint per_block, uint slots, uint region_length, global NodeTile *tiles,
                           global uint *region_counts) {
    uint slot = get_global_id(0);
    if (slot >= slots)
        return;
    NodeList nodes = GIVEN_NODES;
    SlotBlock block = find_slot_block(nodes, slot / per_block, per_block * tile_length);
    uint skipped = slot % per_block * tile_length;
    NodeTile tile = {.start = block.start + skipped,
                     .length = min(sub_sat(block.length, skipped), tile_length),
                     .place = block.place + skipped,
                     .node = block.node,
                     .slot = slot};
    if (tile.length > 0) {
        uint2 found = find_strips(strips, strip_count, tile.start, tile.start + tile.length - 1);
        tile.first_strip = found.x;
        tile.strips = found.y - found.x + 1;
        tile.source = strips[tile.first_strip].source + (tile.start - strips[tile.first_strip].start);
        if (region_counts != 0)
            atomic_inc(&region_counts[region_of(tile, region_length)]);
    }
    tiles[slot] = tile;
}

// Work-item s copies the tile of slot s to its place in the order of regions, in which empty tiles come last.
// region_starts is the scan of describe_tiles' counts, and has the total after the last region.
kernel void order_tiles(global const NodeTile *tiles, uint slots, uint region_length, uint regions,
                        global uint *region_starts, global NodeTile *ordered) {
    uint slot = get_global_id(0);
    if (slot >= slots)
        return;
    NodeTile tile = tiles[slot], empty = {0};
    if (tile.length > 0)
        ordered[atomic_inc(&region_starts[region_of(tile, region_length)])] = tile;
    if (slot >= region_starts[regions])
        ordered[slot] = empty;
}

// In the last two kernels, a work-item owns one child's strips in one block of its parent. Such a column of
// SAMPLE_TILES_PER_BLOCK strips is consecutive in the list.
typedef struct {
    SlotBlock block;
    uint child;
    uint number;               // of the column, in the order of the list
    global const ushort *ends; // the child's word in the block's first row of strip_ends
} StripColumn;

// strip_ends has a row for each slot, from split_tiles, with the end of each of the tile's `ways` strips.
INLINE StripColumn own_column(NodeList nodes, uint tile_length, uint ways, global const ushort *strip_ends) {
    uint number = get_global_id(0) / ways, child = get_global_id(0) % ways;
    SlotBlock block = find_slot_block(nodes, number, SAMPLE_TILES_PER_BLOCK * tile_length);
    return (StripColumn){block, child, (number - block.number) * ways + child * block.siblings + block.number,
                         strip_ends + number * SAMPLE_TILES_PER_BLOCK * ways + child};
}

// Returns where one of a column's strips starts within its tile, and where it ends.
INLINE uint2 strip_in_tile(StripColumn column, uint tile, uint tile_length, uint ways) {
    global const ushort *end = column.ends + tile * ways;
    bool exists = tile * tile_length < column.block.length;
    return (uint2)(exists && column.child > 0 ? end[-1] : 0, exists ? *end : 0);
}

// Writes the number of keys in each column.
kernel void sum_strips(NODE_PARAMETERS, uint tile_length, uint ways, uint columns,
                       global const ushort *strip_ends, global uint *column_sums) {
    if (get_global_id(0) >= columns)
        return;
    NodeList nodes = GIVEN_NODES;
    StripColumn column = own_column(nodes, tile_length, ways, strip_ends);
    uint sum = 0;
    UNROLL for (uint tile = 0; tile < SAMPLE_TILES_PER_BLOCK; tile++) {
        uint2 strip = strip_in_tile(column, tile, tile_length, ways);
        sum += strip.y - strip.x;
    }
    column_sums[column.number] = sum;
}

// Two strips are stored at once.
#define COLUMN_PAIRS (SAMPLE_TILES_PER_BLOCK / 2)

// Puts a column's strips into `pairs`, and returns the rank at which the last one ends.
INLINE uint stage_column(local uint4 *pairs, StripColumn column, uint start, uint tile_length, uint ways) {
    UNROLL for (uint tile = 0; tile < SAMPLE_TILES_PER_BLOCK; tile += 2) {
        uint2 first = strip_in_tile(column, tile, tile_length, ways);
        uint2 second = strip_in_tile(column, tile + 1, tile_length, ways);
        uint place = column.block.place + tile * tile_length, second_start = start + first.y - first.x;
        pairs[tile / 2] = (uint4)(start, place + first.x, second_start, place + tile_length + second.x);
        start = second_start + second.y - second.x;
    }
    return start;
}

// Writes the list of strips and the starts of the children. column_starts is the scan of sum_strips' sums.
// The strips go through local memory, so that neighbouring work-items store whole cache lines together.
kernel GROUP_OF(SAMPLE_LIST_GROUP_SIZE) void
list_strips(NODE_PARAMETERS, uint tile_length, uint ways, uint columns,
            global const ushort *restrict strip_ends, global const uint *column_starts,
            global Strip *restrict strips, global uint *child_starts) {
    local uint4 staged[SAMPLE_LIST_GROUP_SIZE][COLUMN_PAIRS + 1]; // one more, against bank conflicts
    local uint numbers[SAMPLE_LIST_GROUP_SIZE];
    if (get_global_id(0) < columns) {
        NodeList nodes = GIVEN_NODES;
        StripColumn column = own_column(nodes, tile_length, ways, strip_ends);
        uint start = column_starts[column.number];
        uint end = stage_column(staged[item_id()], column, start, tile_length, ways);
        numbers[item_id()] = column.number;
        if (column.block.number == 0)
            child_starts[column.block.node * ways + column.child] = start;
        if (column.number == columns - 1) {
            child_starts[node_count * ways] = end;
            strips[columns * SAMPLE_TILES_PER_BLOCK] = (Strip){end, 0};
        }
    }
    group_sync();
    uint own_columns =
        min(columns - (uint)get_group_id(0) * SAMPLE_LIST_GROUP_SIZE, (uint)SAMPLE_LIST_GROUP_SIZE);
    for (uint at = item_id(); at < own_columns * COLUMN_PAIRS; at += SAMPLE_LIST_GROUP_SIZE) {
        uint column = at / COLUMN_PAIRS, pair = at % COLUMN_PAIRS;
        ((global uint4 *)strips)[numbers[column] * COLUMN_PAIRS + pair] = staged[column][pair];
    }
}
