// What the first stages of the bzip2 encoder share. Start reading here.
//
// The stages run in this order, and each file opens with its idea:
//
//     cuts.cl      input                -> the places where blocks end
//     texts.cl     input, blocks        -> each block's text, in which byte runs are collapsed
//     crc.cl       input, blocks        -> each block's CRC
//     bwt/         texts                -> last columns of the Burrows-Wheeler transform
//     entropy/     last columns, CRCs   -> the blocks' bits
//
// cuts.cl takes a whole batch at once. The later stages take a round of its blocks at a time. Their grids
// have two dimensions: the second picks the block, and the first has as many work-groups as the largest block
// needs.
//
// A batch's input is its spans, each of which starts a new tile. The buffer goes on for one byte after the
// last tile. An offset counts bytes of that buffer. A position counts bytes of a span's text, and starts at
// the span's overhang, so that the boundaries of blocks lie at the multiples of their spacing.
//
// The macros on a file's Needs lines are defined, and explained, in internal/bz/encode/device/tuning.go.

// Needs: INPUT_GROUP_SIZE
#include "bzip2/block.cl"
#include "common/vector.cl"

// A work-item takes a chunk of input, so that a word has one bit for each of its bytes.
#define INPUT_CHUNK 32
#define INPUT_TILE (INPUT_GROUP_SIZE * INPUT_CHUNK)

// The Go types of the same names have the same layouts as these structs.

typedef struct {
    // Set by the host.
    uint begin, end; // offsets
    uint overhang;

    uint text_end; // place_tiles: the position after the span's text
} InputSpan;

typedef struct {
    // Set by measure_pieces. The ends count bytes from the tile's start, and are 0 if no run ends in the
    // tile.
    uint length; // of the tile's text, if a piece started with the tile's first byte
    uint first_run_end, last_run_end;

    // Set by place_tiles.
    uint position; // of the tile's text
    uint open;     // how many bytes of the tile's first piece lie before the tile
} InputTile;

// A place between two blocks.
typedef struct {
    uint offset;
    uint position;
} Cut;

typedef struct {
    Cut begin, end;
} InputBlock;
