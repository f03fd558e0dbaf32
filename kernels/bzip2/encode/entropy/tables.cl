// The search for Huffman tables, as FitTables in internal/bz/reference defines it.
//
// seed_tables makes the first code lengths. In each round choose_tables then gives every symbol group a
// table, and counts the symbols that each table gets, and fit_tables in huffman.cl turns the counts into new
// lengths.

// Needs: MAX_HUFFMAN_TABLES, SYMBOL_GROUP_LENGTH, PATH_GROUPS, OUT_OF_RANGE_COST, BLOCK_GROUP_SIZE
#include "bzip2/encode/entropy/block.cl"
#include "bzip2/encode/entropy/paths.cl"

// Gives each table a range of symbols with about an equal part of the count. Table t gets those from
// bounds[t] up to bounds[t + 1].
INLINE void find_seed_ranges(local const uint *counts, uint table_symbols, uint tables, local uint *bounds) {
    uint left = 0, end = 0;
    for (uint symbol = 0; symbol < table_symbols; symbol++)
        left += counts[symbol];
    bounds[0] = 0;
    for (uint table = 0; table < tables; table++) {
        for (uint leave = left - left / (tables - table); left > leave; end++)
            left -= counts[end];
        if (table % 2 == 1 && table < tables - 1 && end - bounds[table] >= 2)
            left += counts[--end];
        bounds[table + 1] = end;
    }
}

// A work-group owns one block. One work-item finds the ranges, and then each fills some entries of the
// tables.
//
// In: the block's symbol counts.
// Out: as its code lengths, a cost of 0 for a symbol in the table's range, and OUT_OF_RANGE_COST for another.
kernel GROUP_OF(BLOCK_GROUP_SIZE) void seed_tables(global CodedBlock *blocks) {
    local uint counts[TABLE_ENTRIES], bounds[MAX_HUFFMAN_TABLES + 1];
    global CodedBlock *block = blocks + block_in_launch();
    for (uint symbol = item_id(); symbol < TABLE_ENTRIES; symbol += BLOCK_GROUP_SIZE)
        counts[symbol] = block->symbol_counts[symbol];
    group_sync();
    if (item_id() == 0)
        find_seed_ranges(counts, block->table_symbols, block->tables, bounds);
    group_sync();
    for (uint entry = item_id(); entry < ALL_TABLE_ENTRIES; entry += BLOCK_GROUP_SIZE) {
        uint table = entry / TABLE_ENTRIES, symbol = entry % TABLE_ENTRIES;
        bool exists = table < block->tables && symbol < block->table_symbols;
        bool is_free = !exists || (symbol >= bounds[table] && symbol < bounds[table + 1]);
        block->lengths[entry] = is_free ? 0 : OUT_OF_RANGE_COST;
    }
}

// A SymbolGroup holds a group's symbols in registers, two to a word. Loops over it must be unrolled.
typedef struct {
    uint pairs[SYMBOL_GROUP_LENGTH / 2];
} SymbolGroup;

INLINE void load_symbol_group(SymbolGroup *held, global const ushort *block_symbols, uint group) {
    global const uint *pairs = (global const uint *)(block_symbols + group * SYMBOL_GROUP_LENGTH);
#pragma unroll
    for (uint i = 0; i < SYMBOL_GROUP_LENGTH / 2; i++)
        held->pairs[i] = pairs[i];
}

INLINE uint held_symbol(const SymbolGroup *held, uint i) {
    return held->pairs[i / 2] >> (i % 2 * 16) & 0xFFFF;
}

// TableCosts has a cost for each table, three to a word, so that two additions add all six. A group's cost is
// at most SYMBOL_GROUP_LENGTH times the longest code, which fits TABLE_COST_BITS.
typedef uint2 TableCosts;

#define TABLE_COST_BITS 10
#define COSTS_PER_WORD (MAX_HUFFMAN_TABLES / 2)

INLINE TableCosts costs_of_symbol(global const CodedBlock *block, uint symbol) {
    global const uchar *low = block->lengths + symbol, *high = low + COSTS_PER_WORD * TABLE_ENTRIES;
    TableCosts costs = 0;
    for (uint i = 0; i < COSTS_PER_WORD; i++)
        costs |= (TableCosts)(low[i * TABLE_ENTRIES], high[i * TABLE_ENTRIES]) << i * TABLE_COST_BITS;
    return costs;
}

INLINE Standing standing_of_group(const SymbolGroup *held, local const TableCosts *symbol_costs,
                                  uint tables) {
    TableCosts sum = 0;
#pragma unroll
    for (uint i = 0; i < SYMBOL_GROUP_LENGTH; i++)
        sum += symbol_costs[held_symbol(held, i)];
    uint costs[MAX_HUFFMAN_TABLES];
#pragma unroll
    for (uint i = 0; i < COSTS_PER_WORD; i++) {
        TableCosts pair = sum >> i * TABLE_COST_BITS & ((1u << TABLE_COST_BITS) - 1);
        costs[i] = pair.x;
        costs[COSTS_PER_WORD + i] = pair.y;
    }
    return standing_of(costs, tables);
}

// A work-group owns one section, and takes its paths in turn. A work-item owns one symbol group of each.
//
// In: the symbols and the code lengths.
// Out: each section's selectors and counts.
kernel GROUP_OF(PATH_GROUPS) void choose_tables(global const CodedBlock *blocks, uint stride,
                                                global const ushort *restrict symbols,
                                                global Section *sections) {
    local TableCosts symbol_costs[TABLE_ENTRIES];
    local uint counts[ALL_TABLE_ENTRIES];
    local Standing group_standings[PATH_GROUPS], path_standings[PATH_GROUPS];
    local uchar chosen[PATH_GROUPS];
    global const CodedBlock *block = blocks + block_in_launch();
    uint begin = get_group_id(0) * SECTION_GROUPS, end = min(begin + SECTION_GROUPS, block->groups);
    if (begin >= end)
        return;
    global Section *section = sections + block_sections_at(stride) + get_group_id(0);

    for (uint symbol = item_id(); symbol < TABLE_ENTRIES; symbol += PATH_GROUPS)
        symbol_costs[symbol] = costs_of_symbol(block, symbol);
    for (uint entry = item_id(); entry < ALL_TABLE_ENTRIES; entry += PATH_GROUPS)
        counts[entry] = 0;
    group_sync();

    for (uint path = begin; path < end; path += PATH_GROUPS) {
        uint group = path + item_id();
        SymbolGroup held;
        load_symbol_group(&held, symbols + block_symbols_at(stride), min(group, end - 1));
        group_standings[item_id()] = standing_of_group(&held, symbol_costs, block->tables);
        group_sync();
        choose_stretch(group_standings, min(end - path, (uint)PATH_GROUPS), item_id(), path_standings,
                       chosen);
        group_sync();
        if (group < end) {
            uint table = chosen[item_id()];
            section->selectors[group - begin].table = table;
#pragma unroll
            for (uint i = 0; i < SYMBOL_GROUP_LENGTH; i++)
                atomic_inc(&counts[table * TABLE_ENTRIES + held_symbol(&held, i)]);
        }
    }
    group_sync();
    for (uint entry = item_id(); entry < ALL_TABLE_ENTRIES; entry += PATH_GROUPS)
        section->counts[entry] = counts[entry];
    end_in_step();
}
