// Huffman tables, made from the code lengths.
//
// Codes are given out by length, then by symbol. Read as fractions of CODE_SPACE, those of each length fill
// one interval, after the shorter ones. That also gives bzip2's meaning to tables that are not exactly full:
// bits past the last interval match nothing, and codes past CODE_SPACE are never met.

#define CODE_SPACE (1u << MAX_CODE_LENGTH)
#define NO_LENGTH (MAX_CODE_LENGTH + 1)

// The table of symbols is indexed by this many bits. An entry is symbol << LENGTH_BITS | length, or 0 for a
// longer code.
#define QUICK_BITS 10
#define LENGTH_BITS 5

// The table of lengths is indexed by COARSE_BITS, but by FINE_BITS in the last eighth of the space, where the
// long codes are. An entry is 0 where lengths differ or the end-of-block symbol lies.
#define FINE_BITS (COARSE_BITS + 3)
#define COARSE_ENTRIES (7 << (COARSE_BITS - 3))
#define FINE_START (7 << (FINE_BITS - 3))
#define LENGTH_ENTRIES (COARSE_ENTRIES + (1 << FINE_BITS) - FINE_START)

typedef struct __attribute__((aligned(PIECE))) {
    ushort quick[1 << QUICK_BITS];
    uchar lengths[LENGTH_ENTRIES];
    uint ends[MAX_CODE_LENGTH + 1];    // of each length's interval
    uint offsets[MAX_CODE_LENGTH + 1]; // from a code of each length to its place in `sorted`
    uint mean_length;                  // in 256ths of a bit, if the table suits its data
    ushort sorted[MAX_ALPHABET];       // the symbols in the order of their codes
} Code;

typedef char code_fits_the_room_that_the_host_makes[sizeof(Code) <= CODE_BYTES ? 1 : -1];

// `bits` are the next 32 of the input, here and below.
INLINE uint length_entry(uint bits) {
    int fine = bits >> (32 - FINE_BITS);
    return max((int)(bits >> (32 - COARSE_BITS)), fine - FINE_START + COARSE_ENTRIES);
}

// The length of the code that covers a point of the code space, or NO_LENGTH.
INLINE uint length_at(global const Code *code, uint point) {
    uint passed = 0;
#pragma unroll
    for (uint step = 16; step > 0; step /= 2)
        passed += passed + step <= MAX_CODE_LENGTH && point >= code->ends[passed + step] ? step : 0;
    return passed + 1;
}

INLINE uint length_of(global const Code *code, uint bits) {
    return length_at(code, bits >> (32 - MAX_CODE_LENGTH));
}

INLINE uint symbol_of(global const Code *code, uint bits, uint length) {
    return code->sorted[(bits >> (32 - length)) + code->offsets[length]];
}

// Item n lists the symbols of length n. `counts` has how many there are of each length.
INLINE void sort_symbols(global Code *code, local const uchar *lengths, uint alphabet,
                         local const uint *counts) {
    uint length = item_id(), place = 0, start = 0, mean = 0;
    for (uint shorter = 1; shorter < length; shorter++) {
        place += counts[shorter];
        start += counts[shorter] << (MAX_CODE_LENGTH - shorter);
        mean += counts[shorter] * shorter * 256 >> shorter;
    }
    if (length == NO_LENGTH) {
        code->mean_length = min(mean, 256u * MAX_CODE_LENGTH);
        return;
    }
    code->ends[length] = start + (counts[length] << (MAX_CODE_LENGTH - length));
    code->offsets[length] = place - (start >> (MAX_CODE_LENGTH - length));
    for (uint symbol = 0; symbol < alphabet; symbol++)
        if (lengths[symbol] == length)
            code->sorted[place++] = symbol;
}

INLINE ushort quick_entry(global const Code *code, uint entry) {
    uint bits = entry << (32 - QUICK_BITS), length = length_of(code, bits);
    return length <= QUICK_BITS ? symbol_of(code, bits, length) << LENGTH_BITS | length : 0;
}

INLINE uchar plain_length(global const Code *code, uint entry, uint end_length) {
    bool fine = entry >= COARSE_ENTRIES;
    uint width = CODE_SPACE >> (fine ? FINE_BITS : COARSE_BITS);
    uint low = (fine ? entry - COARSE_ENTRIES + FINE_START : entry) * width, high = low + width - 1;
    uint length = length_at(code, low);
    // The end-of-block symbol is the last, so it has the last code of its length.
    uint plain_end =
        length == NO_LENGTH ? 0 : code->ends[length] - (length == end_length ? CODE_SPACE >> length : 0);
    return high < plain_end ? length : 0;
}

// A group makes one table of one block.
kernel GROUP_OF(CODE_ITEMS) void build_codes(global const Block *blocks, global const uchar *all_lengths,
                                             global Code *codes) {
    local uchar lengths[MAX_ALPHABET];
    local uint counts[NO_LENGTH];
    global const Block *block = blocks + block_row();
    if (block->verdict != GOOD || get_group_id(0) >= block->tables)
        return;
    size_t table = block_row() * MAX_TABLES + get_group_id(0);
    global Code *code = codes + table;
    uint item = item_id(), alphabet = block->alphabet;

    if (item < NO_LENGTH)
        counts[item] = 0;
    group_sync();
    for (uint symbol = item; symbol < alphabet; symbol += CODE_ITEMS) {
        lengths[symbol] = all_lengths[table * MAX_ALPHABET + symbol];
        atomic_inc(&counts[lengths[symbol]]);
    }
    group_sync();
    if (item >= 1 && item <= NO_LENGTH)
        sort_symbols(code, lengths, alphabet, counts);
    barrier(CLK_GLOBAL_MEM_FENCE);

    for (uint entry = item; entry < 1 << QUICK_BITS; entry += CODE_ITEMS)
        code->quick[entry] = quick_entry(code, entry);
    for (uint entry = item; entry < LENGTH_ENTRIES; entry += CODE_ITEMS)
        code->lengths[entry] = plain_length(code, entry, lengths[alphabet - 1]);
}
