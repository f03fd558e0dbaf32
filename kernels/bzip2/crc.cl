// bzip2's CRC of a range of bytes, for the decoder's and the encoder's kernels.
//
// A CRC is the remainder of a division of polynomials over GF(2), in which addition is XOR. Appending a zero
// byte to the data multiplies the remainder by x^8. So the data can be cut into chunks whose remainders are
// found separately: multiply each by x^8 for every byte that follows its chunk, and XOR them all together.
//
// A range may start and end at any address. To keep the loads aligned, chunks are counted backward from the
// range's last aligned address. Only the chunk at the very start can then be short, and it is padded in front
// with zeros, which do not change a remainder. The few bytes after that address are added last.

// Needs: CRC_CHUNK, CRC_GROUP_SIZE
#include "common/vector.cl"

#define CRC_POLYNOMIAL 0x04C11DB7u // bit n is the coefficient of x^n, and x^32 is implied
#define CRC_TILE (CRC_GROUP_SIZE * CRC_CHUNK)

// Constants that the host computes. The Go type in package devicecrc has the same layout.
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

// The offset at which a range's chunks end: its end, rounded down to a vector, but not before its start.
INLINE uint crc_aligned_end(uint begin, uint end) {
    return max(end / VECTOR_BYTES * VECTOR_BYTES, begin);
}

// The vector at data[at], with zeros in place of the bytes before data[begin].
INLINE Vector load_zero_padded(global const uchar *data, int at, int begin) {
    if (at >= begin)
        return load_vector(data + at);
    Vector v = {{0}};
#pragma unroll
    for (int i = 0; i < VECTOR_BYTES; i++)
        set_vector_byte(&v, i, at + i >= begin ? data[at + i] : 0);
    return v;
}

// The local memory of crc_add_tile.
typedef struct {
    uint slices[4][BYTE_VALUES];
    uint tile_remainder;
} CrcScratch;

// Adds one tile's part to *remainder, which starts as zero. Once every tile has been added, it is the
// remainder of data[begin] up to the range's aligned end.
//
// The whole work-group makes the call. A work-item owns one chunk of CRC_CHUNK bytes, and a work-group one
// tile of chunks. Both count backward: work-group 0 has the range's last tile, and work-item 0 has its tile's
// last chunk. A work-group whose tile lies before the range does nothing.
INLINE void crc_add_tile(local CrcScratch *scratch, global const CrcTables *tables, global const uchar *data,
                         int begin, int end, global uint *remainder) {
    int tile_end = crc_aligned_end(begin, end) - get_group_id(0) * CRC_TILE;
    if (tile_end <= begin)
        return;
    for (uint i = item_id(); i < 4 * BYTE_VALUES; i += CRC_GROUP_SIZE)
        scratch->slices[i / BYTE_VALUES][i % BYTE_VALUES] = tables->slices[i / BYTE_VALUES][i % BYTE_VALUES];
    if (item_id() == 0)
        scratch->tile_remainder = 0;
    group_sync();

    int chunk_end = tile_end - item_id() * CRC_CHUNK;
    if (chunk_end > begin) {
        uint crc = 0;
        for (int at = chunk_end - CRC_CHUNK; at < chunk_end; at += VECTOR_BYTES) {
            Vector v = load_zero_padded(data, at, begin);
#pragma unroll
            for (uint i = 0; i < VECTOR_WORDS; i++)
                crc = crc_append_word(scratch->slices, crc, v.words[i]);
        }
        atomic_xor(&scratch->tile_remainder, crc_multiply(crc, tables->by_chunks[item_id()]));
    }
    group_sync();
    if (item_id() == 0)
        atomic_xor(remainder, crc_append_zeros(tables, scratch->tile_remainder, get_group_id(0) * CRC_TILE));
}

// Turns the remainder from crc_add_tile into bzip2's CRC, whose register starts as all ones and is inverted
// at the end.
INLINE uint crc_finish(global const CrcTables *tables, global const uchar *data, uint begin, uint end,
                       uint remainder) {
    // Add what the starting value has become by the aligned end, and then append the bytes after that.
    uint aligned_end = crc_aligned_end(begin, end);
    uint crc = remainder ^ crc_append_zeros(tables, ~0u, aligned_end - begin);
    for (uint at = aligned_end; at < end; at++)
        crc = (crc << 8) ^ tables->slices[0][(crc >> 24) ^ data[at]];
    return ~crc;
}
