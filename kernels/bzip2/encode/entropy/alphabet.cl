// A block's alphabet: the byte values that occur in it, and any that must be added so that its symbol map
// does not spell a block's magic number. WithoutMagic in internal/bz/reference says why, and which.

// Needs: BLOCK_MAGIC, COLUMN_CHUNK
#include "bzip2/encode/entropy/block.cl"
#include "common/scan.cl"

// The bit of a row of the symbol map that stands for a column, or of the first row for one of the others.
INLINE uint map_bit(uint column) {
    return 1u << (MAP_WIDTH - 1 - column);
}

INLINE bool is_in_alphabet(global const CodedBlock *block, uint value) {
    return block->map_rows[value / MAP_WIDTH] & map_bit(value % MAP_WIDTH);
}

// The symbol map's first row, which says which other rows follow it.
INLINE uint map_rows_in_use(local const uint *rows) {
    uint in_use = 0;
    for (uint row = 0; row < MAP_WIDTH; row++)
        in_use |= rows[row] != 0 ? map_bit(row) : 0;
    return in_use;
}

// If the symbol map spells the magic number, adds the value at the last zero bit of the first place where it
// does, and returns true. That bit is the magic number's last but one.
INLINE bool break_first_magic(local uint *rows) {
    const ulong magic_mask = (1UL << BLOCK_MAGIC_BITS) - 1;
    // The magic number starts with a zero, so the ones that stand for bits before the map never match.
    ulong recent_bits = ~0UL << MAP_WIDTH | map_rows_in_use(rows);
    uint previous = 0;
    for (uint value = 0; value < BYTE_VALUES; value++) {
        uint row = rows[value / MAP_WIDTH];
        if (row == 0)
            continue;
        recent_bits = recent_bits << 1 | ((row & map_bit(value % MAP_WIDTH)) != 0);
        if ((recent_bits & magic_mask) == BLOCK_MAGIC) {
            rows[previous / MAP_WIDTH] |= map_bit(previous % MAP_WIDTH);
            return true;
        }
        previous = value;
    }
    return false;
}

// A work-group owns one block, and a work-item one byte value.
//
// In: each chunk's recencies.
// Out: the first part of the CodedBlock.
kernel GROUP_OF(BYTE_VALUES) void find_alphabet(global const BlockExtent *extents, uint stride,
                                                global const ColumnChunk *chunks, global CodedBlock *blocks) {
    local uint rows[MAP_WIDTH], scratch[BYTE_VALUES];
    global CodedBlock *block = blocks + block_in_launch();
    uint chunk_count = divide_up(extents[block_in_launch()].length, COLUMN_CHUNK), value = item_id();
    chunks += block_chunks_at(stride);

    if (item_id() < MAP_WIDTH)
        rows[item_id()] = 0;
    group_sync();
    uint least_recency = NOT_IN_CHUNK;
    for (uint chunk = 0; chunk < chunk_count; chunk++)
        least_recency = min(least_recency, (uint)chunks[chunk].recency[value]);
    if (least_recency != NOT_IN_CHUNK)
        atomic_or(&rows[value / MAP_WIDTH], map_bit(value % MAP_WIDTH));
    group_sync();

    if (item_id() == 0)
        while (break_first_magic(rows)) // each turn adds a value, so this ends
            continue;
    group_sync();

    bool used = rows[value / MAP_WIDTH] & map_bit(value % MAP_WIDTH);
    GroupSum values = group_sum(scratch, used, BYTE_VALUES);
    if (item_id() < MAP_WIDTH)
        block->map_rows[item_id()] = rows[item_id()];
    if (used && values.before == 0) {
        block->front_value = value;
        // The index 0 has no symbol, and end-of-block has one.
        block->table_symbols = values.total + RUN_DIGITS;
    }
}
