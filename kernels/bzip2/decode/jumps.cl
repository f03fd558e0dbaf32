// Crossing many Huffman codes in a few steps, without decoding them.
//
// One warp takes a window of the next few hundred bits. For every bit of the window, the lanes look up where
// a code would end if one started there. That gives each bit a jump over one symbol. Following two such jumps
// gives a jump over two symbols, two of those a jump over four, and so on: this is pointer jumping. From the
// window's first bit, where a code really starts, a few long jumps then cross a symbol group. With jumps of
// up to eight symbols that takes 8 dependent loads instead of 50.
//
// Some bits get a jump that goes nowhere: those whose code reaches the window's end, and those for which the
// length lookup has no answer. Any longer jump that comes to such a bit is stuck there. So a jump is known to
// have crossed all its symbols if a further jump moves on from where it landed.

// Needs: MAX_HUFFMAN_TABLES, SYMBOL_GROUP_LENGTH, JUMP_LEVELS, SEVERAL_WINDOWS
#include "bzip2/decode/bits.cl"
#include "bzip2/decode/codes.cl"
#include "common/vector.cl"
#include "common/warp.cl"

// A window is made of rows of WARP bits. Lane n computes the jumps from bit n of every row.
#define MAX_WINDOW_ROWS 14

// Beyond its rows a window reads one word because it is not aligned, and one for its last bit's code.
#define MAX_WINDOW_WORDS (MAX_WINDOW_ROWS + 2)

// A jump of level n crosses 2^n symbols.
#define TOP_JUMP_LEVEL (JUMP_LEVELS - 1)

// The input that the windows need is kept in local memory, in a ring of this many words.
#define INPUT_RING_WORDS (2 * WARP)

// A Jump is the bit of the window where it lands, times JUMP_BYTES. It is thus a byte offset into an array of
// jumps, and following a jump takes one instruction.
typedef ushort Jump;
#define JUMP_BYTES ((uint)sizeof(Jump))

// A warp's local memory.
typedef struct {
    uint4 length_lookups[MAX_HUFFMAN_TABLES][LENGTH_LOOKUP_ENTRIES / VECTOR_BYTES];
    uint ring[2 * INPUT_RING_WORDS]; // two copies end to end, so that a window never wraps round
    Jump jumps[JUMP_LEVELS][MAX_WINDOW_ROWS * WARP]; // for each level, the jump from each bit of the window
} JumpWindow;

INLINE void load_length_lookups(local JumpWindow *w, global const HuffmanTable *tables, uint count) {
    for (uint table = 0; table < count; table++)
        for (uint i = item_id(); i < LENGTH_LOOKUP_ENTRIES / VECTOR_BYTES; i += WARP)
            w->length_lookups[table][i] = ((global const uint4 *)tables[table].length_lookup)[i];
}

// The next WARP words for the ring. Each lane loads its word one refill early, to hide the wait for memory.
typedef struct {
    uint first; // the index in the input of the first of them
    uint word;  // this lane's
} RingRefill;

// Makes sure that the ring holds all that a window at `bit` can read. Returns the last bit for which it does.
INLINE uint refill_ring(local JumpWindow *w, RingRefill *refill, global const uint *input, uint bit) {
    if (refill->first < bit / 32 + MAX_WINDOW_WORDS) {
        uint index = (refill->first + item_id()) % INPUT_RING_WORDS;
        w->ring[index] = w->ring[index + INPUT_RING_WORDS] = swap_bytes(refill->word);
        refill->first += WARP;
        refill->word = input[refill->first + item_id()];
    }
    return (refill->first - MAX_WINDOW_WORDS) * 32 + 31;
}

// The jump, in one level's array, from the bit where the jump `from` lands.
INLINE uint next_jump(local const Jump *jumps, uint from) {
    return *(local const Jump *)((local const uchar *)jumps + from);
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
        jumps[row] = (row * WARP + lane) * JUMP_BYTES + length * JUMP_BYTES;
    }
    // Each further level joins two jumps of the level below.
#pragma unroll
    for (uint level = 0; level <= TOP_JUMP_LEVEL; level++) {
        FOR_EACH_ROW {
            w->jumps[level][row * WARP + lane] = jumps[row];
        }
        warp_sync();
        FOR_EACH_ROW {
            if (level < TOP_JUMP_LEVEL)
                jumps[row] = next_jump(w->jumps[level], jumps[row]);
        }
    }
}

// Computes the jumps for a window of about `rows` rows. Each size has a call of its own, so that its loops
// are unrolled. There are only four, because a branch here takes as long as a row.
INLINE void open_jump_window(local JumpWindow *w, uint table, uint bit, uint rows) {
    warp_sync(); // the ring must have been filled, and the last window crossed
    if (!SEVERAL_WINDOWS || rows <= 8) {
        if (SEVERAL_WINDOWS && rows <= 5)
            compute_jumps(w, table, bit, 5);
        else
            compute_jumps(w, table, bit, 8);
    } else if (rows <= 11) {
        compute_jumps(w, table, bit, 11);
    } else {
        compute_jumps(w, table, bit, MAX_WINDOW_ROWS);
    }
}

// Returns how many bits a whole symbol group takes from the window's first bit on, or 0 if a jump gets stuck.
// The last jump is over one symbol, so if that moves, none was stuck.
INLINE uint cross_symbol_group(local const JumpWindow *w) {
    const uint all_but_last = SYMBOL_GROUP_LENGTH - 1;
    uint jump = 0; // it lands on the window's first bit
#pragma unroll
    for (uint level = 0; level < TOP_JUMP_LEVEL; level++)
        if ((all_but_last >> level) & 1)
            jump = next_jump(w->jumps[level], jump);
#pragma unroll
    for (uint i = 0; i < all_but_last >> TOP_JUMP_LEVEL; i++)
        jump = next_jump(w->jumps[TOP_JUMP_LEVEL], jump);
    uint last = next_jump(w->jumps[0], jump);
    return last == jump ? 0 : last / JUMP_BYTES;
}

// How far some jumps have moved.
typedef struct {
    uint symbols, bits;
} Advance;

// Crosses `symbols` symbols from the window's first bit on, or as many as the window allows. It takes the
// longest jumps that do not get stuck, and is slower than cross_symbol_group.
INLINE Advance cross_symbols(local const JumpWindow *w, uint symbols) {
    uint jump = 0;
    uint crossed = 0;
    for (int level = TOP_JUMP_LEVEL; level >= 0; level--) {
#pragma unroll 1
        for (; crossed + (1 << level) <= symbols; crossed += 1 << level) {
            uint next = next_jump(w->jumps[level], jump);
            bool may_be_stuck = level > 0 ? next_jump(w->jumps[0], next) == next : next == jump;
            if (may_be_stuck)
                break;
            jump = next;
        }
    }
    return (Advance){crossed, jump / JUMP_BYTES};
}
