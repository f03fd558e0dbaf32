// Reading a block's header. Where each field starts depends on all the fields before it, so one work-item
// reads a whole header, and the parallelism comes from the many blocks of a batch.
//
// After the magic number come these fields, with their widths in bits:
//
//     CRC: 32    randomised: 1    origin: 24
//     the symbol map, which says which byte values the block uses
//     the number of Huffman tables: 3    the number of selectors: 15
//     the selectors, each of which names the table of one symbol group
//     for each table, the length of each symbol's code

// Needs: MAX_HUFFMAN_TABLES, MAX_TABLE_SYMBOLS, MAX_CODE_LENGTH, MAX_SYMBOL_GROUPS
#include "bzip2/decode/bits.cl"
#include "bzip2/decode/block.cl"

// Needless steps between code lengths can make a valid header of any size. A header longer than this is left
// to the host, so that the launch stays short.
#define MAX_HEADER_BITS (32 * 1024 * 8)

// Lists the alphabet, the byte values in use, and returns its size. The map's first 16 bits say which ranges
// of 16 values have any in use. Each such range then has 16 bits, one for each value.
INLINE uint read_symbol_map(BitReader *r, global uchar *alphabet) {
    const uint first_of_16 = 0x8000;
    uint ranges = take_bits(r, 16);
    uint count = 0;
    for (uint range = 0; range < 16; range++) {
        uint used = (ranges << range) & first_of_16 ? take_bits(r, 16) : 0;
        for (uint i = 0; i < 16; i++)
            if ((used << i) & first_of_16)
                alphabet[count++] = range * 16 + i;
    }
    return count;
}

// Moves the table at `index` to the front of a list, which has four bits for each table and its front lowest.
INLINE uint move_table_to_front(uint list, uint index) {
    uint table = (list >> (4 * index)) & 15;
    uint moved = (16u << (4 * index)) - 1; // a mask of the entries from the front up to this table's
    return (list & ~moved) | ((list << 4 | table) & moved);
}

// A valid selector has at most MAX_HUFFMAN_TABLES bits, so one peek at the input holds this many.
#define SELECTORS_AT_ONCE (32 / MAX_HUFFMAN_TABLES)

// Reads `count` selectors, and returns whether they are valid and end by the bit `limit`. Each is an index
// into a move-to-front list of the tables, written as that many ones and then a zero. No block has a use for
// more than MAX_SYMBOL_GROUPS selectors, so any further ones are checked but not stored.
INLINE bool read_selectors(BitReader *r, uint count, uint tables, uint limit, global uchar *selectors) {
    uint list = 0x543210;
    for (uint i = 0; i < count;) {
        uint inverted = ~peek_bits(r), taken = 0;
        bool valid = true;
#pragma unroll
        for (uint n = 0; n < SELECTORS_AT_ONCE; n++, i++) {
            if (i < count) {
                uint index = min(clz(inverted), tables);
                inverted <<= index + 1;
                taken += index + 1;
                valid &= index < tables;
                list = move_table_to_front(list, index);
                if (i < MAX_SYMBOL_GROUPS)
                    selectors[i] = list & 15;
            }
        }
        skip_bits(r, min(taken, 32u));
        if (!valid || r->bit > limit)
            return false;
    }
    return true;
}

// Reads one table's code lengths, and returns whether they are valid and end by the bit `limit`. Five bits
// give a starting length. Then, for each symbol, the bits 10 add one, 11 take one away, and 0 accepts it.
INLINE bool read_code_lengths(BitReader *r, uint table_symbols, uint limit, global uchar *lengths) {
    uint length = take_bits(r, 5);
    for (uint symbol = 0; symbol < table_symbols;) {
        if (length < 1 || length > MAX_CODE_LENGTH || r->bit > limit)
            return false;
        if (take_bits(r, 1))
            length += take_bits(r, 1) ? -1 : 1;
        else
            lengths[symbol++] = length;
    }
    return true;
}

// A work-group is a single work-item, which owns one candidate.
//
// In: the input, and each candidate's start and limit.
// Out: for each candidate its alphabet, its selectors, each table's code lengths, the header's
// fields in its BlockState, and a verdict. A randomised block is left to the host.
kernel GROUP_OF(1) void read_header(global const uint *input, global BlockState *blocks,
                                    global uchar *alphabets, global uchar *selectors, global uchar *lengths) {
    size_t index = block_in_launch();
    global BlockState *block = blocks + index;
    uint limit = min(block->limit, block->start + MAX_HEADER_BITS);
    BitReader r = bit_reader_at(input, block->start + BLOCK_MAGIC_BITS);

    block->stored_crc = take_bits(&r, 32);
    bool randomised = take_bits(&r, 1);
    block->origin = take_bits(&r, 24);
    uint used = read_symbol_map(&r, alphabets + index * BYTE_VALUES);
    uint tables = take_bits(&r, 3);
    uint selector_count = take_bits(&r, 15);

    // The symbols are two run digits, the move-to-front indices from 1 to used - 1, and end-of-block.
    bool good = used > 0 && tables >= MIN_HUFFMAN_TABLES && tables <= MAX_HUFFMAN_TABLES &&
                selector_count > 0 &&
                read_selectors(&r, selector_count, tables, limit, selectors + index * MAX_SYMBOL_GROUPS);
    for (uint table = 0; good && table < tables; table++)
        good = read_code_lengths(&r, used + 2, limit,
                                 lengths + (index * MAX_HUFFMAN_TABLES + table) * MAX_TABLE_SYMBOLS);

    block->table_symbols = used + 2;
    block->tables = tables;
    block->selectors = min(selector_count, (uint)MAX_SYMBOL_GROUPS);
    block->first_code = r.bit;
    block->verdict = randomised || r.bit > limit ? BLOCK_LEFT_TO_HOST : good ? BLOCK_GOOD : BLOCK_DAMAGED;
}
