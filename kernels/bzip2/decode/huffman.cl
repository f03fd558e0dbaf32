// Huffman decoding, second pass: with the start of each group known, all groups are decoded at once.

#define QUICK_PIECES ((1 << QUICK_BITS) * sizeof(ushort) / PIECE)
#define SYMBOLS_A_PIECE (PIECE / 2)

// The first pass has seen that every code matches a symbol.
INLINE uint take_symbol(BitReader *r, local const ushort *quick, global const Code *code) {
    uint bits = peek_bits(r), entry = quick[bits >> (32 - QUICK_BITS)];
    uint symbol = entry >> LENGTH_BITS, length = entry % (1 << LENGTH_BITS);
    if (entry == 0) {
        length = code->lengths[length_entry(bits)];
        if (length == 0)
            length = length_of(code, bits);
        symbol = symbol_of(code, bits, length);
    }
    skip_bits(r, length);
    return symbol;
}

// An item decodes one group of symbols. They leave through local memory, so that the writes are coalesced.
kernel GROUP_OF(HUFFMAN_ITEMS) void decode_symbols(global const uint *input, global const Block *blocks,
                                                   uint first, global const Code *codes,
                                                   global const uchar *selectors, global const uint *starts,
                                                   global ushort *symbols, uint symbol_stride) {
    local uint4 quick[MAX_TABLES][QUICK_PIECES];
    local uint4 staged[HUFFMAN_ITEMS * GROUP_SYMBOLS / SYMBOLS_A_PIECE];
    size_t index = first + block_row();
    global const Block *block = blocks + index;
    uint begin = get_group_id(0) * HUFFMAN_ITEMS * GROUP_SYMBOLS;
    if (block->verdict != GOOD || begin >= block->symbols)
        return;
    uint count = min(block->symbols - begin, (uint)(HUFFMAN_ITEMS * GROUP_SYMBOLS));
    codes += index * MAX_TABLES;

    for (uint i = item_id(); i < block->tables * QUICK_PIECES; i += HUFFMAN_ITEMS)
        quick[i / QUICK_PIECES][i % QUICK_PIECES] =
            ((global const uint4 *)codes[i / QUICK_PIECES].quick)[i % QUICK_PIECES];
    group_sync();

    uint own = item_id() * GROUP_SYMBOLS;
    if (own < count) {
        size_t group = index * MAX_GROUPS + get_global_id(0);
        uint table = selectors[group], end = min(own + GROUP_SYMBOLS, count);
        BitReader r = read_from(input, starts[group]);
        for (uint i = own; i < end; i++)
            ((local ushort *)staged)[i] = take_symbol(&r, (local const ushort *)quick[table], codes + table);
    }
    group_sync();

    global uint4 *out = (global uint4 *)(symbols + block_row() * symbol_stride + begin);
    for (uint i = item_id(); i < divide_up(count, SYMBOLS_A_PIECE); i += HUFFMAN_ITEMS)
        out[i] = staged[i];
}
