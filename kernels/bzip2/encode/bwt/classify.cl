// The second and third steps of splitting long ranges. See split.cl.
//
// Needs: ROTATION_TILE

#include "bzip2/encode/bwt/split.cl"
#include "common/scan.cl"

// The splitters are searched as a binary tree, in which node n has the children 2n and 2n + 1. The nodes of
// one level then lie in different banks of local memory.
typedef struct {
    ulong tree[MOST_SPLITTERS];
    ushort labels[MOST_SPLITTERS];   // in the splitters' order
    uint counts[MOST_SPLIT_BUCKETS]; // of all entries, plus OTHER_LABEL for each without the splitter's label
} ClassifyLocal;

#define OTHER_LABEL (1 << 16)

// The tree's node for a splitter. The last splitter is not in the tree, and gets node 0.
INLINE uint splitter_node(uint splitter, uint levels) {
    uint leaf = (1 << levels) + splitter;
    return leaf >> popcount(leaf ^ (leaf + 1));
}

INLINE void load_splitters(Split s, local ClassifyLocal *shared) {
    for (uint i = item_id(); i < 1 << s.levels; i += SPLIT_GROUP_SIZE) {
        Splitter splitter = s.splitters[i];
        uint node = splitter_node(i, s.levels);
        shared->tree[node] = node > 0 ? splitter.key : 0; // a key above another splitter is never 0
        shared->labels[i] = splitter.label;
        shared->counts[2 * i] = 0;
        shared->counts[2 * i + 1] = 0;
    }
    group_sync();
}

INLINE uint split_bucket_of(local const ulong *tree, uint levels, ulong key) {
    uint node = 1;
    for (uint level = 0; level < levels; level++)
        node = 2 * node + (key > tree[node]);
    uint splitter = node - (1 << levels);
    return 2 * splitter + (key == tree[splitter_node(splitter, levels)]);
}

INLINE void classify_chunk(Rotations r, Split s, local ClassifyLocal *shared, bool first_round) {
    load_splitters(s, shared);
    uint end = s.chunk.offset + chunk_size(s.chunk);
    for (uint i = s.chunk.offset + item_id(); i < end; i += SPLIT_GROUP_SIZE) {
        uint entry = range_entry(r, s, i, first_round);
        uint bucket = split_bucket_of(shared->tree, s.levels, rotation_key(r, entry, s.chunk.row + i));
        atomic_add(&shared->counts[bucket],
                   entry_label(entry) == shared->labels[bucket / 2] ? 1 : 1 + OTHER_LABEL);
        s.bucket_ids[i] = bucket;
        if (!first_round)
            s.copies[i] = entry;
    }
    group_sync();

    for (uint bucket = item_id(); bucket < 2 << s.levels; bucket += SPLIT_GROUP_SIZE) {
        uint count = shared->counts[bucket];
        if (count > 0)
            atomic_add(&s.buckets[bucket].count, count % OTHER_LABEL);
        if (count >= OTHER_LABEL)
            atomic_or(&s.buckets[bucket].count, MIXED_BUCKET);
    }
    end_in_step();
}

// A work-group stores the bucket of each entry of one chunk, and adds to the buckets' counts.
kernel GROUP_OF(SPLIT_GROUP_SIZE) void classify_rotations(ROTATION_PARAMETERS, SPLIT_PARAMETERS) {
    local ClassifyLocal shared;
    Rotations r = BLOCK_ROTATIONS(true);
    if (has_chunk(r))
        classify_chunk(r, CHUNK_SPLIT(), &shared, false);
}

// The same for the first round.
kernel GROUP_OF(SPLIT_GROUP_SIZE) void classify_text(ROTATION_PARAMETERS, SPLIT_PARAMETERS) {
    local ClassifyLocal shared;
    Rotations r = BLOCK_ROTATIONS(false);
    if (has_chunk(r))
        classify_chunk(r, CHUNK_SPLIT(), &shared, true);
}

// How many bytes are the same in all rotations of a bucket.
INLINE uint bytes_shared_in(Rotations r, Split s, uint bucket) {
    uint splitter = bucket / 2;
    if (bucket % 2 == 1)
        return bytes_shared_at(r, s.splitters[splitter].key);
    if (splitter == 0 || splitter == (1 << s.levels) - 1)
        return 0;
    return bytes_shared_between(r, s.splitters[splitter - 1].key, s.splitters[splitter].key);
}

// A work-group turns the counts of one range's buckets into their first rows, and lists the mixed buckets as
// the next round's ranges. A work-item takes consecutive buckets.
kernel GROUP_OF(SPLIT_GROUP_SIZE) void place_buckets(ROTATION_PARAMETERS, SPLIT_PARAMETERS,
                                                     global SplitChunk *next_chunks,
                                                     global MediumRange *next_ranges) {
    local uint scratch[SCRATCH_WORDS(SPLIT_GROUP_SIZE)];
    Rotations r = BLOCK_ROTATIONS(true);
    if (!has_chunk(r))
        return;
    Split s = CHUNK_SPLIT();
    if (s.chunk.offset > 0)
        return;

    uint first = item_id() * SPLIT_BUCKETS_PER_ITEM,
         end = min(first + SPLIT_BUCKETS_PER_ITEM, 2u << s.levels);
    uint own = 0;
    for (uint bucket = first; bucket < end; bucket++)
        own += s.buckets[bucket].count % MIXED_BUCKET;
    uint row = s.chunk.row + group_sum(scratch, own, SPLIT_GROUP_SIZE).before;

    for (uint bucket = first; bucket < end; bucket++) {
        uint count = s.buckets[bucket].count, size = count % MIXED_BUCKET;
        bool mixed = count >= MIXED_BUCKET && size > 1;
        s.buckets[bucket].next = row;
        s.buckets[bucket].skip = mixed ? bytes_shared_in(r, s, bucket) : UNMIXED_BUCKET;
        if (mixed && size > ROTATION_TILE)
            list_long_range(r.state, next_chunks + block_offset(stride, CHUNK_SPACING), row, size);
        else if (mixed)
            list_medium_range(r.state, next_ranges + block_offset(stride, MEDIUM_SPACING), row, size);
        row += size;
    }
    end_in_step();
}
