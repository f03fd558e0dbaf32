// Checking the CRC of each block's output. bzip2/crc.cl has the method.

// Needs: CRC_GROUP_SIZE
#include "bzip2/crc.cl"
#include "bzip2/decode/block.cl"

// A work-group owns one tile of a block's output.
//
// In: each block's output. The `crc` in its BlockState must be zero.
// Out: in `crc`, the remainder for check_crcs.
kernel GROUP_OF(CRC_GROUP_SIZE) void sum_crcs(global BlockState *blocks, uint first_block,
                                              global const uchar *output, global const CrcTables *tables) {
    local CrcScratch scratch;
    global BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict == BLOCK_GOOD)
        crc_add_tile(&scratch, tables, output, block->output, block->output + block->size, &block->crc);
}

// A work-group is a single work-item, which owns one block.
//
// In: each block's output, and the remainder from sum_crcs.
// Out: in the BlockState, the CRC and the final verdict: the block is good if that is the CRC in its header.
kernel GROUP_OF(1) void check_crcs(global BlockState *blocks, uint first_block, global const uchar *output,
                                   global const CrcTables *tables) {
    global BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict != BLOCK_GOOD)
        return;
    block->crc = crc_finish(tables, output, block->output, block->output + block->size, block->crc);
    block->verdict = block->crc == block->stored_crc ? BLOCK_GOOD : BLOCK_DAMAGED;
}
