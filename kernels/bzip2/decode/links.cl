// Inverse Burrows-Wheeler transform (BWT), first part: making the links.
//
// The BWT writes all rotations of the text as the rows of a matrix, sorts the rows, and keeps the last
// column. A row's last byte is the one that comes just before its rotation in the text. Sort the last column
// stably, and each byte lands in the row whose rotation starts with that very byte, one step earlier in the
// text. This is the LF mapping of Burrows and Wheeler, "A Block-sorting Lossless Data Compression Algorithm",
// 1994.
//
// So the three kernels here are a stable counting sort that records where each byte would land, and moves
// nothing: count the bytes of each tile, scan the counts, and rank each byte within its tile. The links lead
// backward through the text. Links that led forward would need scattered writes, where these are coalesced.

// Needs: LINK_TILE
#include "bzip2/decode/block.cl"
#include "bzip2/decode/splitters.cl"
#include "common/scan.cl"
#include "common/vector.cl"
#include "common/warp.cl"

// Each row has a RowLink:
//
//     bit 31         LINK_TO_SPLITTER: the row that it leads to is a splitter
//     bits 30 to 8   the row whose rotation starts one byte earlier in the text
//     bits 7 to 0    that byte, which is this row's in the last column
//
// The flag spares the walk the test for a splitter. That test is cheaper here, where every lane has a row,
// than in the walk, where most lanes have finished and wait for their warp's longest sublist.
typedef uint RowLink;
#define LINK_TO_SPLITTER 0x80000000u

// A work-group owns one tile of LINK_TILE rows, and a work-item every BYTE_VALUES-th vector of it.
//
// In: each block's last column.
// Out: for each tile, how often each byte value occurs in it.
kernel GROUP_OF(BYTE_VALUES) void count_bytes(global const BlockState *blocks, uint first_block,
                                              global const uchar *columns, uint stride,
                                              global uint *tile_counts) {
    local uint counts[BYTE_VALUES];
    global const BlockState *block = blocks + first_block + block_in_launch();
    uint tile_start = get_group_id(0) * LINK_TILE;
    if (block->verdict != BLOCK_GOOD || tile_start >= block->length)
        return;
    size_t tile = (block_in_launch() * stride + tile_start) / LINK_TILE;
    uint tile_length = min(block->length - tile_start, (uint)LINK_TILE);

    counts[item_id()] = 0;
    group_sync();
    for (uint at = item_id() * VECTOR_BYTES; at < tile_length; at += BYTE_VALUES * VECTOR_BYTES) {
        Vector v = load_vector(columns + tile * LINK_TILE + at);
#pragma unroll
        for (uint i = 0; i < VECTOR_BYTES; i++)
            if (at + i < tile_length)
                atomic_add(&counts[vector_byte(v, i)], 1);
    }
    group_sync();
    tile_counts[tile * BYTE_VALUES + item_id()] = counts[item_id()];
}

// A work-group owns one block, and work-item n owns the byte value n in all of its tiles.
//
// In: the counts from count_bytes.
// Out: in place of each count, the row in which the tile's first byte of that value lands. Before it come all
// the block's smaller bytes, and the equal bytes of earlier tiles.
kernel GROUP_OF(BYTE_VALUES) void sum_counts(global const BlockState *blocks, uint first_block, uint stride,
                                             global uint *tile_counts) {
    local uint scratch[BYTE_VALUES];
    global const BlockState *block = blocks + first_block + block_in_launch();
    uint tiles = block->verdict == BLOCK_GOOD ? divide_up(block->length, LINK_TILE) : 0;
    uint total = 0;
    global uint *own = tile_counts + block_in_launch() * (stride / LINK_TILE) * BYTE_VALUES + item_id();

    for (uint tile = 0; tile < tiles; tile++)
        total += own[tile * BYTE_VALUES];
    uint row = group_sum(scratch, total, BYTE_VALUES).before;
    for (uint tile = 0; tile < tiles; tile++) {
        uint count = own[tile * BYTE_VALUES];
        own[tile * BYTE_VALUES] = row;
        row += count;
    }
}

// link_rows loads the bytes for this many steps together, so that it waits for memory once for all of them.
#define LINK_AHEAD 8

// Returns the row in which this lane's byte lands. next_rows holds the next free row for each byte value.
// Lanes that have the same byte take consecutive rows, in the order of the lanes, which keeps the sort
// stable.
INLINE uint take_sorted_row(local uint *next_rows, local uint *scratch, uint byte, uint lane) {
    uint same_byte = warp_match_common_byte(scratch, byte);
    uint row = next_rows[byte] + popcount(same_byte & lanes_below());
    warp_sync();
    if (same_byte >> lane == 1) // no later lane has the same byte
        next_rows[byte] = row + 1;
    warp_sync();
    return row;
}

// A work-group is one warp, and owns one tile. It goes through the tile in order, with one row for each lane.
//
// In: each block's last column, and in `tile_rows` the result of sum_counts.
// Out: a link for each row. Up to the end of its last tile, a block's links past its length mean nothing.
kernel GROUP_OF(WARP) void link_rows(global const BlockState *blocks, uint first_block,
                                     global const uchar *columns, uint stride, global const uint *tile_rows,
                                     global RowLink *links) {
    local uint next_rows[BYTE_VALUES];
    local uint scratch[WARP];
    global const BlockState *block = blocks + first_block + block_in_launch();
    uint tile_start = get_group_id(0) * LINK_TILE;
    if (block->verdict != BLOCK_GOOD || tile_start >= block->length)
        return;
    size_t tile = (block_in_launch() * stride + tile_start) / LINK_TILE;
    uint tile_length = min(block->length - tile_start, (uint)LINK_TILE);
    uint lane = item_id();
    uint salt = splitter_salt(block);
    columns += tile * LINK_TILE + lane;
    links += tile * LINK_TILE + lane;

    for (uint value = lane; value < BYTE_VALUES; value += WARP)
        next_rows[value] = tile_rows[tile * BYTE_VALUES + value];
    warp_sync();

    for (uint at = 0; at < tile_length; at += LINK_AHEAD * WARP) {
        uint bytes[LINK_AHEAD]; // zeros past the block's end, which come too late to move a real byte
#pragma unroll
        for (uint i = 0; i < LINK_AHEAD; i++)
            bytes[i] = at + i * WARP + lane < tile_length ? columns[at + i * WARP] : 0;
#pragma unroll
        for (uint i = 0; i < LINK_AHEAD; i++) {
            uint row = take_sorted_row(next_rows, scratch, bytes[i], lane);
            links[at + i * WARP] = (is_splitter(row, salt) ? LINK_TO_SPLITTER : 0) | row << 8 | bytes[i];
        }
    }
}
