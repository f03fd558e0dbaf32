// Writing a block's magic number and header. The header has three parts:
//
//     the fields    CRC, a zero bit for "not randomised", origin, symbol map, numbers of tables and selectors
//     selectors     for each, as many ones as its index, and a zero
//     code lengths  for each table its first length, and then for each symbol the steps from the length
//                   before: 10 is one up, 11 is one down, and 0 ends them
//
// One work-item writes the fields. Each takes a share of the selectors and a share of the code lengths.

// Needs: BLOCK_MAGIC, BLOCK_CRC_BITS, ORIGIN_BITS, TABLE_COUNT_BITS, SELECTOR_COUNT_BITS, FIRST_LENGTH_BITS
// Needs: MOST_HEADER_BITS, HEADER_GROUP_SIZE
#include "bzip2/encode/entropy/alphabet.cl"
#include "bzip2/encode/entropy/bits.cl"
#include "bzip2/encode/entropy/block.cl"
#include "bzip2/encode/entropy/selectors.cl"
#include "common/scan.cl"

enum { LENGTH_STEP_UP = 2, LENGTH_STEP_DOWN = 3, LENGTH_STEP_BITS = 2 };

INLINE uint measure_fields(global const CodedBlock *block) {
    uint bits = BLOCK_MAGIC_BITS + BLOCK_CRC_BITS + 1 + ORIGIN_BITS + MAP_WIDTH;
    for (uint row = 0; row < MAP_WIDTH; row++)
        bits += block->map_rows[row] != 0 ? MAP_WIDTH : 0;
    return bits + TABLE_COUNT_BITS + SELECTOR_COUNT_BITS;
}

INLINE void write_fields(BitWriter w, global const CodedBlock *block, uint crc, uint origin) {
    put_bits(&w, (uint)(BLOCK_MAGIC >> 32), BLOCK_MAGIC_BITS - 32);
    put_bits(&w, (uint)BLOCK_MAGIC, 32);
    put_bits(&w, crc, BLOCK_CRC_BITS);
    put_bits(&w, 0, 1);
    put_bits(&w, origin & ((1u << ORIGIN_BITS) - 1), ORIGIN_BITS);
    for (uint row = 0; row < MAP_WIDTH; row++)
        put_bits(&w, block->map_rows[row] != 0, 1);
    for (uint row = 0; row < MAP_WIDTH; row++)
        if (block->map_rows[row] != 0)
            put_bits(&w, block->map_rows[row], MAP_WIDTH);
    put_bits(&w, block->tables, TABLE_COUNT_BITS);
    put_bits(&w, block->groups, SELECTOR_COUNT_BITS);
    flush_bits(&w);
}

INLINE uint measure_selectors(global const Section *sections, Share share) {
    uint bits = 0;
    for (uint group = share.begin; group < share.end; group++)
        bits += SELECTOR_OF(sections, group).index + 1;
    return bits;
}

INLINE void write_selectors(BitWriter w, global const Section *sections, Share share) {
    for (uint group = share.begin; group < share.end; group++) {
        uint count = SELECTOR_OF(sections, group).index + 1;
        put_bits(&w, (1u << count) - 2, count);
    }
    flush_bits(&w);
}

// An entry whose length is 0 is a symbol or a table that the block does not have.
INLINE uint measure_lengths(global const uchar *lengths, Share share) {
    uint bits = 0;
    for (uint entry = share.begin; entry < share.end; entry++) {
        if (lengths[entry] == 0)
            continue;
        if (entry % TABLE_ENTRIES == 0)
            bits += FIRST_LENGTH_BITS + 1;
        else
            bits += LENGTH_STEP_BITS * abs_diff(lengths[entry], lengths[entry - 1]) + 1;
    }
    return bits;
}

INLINE void write_lengths(BitWriter w, global const uchar *lengths, Share share) {
    for (uint entry = share.begin; entry < share.end; entry++) {
        if (lengths[entry] == 0)
            continue;
        if (entry % TABLE_ENTRIES == 0) {
            put_bits(&w, lengths[entry], FIRST_LENGTH_BITS);
        } else {
            uint step = lengths[entry] > lengths[entry - 1] ? LENGTH_STEP_UP : LENGTH_STEP_DOWN;
            for (uint steps = abs_diff(lengths[entry], lengths[entry - 1]); steps > 0; steps--)
                put_bits(&w, step, LENGTH_STEP_BITS);
        }
        put_bits(&w, 0, 1);
    }
    flush_bits(&w);
}

// A work-group owns one block. A work-item measures its shares of the header, and takes one section.
//
// In: all that the header holds but the CRC and the origin, and each section's bits.
// Out: the size of the header, and that of the whole block.
kernel GROUP_OF(HEADER_GROUP_SIZE) void measure_blocks(global BlockExtent *extents, global CodedBlock *blocks,
                                                       uint stride, global const Section *sections) {
    local uint scratch[HEADER_GROUP_SIZE];
    global CodedBlock *block = blocks + block_in_launch();
    sections += block_sections_at(stride);

    uint header_bits = measure_selectors(sections, own_share(block->groups)) +
                       measure_lengths(block->lengths, own_share(ALL_TABLE_ENTRIES));
    header_bits = group_sum(scratch, header_bits, HEADER_GROUP_SIZE).total;
    uint symbol_bits = item_id() * SECTION_GROUPS < block->groups ? sections[item_id()].bits : 0;
    symbol_bits = group_sum(scratch, symbol_bits, HEADER_GROUP_SIZE).total;
    if (item_id() == 0) {
        block->header_bits = measure_fields(block) + header_bits;
        extents[block_in_launch()].bits = block->header_bits + symbol_bits;
    }
}

// A work-group owns one block, and a work-item its shares of the header.
//
// In: all that the header holds, and each block's start.
// Out: the magic number and the header, in an output that has been cleared.
kernel GROUP_OF(HEADER_GROUP_SIZE) void pack_headers(global const BlockExtent *extents,
                                                     global const CodedBlock *blocks, uint stride,
                                                     global const Section *sections, global const uint *crcs,
                                                     global const uint *origins, global uint *output) {
    local uint words[ASSEMBLY_WORDS(MOST_HEADER_BITS)], scratch[HEADER_GROUP_SIZE];
    global const CodedBlock *block = blocks + block_in_launch();
    sections += block_sections_at(stride);
    clear_assembly(words, ASSEMBLY_WORDS(block->header_bits), HEADER_GROUP_SIZE);

    Share selectors = own_share(block->groups), lengths = own_share(ALL_TABLE_ENTRIES);
    GroupSum selector_bits = group_sum(scratch, measure_selectors(sections, selectors), HEADER_GROUP_SIZE);
    GroupSum length_bits = group_sum(scratch, measure_lengths(block->lengths, lengths), HEADER_GROUP_SIZE);

    ulong start = extents[block_in_launch()].start;
    uint bit = (uint)start % 32;
    if (item_id() == 0)
        write_fields(bit_writer_at(words, bit), block, crcs[block_in_launch()], origins[block_in_launch()]);
    bit += measure_fields(block);
    write_selectors(bit_writer_at(words, bit + selector_bits.before), sections, selectors);
    bit += selector_bits.total;
    write_lengths(bit_writer_at(words, bit + length_bits.before), block->lengths, lengths);
    store_assembly(output, start, words, block->header_bits, HEADER_GROUP_SIZE);
}
