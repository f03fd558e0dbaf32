// Zero runs: the Repeats of each chunk become bytes, which are the last column of the Burrows-Wheeler matrix.
//
// One Repeat may be one byte or half a block, so the work is shared out by output and not by input.

#define ZERO_ITEMS (CHUNK / SYMBOLS_A_PIECE)

// A run is its byte, and above that the offset in the chunk at which it ends. This finds the one that holds
// `at`.
INLINE uint find_run(local const uint *runs, uint at) {
    uint run = 0;
#pragma unroll
    for (uint step = CHUNK / 2; step > 0; step /= 2)
        run += runs[run + step - 1] >> 8 <= at ? step : 0;
    return run;
}

// The 16 bytes from offset `at` of a chunk. Those that are not among its `length` bytes mean nothing.
INLINE Piece gather_piece(local const uint *runs, int at, int length) {
    uint next = find_run(runs, max(at, 0)), run = runs[next++];
    Piece p = {{0}};
#pragma unroll
    for (int i = 0; i < PIECE; i++) {
        if (at + i >= (int)(run >> 8) && at + i < length)
            run = runs[next++];
        put_byte(&p, i, run & 0xFF);
    }
    return p;
}

// A group takes a chunk. An item first sums the counts of eight Repeats, and then writes aligned pieces.
// `skipped` blocks of the move-to-front stage's arrays come before this launch's first.
kernel GROUP_OF(ZERO_ITEMS) void expand_zeros(global const Block *blocks, uint first, uint skipped,
                                              global const Repeat *repeats, uint symbol_stride,
                                              global const uchar *lists, global const uint *chunk_offsets,
                                              global uchar *columns, uint stride) {
    local uint runs[CHUNK], scratch[ZERO_ITEMS];
    global const Block *block = blocks + first + block_row();
    if (block->verdict != GOOD || get_group_id(0) * CHUNK >= block->symbols)
        return;
    size_t chunk = (skipped + block_row()) * (symbol_stride / CHUNK) + get_group_id(0);
    uint own = item_id() * SYMBOLS_A_PIECE, count = block->symbols - get_group_id(0) * CHUNK;

    Piece in = load_piece(repeats + chunk * CHUNK + own);
    uint own_runs[SYMBOLS_A_PIECE], own_length = 0;
#pragma unroll
    for (uint i = 0; i < SYMBOLS_A_PIECE; i++) {
        own_length += own + i < count ? 1 << (half_of(in, i) >> 8) : 0;
        own_runs[i] = own_length << 8 | lists[chunk * BYTE_VALUES + (half_of(in, i) & 0xFF)];
    }
    GroupSum length = group_sum(scratch, own_length, ZERO_ITEMS);
#pragma unroll
    for (uint i = 0; i < SYMBOLS_A_PIECE; i++)
        runs[own + i] = own_runs[i] + (length.before << 8);
    group_sync();

    global uchar *column = columns + block_row() * stride;
    uint begin = chunk_offsets[chunk], end = begin + length.total;
    for (uint at = (begin / PIECE + item_id()) * PIECE; at < end; at += ZERO_ITEMS * PIECE)
        store_within(column, at, gather_piece(runs, at - begin, length.total), begin, end);
}
