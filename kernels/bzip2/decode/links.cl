// Inverse Burrows-Wheeler, first part: the table of links.
//
// Sort a block's last column stably, and the byte of row r lands in the row that starts with that byte: the
// row one step BACK in the text. A link is that row above the byte. Made in this direction, links are written
// in order.

// A group counts the bytes of a tile.
kernel GROUP_OF(BYTE_VALUES) void count_bytes(global const Block *blocks, uint first,
                                              global const uchar *columns, uint stride,
                                              global uint *tile_counts) {
    local uint counts[BYTE_VALUES];
    global const Block *block = blocks + first + block_row();
    uint begin = get_group_id(0) * LINK_TILE;
    if (block->verdict != GOOD || begin >= block->length)
        return;
    size_t tile = (block_row() * stride + begin) / LINK_TILE;
    uint length = min(block->length - begin, (uint)LINK_TILE);

    counts[item_id()] = 0;
    group_sync();
    for (uint at = item_id() * PIECE; at < length; at += BYTE_VALUES * PIECE) {
        Piece p = load_piece(columns + tile * LINK_TILE + at);
#pragma unroll
        for (uint i = 0; i < PIECE; i++)
            if (at + i < length)
                atomic_add(&counts[byte_of(p, i)], 1);
    }
    group_sync();
    tile_counts[tile * BYTE_VALUES + item_id()] = counts[item_id()];
}

// A group takes a block, and an item a byte value. Each count is replaced by the row in which the tile's
// first such byte lands.
kernel GROUP_OF(BYTE_VALUES) void sum_counts(global const Block *blocks, uint first, uint stride,
                                             global uint *tile_counts) {
    local uint scratch[BYTE_VALUES];
    global const Block *block = blocks + first + block_row();
    uint tiles = block->verdict == GOOD ? divide_up(block->length, LINK_TILE) : 0, total = 0;
    global uint *own = tile_counts + block_row() * (stride / LINK_TILE) * BYTE_VALUES + item_id();

    for (uint tile = 0; tile < tiles; tile++)
        total += own[tile * BYTE_VALUES];
    uint row = group_sum(scratch, total, BYTE_VALUES).before;
    for (uint tile = 0; tile < tiles; tile++) {
        uint count = own[tile * BYTE_VALUES];
        own[tile * BYTE_VALUES] = row;
        row += count;
    }
}

#define LINK_AHEAD 8
#define PAST_THE_END BYTE_VALUES // a byte value of its own, for the lanes that have no row

// A warp takes a tile, 32 rows at a time. Lanes with the same byte take consecutive rows.
kernel GROUP_OF(WARP) void link_rows(global const Block *blocks, uint first, global const uchar *columns,
                                     uint stride, global const uint *tile_rows, global uint *links) {
    local uint next_rows[BYTE_VALUES + 1], scratch[WARP];
    global const Block *block = blocks + first + block_row();
    uint begin = get_group_id(0) * LINK_TILE;
    if (block->verdict != GOOD || begin >= block->length)
        return;
    size_t tile = (block_row() * stride + begin) / LINK_TILE;
    uint length = min(block->length - begin, (uint)LINK_TILE), lane = item_id();
    columns += tile * LINK_TILE + lane;
    links += tile * LINK_TILE + lane;

    for (uint value = lane; value < BYTE_VALUES; value += WARP)
        next_rows[value] = tile_rows[tile * BYTE_VALUES + value];
    warp_sync();

    for (uint at = 0; at < length; at += LINK_AHEAD * WARP) {
        uint bytes[LINK_AHEAD]; // loaded together, to wait for memory once
#pragma unroll
        for (uint i = 0; i < LINK_AHEAD; i++)
            bytes[i] = at + i * WARP + lane < length ? columns[at + i * WARP] : PAST_THE_END;
#pragma unroll
        for (uint i = 0; i < LINK_AHEAD; i++) {
            uint same = warp_match(scratch, bytes[i]);
            uint row = next_rows[bytes[i]] + popcount(same & lanes_below());
            warp_sync();
            if (same >> lane == 1)
                next_rows[bytes[i]] = row + 1;
            warp_sync();
            links[at + i * WARP] = row << 8 | bytes[i];
        }
    }
}
