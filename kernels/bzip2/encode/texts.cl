// Writing each block's text.
//
// A work-group collapses one tile of input into local memory, a byte at a time, and then stores the result in
// aligned vectors. A tile that holds a cut is collapsed once for each of the two blocks, and each stores only
// its own part.

// Needs: INPUT_GROUP_SIZE
#include "bzip2/encode/pieces.cl"

// Room for a tile's text, which is at most a quarter longer than the tile, with a vector to spare at each
// end.
#define TILE_TEXT_BYTES (INPUT_TILE + INPUT_TILE / RUN_THRESHOLD + 2 * VECTOR_BYTES)

// The index in local memory of a byte of the tile's text. The lanes of a warp write about 32 bytes apart, so
// eight of them would share each bank. A spare word after every 128 bytes gives each its own.
#define SPREAD_OVER_BANKS(index) ((index) + (index) / 128 * 4)

// Puts a chunk's literals in the tile's text, from `index` on, and leaves gaps for its counts.
INLINE void put_literals(local uchar *tile_text, uint index, const InputChunk *chunk) {
#pragma unroll
    for (uint i = 0; i < INPUT_CHUNK; i++) {
        if (chunk->literals & 1u << i)
            tile_text[SPREAD_OVER_BANKS(index)] = chunk->words[i / 4] >> (i % 4 * 8);
        index += (chunk->literals >> i & 1) + (chunk->counts >> i & 1);
    }
}

// Fills the gaps that put_literals leaves.
INLINE void put_counts(local uchar *tile_text, uint index, const InputChunk *chunk) {
    for (uint counts = chunk->counts; counts != 0; counts &= counts - 1, index++) {
        uint before = bytes_before_first(counts), through = before << 1 | 1;
        uint earlier_ends = chunk->piece_ends & before;
        int piece_start = earlier_ends ? bytes_through_last(earlier_ends) : -chunk->open;
        tile_text[SPREAD_OVER_BANKS(index + popcount(chunk->literals & through))] =
            popcount(through) - piece_start - RUN_THRESHOLD;
    }
}

// The vector at an aligned index of the tile's text.
INLINE Vector tile_text_vector(local const uint *tile_text, uint index) {
    local const uint *words = tile_text + SPREAD_OVER_BANKS(index) / 4;
    return (Vector){{words[0], words[1], words[2], words[3]}};
}

// A work-group owns one of the tiles that hold a block's input, and a work-item one chunk.
//
// In: the input, the tiles from place_tiles, and the round's blocks.
// Out: each block's text, `stride` bytes after that of the block before.
kernel GROUP_OF(INPUT_GROUP_SIZE) void write_texts(global const uchar *input, global const InputTile *tiles,
                                                   global const InputBlock *blocks, global uchar *texts,
                                                   uint stride) {
    local uint scratch[SCRATCH_WORDS(INPUT_GROUP_SIZE)];
    local uint tile_text[SPREAD_OVER_BANKS(TILE_TEXT_BYTES) / 4];
    InputBlock block = blocks[block_in_launch()];
    uint tile = block.begin.offset / INPUT_TILE + get_group_id(0);
    if (tile * INPUT_TILE >= block.end.offset)
        return;
    InputChunk chunk;
    find_pieces(&chunk, scratch, input, tile, block.end.offset, tiles[tile].open);

    // These count from the start of the block's text, which may be after the start of the tile's.
    int begin = tiles[tile].position - block.begin.position;
    int aligned_begin = begin & -VECTOR_BYTES;
    int end = min(begin + (int)chunk.text.total, (int)(block.end.position - block.begin.position));

    uint index = begin - aligned_begin + chunk.text.before;
    put_literals((local uchar *)tile_text, index, &chunk);
    put_counts((local uchar *)tile_text, index, &chunk);
    group_sync();

    global uchar *text = texts + block_in_launch() * stride;
    for (int at = max(aligned_begin, 0) + item_id() * VECTOR_BYTES; at < end;
         at += INPUT_GROUP_SIZE * VECTOR_BYTES)
        store_vector_within(text, at, tile_text_vector(tile_text, at - aligned_begin), max(begin, 0), end);
    end_in_step();
}
