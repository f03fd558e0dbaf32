// The CRC of each block's input. bzip2/crc.cl has the method.

// Needs: CRC_GROUP_SIZE
#include "bzip2/crc.cl"
#include "bzip2/encode/input.cl"

// A work-group owns one of bzip2/crc.cl's tiles of a block's input.
//
// In: the input, the round's blocks, and a zero for each in `crcs`.
// Out: in `crcs`, the remainders for finish_input_crcs.
kernel GROUP_OF(CRC_GROUP_SIZE) void sum_input_crcs(global const uchar *input,
                                                    global const InputBlock *blocks,
                                                    global const CrcTables *tables, global uint *crcs) {
    local CrcScratch scratch;
    InputBlock block = blocks[block_in_launch()];
    crc_add_tile(&scratch, tables, input, block.begin.offset, block.end.offset, crcs + block_in_launch());
}

// A work-group is a single work-item, which owns one block. It replaces the remainder by the CRC.
kernel GROUP_OF(1) void finish_input_crcs(global const uchar *input, global const InputBlock *blocks,
                                          global const CrcTables *tables, global uint *crcs) {
    InputBlock block = blocks[block_in_launch()];
    global uint *crc = crcs + block_in_launch();
    *crc = crc_finish(tables, input, block.begin.offset, block.end.offset, *crc);
}
