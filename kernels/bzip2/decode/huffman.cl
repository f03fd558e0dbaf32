// Huffman decoding, second pass. groups.cl has found the bit at which each symbol group starts, so all symbol
// groups can now be decoded at once, each in the ordinary way: one code after another.

// Needs: MAX_HUFFMAN_TABLES, MAX_SYMBOL_GROUPS, SYMBOL_GROUP_LENGTH, HUFFMAN_GROUP_SIZE
#include "bzip2/decode/bits.cl"
#include "bzip2/decode/block.cl"
#include "bzip2/decode/chunks.cl"
#include "bzip2/decode/codes.cl"
#include "common/vector.cl"

#define HUFFMAN_TILE (HUFFMAN_GROUP_SIZE * SYMBOL_GROUP_LENGTH) // in symbols

// Decodes one symbol. `copy` is the table's copy in local memory. There is no case for bits that match no
// code, because the first pass has refused any block that has them.
INLINE uint take_symbol(BitReader *r, local const HuffmanTable *copy, global const HuffmanTable *table) {
    uint bits = peek_bits(r);
    uint length = copy->length_lookup[length_lookup_index(bits)];
    if (length == 0)
        length = code_length_of(table, bits);
    skip_bits(r, length);
    return CODE_SYMBOL_OF(copy, bits, length);
}

// A work-item owns one symbol group, and a work-group owns a tile of consecutive symbol groups. The tile is
// gathered in local memory and then written out by all work-items together, so that the writes are coalesced.
//
// In: the input, and each block's tables, selectors and starts of symbol groups.
// Out: each block's symbols, without the end-of-block symbol, and interleaved as chunks.cl says.
kernel GROUP_OF(HUFFMAN_GROUP_SIZE) void
decode_symbols(global const uint *input, global const BlockState *blocks, uint first_block,
               global const HuffmanTable *tables, global const uchar *selectors, global const uint *starts,
               global ushort *symbols, uint symbol_stride) {
    local HuffmanTable copies[MAX_HUFFMAN_TABLES];
    local uint4 tile[HUFFMAN_TILE / VECTOR_USHORTS];
    size_t block_index = first_block + block_in_launch();
    global const BlockState *block = blocks + block_index;
    uint tile_start = get_group_id(0) * HUFFMAN_TILE;
    if (block->verdict != BLOCK_GOOD || tile_start >= block->symbols)
        return;
    uint tile_length = min(block->symbols - tile_start, (uint)HUFFMAN_TILE);
    tables += block_index * MAX_HUFFMAN_TABLES;

    // A work-item past the block's end takes the first symbol group, and decodes none of it.
    uint own_start = item_id() * SYMBOL_GROUP_LENGTH;
    uint own_end = min(own_start + SYMBOL_GROUP_LENGTH, tile_length);
    size_t symbol_group = block_index * MAX_SYMBOL_GROUPS + (own_start < own_end ? get_global_id(0) : 0);
    uint table = selectors[symbol_group];
    BitReader r = bit_reader_at(input, starts[symbol_group]);

    for (uint i = item_id(); i < block->tables * sizeof(HuffmanTable) / VECTOR_BYTES; i += HUFFMAN_GROUP_SIZE)
        ((local uint4 *)copies)[i] = ((global const uint4 *)tables)[i];
    group_sync();

    for (uint i = own_start; i < own_end; i++)
        ((local ushort *)tile)[i] = take_symbol(&r, copies + table, tables + table);
    group_sync();

    symbols += block_in_launch() * symbol_stride;
    for (uint i = item_id(); i < divide_up(tile_length, VECTOR_USHORTS); i += HUFFMAN_GROUP_SIZE)
        *(global uint4 *)(symbols + interleaved(tile_start + i * VECTOR_USHORTS)) = tile[i];
}
