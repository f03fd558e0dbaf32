// What the stages of the bzip2 decoder share.
//
// A stage works on many blocks at once: row y of its grid takes block `first + y`, and the block's part of an
// array starts at y times that array's stride. The sizes that the host needs too come from it, as macros.

enum {
    GOOD,    // so far
    DAMAGED, // or no block at all, but a false magic number
    FREAK,   // perhaps valid, and left to the host
};

// A candidate block. Each stage fills in its own fields, and skips blocks that are not GOOD.
typedef struct {
    uint start; // the bit of the input where its magic number is
    uint limit; // it must end by this bit
    uint verdict;

    uint stored_crc;
    uint origin;
    uint alphabet; // how many symbols there are, with the two run digits and the end of the block
    uint tables;
    uint selectors;
    uint first_code; // the bit after the header

    uint end;     // the bit after the end-of-block symbol
    uint symbols; // before that one
    uint length;  // in bytes, before byte runs are expanded
    uint cycle;   // the length of the origin's cycle in the Burrows-Wheeler permutation
    uint size;    // in bytes, after byte runs are expanded
    uint output;  // where those go
    uint crc;
} Block;

#define BYTE_VALUES 256

// The index of this group's block within the launch.
INLINE size_t block_row(void) {
    return get_group_id(1);
}

INLINE uint swap_bytes(uint word) {
#ifdef NVIDIA_PTX
    __asm__("prmt.b32 %0, %0, 0, 0x0123;" : "+r"(word));
    return word;
#else
    return as_uint(as_uchar4(word).wzyx);
#endif
}

// A piece is 16 bytes at an aligned address: the most that an item moves in one instruction.
#define PIECE 16

typedef struct {
    uint words[PIECE / 4];
} Piece;

INLINE Piece as_piece(uint4 v) {
    return (Piece){{v.x, v.y, v.z, v.w}};
}

INLINE uint4 as_vector(Piece p) {
    return (uint4)(p.words[0], p.words[1], p.words[2], p.words[3]);
}

INLINE Piece load_piece(global const void *from) {
    return as_piece(*(global const uint4 *)from);
}

// A piece stays in registers only while these indices are constants, so loops over them are unrolled.
INLINE uint byte_of(Piece p, uint i) {
    return p.words[i / 4] >> i % 4 * 8 & 0xFF;
}

INLINE uint half_of(Piece p, uint i) {
    return p.words[i / 2] >> i % 2 * 16 & 0xFFFF;
}

// The byte must be zero so far.
INLINE void put_byte(Piece *p, uint i, uint value) {
    p->words[i / 4] |= value << i % 4 * 8;
}

// Stores the bytes of a piece at out[at] that fall in out[begin] to out[end - 1]. The rest are a neighbour's.
INLINE void store_within(global uchar *out, uint at, Piece p, uint begin, uint end) {
    if (at >= begin && at + PIECE <= end) {
        *(global uint4 *)(out + at) = as_vector(p);
        return;
    }
#pragma unroll
    for (uint i = 0; i < PIECE; i++)
        if (at + i >= begin && at + i < end)
            out[at + i] = byte_of(p, i);
}
