// Checking the CRC of each block's output.
//
// A CRC is the remainder of a division of polynomials over GF(2), in which addition is XOR. Appending a zero
// byte to the data multiplies the remainder by x^8. So the data can be cut into chunks whose remainders are
// found separately: multiply each by x^8 for every byte that follows its chunk, and XOR them all together.
//
// A block's output may start and end at any address. To keep the loads aligned, chunks are counted backward
// from the output's last aligned address. Only the chunk at the very start can then be short, and it is
// padded in front with zeros, which do not change a remainder. The few bytes after that address are added
// last.

// Needs: CRC_CHUNK, CRC_GROUP_SIZE
#include "bzip2/decode/bits.cl"
#include "bzip2/decode/block.cl"
#include "common/vector.cl"

#define CRC_POLYNOMIAL 0x04C11DB7u // bit n is the coefficient of x^n, and x^32 is implied
#define CRC_TILE (CRC_GROUP_SIZE * CRC_CHUNK)

// Constants that the host computes. The Go type crcTables has the same layout.
typedef struct {
    uint slices[4][BYTE_VALUES];    // [n][b] is the remainder of the byte b followed by n zero bytes
    uint by_chunks[CRC_GROUP_SIZE]; // [n] is the factor that appends n chunks of zeros
    uint by_powers[32];             // [n] is the factor that appends 2^n zero bytes
} CrcTables;

// Multiplies two polynomials, modulo the CRC's.
INLINE uint crc_multiply(uint a, uint b) {
    uint product = 0;
#pragma unroll
    for (int bit = 31; bit >= 0; bit--)
        product = (product << 1) ^ (product >> 31 ? CRC_POLYNOMIAL : 0) ^ ((b >> bit) & 1 ? a : 0);
    return product;
}

// The remainder after `zeros` more zero bytes.
INLINE uint crc_append_zeros(global const CrcTables *tables, uint crc, uint zeros) {
    for (uint power = 0; zeros != 0; power++, zeros /= 2)
        if (zeros & 1)
            crc = crc_multiply(crc, tables->by_powers[power]);
    return crc;
}

// The remainder after four more bytes, by the method known as slicing-by-4.
INLINE uint crc_append_word(local uint slices[4][BYTE_VALUES], uint crc, uint word) {
    crc ^= swap_bytes(word);
    return slices[3][crc >> 24] ^ slices[2][(crc >> 16) & 0xFF] ^ slices[1][(crc >> 8) & 0xFF] ^
           slices[0][crc & 0xFF];
}

// The offset at which a block's chunks end: its output's end, rounded down to a vector, but not before its
// start.
INLINE uint aligned_output_end(global const BlockState *block) {
    return max((block->output + block->size) / VECTOR_BYTES * VECTOR_BYTES, block->output);
}

// The vector at output[at], with zeros in place of the bytes before output[begin].
INLINE Vector load_zero_padded(global const uchar *output, int at, int begin) {
    if (at >= begin)
        return load_vector(output + at);
    Vector v = {{0}};
#pragma unroll
    for (int i = 0; i < VECTOR_BYTES; i++)
        set_vector_byte(&v, i, at + i >= begin ? output[at + i] : 0);
    return v;
}

// A work-item owns one chunk of CRC_CHUNK bytes, and a work-group one tile of chunks. Both count backward:
// work-group 0 has the block's last tile, and work-item 0 has its tile's last chunk.
//
// In: each block's output. The `crc` in its BlockState must be zero.
// Out: in `crc`, the remainder of the output up to its aligned end.
kernel GROUP_OF(CRC_GROUP_SIZE) void sum_crcs(global BlockState *blocks, uint first_block,
                                              global const uchar *output, global const CrcTables *tables) {
    local uint slices[4][BYTE_VALUES];
    local uint tile_crc;
    global BlockState *block = blocks + first_block + block_in_launch();
    int begin = block->output;
    int tile_end = aligned_output_end(block) - get_group_id(0) * CRC_TILE;
    if (block->verdict != BLOCK_GOOD || tile_end <= begin)
        return;
    for (uint i = item_id(); i < 4 * BYTE_VALUES; i += CRC_GROUP_SIZE)
        slices[i / BYTE_VALUES][i % BYTE_VALUES] = tables->slices[i / BYTE_VALUES][i % BYTE_VALUES];
    if (item_id() == 0)
        tile_crc = 0;
    group_sync();

    int chunk_end = tile_end - item_id() * CRC_CHUNK;
    if (chunk_end > begin) {
        uint crc = 0;
        for (int at = chunk_end - CRC_CHUNK; at < chunk_end; at += VECTOR_BYTES) {
            Vector v = load_zero_padded(output, at, begin);
#pragma unroll
            for (uint i = 0; i < VECTOR_WORDS; i++)
                crc = crc_append_word(slices, crc, v.words[i]);
        }
        atomic_xor(&tile_crc, crc_multiply(crc, tables->by_chunks[item_id()]));
    }
    group_sync();
    if (item_id() == 0)
        atomic_xor(&block->crc, crc_append_zeros(tables, tile_crc, get_group_id(0) * CRC_TILE));
}

// A work-group is a single work-item, which owns one block. It turns the remainder into bzip2's CRC, whose
// register starts as all ones and is inverted at the end.
//
// In: each block's output, and the remainder from sum_crcs.
// Out: in the BlockState, the CRC and the final verdict: the block is good if that is the CRC in its header.
kernel GROUP_OF(1) void check_crcs(global BlockState *blocks, uint first_block, global const uchar *output,
                                   global const CrcTables *tables) {
    global BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict != BLOCK_GOOD)
        return;
    // Add what the starting value has become by the aligned end, and then append the bytes after that.
    uint crc = block->crc ^ crc_append_zeros(tables, ~0u, aligned_output_end(block) - block->output);
    for (uint at = aligned_output_end(block); at < block->output + block->size; at++)
        crc = (crc << 8) ^ tables->slices[0][(crc >> 24) ^ output[at]];
    block->crc = ~crc;
    block->verdict = block->crc == block->stored_crc ? BLOCK_GOOD : BLOCK_DAMAGED;
}
