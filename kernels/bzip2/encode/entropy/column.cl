// Finding the last column's runs of equal bytes.
//
// Only a run's first byte moves in the move-to-front list. The others all have the index 0, and become the
// digits of a zero run. So the later stages work on runs, of which there are far fewer than bytes.

// Needs: COLUMN_CHUNK
#include "bzip2/encode/entropy/block.cl"
#include "common/scan.cl"

// A work-group has a work-item for each byte value, and each takes as many bytes as a word has bits.
#define COLUMN_GROUP_SIZE BYTE_VALUES
#define COLUMN_ITEM_BYTES 32
typedef char column_group_covers_chunk[COLUMN_GROUP_SIZE * COLUMN_ITEM_BYTES == COLUMN_CHUNK ? 1 : -1];

// How many symbols a run makes: one for its first byte, and the digits of the length of the rest.
INLINE uint symbols_of_run(uint length) {
    return 1 + highest_bit(length);
}

// Returns a bit for each of the COLUMN_ITEM_BYTES bytes from `at` on, which is set if a run starts there.
INLINE uint run_start_bits(global const uchar *column, uint at, uint length) {
    if (at >= length)
        return 0;
    uint previous = at > 0 ? column[at - 1] : BYTE_VALUES;
    Vector halves[2] = {load_vector(column + at), load_vector(column + at + VECTOR_BYTES)};
    uint starts = 0;
#pragma unroll
    for (uint i = 0; i < COLUMN_ITEM_BYTES; i++) {
        uint value = vector_byte(halves[i / VECTOR_BYTES], i % VECTOR_BYTES);
        starts |= value != previous ? 1u << i : 0;
        previous = value;
    }
    return length - at < COLUMN_ITEM_BYTES ? starts & ((1u << (length - at)) - 1) : starts;
}

// Lists where in the chunk at `begin` each run starts, and then where the chunk ends. Returns how many runs
// there are.
INLINE uint list_run_starts(local ushort *starts, local uint *scratch, global const uchar *column, uint begin,
                            uint length) {
    uint first = item_id() * COLUMN_ITEM_BYTES;
    uint bits = run_start_bits(column, begin + first, length);
    GroupSum runs = group_sum(scratch, popcount(bits), COLUMN_GROUP_SIZE);
    local ushort *next = starts + runs.before;
#pragma unroll
    for (uint i = 0; i < COLUMN_ITEM_BYTES; i++)
        if (bits & 1u << i)
            *next++ = first + i;
    if (item_id() == 0)
        starts[runs.total] = min(length - begin, (uint)COLUMN_CHUNK);
    group_sync();
    return runs.total;
}

// Each work-item passes the number of its value's last run, or -1, and gets the value's recency. That is how
// many of the numbers are larger, which is counted in `marks`, a set with one bit for each run.
INLINE uint rank_by_last_run(local uint *marks, local uint *scratch, int last_run) {
    marks[item_id()] = 0;
    group_sync();
    if (last_run >= 0)
        atomic_or(&marks[last_run / 32], 1u << last_run % 32);
    group_sync();
    GroupSum marked = group_sum(scratch, popcount(marks[item_id()]), COLUMN_GROUP_SIZE);
    scratch[item_id()] = marked.total - marked.before; // in this word of the set and those after it
    group_sync();
    if (last_run < 0)
        return NOT_IN_CHUNK;
    return scratch[last_run / 32] - popcount(marks[last_run / 32] << (31 - last_run % 32));
}

// A work-group owns one chunk. A work-item first owns COLUMN_ITEM_BYTES of its bytes, then every
// COLUMN_GROUP_SIZE-th run, and at last one byte value.
//
// In: each block's last column.
// Out: each chunk's runs, with the last one cut off at the chunk's end, and the first part of its
// ColumnChunk.
kernel GROUP_OF(COLUMN_GROUP_SIZE) void find_column_runs(global const BlockExtent *extents, uint stride,
                                                         global const uchar *restrict columns,
                                                         global ColumnRun *restrict runs,
                                                         global ColumnChunk *chunks) {
    local ushort starts[COLUMN_CHUNK + 1];
    local int last_run[BYTE_VALUES];
    local uchar is_settled[BYTE_VALUES];
    local uint marks[COLUMN_GROUP_SIZE], scratch[COLUMN_GROUP_SIZE];
    uint length = extents[block_in_launch()].length, begin = get_group_id(0) * COLUMN_CHUNK;
    if (begin >= length)
        return;
    global const uchar *column = columns + block_column_at(stride);
    runs += block_column_at(stride) + begin;

    last_run[item_id()] = -1;
    uint count = list_run_starts(starts, scratch, column, begin, length);

    // Atomics on one address wait for each other. So the chunk's last runs go first. They settle the frequent
    // values, whose other runs then need no atomic.
    if (item_id() < count) {
        int run = count - 1 - item_id();
        atomic_max(&last_run[column[begin + starts[run]]], run);
    }
    group_sync();
    is_settled[item_id()] = last_run[item_id()] >= 0;
    group_sync();

    uint symbols = 0;
    for (uint run = item_id(); run < count; run += COLUMN_GROUP_SIZE) {
        uint value = column[begin + starts[run]], run_length = starts[run + 1] - starts[run];
        runs[run] = column_run(value, run_length);
        symbols += symbols_of_run(run_length);
        if (!is_settled[value])
            atomic_max(&last_run[value], (int)run);
    }
    symbols = group_sum(scratch, symbols, COLUMN_GROUP_SIZE).total;

    global ColumnChunk *chunk = chunks + block_chunks_at(stride) + get_group_id(0);
    chunk->recency[item_id()] = rank_by_last_run(marks, scratch, last_run[item_id()]);
    if (item_id() == 0) {
        chunk->runs = count;
        chunk->lead = starts[0];
        chunk->symbols = symbols;
    }
    end_in_step();
}
