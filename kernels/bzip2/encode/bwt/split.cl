// What the four kernels that split long ranges have in common. Together they are one level of a sample sort:
//
//   choose_splitters     sorts a sample of each range's keys, and keeps evenly spaced ones
//   classify_rotations   finds each entry's bucket, and counts the buckets
//   place_buckets        gives each bucket its rows, and lists the mixed ones for the next round
//   scatter_rotations    moves the entries to their buckets
//
// Bucket 2s + 1 holds the entries whose keys equal splitter s, and bucket 2s those between splitters s - 1
// and s. A range has a power of two of splitters. The last one is above all keys, so its odd bucket is empty.
//
// All four are launched with a work-group for each chunk. Two of them work on whole ranges, and use only the
// work-group of a range's first chunk.
//
// Needs: SPLIT_LEVELS, ROWS_PER_SPLITTER, SPLITTER_SPACING, SPLIT_GROUP_SIZE

#include "bzip2/encode/bwt/lists.cl"

#define MOST_SPLITTERS (1 << SPLIT_LEVELS)
#define MOST_SPLIT_BUCKETS (2 * MOST_SPLITTERS)
#define SPLIT_BUCKETS_PER_ITEM ((MOST_SPLIT_BUCKETS + SPLIT_GROUP_SIZE - 1) / SPLIT_GROUP_SIZE)

typedef struct {
    ulong key;
    uint label; // of the sampled entry. Both of the splitter's buckets count as mixed if they hold another.
    uint padding;
} Splitter;

typedef struct {
    union {
        uint count; // after classify_rotations, with MIXED_BUCKET added
        uint next;  // after place_buckets: the first row that no chunk has taken
    };
    uint skip; // how many bytes its rotations share, or UNMIXED_BUCKET
} SplitBucket;

#define MIXED_BUCKET (1u << 31)
#define UNMIXED_BUCKET (~0u)

// The work-group's chunk, and the parts of the arrays that belong to its range.
typedef struct {
    SplitChunk chunk;
    uint levels; // the range has 2^levels splitters
    global Splitter *splitters;
    global SplitBucket *buckets;
    global uint *entries;
    global uint *copies;       // of the entries, so that they can be scattered to where they were
    global ushort *bucket_ids; // for each entry
    global const uchar *text;
} Split;

// `spare` has 8 bytes for each row of a block, which hold the copies and then the buckets' numbers.
#define SPLIT_PARAMETERS                                                                                     \
    global const uchar *texts, global const SplitChunk *chunks, global Splitter *splitters,                  \
        global SplitBucket *buckets, global uint *entries, global ulong *spare
#define CHUNK_SPLIT() chunk_split(stride, texts, chunks, splitters, buckets, entries, spare)

INLINE bool has_chunk(Rotations r) {
    return get_group_id(0) < r.state->chunks;
}

INLINE Split chunk_split(uint stride, SPLIT_PARAMETERS) {
    Split s;
    s.chunk = chunks[block_offset(stride, CHUNK_SPACING) + get_group_id(0)];
    s.levels = min(31 - clz(max(s.chunk.size / ROWS_PER_SPLITTER, 2u)), (uint)SPLIT_LEVELS);

    // Ranges do not overlap, and have no more splitters than fit between their rows' places in the table.
    uint table = block_offset(stride, SPLITTER_SPACING) + s.chunk.row / SPLITTER_SPACING;
    s.splitters = splitters + table;
    s.buckets = buckets + 2 * table;

    global uint *block_spare = (global uint *)(spare + block_offset(stride, 1));
    s.entries = entries + block_offset(stride, 1) + s.chunk.row;
    s.copies = block_spare + s.chunk.row;
    s.bucket_ids = (global ushort *)(block_spare + stride) + s.chunk.row;
    s.text = texts + block_offset(stride, 1);
    return s;
}

// Entry i of the range. The first round's entries are stored nowhere, since they follow from the text.
INLINE uint range_entry(Rotations r, Split s, uint i, bool first_round) {
    return first_round ? new_entry(i, last_byte_of(s.text, r.length, i)) : s.entries[i];
}
