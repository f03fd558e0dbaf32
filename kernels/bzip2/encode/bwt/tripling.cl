// The BWT of blocks with so many long repeats that comparing their rotations would take too long. This is
// prefix doubling, as in Manber and Myers, "Suffix Arrays", 1993, but three ranks fit in a key, so each round
// triples the bytes by which the rotations are sorted. A radix sort runs between the two kernels.
//
// Up to 16 blocks are sorted together. Each has a row of work-groups and `stride` keys. A key's highest four
// bits are that row's number, so each block's keys stay in its own part of the array.
//
// Needs: FIRST_KEY_BYTES

#include "bzip2/encode/bwt/rotations.cl"

// It matches repetitiveBlock in Go.
typedef struct {
    uint number, length; // of the block in its batch
    uint origin;
    uint ties_split; // set if the round told rotations apart that had the same rank before
} RepetitiveBlock;

#define RANKS_PER_KEY 3
#define BLOCK_KEY_SHIFT (RANKS_PER_KEY * POSITION_BITS)

INLINE ulong key_of_bytes(global const uchar *text, uint length, uint position) {
    ulong key = 0;
    for (uint i = 0; i < FIRST_KEY_BYTES; i++) {
        key = key << 8 | text[position];
        position = wrap_position(position + 1, length);
    }
    return key;
}

INLINE ulong key_of_ranks(global const uint *ranks, uint length, uint position, uint depth) {
    // A rotation that is ranked by all its bytes needs no second rank, and then any will do.
    depth = min(depth, length);
    ulong key = 0;
    for (uint i = 0; i < RANKS_PER_KEY; i++) {
        key = key << POSITION_BITS | ranks[position];
        position = wrap_position(position + depth, length);
    }
    return key;
}

// A work-item makes the key of one rotation. The ranks order the rotations by their first `depth` bytes. In
// the first round that is 0, and the key comes from the text. Keys past the text's end sort last.
kernel void make_rank_keys(global const RepetitiveBlock *blocks, uint stride, global const uchar *texts,
                           global const uint *ranks, uint depth, global ulong *keys, global uint *positions) {
    RepetitiveBlock block = blocks[get_group_id(1)];
    uint position = get_global_id(0), offset = block_offset(stride, 1);
    ulong key = (1ul << BLOCK_KEY_SHIFT) - 1;
    if (position < block.length && depth == 0)
        key = key_of_bytes(texts + block.number * stride, block.length, position);
    else if (position < block.length)
        key = key_of_ranks(ranks + offset, block.length, position, depth);
    keys[offset + position] = (ulong)get_group_id(1) << BLOCK_KEY_SHIFT | key;
    positions[offset + position] = position;
}

// The first row whose key equals that of `row`.
INLINE uint first_equal_row(global const ulong *keys, uint row) {
    if (row == 0 || keys[row - 1] != keys[row])
        return row;
    uint low = 0, high = row - 1;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (keys[middle] < keys[row])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// A work-item takes one row of the sorted keys. It gives the rotation there its rank, which is the number of
// smaller keys. It also writes the last column and the origin, which are right after the last round.
kernel void assign_ranks(global RepetitiveBlock *blocks, uint stride, global const uchar *texts,
                         global const ulong *keys, global const uint *positions, global uint *ranks,
                         global uchar *columns) {
    global RepetitiveBlock *block = blocks + get_group_id(1);
    uint row = get_global_id(0), offset = block_offset(stride, 1);
    if (row >= block->length)
        return;
    keys += offset;
    uint position = positions[offset + row], rank = first_equal_row(keys, row);
    ranks[offset + position] = rank;
    columns[block->number * stride + row] =
        last_byte_of(texts + block->number * stride, block->length, position);
    if (position == 0)
        block->origin = rank;
    bool same_old_rank = row > 0 && (keys[row - 1] ^ keys[row]) >> (RANKS_PER_KEY - 1) * POSITION_BITS == 0;
    if (rank == row && same_old_rank)
        block->ties_split = 1;
}
