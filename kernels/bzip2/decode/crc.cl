// The CRC of each block's output.
//
// A CRC is a remainder of polynomials over GF(2), so it is linear: the CRC of a whole is the XOR of its
// parts' CRCs, each multiplied by x^8 for every byte that comes after the part. Parts are counted from the
// last aligned address of the block, backward. The first part is then the short one, and zeros in front of it
// change nothing.

#define CRC_POLYNOMIAL 0x04C11DB7u
#define CRC_TILE (CRC_ITEMS * CRC_PART)

typedef struct {
    uint slices[4][BYTE_VALUES]; // the CRC of a byte with 0 to 3 zeros after it
    uint by_parts[CRC_ITEMS];    // what n parts of zeros multiply by
    uint by_powers[32];          // what 2^n zeros multiply by
} CrcTables;

INLINE uint multiply(uint a, uint b) {
    uint product = 0;
#pragma unroll
    for (int bit = 31; bit >= 0; bit--)
        product = product << 1 ^ (product >> 31 ? CRC_POLYNOMIAL : 0) ^ (b >> bit & 1 ? a : 0);
    return product;
}

INLINE uint append_zeros(global const CrcTables *tables, uint crc, uint zeros) {
    for (uint power = 0; zeros != 0; power++, zeros /= 2)
        if (zeros & 1)
            crc = multiply(crc, tables->by_powers[power]);
    return crc;
}

INLINE uint append_word(local uint slices[4][BYTE_VALUES], uint crc, uint word) {
    crc ^= swap_bytes(word);
    return slices[3][crc >> 24] ^ slices[2][crc >> 16 & 0xFF] ^ slices[1][crc >> 8 & 0xFF] ^
           slices[0][crc & 0xFF];
}

INLINE uint aligned_end(global const Block *block) {
    return max((block->output + block->size) / PIECE * PIECE, block->output);
}

// The piece at output[at], with zeros for what lies before `begin`.
INLINE Piece load_from(global const uchar *output, int at, int begin) {
    if (at >= begin)
        return load_piece(output + at);
    Piece p = {{0}};
#pragma unroll
    for (int i = 0; i < PIECE; i++)
        put_byte(&p, i, at + i >= begin ? output[at + i] : 0);
    return p;
}

// An item takes a part, and a group adds its tile to the block's CRC, which starts as zero.
kernel GROUP_OF(CRC_ITEMS) void sum_crcs(global Block *blocks, uint first, global const uchar *output,
                                         global const CrcTables *tables) {
    local uint slices[4][BYTE_VALUES], tile_crc;
    global Block *block = blocks + first + block_row();
    int begin = block->output, tile_end = aligned_end(block) - get_group_id(0) * CRC_TILE;
    if (block->verdict != GOOD || tile_end <= begin)
        return;
    for (uint i = item_id(); i < 4 * BYTE_VALUES; i += CRC_ITEMS)
        slices[i / BYTE_VALUES][i % BYTE_VALUES] = tables->slices[i / BYTE_VALUES][i % BYTE_VALUES];
    if (item_id() == 0)
        tile_crc = 0;
    group_sync();

    int end = tile_end - item_id() * CRC_PART;
    if (end > begin) {
        uint crc = 0;
        for (int at = end - CRC_PART; at < end; at += PIECE) {
            Piece p = load_from(output, at, begin);
#pragma unroll
            for (uint i = 0; i < PIECE / 4; i++)
                crc = append_word(slices, crc, p.words[i]);
        }
        atomic_xor(&tile_crc, multiply(crc, tables->by_parts[item_id()]));
    }
    group_sync();
    if (item_id() == 0)
        atomic_xor(&block->crc, append_zeros(tables, tile_crc, get_group_id(0) * CRC_TILE));
}

// One item takes a block. It adds the CRC's starting value and the bytes past the aligned end, and gives the
// verdict.
kernel GROUP_OF(1) void check_crcs(global Block *blocks, uint first, global const uchar *output,
                                   global const CrcTables *tables) {
    global Block *block = blocks + first + block_row();
    if (block->verdict != GOOD)
        return;
    uint crc = block->crc ^ append_zeros(tables, ~0u, aligned_end(block) - block->output);
    for (uint at = aligned_end(block); at < block->output + block->size; at++)
        crc = crc << 8 ^ tables->slices[0][crc >> 24 ^ output[at]];
    block->crc = ~crc;
    block->verdict = block->crc == block->stored_crc ? GOOD : DAMAGED;
}
