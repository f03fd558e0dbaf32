// Expanding zero runs: the Repeats from mtf.cl become the bytes of the BWT's last column.
//
// One Repeat may stand for one byte or for half a block, so giving each work-item the same number of Repeats
// would balance badly. Instead the output is divided evenly. A scan gives the offset at which each Repeat
// ends, and a work-item finds by binary search which Repeat its part of the output starts in.

// Needs: MTF_CHUNK
#include "bzip2/decode/block.cl"
#include "bzip2/decode/mtf.cl"
#include "common/scan.cl"
#include "common/vector.cl"

#define ZEROS_GROUP_SIZE (MTF_CHUNK / VECTOR_USHORTS)

// A PlacedRepeat is a Repeat whose byte has been looked up and whose copies have been scanned:
//
//     bits 31 to 8   the offset, in the chunk's output, just past its last copy
//     bits 7 to 0    the byte
typedef uint PlacedRepeat;

// The index of the Repeat that covers offset `at` of the chunk's output. This is a binary search.
INLINE uint find_repeat(local const PlacedRepeat *placed, uint at) {
    uint index = 0;
#pragma unroll
    for (uint step = MTF_CHUNK / 2; step > 0; step /= 2)
        index += (placed[index + step - 1] >> 8) <= at ? step : 0;
    return index;
}

// The 16 bytes from offset `at` of the chunk's output, which is `length` bytes long. The vector may start
// before that output or end after it, and its bytes out there mean nothing.
INLINE Vector expand_repeats(local const PlacedRepeat *placed, int at, int length) {
    uint next = find_repeat(placed, max(at, 0));
    PlacedRepeat current = placed[next++];
    Vector v = {{0}};
#pragma unroll
    for (int i = 0; i < VECTOR_BYTES; i++) {
        if (at + i >= (int)(current >> 8) && at + i < length)
            current = placed[next++];
        set_vector_byte(&v, i, current & 0xFF);
    }
    return v;
}

// A work-group owns one chunk. A work-item first owns eight of its Repeats, which it places, and then every
// ZEROS_GROUP_SIZE-th aligned vector of its output.
//
// In: the Repeats, and each chunk's starting list and offset, from mtf.cl. Those kernels may have taken more
// blocks at once than this launch does, so `skipped_blocks` of their blocks come before its first.
// Out: each block's last column.
kernel GROUP_OF(ZEROS_GROUP_SIZE) void expand_zeros(global const BlockState *blocks, uint first_block,
                                                    uint skipped_blocks, global const Repeat *repeats,
                                                    uint symbol_stride, global const uchar *lists,
                                                    global const uint *chunk_offsets, global uchar *columns,
                                                    uint stride) {
    local PlacedRepeat placed[MTF_CHUNK];
    local uint scratch[ZEROS_GROUP_SIZE];
    global const BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict != BLOCK_GOOD || get_group_id(0) * MTF_CHUNK >= block->symbols)
        return;
    size_t chunk = (skipped_blocks + block_in_launch()) * (symbol_stride / MTF_CHUNK) + get_group_id(0);
    uint own_start = item_id() * VECTOR_USHORTS;
    uint symbols_left = block->symbols - get_group_id(0) * MTF_CHUNK; // from the chunk's start on

    // Place this work-item's Repeats from offset 0, and then add the lengths of the work-items before it.
    Vector in = load_vector(repeats + chunk * MTF_CHUNK + own_start);
    PlacedRepeat own[VECTOR_USHORTS];
    uint own_length = 0;
#pragma unroll
    for (uint i = 0; i < VECTOR_USHORTS; i++) {
        own_length += own_start + i < symbols_left ? 1 << (vector_ushort(in, i) >> 8) : 0;
        own[i] = own_length << 8 | lists[chunk * BYTE_VALUES + (vector_ushort(in, i) & 0xFF)];
    }
    GroupSum length = group_sum(scratch, own_length, ZEROS_GROUP_SIZE);
#pragma unroll
    for (uint i = 0; i < VECTOR_USHORTS; i++)
        placed[own_start + i] = own[i] + (length.before << 8);
    group_sync();

    global uchar *column = columns + block_in_launch() * stride;
    uint begin = chunk_offsets[chunk];
    uint end = begin + length.total;
    for (uint at = (begin / VECTOR_BYTES + item_id()) * VECTOR_BYTES; at < end;
         at += ZEROS_GROUP_SIZE * VECTOR_BYTES)
        store_vector_within(column, at, expand_repeats(placed, at - begin, length.total), begin, end);
}
