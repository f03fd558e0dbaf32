// Huffman decoding, first pass: where each group of 50 symbols starts.
//
// The table changes with every group, so a decoder that starts in the middle never falls into step, and a
// block's groups must be found one after another. That chain is the decoder's longest, and this file shortens
// its links. One warp opens a window on the next few hundred bits. For EVERY bit of it, as if a code started
// there, the lanes look up where that code would end. Following two such jumps gives a jump over two symbols,
// then over four, and so a group is crossed in a dozen steps instead of 50.
//
// A jump stops short, and stays put, at the window's edge and at a code that the table of lengths cannot
// tell. It carries the count of the symbols that it did cross, so the next window goes on from there. A code
// that stops a fresh window at once is decoded in full: that is how the end of the block, and damage, are
// found.

#define MAX_ROWS 14 // of WARP bits, in a window
#define TOP_LEVEL (JUMP_LEVELS - 1)
#define RING_WORDS (2 * WARP)
#define MAX_SLOW_CODES 65536 // no encoder's table comes near this, and it keeps the launch short

// A jump is a count of symbols above the place where it lands, in bytes from the start of a table of jumps.
typedef ushort Jump;
#define JUMP_PLACE 0x3FF
#define JUMP_SYMBOL 0x400

typedef struct {
    uint4 lengths[MAX_TABLES][LENGTH_ENTRIES / PIECE];
    uint mean_lengths[MAX_TABLES];
    uint ring[2 * RING_WORDS]; // the input; each word stands twice, so that no window wraps round
    Jump jumps[JUMP_LEVELS][MAX_ROWS * WARP]; // over 1, 2, 4... symbols
} Window;

INLINE Jump follow(local const Jump *jumps, uint from) {
    return *(local const Jump *)((local const uchar *)jumps + (from & JUMP_PLACE));
}

// Unrolls a loop over a window's rows, whose number is a constant only once the function has been inlined.
#define FOR_EACH_ROW _Pragma("unroll") for (uint row = 0; row < MAX_ROWS; row++) if (row < rows)

// Fills in the jumps from each of the `rows` * WARP bits that start at `bit`.
INLINE void open_window(local Window *w, uint table, uint bit, uint rows) {
    local const uchar *lengths = (local const uchar *)w->lengths[table];
    uint lane = item_id(), own_bit = bit + lane;
    local const uint *words = w->ring + own_bit / 32 % RING_WORDS;
    uint jumps[MAX_ROWS];
    FOR_EACH_ROW {
        uint length = lengths[length_entry(bits_across(words[row], words[row + 1], own_bit))];
        if (row == rows - 1 && lane + length >= WARP)
            length = 0;
        jumps[row] = (row * WARP + lane + length) * sizeof(Jump) + min(length, 1u) * JUMP_SYMBOL;
    }
#pragma unroll
    for (uint level = 0; level <= TOP_LEVEL; level++) {
        FOR_EACH_ROW {
            w->jumps[level][row * WARP + lane] = jumps[row];
        }
        warp_sync();
        FOR_EACH_ROW {
            if (level < TOP_LEVEL)
                jumps[row] = (jumps[row] & ~JUMP_PLACE) + follow(w->jumps[level], jumps[row]);
        }
    }
}

// Opens the smallest window that is likely to hold so many symbols.
INLINE void open_window_for(local Window *w, uint table, uint bit, uint symbols) {
    uint bits = w->mean_lengths[table] * symbols / 256 + WINDOW_MARGIN;
    if (SEVERAL_WINDOWS && bits <= 4 * WARP)
        open_window(w, table, bit, 4);
    else if (SEVERAL_WINDOWS && bits <= 6 * WARP)
        open_window(w, table, bit, 6);
    else if (!SEVERAL_WINDOWS || bits <= 8 * WARP)
        open_window(w, table, bit, 8);
    else if (bits <= 11 * WARP)
        open_window(w, table, bit, 11);
    else
        open_window(w, table, bit, MAX_ROWS);
}

typedef struct {
    uint symbols, bits;
} Advance;

// Crosses so many symbols from the window's start, or as many as it can.
INLINE Advance cross_window(local const Window *w, uint symbols) {
    uint jump = 0, crossed = 0;
#pragma unroll
    for (uint step = 0; step < TOP_LEVEL + (GROUP_SYMBOLS >> TOP_LEVEL); step++) {
        // A short jump for each low bit of the number, and then long ones.
        if (step < TOP_LEVEL ? symbols >> step & 1 : step - TOP_LEVEL < symbols >> TOP_LEVEL) {
            jump = follow(w->jumps[step < TOP_LEVEL ? step : TOP_LEVEL], jump);
            crossed += jump / JUMP_SYMBOL;
        }
    }
    return (Advance){crossed, (jump & JUMP_PLACE) / sizeof(Jump)};
}

// The input on its way into the ring. Each lane holds its next word early, to hide the wait for memory.
typedef struct {
    uint next; // the first word that is not in the ring
    uint word;
} Feed;

INLINE void feed_ring(local Window *w, Feed *feed, global const uint *input, uint bit) {
    if (feed->next >= bit / 32 + MAX_ROWS + 2)
        return;
    uint place = (feed->next + item_id()) % RING_WORDS;
    w->ring[place] = w->ring[place + RING_WORDS] = swap_bytes(feed->word);
    feed->next += WARP;
    feed->word = input[feed->next + item_id()];
}

// Each lane holds the selector of one group in 32, and its next one early.
INLINE uint own_selector(global const uchar *selectors, uint first_group) {
    return selectors[min(first_group + item_id(), MAX_GROUPS - 1u)];
}

INLINE void load_lengths(local Window *w, global const Code *codes, uint tables) {
    for (uint table = 0; table < tables; table++) {
        for (uint i = item_id(); i < LENGTH_ENTRIES / PIECE; i += WARP)
            w->lengths[table][i] = ((global const uint4 *)codes[table].lengths)[i];
        if (item_id() == 0)
            w->mean_lengths[table] = codes[table].mean_length;
    }
}

// One warp takes a block, and all its lanes keep the same count. Out go the bit at which each group starts,
// the number of symbols, and the block's end.
kernel GROUP_OF(WARP) void find_groups(global const uint *input, global Block *blocks,
                                       global const Code *codes, global const uchar *selectors,
                                       global uint *starts) {
    local Window w;
    local uint scratch[WARP];
    global Block *block = blocks + block_row();
    if (block->verdict != GOOD)
        return;
    codes += block_row() * MAX_TABLES;
    selectors += block_row() * MAX_GROUPS;
    starts += block_row() * MAX_GROUPS;
    load_lengths(&w, codes, block->tables);

    uint bit = block->first_code, limit = block->limit, groups = block->selectors;
    uint group = 0, left = GROUP_SYMBOLS, slow_codes = 0;
    uint selector = own_selector(selectors, 0), next_selector = own_selector(selectors, WARP);
    Feed feed = {bit / 32, input[bit / 32 + item_id()]};
    bool ended = false, matched = true;
    while (!ended && matched && group < groups && bit <= limit && slow_codes < MAX_SLOW_CODES) {
        if (left == GROUP_SYMBOLS && item_id() == 0)
            starts[group] = bit;
        uint table = warp_shuffle(scratch, selector, group);
        feed_ring(&w, &feed, input, bit);
        warp_sync();
        open_window_for(&w, table, bit, left);
        Advance advance = cross_window(&w, left);
        if (advance.symbols == 0) {
            uint bits = bits_at(input, bit), length = length_of(codes + table, bits);
            matched = length != NO_LENGTH;
            ended = matched && symbol_of(codes + table, bits, length) == block->alphabet - 1;
            advance = (Advance){!ended, length};
            slow_codes++;
        }
        bit += advance.bits;
        left -= advance.symbols;
        if (left == 0) {
            left = GROUP_SYMBOLS;
            if (++group % WARP == 0) {
                selector = next_selector;
                next_selector = own_selector(selectors, group + WARP);
            }
        }
    }

    barrier(CLK_GLOBAL_MEM_FENCE); // every lane has read the verdict
    if (item_id() == 0) {
        block->end = bit;
        block->symbols = (group + 1) * GROUP_SYMBOLS - left;
        block->verdict = bit > limit || slow_codes == MAX_SLOW_CODES ? FREAK : ended ? GOOD : DAMAGED;
    }
}
