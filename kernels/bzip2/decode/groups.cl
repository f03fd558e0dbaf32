// Huffman decoding, first pass: finding the bit at which each symbol group starts.
//
// Each symbol group, of 50 symbols, may use a different table. A decoder that started in the middle of a
// block would not know which table to use, so a block's symbol groups have to be found one after another.
// That is the longest serial work in the whole decoder, and this file makes each step of it short.
//
// One warp takes a window of the next few hundred bits. For every bit of the window, the lanes look up where
// a code would end if one started there. That gives each bit a jump over one symbol. Following two such jumps
// gives a jump over two symbols, two of those a jump over four, and so on: this is pointer jumping. From the
// window's first bit, where a code really starts, a few long jumps then cross the symbol group. With jumps of
// up to eight symbols that takes 7 dependent loads instead of 50.
//
// Some bits get a jump that goes nowhere and crosses no symbol: those whose code reaches the window's end,
// and those for which the length lookup has no answer. Any longer jump that comes to such a bit stops there.
// Each jump therefore records how many symbols it did cross, and the next window opens where it stopped. If a
// new window cannot cross even one symbol, that code is decoded the slow way, by searching the table. That is
// also how the end-of-block symbol and invalid codes are found.

// Needs: MAX_HUFFMAN_TABLES, MAX_SYMBOL_GROUPS, SYMBOL_GROUP_LENGTH, JUMP_LEVELS, SEVERAL_WINDOWS
// Needs: WINDOW_MARGIN
#include "bzip2/decode/bits.cl"
#include "bzip2/decode/block.cl"
#include "bzip2/decode/codes.cl"
#include "common/vector.cl"
#include "common/warp.cl"

// A window is made of rows of WARP bits. Lane n computes the jumps from bit n of every row.
#define MAX_WINDOW_ROWS 14

// A jump of level n crosses up to 2^n symbols.
#define TOP_JUMP_LEVEL (JUMP_LEVELS - 1)

// The input that the windows need is kept in local memory, in a ring of this many words.
#define INPUT_RING_WORDS (2 * WARP)

// A block that needs the slow way this often is left to the host, so that the launch stays short. No known
// encoder's tables come near it.
#define MAX_SLOW_CODES 65536

// A Jump has two fields:
//
//     bits 15 to 10   how many symbols it crosses
//     bits 9 to 0     the bit of the window where it lands, times sizeof(Jump)
//
// The second field is thus a byte offset into an array of jumps, and following a jump needs no
// multiplication.
typedef ushort Jump;
#define JUMP_TARGET_MASK 0x3FF
#define JUMP_ONE_SYMBOL 0x400

// The local memory of find_groups.
typedef struct {
    uint4 length_lookups[MAX_HUFFMAN_TABLES][LENGTH_LOOKUP_ENTRIES / VECTOR_BYTES];
    uint mean_lengths[MAX_HUFFMAN_TABLES];
    uint ring[2 * INPUT_RING_WORDS]; // two copies end to end, so that a window never wraps round
    Jump jumps[JUMP_LEVELS][MAX_WINDOW_ROWS * WARP]; // for each level, the jump from each bit of the window
} JumpWindow;

// The jump, in one level's array, from the bit where the jump `from` lands.
INLINE Jump next_jump(local const Jump *jumps, uint from) {
    return *(local const Jump *)((local const uchar *)jumps + (from & JUMP_TARGET_MASK));
}

// An unrolled loop of `row` over `rows` rows. It is written with a constant bound, because `rows` becomes a
// constant only after inlining, which may be too late for the compiler to unroll.
#define FOR_EACH_ROW _Pragma("unroll") for (uint row = 0; row < MAX_WINDOW_ROWS; row++) if (row < rows)

// Computes the jumps of every level, for a window of `rows` rows that starts at `bit` of the input.
INLINE void compute_jumps(local JumpWindow *w, uint table, uint bit, uint rows) {
    local const uchar *length_lookup = (local const uchar *)w->length_lookups[table];
    uint lane = item_id();
    uint own_bit = bit + lane;
    local const uint *words = w->ring + own_bit / 32 % INPUT_RING_WORDS;

    // Level 0 comes from the length lookup. A length of 0 gives a jump that goes nowhere.
    uint jumps[MAX_WINDOW_ROWS];
    FOR_EACH_ROW {
        uint length = length_lookup[length_lookup_index(bits_across(words[row], words[row + 1], own_bit))];
        if (row == rows - 1 && lane + length >= WARP)
            length = 0; // it would land outside the window
        jumps[row] = (row * WARP + lane + length) * sizeof(Jump) + min(length, 1u) * JUMP_ONE_SYMBOL;
    }
    // Each further level joins two jumps of the level below: the counts add, and the second's target is kept.
#pragma unroll
    for (uint level = 0; level <= TOP_JUMP_LEVEL; level++) {
        FOR_EACH_ROW {
            w->jumps[level][row * WARP + lane] = jumps[row];
        }
        warp_sync();
        FOR_EACH_ROW {
            if (level < TOP_JUMP_LEVEL)
                jumps[row] = (jumps[row] & ~JUMP_TARGET_MASK) + next_jump(w->jumps[level], jumps[row]);
        }
    }
}

// Computes the jumps for the smallest window that is likely to hold `symbols` symbols. Each size has a call
// of its own, so that its loops are unrolled. A window that proves too small only costs another window.
INLINE void open_jump_window(local JumpWindow *w, uint table, uint bit, uint symbols) {
    uint bits = w->mean_lengths[table] * symbols / MEAN_LENGTH_SCALE + WINDOW_MARGIN;
    if (SEVERAL_WINDOWS && bits <= 4 * WARP)
        compute_jumps(w, table, bit, 4);
    else if (SEVERAL_WINDOWS && bits <= 6 * WARP)
        compute_jumps(w, table, bit, 6);
    else if (!SEVERAL_WINDOWS || bits <= 8 * WARP)
        compute_jumps(w, table, bit, 8);
    else if (bits <= 11 * WARP)
        compute_jumps(w, table, bit, 11);
    else
        compute_jumps(w, table, bit, MAX_WINDOW_ROWS);
}

// How far one step of find_groups moves through the block.
typedef struct {
    uint symbols, bits;
} Advance;

// Follows jumps from the window's first bit, over `symbols` symbols or as many as the window allows. It takes
// one jump of each lower level whose bit is set in `symbols`, and covers the rest with jumps of the top
// level.
INLINE Advance cross_jump_window(local const JumpWindow *w, uint symbols) {
    uint jump = 0; // it lands on the window's first bit
    uint crossed = 0;
#pragma unroll
    for (uint step = 0; step < TOP_JUMP_LEVEL + (SYMBOL_GROUP_LENGTH >> TOP_JUMP_LEVEL); step++) {
        bool lower = step < TOP_JUMP_LEVEL;
        if (lower ? (symbols >> step) & 1 : step - TOP_JUMP_LEVEL < symbols >> TOP_JUMP_LEVEL) {
            jump = next_jump(w->jumps[lower ? step : TOP_JUMP_LEVEL], jump);
            crossed += jump / JUMP_ONE_SYMBOL;
        }
    }
    return (Advance){crossed, (jump & JUMP_TARGET_MASK) / sizeof(Jump)};
}

// The next WARP words for the ring. Each lane loads its word one refill early, to hide the wait for memory.
typedef struct {
    uint first; // the index in the input of the first of them
    uint word;  // this lane's
} RingRefill;

// Moves WARP more words into the ring, unless it already holds all that a window at `bit` can read.
INLINE void refill_ring(local JumpWindow *w, RingRefill *refill, global const uint *input, uint bit) {
    // Beyond its rows a window reads one word because it is not aligned, and one for its last bit's code.
    if (refill->first >= bit / 32 + MAX_WINDOW_ROWS + 2)
        return;
    uint index = (refill->first + item_id()) % INPUT_RING_WORDS;
    w->ring[index] = w->ring[index + INPUT_RING_WORDS] = swap_bytes(refill->word);
    refill->first += WARP;
    refill->word = input[refill->first + item_id()];
}

// The warp loads WARP selectors at a time. This returns lane n's: the n-th from `first` on.
INLINE uint load_lane_selector(global const uchar *selectors, uint first) {
    return selectors[min(first + item_id(), MAX_SYMBOL_GROUPS - 1u)];
}

// Copies each table's length lookup and mean length into local memory.
INLINE void load_length_lookups(local JumpWindow *w, global const HuffmanTable *tables, uint count) {
    for (uint table = 0; table < count; table++) {
        for (uint i = item_id(); i < LENGTH_LOOKUP_ENTRIES / VECTOR_BYTES; i += WARP)
            w->length_lookups[table][i] = ((global const uint4 *)tables[table].length_lookup)[i];
        if (item_id() == 0)
            w->mean_lengths[table] = tables[table].mean_length;
    }
}

// A work-group is one warp, and owns one candidate. A lane owns one bit in each row of a window. All lanes
// follow the same jumps, so they agree on the position and on when the loop ends.
//
// In: the input, and each candidate's tables and selectors.
// Out: in `starts`, the bit at which each symbol group starts. In the BlockState, the block's end, its number
// of symbols and a verdict.
kernel GROUP_OF(WARP) void find_groups(global const uint *input, global BlockState *blocks,
                                       global const HuffmanTable *tables, global const uchar *selectors,
                                       global uint *starts) {
    local JumpWindow w;
    local uint scratch[WARP];
    global BlockState *block = blocks + block_in_launch();
    if (block->verdict != BLOCK_GOOD)
        return;
    tables += block_in_launch() * MAX_HUFFMAN_TABLES;
    selectors += block_in_launch() * MAX_SYMBOL_GROUPS;
    starts += block_in_launch() * MAX_SYMBOL_GROUPS;
    load_length_lookups(&w, tables, block->tables);

    uint bit = block->first_code;
    uint limit = block->limit;
    uint selector_count = block->selectors;
    uint symbol_group = 0;
    uint left = SYMBOL_GROUP_LENGTH; // symbols still to cross in this symbol group
    uint slow_codes = 0;
    uint selector = load_lane_selector(selectors, 0);
    uint next_selector = load_lane_selector(selectors, WARP); // loaded early, to hide the wait for memory
    RingRefill refill = {bit / 32, input[bit / 32 + item_id()]};
    bool ended = false;  // the end-of-block symbol has been read
    bool matched = true; // all bits so far have matched a code
    while (!ended && matched && symbol_group < selector_count && bit <= limit &&
           slow_codes < MAX_SLOW_CODES) {
        if (left == SYMBOL_GROUP_LENGTH && item_id() == 0)
            starts[symbol_group] = bit;
        uint table = warp_shuffle(scratch, selector, symbol_group); // from lane symbol_group % WARP
        refill_ring(&w, &refill, input, bit);
        warp_sync();
        open_jump_window(&w, table, bit, left);
        Advance advance = cross_jump_window(&w, left);
        if (advance.symbols == 0) { // decode one code the slow way
            uint bits = bits_at(input, bit);
            uint length = code_length_of(tables + table, bits);
            matched = length != NO_CODE;
            ended = matched && code_symbol_of(tables + table, bits, length) == block->table_symbols - 1;
            advance = (Advance){!ended, length}; // end-of-block does not count as a symbol
            slow_codes++;
        }
        bit += advance.bits;
        left -= advance.symbols;
        if (left == 0) {
            left = SYMBOL_GROUP_LENGTH;
            symbol_group++;
            if (symbol_group % WARP == 0) {
                selector = next_selector;
                next_selector = load_lane_selector(selectors, symbol_group + WARP);
            }
        }
    }

    barrier(CLK_GLOBAL_MEM_FENCE); // every lane must have read the old verdict before it changes
    if (item_id() == 0) {
        block->end = bit;
        block->symbols = (symbol_group + 1) * SYMBOL_GROUP_LENGTH - left;
        bool gave_up = bit > limit || slow_codes == MAX_SLOW_CODES;
        block->verdict = gave_up ? BLOCK_LEFT_TO_HOST : ended ? BLOCK_GOOD : BLOCK_DAMAGED;
    }
}
