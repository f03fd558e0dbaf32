// What the stages of the bzip2 decoder share. Start reading here.
//
// The stages run in this order, and each file opens with its idea:
//
//     magic.cl     input                   -> candidates: the bits at which a block may start
//     header.cl    a candidate             -> its alphabet, selectors and code lengths
//     codes.cl     code lengths            -> Huffman tables
//     groups.cl    input, tables           -> the bit at which each symbol group starts
//     huffman.cl   input, tables, starts   -> symbols
//     mtf.cl       symbols                 -> repeats: a byte and a number of copies for each symbol
//     zeros.cl     repeats                 -> the last column of the Burrows-Wheeler transform (BWT)
//     links.cl     last column             -> a link from each row to the row one byte earlier in the text
//     walk.cl      links                   -> short parts of the text, in no order
//     rank.cl      those parts             -> the text
//     runs.cl      text                    -> output, with byte runs expanded
//     crc.cl       output                  -> its CRC, and the final verdict
//
// The other files here have no kernel, only functions for these.
//
// After magic.cl a launch handles many blocks at once. Its grid has two dimensions: the second picks the
// block, and the first has as many work-groups as the largest block needs. These parameters recur:
//
//     blocks       a BlockState for each candidate of the batch
//     first_block  the index in `blocks` of the launch's first block
//     stride       the distance, in elements, between two blocks' parts of an array
//     *_stride     the same, for the array that it names
//
// The arrays that header.cl, codes.cl and groups.cl write have a part for every candidate, and are indexed
// like `blocks`. The later arrays are larger, and have parts only for the blocks of one launch.
//
// The macros on a file's Needs lines are defined, and explained, in internal/bz/decode/device/tuning.go.

#include "bzip2/block.cl"
#include "common/vector.cl"

// The verdicts on a candidate.
enum {
    BLOCK_GOOD,         // no stage has found anything wrong so far
    BLOCK_DAMAGED,      // or no block at all, but a magic number that occurs by chance
    BLOCK_LEFT_TO_HOST, // it may be valid, but is of a rare kind that the kernels do not decode
};

// What is known about one candidate. Each stage fills in its own fields, and skips a candidate whose verdict
// is not BLOCK_GOOD. Positions in the input are in bits. The Go type blockState has the same layout.
typedef struct {
    // Set by the host.
    uint start; // where its magic number is
    uint limit; // if it has not ended by here, it is left to the host
    uint verdict;

    // Set by read_header.
    uint stored_crc;
    uint origin;        // the row of the BWT's sorted rotations that holds the text
    uint table_symbols; // how many symbols a table has, with the two run digits and end-of-block
    uint tables;
    uint selectors;
    uint first_code; // the bit after the header

    uint end;     // find_groups: the bit after the end-of-block symbol
    uint symbols; // find_groups: how many symbols come before end-of-block
    uint length;  // sum_chunks: the bytes in the last column, and so in the text
    uint cycle;   // rank_slots: how many links lead from the origin back to it
    uint size;    // sum_runs: the bytes of output
    uint output;  // the host: the offset of those bytes in the output buffer
    uint crc;     // sum_crcs and check_crcs
} BlockState;
