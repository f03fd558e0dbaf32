// Writing the symbols' Huffman codes.
//
// A section's size follows from its counts, without another look at its symbols. Once the host has placed the
// blocks, every section therefore knows its first bit, and all are written at once.

// Needs: SYMBOL_GROUP_LENGTH, PATH_GROUPS, LONGEST_CODE
#include "bzip2/encode/entropy/bits.cl"
#include "bzip2/encode/entropy/block.cl"
#include "bzip2/encode/entropy/huffman.cl"
#include "bzip2/encode/entropy/tables.cl"
#include "common/scan.cl"

// A work-group owns one section, and a work-item some entries of its counts.
//
// In: the counts, and the code lengths.
// Out: each section's bits.
kernel GROUP_OF(PATH_GROUPS) void measure_sections(global const CodedBlock *blocks, uint stride,
                                                   global Section *sections) {
    local uint scratch[PATH_GROUPS];
    global const CodedBlock *block = blocks + block_in_launch();
    if (get_group_id(0) * SECTION_GROUPS >= block->groups)
        return;
    global Section *section = sections + block_sections_at(stride) + get_group_id(0);
    uint bits = 0;
    for (uint entry = item_id(); entry < ALL_TABLE_ENTRIES; entry += PATH_GROUPS)
        bits += section->counts[entry] * block->lengths[entry];
    bits = group_sum(scratch, bits, PATH_GROUPS).total;
    if (item_id() == 0)
        section->bits = bits;
    end_in_step();
}

INLINE uint measure_group(const SymbolGroup *held, local const SymbolCode *codes) {
    uint bits = 0;
#pragma unroll
    for (uint i = 0; i < SYMBOL_GROUP_LENGTH; i++)
        bits += symbol_code_length(codes[held_symbol(held, i)]);
    return bits;
}

INLINE void write_group(BitWriter w, const SymbolGroup *held, local const SymbolCode *codes) {
#pragma unroll
    for (uint i = 0; i < SYMBOL_GROUP_LENGTH; i++) {
        SymbolCode code = codes[held_symbol(held, i)];
        put_bits(&w, symbol_code_bits(code), symbol_code_length(code));
    }
    flush_bits(&w);
}

#define PATH_ASSEMBLY_WORDS ASSEMBLY_WORDS(PATH_GROUPS *SYMBOL_GROUP_LENGTH *LONGEST_CODE)

// A work-group owns one section, and takes its paths in turn. A work-item owns one symbol group of each.
//
// In: the symbols, selectors and codes, each block's start, and the sizes of its header and sections.
// Out: the codes, in an output that has been cleared.
kernel GROUP_OF(PATH_GROUPS) void pack_symbols(global const BlockExtent *extents,
                                               global const CodedBlock *blocks, uint stride,
                                               global const ushort *restrict symbols,
                                               global const Section *sections, global uint *output) {
    local SymbolCode codes[ALL_TABLE_ENTRIES];
    local uint words[PATH_ASSEMBLY_WORDS], scratch[PATH_GROUPS];
    global const CodedBlock *block = blocks + block_in_launch();
    uint begin = get_group_id(0) * SECTION_GROUPS, end = min(begin + SECTION_GROUPS, block->groups);
    if (begin >= end)
        return;
    sections += block_sections_at(stride);

    for (uint entry = item_id(); entry < ALL_TABLE_ENTRIES; entry += PATH_GROUPS)
        codes[entry] = block->codes[entry];
    clear_assembly(words, PATH_ASSEMBLY_WORDS, PATH_GROUPS);
    uint earlier_bits = item_id() < get_group_id(0) ? sections[item_id()].bits : 0;
    earlier_bits = group_sum(scratch, earlier_bits, PATH_GROUPS).total;
    ulong start = extents[block_in_launch()].start + block->header_bits + earlier_bits;

    for (uint path = begin; path < end; path += PATH_GROUPS) {
        bool has_group = path + item_id() < end;
        uint group = min(path + item_id(), end - 1);
        SymbolGroup held;
        load_symbol_group(&held, symbols + block_symbols_at(stride), group);
        local const SymbolCode *table =
            codes + sections[get_group_id(0)].selectors[group - begin].table * TABLE_ENTRIES;
        GroupSum bits = group_sum(scratch, has_group ? measure_group(&held, table) : 0, PATH_GROUPS);
        if (has_group)
            write_group(bit_writer_at(words, (uint)start % 32 + bits.before), &held, table);
        store_assembly(output, start, words, bits.total, PATH_GROUPS);
        start += bits.total;
    }
    end_in_step();
}
