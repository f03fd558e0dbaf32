// Byte runs: after four equal bytes comes a count of further copies.
//
// A byte is a count when the four before it are equal and none of THOSE is a count. The first condition marks
// the suspects, and any item can see it. The second needs one number from the text before: how many of a
// piece's first bytes are barred by a count just before it, from 0 to 4. Most pieces have no suspect among
// their first four bytes and need not ask, so within a tile an item looks back to the nearest such piece.
// Between tiles that could take quadratic time, so each tile is measured for all five answers, and one item a
// block picks the right ones.

#define RUN_ITEMS (RUN_TILE / PIECE)
#define RUN_PREFIX 4 // equal bytes before a count
#define RUN_STATES (RUN_PREFIX + 1)
#define BARRABLE ((1u << RUN_PREFIX) - 1)
#define RUN_WINDOW (2 * RUN_TILE) // bytes of output that are staged at a time

// A tile's record is a measure for each state, and then the true state below its offset in the block's
// output. A measure is the state after the tile, the flag below, and above them the size of the tile's
// output.
#define STATE_MASK 7
#define MISSING_COUNT 8 // the block ends where a count is due
#define SIZE_SHIFT 4

// What an item takes: a piece of the text.
typedef struct {
    Piece bytes;
    uint before;   // the word before them
    int length;    // how many are in the block; negative past its end
    uint suspects; // a bit for each byte, and for the place just past the block's end
} RunPiece;

// A bit for each byte of `word` that equals the byte before it.
INLINE uint equal_neighbours(uint word, uint word_before) {
    uint difference = word ^ bits_across(word, word_before, 8);
    uint zeros = ~(((difference & 0x7F7F7F7F) + 0x7F7F7F7F) | difference) & 0x80808080;
    return (zeros >> 7) * 0x10204080 >> 28;
}

INLINE RunPiece load_run_piece(global const uchar *text, uint block_length) {
    uint at = get_global_id(0) * PIECE;
    RunPiece p = {load_piece(text + at), at > 0 ? *(global const uint *)(text + at - 4) : 0,
                  min((int)block_length - (int)at, PIECE), 0};
    uint equal = equal_neighbours(p.before, 0);
#pragma unroll
    for (uint i = 0; i < PIECE / 4; i++)
        equal |= equal_neighbours(p.bytes.words[i], i > 0 ? p.bytes.words[i - 1] : p.before) << (4 + 4 * i);
    p.suspects = equal >> 1 & equal >> 2 & equal >> 3 & ((1u << clamp(p.length + 1, 0, PIECE)) - 1);
    return p;
}

// A bit for each byte that is a count.
INLINE uint find_counts(uint suspects, uint barred) {
    uint counts = 0;
    for (suspects &= ~0u << barred; suspects != 0;) {
        uint count = suspects & -suspects;
        counts |= count;
        suspects &= -(count << RUN_STATES);
    }
    return counts;
}

INLINE uint barred_after(uint counts) {
    return 32 - clz(counts >> (PIECE - RUN_PREFIX));
}

// The nearest item, from this one back, to which the state is of no concern; or else the tile's first.
INLINE uint look_back(local const uint *suspects) {
    uint item = item_id();
    while (item > 0 && suspects[item] & BARRABLE)
        item--;
    return item;
}

// This item's counts, given the state at an earlier item.
INLINE uint own_counts(local const uint *suspects, uint item, uint barred) {
    for (; item < item_id(); item++)
        barred = barred_after(find_counts(suspects[item], barred));
    return find_counts(suspects[item], barred);
}

INLINE uint output_size(RunPiece p, uint counts) {
    uint size = max(p.length, 0);
    if (counts != 0) {
#pragma unroll
        for (int i = 0; i < PIECE; i++)
            size += counts >> i & 1 && i < p.length ? byte_of(p.bytes, i) - 1 : 0;
    }
    return size;
}

// This item's share of a measure.
INLINE uint measure(RunPiece p, uint counts) {
    return output_size(p, counts) << SIZE_SHIFT | (counts >> max(p.length, 0) != 0 ? MISSING_COUNT : 0) |
           (item_id() == RUN_ITEMS - 1 ? barred_after(counts) : 0);
}

// A group measures a tile, for each state in which it may start.
kernel GROUP_OF(RUN_ITEMS) void measure_runs(global const Block *blocks, uint first,
                                             global const uchar *texts, uint stride, global uint *records) {
    local uint suspects[RUN_ITEMS], scratch[RUN_ITEMS], by_state[RUN_STATES];
    global const Block *block = blocks + first + block_row();
    if (block->verdict != GOOD || get_group_id(0) * RUN_TILE > block->length)
        return;
    RunPiece p = load_run_piece(texts + block_row() * stride, block->length);
    suspects[item_id()] = p.suspects;
    if (item_id() < RUN_STATES)
        by_state[item_id()] = 0;
    group_sync();

    uint from = look_back(suspects), in_any_state = 0;
    if (suspects[from] & BARRABLE) {
        for (uint state = 0; state < RUN_STATES; state++)
            atomic_add(&by_state[state], measure(p, own_counts(suspects, from, state)));
    } else {
        in_any_state = measure(p, own_counts(suspects, from, 0));
    }
    uint common = group_sum(scratch, in_any_state, RUN_ITEMS).total;
    size_t tile = block_row() * (stride / RUN_TILE) + get_group_id(0);
    if (item_id() < RUN_STATES)
        records[tile * RECORD_WORDS + item_id()] = common + by_state[item_id()];
}

// One item takes a block, and gives each tile its state and offset. Their end is the block's size.
kernel GROUP_OF(1) void sum_runs(global Block *blocks, uint first, uint stride, global uint *records) {
    global Block *block = blocks + first + block_row();
    if (block->verdict != GOOD)
        return;
    global uint *record = records + block_row() * (stride / RUN_TILE) * RECORD_WORDS;
    uint size = 0, last = RUN_PREFIX; // no count can come before the fifth byte
    for (uint tile = 0; tile <= block->length / RUN_TILE; tile++, record += RECORD_WORDS) {
        record[RUN_STATES] = size << SIZE_SHIFT | (last & STATE_MASK);
        last = record[last & STATE_MASK];
        size += last >> SIZE_SHIFT;
    }
    block->size = size;
    block->verdict = last & MISSING_COUNT ? DAMAGED : GOOD;
}

// Writes as much of a piece's output, which starts at window[at], as falls in the window.
INLINE void stage_output(local uchar *window, int at, RunPiece p, uint counts) {
#pragma unroll
    for (int i = 0; i < PIECE; i++) {
        uint byte = byte_of(p.bytes, i);
        if (i >= p.length)
            continue;
        if (counts >> i & 1) {
            uint repeated = i > 0 ? byte_of(p.bytes, i - 1) : p.before >> 24;
            for (int copy = max(at, 0); copy < min(at + (int)byte, RUN_WINDOW); copy++)
                window[copy] = repeated;
            at += byte;
        } else {
            if ((uint)at < RUN_WINDOW)
                window[at] = byte;
            at++;
        }
    }
}

// A group expands a tile. The output leaves through local memory, in aligned pieces.
kernel GROUP_OF(RUN_ITEMS) void expand_runs(global const Block *blocks, uint first, uint skipped,
                                            global const uchar *texts, uint stride,
                                            global const uint *records, global uchar *output) {
    local uint suspects[RUN_ITEMS], scratch[RUN_ITEMS];
    local uint4 window[RUN_WINDOW / PIECE];
    global const Block *block = blocks + first + block_row();
    if (block->verdict != GOOD || get_group_id(0) * RUN_TILE >= block->length)
        return;
    size_t row = skipped + block_row(), tile = row * (stride / RUN_TILE) + get_group_id(0);
    RunPiece p = load_run_piece(texts + row * stride, block->length);
    suspects[item_id()] = p.suspects;
    group_sync();

    uint record = records[tile * RECORD_WORDS + RUN_STATES];
    uint counts = own_counts(suspects, look_back(suspects), record & STATE_MASK),
         own_size = output_size(p, counts);
    GroupSum size = group_sum(scratch, own_size, RUN_ITEMS);
    uint begin = block->output + (record >> SIZE_SHIFT), end = begin + size.total;

    for (uint start = begin / PIECE * PIECE; start < end; start += RUN_WINDOW) {
        int at = begin + size.before - start;
        if (at < RUN_WINDOW && at + (int)own_size > 0)
            stage_output((local uchar *)window, at, p, counts);
        group_sync();
        for (uint i = item_id(); i < RUN_WINDOW / PIECE && start + i * PIECE < end; i += RUN_ITEMS)
            store_within(output, start + i * PIECE, as_piece(window[i]), begin, end);
        group_sync();
    }
}
