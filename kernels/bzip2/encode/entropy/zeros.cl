// Turning the last column's runs into symbols.
//
// A run becomes its move-to-front index plus one, and then the digits of the zero run that its other bytes
// make. The digits of n zeros are the bits of n + 1, from the lowest up, without the highest. So how many
// symbols a run makes does not depend on its index, and place_symbols can tell each chunk where its symbols
// go before any index is known.
//
// The exception is a block's first run, whose index is 0 if its value is the alphabet's least. All of its
// bytes are then zeros.

// Needs: COLUMN_CHUNK, SYMBOL_GROUP_LENGTH, SYMBOLS_FOR_EXTRA_TABLE, MAX_HUFFMAN_TABLES, BLOCK_GROUP_SIZE
#include "bzip2/encode/entropy/block.cl"
#include "bzip2/encode/entropy/column.cl"
#include "bzip2/encode/entropy/mtf.cl"
#include "common/scan.cl"

typedef char block_group_covers_chunks[MAX_COLUMN_CHUNKS <= BLOCK_GROUP_SIZE ? 1 : -1];

// Returns one more than the number of zeros in a run. `moves` says that its index is not 0.
INLINE uint zero_run_digits(uint length, bool moves) {
    return moves ? length : length + 1;
}

// Adds to a chunk's last run its bytes in the later chunks, and returns how many more symbols it then makes.
INLINE uint complete_last_run(global ColumnRun *run, global const ColumnChunk *later, uint later_count) {
    uint own_length = column_run_length(*run), length = own_length;
    for (uint i = 0; i < later_count; i++) {
        length += later[i].lead;
        if (later[i].runs > 0)
            break;
    }
    *run = column_run(column_run_value(*run), length);
    return symbols_of_run(length) - symbols_of_run(own_length);
}

// Completes the runs of a block's chunk, and returns how many symbols they make.
INLINE uint complete_chunk(global const CodedBlock *block, global const ColumnChunk *chunks, uint chunk_count,
                           global ColumnRun *runs, uint chunk) {
    if (chunk >= chunk_count || chunks[chunk].runs == 0)
        return 0;
    global ColumnRun *last = runs + chunk * COLUMN_CHUNK + chunks[chunk].runs - 1;
    uint symbols =
        chunks[chunk].symbols + complete_last_run(last, chunks + chunk + 1, chunk_count - chunk - 1);
    if (chunk == 0 && column_run_value(runs[0]) == block->front_value) {
        uint length = column_run_length(runs[0]);
        symbols += highest_bit(zero_run_digits(length, false)) - symbols_of_run(length);
    }
    return symbols;
}

// How many tables a block gets that has so many symbols, counting end-of-block.
INLINE uint tables_for(uint symbols) {
    const uint least[MAX_HUFFMAN_TABLES - MIN_HUFFMAN_TABLES] = {SYMBOLS_FOR_EXTRA_TABLE};
    uint tables = MIN_HUFFMAN_TABLES;
    for (uint i = 0; i < MAX_HUFFMAN_TABLES - MIN_HUFFMAN_TABLES; i++)
        tables += symbols >= least[i];
    return tables;
}

// A work-group owns one block, and a work-item one chunk.
//
// In: the runs and the chunks, as find_column_runs left them.
// Out: whole runs, and each chunk's first_symbol. The end-of-block symbol and the padding after it. In the
// CodedBlock, the numbers of groups and tables, and symbol counts that so far have only end-of-block.
kernel GROUP_OF(BLOCK_GROUP_SIZE) void place_symbols(global const BlockExtent *extents, uint stride,
                                                     global ColumnRun *runs, global ColumnChunk *chunks,
                                                     global CodedBlock *blocks, global ushort *symbols) {
    local uint scratch[BLOCK_GROUP_SIZE];
    global CodedBlock *block = blocks + block_in_launch();
    uint chunk_count = divide_up(extents[block_in_launch()].length, COLUMN_CHUNK);
    chunks += block_chunks_at(stride);

    uint own_symbols = complete_chunk(block, chunks, chunk_count, runs + block_column_at(stride), item_id());
    GroupSum placed = group_sum(scratch, own_symbols, BLOCK_GROUP_SIZE);
    if (item_id() < chunk_count)
        chunks[item_id()].first_symbol = placed.before;

    uint end_of_block = block->table_symbols - 1, groups = divide_up(placed.total + 1, SYMBOL_GROUP_LENGTH);
    uint at = placed.total + item_id();
    if (at < groups * SYMBOL_GROUP_LENGTH)
        symbols[block_symbols_at(stride) + at] = item_id() == 0 ? end_of_block : PADDING_SYMBOL;
    for (uint symbol = item_id(); symbol < TABLE_ENTRIES; symbol += BLOCK_GROUP_SIZE)
        block->symbol_counts[symbol] = symbol == end_of_block;
    if (item_id() == 0) {
        block->groups = groups;
        block->tables = tables_for(placed.total + 1);
    }
}

// A SymbolWriter writes the symbols of a warp's runs, and counts them. The digits are so frequent that each
// lane counts its own, and adds them to `counts` only at the end.
typedef struct {
    global ushort *symbols;
    local uint *counts;
    uint next;        // where the next step's symbols go
    uint digits;      // how many this lane has written
    uint digits_of_1; // and how many of those were the symbol 1
} SymbolWriter;

// Writes the symbols of one run for each lane. A lane that has no run passes the length 0.
INLINE void write_run_symbols(SymbolWriter *w, local uint *scratch, uint index, uint length) {
    bool moves = length > 0 && index > 0;
    uint digits = zero_run_digits(length, moves);
    uint count = moves + highest_bit(digits);
    uint end = w->next + warp_inclusive_sum(scratch, count);
    w->next = warp_shuffle(scratch, end, WARP - 1);
    w->digits += highest_bit(digits);
    w->digits_of_1 += popcount(digits) - 1;

    global ushort *out = w->symbols + (end - count);
    if (moves) {
        *out++ = index + 1;
        atomic_inc(&w->counts[index + 1]);
    }
    for (; digits > 1; digits >>= 1)
        *out++ = digits & 1;
}

// Adds what the warp has counted to its block's counts.
INLINE void add_symbol_counts(const SymbolWriter *w, global uint *block_counts) {
    atomic_add(&w->counts[0], w->digits - w->digits_of_1);
    atomic_add(&w->counts[1], w->digits_of_1);
    warp_sync();
    for (uint symbol = lane_id(); symbol < TABLE_ENTRIES; symbol += WARP)
        if (w->counts[symbol] > 0)
            atomic_add(&block_counts[symbol], w->counts[symbol]);
}

// A work-group is one warp, and owns one chunk. In each step a lane owns one run.
//
// In: whole runs, and each chunk's places and first_symbol.
// Out: the symbols, and their counts in the CodedBlock.
kernel GROUP_OF(WARP) void encode_runs(global const BlockExtent *extents, uint stride,
                                       global const ColumnRun *restrict runs,
                                       global const ColumnChunk *chunks, global CodedBlock *blocks,
                                       global ushort *restrict symbols) {
    local StampedList list;
    local uint counts[TABLE_ENTRIES], scratch[WARP];
    uint begin = get_group_id(0) * COLUMN_CHUNK;
    if (begin >= extents[block_in_launch()].length)
        return;
    global const ColumnChunk *chunk = chunks + block_chunks_at(stride) + get_group_id(0);
    uint run_count = chunk->runs;
    runs += block_column_at(stride) + begin;

    for (uint symbol = lane_id(); symbol < TABLE_ENTRIES; symbol += WARP)
        counts[symbol] = 0;
    start_stamped_list(&list, chunk->places);
    SymbolWriter writer = {symbols + block_symbols_at(stride), counts, chunk->first_symbol, 0, 0};

    ColumnRun next = lane_id() < run_count ? runs[lane_id()] : 0; // loaded early, to hide the wait for memory
    for (uint first = 0; first < run_count; first += STAMP_STEPS * WARP) {
        uint steps = min(divide_up(run_count - first, WARP), (uint)STAMP_STEPS);
        for (uint step = 0; step < steps; step++) {
            ColumnRun run = next;
            uint ahead = first + (step + 1) * WARP + lane_id();
            next = ahead < run_count ? runs[ahead] : 0;
            uint index = warp_move_to_front(&list, scratch, step, column_run_value(run));
            write_run_symbols(&writer, scratch, index, column_run_length(run));
        }
        renumber_stamps(&list, scratch);
    }
    add_symbol_counts(&writer, blocks[block_in_launch()].symbol_counts);
    end_in_step();
}
