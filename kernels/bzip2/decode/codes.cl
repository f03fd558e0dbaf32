// Making Huffman tables from the code lengths.
//
// bzip2's codes are canonical: they are given out in order of length, and within a length in order of symbol,
// counting up from zero. Pad each code with zeros to 20 bits, the longest allowed, and call the 20-bit
// numbers the code space. The codes of each length then fill one interval of that space, straight after the
// shorter codes. So the length of the next code is found by seeing which interval the next 20 bits of input
// fall in. See Moffat and Turpin, "On the Implementation of Minimum Redundancy Prefix Codes", 1997.
//
// bzip2 accepts lengths that do not fill the code space exactly, and this method treats them as it does. Bits
// that fall after the last interval match no code, and codes that fall beyond the space are never matched.
//
// Searching the intervals is slow, so a table also has a lookup array that gives the length of most codes.

// Needs: MAX_HUFFMAN_TABLES, MAX_TABLE_SYMBOLS, MAX_CODE_LENGTH, HUFFMAN_TABLE_BYTES, CODES_GROUP_SIZE
#include "bzip2/decode/block.cl"
#include "common/vector.cl"

#define CODE_SPACE (1u << MAX_CODE_LENGTH)
#define NO_CODE (MAX_CODE_LENGTH + 1) // the "length" of bits that match no code

// The longer a code, the nearer it is to the end of the code space. So the length lookup has a logarithmic
// scale, like a floating-point number's. A point's index is made from its distance to the end, as a float:
// it is the exponent and the top LOOKUP_MANTISSA_BITS of the mantissa.
//
// An entry is 0, which means "search the intervals", unless all its points match codes of one length, and
// none of those is the end-of-block symbol.
//
// Six bits of mantissa are enough if a table's codes fill the code space, as every known encoder's do. After
// the codes of n bits come at most 257 longer ones, each at most half as wide. So the distance from their
// interval to the end is at most 128 times the width of an n-bit code, and such a float holds every whole
// number up to 128. No entry then straddles two intervals. If much of the space is unused, many codes can
// share an entry that is 0.
#define LOOKUP_MANTISSA_BITS 6
#define LENGTH_LOOKUP_ENTRIES ((MAX_CODE_LENGTH + 1) << LOOKUP_MANTISSA_BITS)
#define UNUSED_MANTISSA_BITS (FLT_MANT_DIG - 1 - LOOKUP_MANTISSA_BITS)
#define POINT_STEP (1u << (32 - MAX_CODE_LENGTH)) // from a point to the next, at the top of a 32-bit word

#define MEAN_LENGTH_SCALE 256 // a mean length is kept in 256ths of a bit

typedef struct __attribute__((aligned(VECTOR_BYTES))) {
    uchar length_lookup[LENGTH_LOOKUP_ENTRIES];
    uint ends[MAX_CODE_LENGTH + 1];    // for each length, where its interval of the code space ends
    uint offsets[MAX_CODE_LENGTH + 1]; // for each length, what to add to a code to get its index in `sorted`
    uint mean_length;                  // of a code, if each code of n bits has the probability 2^-n
    ushort sorted[MAX_TABLE_SYMBOLS];  // the symbols in the order of their codes
} HuffmanTable;

// The build fails here if a table outgrows the room that the host allocates for it.
typedef char huffman_table_fits[sizeof(HuffmanTable) <= HUFFMAN_TABLE_BYTES ? 1 : -1];

// The part of a distance's float that makes an index.
INLINE uint on_lookup_scale(uint distance) {
    return as_uint((float)distance) >> UNUSED_MANTISSA_BITS;
}

// The index in the length lookup for the next 32 bits of the input. The distance is taken from the middle
// between two points, so that it is never zero. It has few enough bits for a float to hold it exactly.
INLINE uint length_lookup_index(uint bits) {
    return on_lookup_scale((~bits & -POINT_STEP) | POINT_STEP / 2) - on_lookup_scale(POINT_STEP / 2);
}

// The first point of the code space that has this index in the length lookup, or the last if not `first`.
INLINE uint point_of_lookup_index(uint index, bool first) {
    uint least = (index + on_lookup_scale(POINT_STEP / 2)) << UNUSED_MANTISSA_BITS;
    uint distance = (uint)as_float(first ? least + (1 << UNUSED_MANTISSA_BITS) - 1 : least);
    return ~distance / POINT_STEP;
}

// The length whose interval holds a point of the code space, or NO_CODE. This is a binary search.
INLINE uint code_length_at(global const HuffmanTable *table, uint point) {
    uint passed = 0; // the intervals up to this length end at or before the point
#pragma unroll
    for (uint step = 16; step > 0; step /= 2)
        passed += passed + step <= MAX_CODE_LENGTH && point >= table->ends[passed + step] ? step : 0;
    return passed + 1;
}

// The length of the code that the next 32 bits of the input start with, or NO_CODE.
INLINE uint code_length_of(global const HuffmanTable *table, uint bits) {
    return code_length_at(table, bits >> (32 - MAX_CODE_LENGTH));
}

// The symbol of the code that the next 32 bits of the input start with, given that code's length. This is a
// macro because the table may be in global or in local memory.
#define CODE_SYMBOL_OF(table, bits, length)                                                                  \
    (table)->sorted[((bits) >> (32 - (length))) + (table)->offsets[length]]

// Work-item n, from 1 to MAX_CODE_LENGTH, fills in all that concerns the codes of n bits: their interval's
// end, their offset and their symbols. Work-item NO_CODE sums over all lengths, and so gets the mean length.
// counts[n] is the number of codes of n bits.
INLINE void fill_intervals(global HuffmanTable *table, local const uchar *lengths, uint table_symbols,
                           local const uint *counts) {
    uint length = item_id();
    uint index = 0; // in `sorted`, of the next symbol of this length
    uint start = 0; // of this length's interval
    uint mean = 0;
    for (uint shorter = 1; shorter < length; shorter++) {
        index += counts[shorter];
        start += counts[shorter] << (MAX_CODE_LENGTH - shorter);
        mean += (counts[shorter] * shorter * MEAN_LENGTH_SCALE) >> shorter;
    }
    if (length == NO_CODE) {
        table->mean_length = min(mean, (uint)MEAN_LENGTH_SCALE * MAX_CODE_LENGTH);
        return;
    }
    table->ends[length] = start + (counts[length] << (MAX_CODE_LENGTH - length));
    table->offsets[length] = index - (start >> (MAX_CODE_LENGTH - length));
    for (uint symbol = 0; symbol < table_symbols; symbol++)
        if (lengths[symbol] == length)
            table->sorted[index++] = symbol;
}

// Computes one entry of the length lookup. `end_length` is the length of the end-of-block symbol's code.
INLINE uchar length_lookup_entry(global const HuffmanTable *table, uint index, uint end_length) {
    // The entry stands for the points of the code space from `low` to `high`.
    uint low = point_of_lookup_index(index, true);
    uint high = point_of_lookup_index(index, false);
    uint length = code_length_at(table, low);
    // They must all come before the end of this length's interval, and before the end-of-block symbol's code.
    // That symbol is the highest, so its code is the last in its interval.
    uint must_end_by =
        length == NO_CODE ? 0 : table->ends[length] - (length == end_length ? CODE_SPACE >> length : 0);
    return high < must_end_by ? length : 0;
}

// A work-group owns one table of one candidate. A work-item first owns a code length, for which it fills in
// the interval, and then every CODES_GROUP_SIZE-th entry of the length lookup.
//
// In: the code lengths from read_header.
// Out: MAX_HUFFMAN_TABLES tables for each candidate, of which those that it has are filled in.
kernel GROUP_OF(CODES_GROUP_SIZE) void
build_codes(global const BlockState *blocks, global const uchar *all_lengths, global HuffmanTable *tables) {
    local uchar lengths[MAX_TABLE_SYMBOLS];
    local uint counts[MAX_CODE_LENGTH + 1];
    global const BlockState *block = blocks + block_in_launch();
    if (block->verdict != BLOCK_GOOD || get_group_id(0) >= block->tables)
        return;
    size_t table_index = block_in_launch() * MAX_HUFFMAN_TABLES + get_group_id(0);
    global HuffmanTable *table = tables + table_index;
    uint item = item_id();
    uint table_symbols = block->table_symbols;

    // Count the codes of each length.
    if (item <= MAX_CODE_LENGTH)
        counts[item] = 0;
    group_sync();
    for (uint symbol = item; symbol < table_symbols; symbol += CODES_GROUP_SIZE) {
        lengths[symbol] = all_lengths[table_index * MAX_TABLE_SYMBOLS + symbol];
        atomic_inc(&counts[lengths[symbol]]);
    }
    group_sync();

    if (item >= 1 && item <= NO_CODE)
        fill_intervals(table, lengths, table_symbols, counts);
    barrier(CLK_GLOBAL_MEM_FENCE);

    for (uint index = item; index < LENGTH_LOOKUP_ENTRIES; index += CODES_GROUP_SIZE)
        table->length_lookup[index] = length_lookup_entry(table, index, lengths[table_symbols - 1]);
}
