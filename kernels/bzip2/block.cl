// What the bzip2 decoder and encoder share.

#include "common/warp.cl"

#define BLOCK_MAGIC_BITS 48
#define MIN_HUFFMAN_TABLES 2
#define RUN_THRESHOLD 4 // the equal bytes of a byte run that come before its count

// The symbols 0 and 1 are the digits of zero runs. Any other is a move-to-front index plus one.
#define RUN_DIGITS 2

// Which of the launch's blocks this work-group works on, counted from 0. A grid has a row for each block.
INLINE size_t block_in_launch(void) {
    return get_group_id(1);
}
