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

// Whether all of a Repeat's copies come before offset `at`, which may be negative.
INLINE bool ends_by(PlacedRepeat repeat, int at) {
    return (int)repeat < (at + 1) * 256;
}

// The entry at an offset in bytes. The functions below count in bytes, which spares them a multiplication at
// each step.
INLINE PlacedRepeat repeat_at(local const PlacedRepeat *placed, uint byte) {
    return *(local const PlacedRepeat *)((local const uchar *)placed + byte);
}

// Where the Repeat is that covers offset `at` of the chunk's output. This is a binary search.
INLINE uint find_repeat(local const PlacedRepeat *placed, int at) {
    const uint size = sizeof(PlacedRepeat);
    uint byte = 0;
#pragma unroll
    for (uint step = MTF_CHUNK / 2; step > 0; step /= 2)
        if (ends_by(repeat_at(placed + step - 1, byte), at))
            byte += step * size;
    return byte;
}

// The 16 bytes from offset `at` of the chunk's output. The vector may start before that output or end after
// it, and its bytes out there mean nothing. It may read up to 15 entries past the last Repeat.
INLINE Vector expand_repeats(local const PlacedRepeat *placed, int at) {
    uint byte = find_repeat(placed, at);
    PlacedRepeat current = repeat_at(placed, byte);
    Vector v = {{0}};
#pragma unroll
    for (int i = 0; i < VECTOR_BYTES; i++) {
        if (i > 0 && ends_by(current, at + i)) {
            byte += sizeof(PlacedRepeat);
            current = repeat_at(placed, byte);
        }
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
    local PlacedRepeat placed[MTF_CHUNK + VECTOR_BYTES] __attribute__((aligned(VECTOR_BYTES)));
    local uchar list[BYTE_VALUES];
    local uint scratch[ZEROS_GROUP_SIZE];
    global const BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict != BLOCK_GOOD || get_group_id(0) * MTF_CHUNK >= block->symbols)
        return;
    size_t chunk = (skipped_blocks + block_in_launch()) * (symbol_stride / MTF_CHUNK) + get_group_id(0);
    uint own_start = item_id() * VECTOR_USHORTS;
    uint symbols_left = block->symbols - get_group_id(0) * MTF_CHUNK; // from the chunk's start on

    Vector in = load_vector(repeats + interleaved(chunk * MTF_CHUNK + own_start));
    uint begin = chunk_offsets[chunk];
#pragma unroll
    for (uint i = 0; i < BYTE_VALUES; i += ZEROS_GROUP_SIZE)
        list[i + item_id()] = lists[chunk * BYTE_VALUES + i + item_id()];

    // Place this work-item's Repeats from offset 0, and then add the lengths of the work-items before it.
    // The positions travel in `own`, because PoCL 3.1 gives wrong results if `in` is read after the barriers.
    uint real = ~(~0u << clamp((int)(symbols_left - own_start), 0, VECTOR_USHORTS)); // a bit for each Repeat
    PlacedRepeat own[VECTOR_USHORTS]; // with a position in the list, in place of the byte
    uint own_length = 0;
#pragma unroll
    for (uint i = 0; i < VECTOR_USHORTS; i++) {
        if ((real >> i) & 1)
            own_length += 1 << vector_byte(in, 2 * i + 1);
        own[i] = own_length << 8 | vector_byte(in, 2 * i);
    }
    GroupSum length = group_sum(scratch, own_length, ZEROS_GROUP_SIZE); // this also waits for the list
#pragma unroll
    for (uint i = 0; i < VECTOR_USHORTS; i++)
        placed[own_start + i] = ((own[i] + (length.before << 8)) & ~0xFF) | list[own[i] & 0xFF];
    group_sync();

    global uchar *column = columns + block_in_launch() * stride;
    uint end = begin + length.total;
    for (uint at = (begin / VECTOR_BYTES + item_id()) * VECTOR_BYTES; at < end;
         at += ZEROS_GROUP_SIZE * VECTOR_BYTES)
        store_vector_within(column, at, expand_repeats(placed, at - begin), begin, end);
}
