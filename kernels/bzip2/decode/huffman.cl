// Huffman decoding, second pass. groups.cl has found the bit at which each symbol group starts, so all symbol
// groups can now be decoded at once, each in the ordinary way: one code after another.

// Needs: MAX_HUFFMAN_TABLES, MAX_SYMBOL_GROUPS, SYMBOL_GROUP_LENGTH, HUFFMAN_GROUP_SIZE
#include "bzip2/decode/bits.cl"
#include "bzip2/decode/block.cl"
#include "bzip2/decode/codes.cl"
#include "common/vector.cl"

#define HUFFMAN_TILE (HUFFMAN_GROUP_SIZE * SYMBOL_GROUP_LENGTH) // in symbols
#define SYMBOL_LOOKUP_VECTORS ((1 << SYMBOL_LOOKUP_BITS) * sizeof(ushort) / VECTOR_BYTES)

// Decodes one symbol. It tries the symbol lookup, then the length lookup, and then searches the table. It has
// no case for bits that match no code, because the first pass has refused any block that has them.
INLINE uint take_symbol(BitReader *r, local const ushort *symbol_lookup, global const HuffmanTable *table) {
    uint bits = peek_bits(r);
    uint entry = symbol_lookup[bits >> (32 - SYMBOL_LOOKUP_BITS)];
    uint symbol = entry >> ENTRY_LENGTH_BITS;
    uint length = entry % (1 << ENTRY_LENGTH_BITS);
    if (entry == 0) {
        length = table->length_lookup[length_lookup_index(bits)];
        if (length == 0)
            length = code_length_of(table, bits);
        symbol = code_symbol_of(table, bits, length);
    }
    skip_bits(r, length);
    return symbol;
}

// A work-item owns one symbol group, and a work-group owns a tile of consecutive symbol groups. The tile is
// gathered in local memory and then written out by all work-items together, so that the writes are coalesced.
//
// In: the input, and each block's tables, selectors and starts of symbol groups.
// Out: each block's symbols, without the end-of-block symbol.
kernel GROUP_OF(HUFFMAN_GROUP_SIZE) void
decode_symbols(global const uint *input, global const BlockState *blocks, uint first_block,
               global const HuffmanTable *tables, global const uchar *selectors, global const uint *starts,
               global ushort *symbols, uint symbol_stride) {
    local uint4 lookups[MAX_HUFFMAN_TABLES][SYMBOL_LOOKUP_VECTORS];
    local uint4 tile[HUFFMAN_TILE / VECTOR_USHORTS];
    size_t block_index = first_block + block_in_launch();
    global const BlockState *block = blocks + block_index;
    uint tile_start = get_group_id(0) * HUFFMAN_TILE;
    if (block->verdict != BLOCK_GOOD || tile_start >= block->symbols)
        return;
    uint tile_length = min(block->symbols - tile_start, (uint)HUFFMAN_TILE);
    tables += block_index * MAX_HUFFMAN_TABLES;

    // Copy the symbol lookups of all the block's tables into local memory.
    for (uint i = item_id(); i < block->tables * SYMBOL_LOOKUP_VECTORS; i += HUFFMAN_GROUP_SIZE)
        lookups[i / SYMBOL_LOOKUP_VECTORS][i % SYMBOL_LOOKUP_VECTORS] =
            ((global const uint4 *)tables[i / SYMBOL_LOOKUP_VECTORS]
                 .symbol_lookup)[i % SYMBOL_LOOKUP_VECTORS];
    group_sync();

    uint own_start = item_id() * SYMBOL_GROUP_LENGTH;
    if (own_start < tile_length) {
        size_t symbol_group = block_index * MAX_SYMBOL_GROUPS + get_global_id(0);
        uint table = selectors[symbol_group];
        uint own_end = min(own_start + SYMBOL_GROUP_LENGTH, tile_length);
        BitReader r = bit_reader_at(input, starts[symbol_group]);
        for (uint i = own_start; i < own_end; i++)
            ((local ushort *)tile)[i] = take_symbol(&r, (local const ushort *)lookups[table], tables + table);
    }
    group_sync();

    global uint4 *out = (global uint4 *)(symbols + block_in_launch() * symbol_stride + tile_start);
    for (uint i = item_id(); i < divide_up(tile_length, VECTOR_USHORTS); i += HUFFMAN_GROUP_SIZE)
        out[i] = tile[i];
}
