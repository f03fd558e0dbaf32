// A block's header: the byte values in use, the selectors and the code lengths. Each field's place depends on
// all before it, so one item reads it.

#define MIN_TABLES 2
#define MAX_HEADER_BITS (32 * 1024 * 8) // padding can make a valid header longer, and that is a freak

// Lists the byte values in use, and returns how many there are.
INLINE uint read_symbol_map(BitReader *r, global uchar *values) {
    uint ranges = take_bits(r, 16), count = 0;
    for (uint range = 0; range < 16; range++) {
        uint used = ranges << range & 0x8000 ? take_bits(r, 16) : 0;
        for (uint i = 0; i < 16; i++)
            if (used << i & 0x8000)
                values[count++] = range * 16 + i;
    }
    return count;
}

// Each selector is a place in a move-to-front list of the tables, in unary. Surplus ones are only checked.
INLINE bool read_selectors(BitReader *r, uint count, uint tables, uint limit, global uchar *selectors) {
    uint list = 0x543210; // four bits an entry
    for (uint i = 0; i < count; i++) {
        uint place = min(clz(~peek_bits(r)), tables);
        skip_bits(r, place + 1);
        if (place == tables || r->bit > limit)
            return false;
        uint table = list >> 4 * place & 15, moved = (16u << 4 * place) - 1;
        list = (list & ~moved) | ((list << 4 | table) & moved);
        if (i < MAX_GROUPS)
            selectors[i] = table;
    }
    return true;
}

// Each length is the one before it, changed by steps: 10 is one up, 11 one down, and 0 ends the steps.
INLINE bool read_lengths(BitReader *r, uint alphabet, uint limit, global uchar *lengths) {
    uint length = take_bits(r, 5);
    for (uint symbol = 0; symbol < alphabet;) {
        if (length < 1 || length > MAX_CODE_LENGTH || r->bit > limit)
            return false;
        if (take_bits(r, 1))
            length += take_bits(r, 1) ? -1 : 1;
        else
            lengths[symbol++] = length;
    }
    return true;
}

// A group of one item takes a block.
kernel GROUP_OF(1) void read_header(global const uint *input, global Block *blocks, global uchar *values,
                                    global uchar *selectors, global uchar *lengths) {
    size_t row = block_row();
    global Block *block = blocks + row;
    uint limit = min(block->limit, block->start + MAX_HEADER_BITS);
    BitReader r = read_from(input, block->start + MAGIC_BITS);

    block->stored_crc = take_bits(&r, 32);
    bool randomised = take_bits(&r, 1);
    block->origin = take_bits(&r, 24);
    uint used = read_symbol_map(&r, values + row * BYTE_VALUES);
    uint tables = take_bits(&r, 3), count = take_bits(&r, 15);

    bool good = used > 0 && tables >= MIN_TABLES && tables <= MAX_TABLES &&
                read_selectors(&r, count, tables, limit, selectors + row * MAX_GROUPS);
    for (uint table = 0; good && table < tables; table++)
        good = read_lengths(&r, used + 2, limit, lengths + (row * MAX_TABLES + table) * MAX_ALPHABET);

    block->alphabet = used + 2;
    block->tables = tables;
    block->selectors = min(count, (uint)MAX_GROUPS);
    block->first_code = r.bit;
    block->verdict = randomised || r.bit > limit ? FREAK : good ? GOOD : DAMAGED;
}
