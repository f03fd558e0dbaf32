// What the stages share that turn a block's last column into its bits. Start reading here.
//
// The stages run in this order, and each file opens with its idea:
//
//     column.cl     last column          -> its runs of equal bytes
//     alphabet.cl   runs                 -> the byte values that the header marks as used
//     mtf.cl        runs, alphabet       -> a move-to-front index for each run
//     zeros.cl      runs, indices        -> symbols
//     tables.cl     symbols              -> selectors, and how often each table codes each symbol
//     huffman.cl    those counts         -> code lengths, with which tables.cl runs again; at last, codes
//     selectors.cl  selectors            -> their move-to-front indices
//     pack.cl       symbols, codes       -> the size of their bits, and later the bits
//     header.cl     all but the symbols  -> the block's size, and later the header's bits
//
// paths.cl is part of tables.cl's search, and bits.cl writes bits for the last two.
//
// A launch handles many blocks at once. Its grid's second dimension picks the block, and the first has as
// many work-groups as the longest block can need. `stride` is the distance between two blocks' last columns.
// The functions at the end of this file derive from it where a block's part of each other array is.
//
// The macros on a file's Needs lines are defined, and explained, in
// internal/bz/encode/device/entropy/source.go.

// Needs: MAX_HUFFMAN_TABLES, MAX_TABLE_SYMBOLS, SYMBOL_GROUP_LENGTH, COLUMN_CHUNK, PATH_GROUPS, SECTION_PATHS
// Needs: CODED_BLOCK_BYTES, COLUMN_CHUNK_BYTES, SECTION_BYTES
#include "bzip2/block.cl"
#include "common/vector.cl"

// The last symbol group is filled up with this symbol, whose code has no bits. All groups are then whole.
#define PADDING_SYMBOL MAX_TABLE_SYMBOLS
#define TABLE_ENTRIES (PADDING_SYMBOL + 1)
#define ALL_TABLE_ENTRIES (MAX_HUFFMAN_TABLES * TABLE_ENTRIES)

// The symbol map has this many rows, and each row has this many bits.
#define MAP_WIDTH 16

// What the host and the kernels tell each other about a block. The Go type blockExtent has the same layout.
typedef struct {
    ulong start; // the host, before packing: the bit of the output at which the block starts
    uint length; // the host: the bytes in the last column
    uint bits;   // measure_blocks: the block's size, from its magic number on
} BlockExtent;

// What the kernels have found out about a block. A symbol's entry in a table is at
// table * TABLE_ENTRIES + symbol.
typedef struct {
    // Set by find_alphabet.
    uint map_rows[MAP_WIDTH]; // of the symbol map; a row's first byte value is its highest bit
    uint front_value;         // the least value of the alphabet, with which the move-to-front list starts
    uint table_symbols;       // how many symbols a table has, with the two run digits and end-of-block

    uint groups;                       // place_symbols: how many symbol groups there are
    uint tables;                       // place_symbols
    uint symbol_counts[TABLE_ENTRIES]; // place_symbols and encode_runs
    uint header_bits;                  // measure_blocks
    uint codes[ALL_TABLE_ENTRIES];     // assign_codes
    uchar lengths[ALL_TABLE_ENTRIES];  // seed_tables and fit_tables; 0 for a symbol that the block lacks
} CodedBlock;

// What is known about COLUMN_CHUNK bytes of a last column. A run belongs to the chunk in which it starts.
typedef struct {
    // Set by find_column_runs.
    uint runs;
    uint lead;    // how many bytes come before the first run, or all of them if there is none
    uint symbols; // how many the runs would make if the last one ended with the chunk
    // For each byte value, how many other values have a run after its last one, or NOT_IN_CHUNK.
    ushort recency[BYTE_VALUES];

    uchar places[BYTE_VALUES]; // start_lists: each value's place in the list that the chunk starts from
    uint first_symbol;         // place_symbols: where the runs' symbols go
} ColumnChunk;

#define NOT_IN_CHUNK BYTE_VALUES

typedef struct {
    uchar table; // choose_tables
    uchar index; // index_selectors: the table's move-to-front index, which is what the header holds
} Selector;

// A section is the symbol groups that one work-group counts and packs: SECTION_PATHS paths of PATH_GROUPS.
#define SECTION_GROUPS (SECTION_PATHS * PATH_GROUPS)

typedef struct {
    Selector selectors[SECTION_GROUPS];
    ushort counts[ALL_TABLE_ENTRIES]; // choose_tables: how often each table codes each symbol
    uint bits;                        // measure_sections
} Section;

// The build fails here if a type outgrows the room that the host allocates for it.
typedef char coded_block_fits[sizeof(CodedBlock) <= CODED_BLOCK_BYTES ? 1 : -1];
typedef char column_chunk_fits[sizeof(ColumnChunk) <= COLUMN_CHUNK_BYTES ? 1 : -1];
typedef char section_fits[sizeof(Section) <= SECTION_BYTES ? 1 : -1];

// A ColumnRun has a run's length above its byte value. Each chunk has room for COLUMN_CHUNK of them.
typedef uint ColumnRun;

INLINE ColumnRun column_run(uint value, uint length) {
    return length << 8 | value;
}

INLINE uint column_run_value(ColumnRun run) {
    return run & 0xFF;
}

INLINE uint column_run_length(ColumnRun run) {
    return run >> 8;
}

// The position of the highest bit that is set.
INLINE uint highest_bit(uint word) {
    return 31 - clz(word);
}

// The room for one block's symbols. Each byte makes at most one, and then come end-of-block and padding.
INLINE uint symbol_room(uint stride) {
    return stride + SYMBOL_GROUP_LENGTH;
}

// The indices at which the parts of this work-group's block start. The last is in the columns and the runs.

INLINE size_t block_symbols_at(uint stride) {
    return block_in_launch() * symbol_room(stride);
}

INLINE size_t block_sections_at(uint stride) {
    return block_in_launch() * divide_up(symbol_room(stride), SECTION_GROUPS * SYMBOL_GROUP_LENGTH);
}

INLINE size_t block_chunks_at(uint stride) {
    return block_in_launch() * (stride / COLUMN_CHUNK);
}

INLINE size_t block_column_at(uint stride) {
    return block_in_launch() * stride;
}
