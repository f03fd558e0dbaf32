// Expanding byte runs. In the text, four equal bytes are followed by a count of further copies.
//
// The hard part is telling which bytes are counts. A byte is a count if the four bytes before it are equal,
// and none of those four is itself a count. A work-item takes 16 bytes of the text, and can test the first
// condition by itself. A byte that passes it is called a suspect. The second condition depends on the text
// before, but only through one number, called the run state. The four bytes after a count cannot be counts,
// and the state is how many of those four reach into this work-item's 16: from 0 to 4.
//
// The state matters only if one of the work-item's suspects is within four bytes of one before its 16, which
// is rare. So a work-item looks back to the nearest work-item to which it does not matter, and works forward
// from there. Looking back across a whole block could take quadratic time, so it stops at the start of the
// tile:
//
// 1. measure_runs measures each tile for all five states that the tile could start in.
// 2. sum_runs goes through a block's tiles in order, and finds the real state and output offset of each.
// 3. expand_runs writes each tile's output.

// Needs: BYTE_RUN_TILE, RUN_RECORD_WORDS
#include "bzip2/decode/bits.cl"
#include "bzip2/decode/block.cl"
#include "common/scan.cl"
#include "common/vector.cl"

#define BYTE_RUN_GROUP_SIZE (BYTE_RUN_TILE / VECTOR_BYTES)
#define RUN_STATES (RUN_THRESHOLD + 1)
#define DEPENDS_ON_RUN_STATE (1u << VECTOR_BYTES) // a flag that a mask of suspects has above its 16 bits

// A RunMeasure is what a tile does if it starts in a given state:
//
//     bits 31 to 4   the size of its output
//     bit 3          RUN_COUNT_MISSING: the block ends in this tile, just where a count is due
//     bits 2 to 0    the state in which the next tile starts
//
// Each tile has a record of RUN_RECORD_WORDS words. Word s is the measure for the state s. Word
// RUN_TILE_START has the same layout, but holds the tile's offset in the block's output and the state that it
// really starts in.
typedef uint RunMeasure;
#define RUN_SIZE_SHIFT 4
#define RUN_COUNT_MISSING 8
#define RUN_STATE_MASK 7
#define RUN_TILE_START RUN_STATES

// The 16 bytes of the text that one work-item owns.
typedef struct {
    Vector bytes;
    uint before;   // the four bytes before them
    int length;    // how many of them are in the block; negative if they start past its end
    uint suspects; // a bit for each suspect, even one just past the block, and DEPENDS_ON_RUN_STATE
} RunInput;

// Returns four bits. Bit i is set if byte i of `word` equals the byte before it in memory.
INLINE uint equal_neighbours(uint word, uint word_before) {
    uint difference = word ^ bits_across(word, word_before, 8);
    // Set the top bit of each byte that is zero. The multiplication then makes those four bits adjacent.
    uint zeros = ~(((difference & 0x7F7F7F7F) + 0x7F7F7F7F) | difference) & 0x80808080;
    return ((zeros >> 7) * 0x10204080) >> 28;
}

// Loads this work-item's bytes of a block's text, and finds the suspects among them.
INLINE RunInput load_run_input(global const uchar *text, uint block_length) {
    uint at = get_global_id(0) * VECTOR_BYTES;
    uint2 before = at > 0 ? *(global const uint2 *)(text + at - 8) : (uint2)0;
    RunInput in = {load_vector(text + at), before.y, min((int)block_length - (int)at, VECTOR_BYTES), 0};
    // Bit 8 + i of `equal` is set if byte i equals byte i - 1, for i from -7 on.
    uint equal = equal_neighbours(before.x, 0) | equal_neighbours(before.y, before.x) << 4;
#pragma unroll
    for (uint i = 0; i < VECTOR_WORDS; i++)
        equal |= equal_neighbours(in.bytes.words[i], i > 0 ? in.bytes.words[i - 1] : in.before)
                 << (8 + 4 * i);
    uint after_four_equal = (equal >> 1) & (equal >> 2) & (equal >> 3); // bit 4 + i is for byte i
    in.suspects = (after_four_equal >> 4) & ((1u << clamp(in.length + 1, 0, VECTOR_BYTES)) - 1);

    // The state can be no higher than if the last suspect before these bytes is a count. It matters only if
    // that state would rule out one of their suspects. The bytes before a block are taken as zeros, which
    // gives 4, the state in which a block starts.
    uint highest_state = 32 - clz(after_four_equal % (1 << RUN_THRESHOLD));
    if ((in.suspects & ((1u << highest_state) - 1)) != 0)
        in.suspects |= DEPENDS_ON_RUN_STATE;
    return in;
}

// Byte i of a work-item's 16. Unlike vector_byte, it stays in registers if i is not a constant.
INLINE uint run_input_byte(RunInput in, uint i) {
    ulong half_vector = i < 8 ? upsample(in.bytes.words[1], in.bytes.words[0])
                              : upsample(in.bytes.words[3], in.bytes.words[2]);
    return (half_vector >> (i % 8 * 8)) & 0xFF;
}

// The number of the lowest bit that is set.
INLINE uint lowest_bit(uint mask) {
    return 31 - clz(mask & -mask);
}

// Returns a mask of the suspects that are counts, if the 16 bytes start in the given state. The first suspect
// that is left is always a count, and rules out the four bytes after it.
INLINE uint find_run_counts(uint suspects, uint state) {
    uint counts = 0;
    suspects &= (~0u << state) & ~DEPENDS_ON_RUN_STATE;
    while (suspects != 0) {
        uint lowest = suspects & -suspects;
        counts |= lowest;
        suspects &= -(lowest << (RUN_THRESHOLD + 1)); // clears this count and the four bytes after it
    }
    return counts;
}

// The state after 16 bytes with these counts: 4 if the last is a count, 3 if the one before is, down to 0.
INLINE uint run_state_after(uint counts) {
    return 32 - clz(counts >> (VECTOR_BYTES - RUN_THRESHOLD));
}

// The nearest work-item, from this one back, to which the state does not matter. If there is none, it is the
// tile's first. `suspects` has each work-item's mask.
INLINE uint nearest_independent_item(local const uint *suspects) {
    uint item = item_id();
    while (item > 0 && suspects[item] & DEPENDS_ON_RUN_STATE)
        item--;
    return item;
}

// Returns the mask of this work-item's counts, given the state in which it or an earlier work-item starts.
// If the state does not matter to that work-item, any may be given.
INLINE uint own_run_counts(local const uint *suspects, uint item, uint state) {
    state = suspects[item] & DEPENDS_ON_RUN_STATE ? state : 0;
    for (; item < item_id(); item++)
        state = run_state_after(find_run_counts(suspects[item], state));
    return find_run_counts(suspects[item], state);
}

// How many bytes of output a work-item's bytes give: each count gives its value, and any other byte gives
// one.
INLINE uint expanded_size(RunInput in, uint counts) {
    uint size = max(in.length, 0);
    for (counts &= (1u << size) - 1; counts != 0; counts &= counts - 1)
        size += run_input_byte(in, lowest_bit(counts)) - 1;
    return size;
}

// This work-item's term of the tile's measure, which is the sum over all work-items. The fields cannot carry
// into each other: at most one work-item misses a count, and only the last one gives the next state.
INLINE RunMeasure own_run_measure(RunInput in, uint counts) {
    return expanded_size(in, counts) << RUN_SIZE_SHIFT |
           (counts >> max(in.length, 0) != 0 ? RUN_COUNT_MISSING : 0) |
           (item_id() == BYTE_RUN_GROUP_SIZE - 1 ? run_state_after(counts) : 0);
}

// A work-group owns one tile of BYTE_RUN_TILE bytes, and a work-item 16 of them. The position just past the
// block's end counts as part of a tile, because a count may be due there.
//
// In: each block's text.
// Out: in each tile's record, its measure for each state.
kernel GROUP_OF(BYTE_RUN_GROUP_SIZE) void measure_runs(global const BlockState *blocks, uint first_block,
                                                       global const uchar *texts, uint stride,
                                                       global RunMeasure *records) {
    local uint suspects[BYTE_RUN_GROUP_SIZE];
    local uint scratch[BYTE_RUN_GROUP_SIZE];
    local RunMeasure by_state[RUN_STATES];
    global const BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict != BLOCK_GOOD || get_group_id(0) * BYTE_RUN_TILE > block->length)
        return;
    RunInput in = load_run_input(texts + block_in_launch() * stride, block->length);
    suspects[item_id()] = in.suspects;
    if (item_id() < RUN_STATES)
        by_state[item_id()] = 0;
    group_sync();

    // Most work-items have the same term in every state. The few others add a term for each state.
    uint from = nearest_independent_item(suspects);
    RunMeasure in_every_state = 0;
    if (suspects[from] & DEPENDS_ON_RUN_STATE) {
        for (uint state = 0; state < RUN_STATES; state++)
            atomic_add(&by_state[state], own_run_measure(in, own_run_counts(suspects, from, state)));
    } else {
        in_every_state = own_run_measure(in, own_run_counts(suspects, from, 0));
    }
    RunMeasure common = group_sum(scratch, in_every_state, BYTE_RUN_GROUP_SIZE).total;
    size_t tile = block_in_launch() * (stride / BYTE_RUN_TILE) + get_group_id(0);
    if (item_id() < RUN_STATES)
        records[tile * RUN_RECORD_WORDS + item_id()] = common + by_state[item_id()];
}

// A work-group is a single work-item, which owns one block and goes through its tiles in order.
//
// In: the measures in each tile's record.
// Out: word RUN_TILE_START of each record. In the BlockState, the size of the block's output and a verdict:
// the block is damaged if it ends where a count is due.
kernel GROUP_OF(1) void sum_runs(global BlockState *blocks, uint first_block, uint stride,
                                 global RunMeasure *records) {
    global BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict != BLOCK_GOOD)
        return;
    global RunMeasure *record = records + block_in_launch() * (stride / BYTE_RUN_TILE) * RUN_RECORD_WORDS;
    uint size = 0;
    RunMeasure previous = RUN_THRESHOLD; // state 4: none of a block's first four bytes is a count
    for (uint tile = 0; tile <= block->length / BYTE_RUN_TILE; tile++, record += RUN_RECORD_WORDS) {
        record[RUN_TILE_START] = size << RUN_SIZE_SHIFT | (previous & RUN_STATE_MASK);
        previous = record[previous & RUN_STATE_MASK];
        size += previous >> RUN_SIZE_SHIFT;
    }
    block->size = size;
    block->verdict = previous & RUN_COUNT_MISSING ? BLOCK_DAMAGED : BLOCK_GOOD;
}

// expand_runs gathers this many bytes of output in local memory at a time. For most tiles once is enough.
#define RUN_WINDOW_BYTES (2 * BYTE_RUN_TILE)

// The next two functions write a work-item's output to window[at] and on, and leave out all that falls
// outside the window. `at` is negative if the output starts in an earlier window.

// Writes the copies that the counts stand for, in whole words. That spoils up to three bytes on either side,
// which write_literals then puts right: at least four literals lie between the copies of two counts.
INLINE void write_copies(local uint *window, int at, RunInput in, uint counts) {
    for (; counts != 0; counts &= counts - 1) {
        uint i = lowest_bit(counts);
        int copies = run_input_byte(in, i), first = at + i;
        uint four_copies = (i > 0 ? run_input_byte(in, i - 1) : in.before >> 24) * 0x01010101;
#pragma unroll 1
        for (int word = max(first, 0) / 4; word * 4 < min(first + copies, RUN_WINDOW_BYTES); word++)
            window[word] = four_copies;
        at += copies - 1;
    }
}

// Writes the literals, which are the bytes that are not counts. Those past the block's end land past the end
// of its output, and do no harm.
INLINE void write_literals(local uchar *window, int at, RunInput in, uint counts) {
#pragma unroll
    for (uint i = 0; i < VECTOR_BYTES; i++) {
        bool is_count = (counts >> i) & 1;
        if (!is_count && (uint)at < RUN_WINDOW_BYTES)
            window[at] = vector_byte(in.bytes, i);
        at += is_count ? vector_byte(in.bytes, i) : 1;
    }
}

// A work-group owns one tile, and a work-item 16 bytes of it. The work-items expand their bytes into a window
// in local memory, and then write the window out together in aligned vectors.
//
// In: each block's text, its tiles' records, and its offset in the output. The two kernels above may have
// taken more blocks at once than this launch does, so `skipped_blocks` of their blocks come before its first.
// Out: each block's decoded bytes.
kernel GROUP_OF(BYTE_RUN_GROUP_SIZE) void expand_runs(global const BlockState *blocks, uint first_block,
                                                      uint skipped_blocks, global const uchar *texts,
                                                      uint stride, global const RunMeasure *records,
                                                      global uchar *output) {
    local uint suspects[BYTE_RUN_GROUP_SIZE];
    local uint scratch[BYTE_RUN_GROUP_SIZE];
    local uint4 window[RUN_WINDOW_BYTES / VECTOR_BYTES];
    global const BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict != BLOCK_GOOD || get_group_id(0) * BYTE_RUN_TILE >= block->length)
        return;
    size_t text_index = skipped_blocks + block_in_launch();
    size_t tile = text_index * (stride / BYTE_RUN_TILE) + get_group_id(0);
    uint tile_start = records[tile * RUN_RECORD_WORDS + RUN_TILE_START];
    uint begin = block->output + (tile_start >> RUN_SIZE_SHIFT);
    RunInput in = load_run_input(texts + text_index * stride, block->length);
    suspects[item_id()] = in.suspects;
    group_sync();

    // The look back ends at the tile's first work-item, whose state is the tile's, or at one to which the
    // state does not matter. So the tile's state serves in both cases.
    uint counts = own_run_counts(suspects, nearest_independent_item(suspects), tile_start & RUN_STATE_MASK);
    uint own_size = expanded_size(in, counts);
    GroupSum size = group_sum(scratch, own_size, BYTE_RUN_GROUP_SIZE);
    uint end = begin + size.total;

    for (uint start = begin / VECTOR_BYTES * VECTOR_BYTES; start < end; start += RUN_WINDOW_BYTES) {
        int at = begin + size.before - start;
        bool in_window = own_size > 0 && at < RUN_WINDOW_BYTES && at + (int)own_size > 0;
        if (in_window)
            write_copies((local uint *)window, at, in, counts);
        group_sync();
        // Outside the window, no byte counts as a literal. With an `if` instead, the compiler would move the
        // 16 tests of `counts` out of the loop, and need too many registers.
        write_literals((local uchar *)window, at, in, in_window ? counts : ~0u);
        group_sync();
        for (uint i = item_id(); i < RUN_WINDOW_BYTES / VECTOR_BYTES && start + i * VECTOR_BYTES < end;
             i += BYTE_RUN_GROUP_SIZE)
            store_vector_within(output, start + i * VECTOR_BYTES, vector_from_uint4(window[i]), begin, end);
        group_sync();
    }
}
