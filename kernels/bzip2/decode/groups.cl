// Huffman decoding, first pass: finding the bit at which each symbol group starts.
//
// Each symbol group, of 50 symbols, may use a different table. A decoder that started in the middle of a
// block would not know which table to use, so a block's symbol groups have to be found one after another.
// That is the longest serial work in the whole decoder, and jumps.cl makes each step of it short.
//
// One window of jumps usually crosses one whole symbol group. The inner loop handles only that case, because
// branches are slow for a warp that runs alone. The outer loop handles the rest. If the jumps get stuck, the
// next window opens where they did. If a new window cannot cross even one symbol, that code is decoded the
// slow way, by searching the table. That is also how the end-of-block symbol and invalid codes are found.

// Needs: MAX_HUFFMAN_TABLES, MAX_SYMBOL_GROUPS, SYMBOL_GROUP_LENGTH, WINDOW_MARGIN
#include "bzip2/decode/bits.cl"
#include "bzip2/decode/block.cl"
#include "bzip2/decode/codes.cl"
#include "bzip2/decode/jumps.cl"
#include "common/warp.cl"

// A block that needs the slow way this often is left to the host, so that the launch stays short. No known
// encoder's tables come near it.
#define MAX_SLOW_CODES 65536

// A WindowChoice says which window a symbol group gets:
//
//     bits 31 to 8   how many rows are likely to hold it
//     bits 7 to 0    its table
typedef uint WindowChoice;

INLINE WindowChoice choose_window(global const HuffmanTable *tables, uint table) {
    uint bits = tables[table].mean_length * SYMBOL_GROUP_LENGTH / MEAN_LENGTH_SCALE + WINDOW_MARGIN;
    return divide_up(bits, WARP) << 8 | table;
}

// A GroupSet is WARP consecutive symbol groups, whose selectors are loaded together and whose starts are
// stored together. Lane n owns the n-th. Selectors are loaded a whole set early, to hide the wait for memory.
typedef struct {
    uint first;                // the set's first symbol group, counted from the block's start
    uint start;                // the bit at which this lane's symbol group starts, once that is known
    WindowChoice next_choice;  // for the symbol group after this lane's
    uint selector_of_next_set; // what next_choice will be made from in the next set
} GroupSet;

// The selector of the symbol group after this lane's, in the set that starts with `first`.
INLINE uint load_next_selector(global const uchar *selectors, uint count, uint first) {
    return selectors[min(first + item_id() + 1, count - 1)];
}

// Where the warp is in a block.
typedef struct {
    uint bit;
    uint symbol_group;
    uint left;           // symbols still to cross in this symbol group
    WindowChoice choice; // for this symbol group
    uint slow_codes;
    bool ended;   // the end-of-block symbol has been read
    bool invalid; // the bits have matched no code
} GroupCursor;

// Moves the cursor over one code, the slow way. End-of-block does not count as a symbol.
INLINE void cross_slow_code(GroupCursor *at, global const uint *input, global const HuffmanTable *table,
                            uint table_symbols) {
    uint bits = bits_at(input, at->bit);
    uint length = code_length_of(table, bits);
    at->invalid = length == NO_CODE;
    at->ended = !at->invalid && CODE_SYMBOL_OF(table, bits, length) == table_symbols - 1;
    at->bit += length;
    at->left -= !at->ended;
    at->slow_codes++;
}

// Moves the cursor over whole symbol groups, with a window for each, until it has passed `last_bit` or
// reached `end_group`. Returns false if it stopped at one that it could not cross whole. That one's window is
// then open.
INLINE bool cross_whole_groups(GroupCursor *at, GroupSet *set, local JumpWindow *w, local uint *scratch,
                               uint last_bit, uint end_group) {
    bool is_whole = at->left == SYMBOL_GROUP_LENGTH, crossed;
    do {
        set->start = is_whole && item_id() == at->symbol_group % WARP ? at->bit : set->start;
        WindowChoice next_choice = warp_shuffle(scratch, set->next_choice, at->symbol_group);
        open_jump_window(w, at->choice & 0xFF, at->bit, at->choice >> 8);
        uint bits = cross_symbol_group(w);
        crossed = is_whole && bits != 0;
        at->bit += crossed ? bits : 0;
        at->symbol_group += crossed;
        at->choice = crossed ? next_choice : at->choice;
    } while (crossed & (at->bit <= last_bit) & (at->symbol_group < end_group)); // && would add branches
    return crossed;
}

// Moves the cursor over as much of its symbol group as the open window allows, and over one code at least.
INLINE void cross_part_of_group(GroupCursor *at, local const JumpWindow *w, global const uint *input,
                                global const HuffmanTable *tables, uint table_symbols,
                                WindowChoice next_choice) {
    Advance advance = cross_symbols(w, at->left);
    at->bit += advance.bits;
    at->left -= advance.symbols;
    if (advance.symbols == 0)
        cross_slow_code(at, input, tables + (at->choice & 0xFF), table_symbols);
    if (at->left == 0) {
        at->left = SYMBOL_GROUP_LENGTH;
        at->symbol_group++;
        at->choice = next_choice;
    }
}

// A work-group is one warp, and owns one candidate. A lane owns one bit in each row of a window. All lanes
// follow the same jumps, so they agree on the cursor and on when the loops end.
//
// In: the input, and each candidate's tables and selectors.
// Out: in `starts`, the bit at which each symbol group starts. In the BlockState, the block's end, its number
// of symbols and a verdict.
kernel GROUP_OF(WARP) void find_groups(global const uint *input, global BlockState *blocks,
                                       global const HuffmanTable *tables, global const uchar *selectors,
                                       global uint *starts) {
    local JumpWindow w;
    local WindowChoice choices[MAX_HUFFMAN_TABLES];
    local uint scratch[WARP];
    global BlockState *block = blocks + block_in_launch();
    if (block->verdict != BLOCK_GOOD)
        return;
    tables += block_in_launch() * MAX_HUFFMAN_TABLES;
    selectors += block_in_launch() * MAX_SYMBOL_GROUPS;
    starts += block_in_launch() * MAX_SYMBOL_GROUPS;
    load_length_lookups(&w, tables, block->tables);
    if (item_id() < block->tables)
        choices[item_id()] = choose_window(tables, item_id());
    warp_sync();

    uint limit = block->limit, count = block->selectors, table_symbols = block->table_symbols;
    GroupCursor at = {block->first_code, 0, SYMBOL_GROUP_LENGTH, choices[selectors[0]], 0, false, false};
    GroupSet set = {0, at.bit, choices[load_next_selector(selectors, count, 0)],
                    load_next_selector(selectors, count, WARP)};
    RingRefill refill = {at.bit / 32, input[at.bit / 32 + item_id()]};
    while (!at.ended && !at.invalid && at.slow_codes < MAX_SLOW_CODES && at.symbol_group < count &&
           at.bit <= limit) {
        uint last_bit = min(refill_ring(&w, &refill, input, at.bit), limit);
        bool crossed = cross_whole_groups(&at, &set, &w, scratch, last_bit, min(set.first + WARP, count));
        WindowChoice next_choice = warp_shuffle(scratch, set.next_choice, at.symbol_group);
        if (!crossed)
            cross_part_of_group(&at, &w, input, tables, table_symbols, next_choice);
        if (at.symbol_group == set.first + WARP) {
            starts[set.first + item_id()] = set.start;
            set.first += WARP;
            set.next_choice = choices[set.selector_of_next_set];
            set.selector_of_next_set = load_next_selector(selectors, count, set.first + WARP);
        }
    }
    if (set.first + item_id() < count)
        starts[set.first + item_id()] = set.start;

    barrier(CLK_GLOBAL_MEM_FENCE); // every lane must have read the old verdict before it changes
    if (item_id() == 0) {
        block->end = at.bit;
        block->symbols = (at.symbol_group + 1) * SYMBOL_GROUP_LENGTH - at.left;
        bool gave_up = at.bit > limit || at.slow_codes == MAX_SLOW_CODES;
        block->verdict = gave_up ? BLOCK_LEFT_TO_HOST : at.ended ? BLOCK_GOOD : BLOCK_DAMAGED;
    }
}
