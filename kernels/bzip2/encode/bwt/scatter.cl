// The last step of splitting long ranges. See split.cl.
//
// A chunk's entries are first put in the order of their buckets in local memory. Neighbouring work-items then
// write neighbouring words, which takes far fewer memory transactions.

#include "bzip2/encode/bwt/split.cl"
#include "common/scan.cl"
#include "common/tile.cl"

#define SCATTER_PER_ITEM (SPLIT_CHUNK / SPLIT_GROUP_SIZE)

// A staged entry is its index in the chunk, plus SPLIT_CHUNK times its bucket. In the first round, its
// highest byte is the rotation's last byte.
#define STAGED_BYTE_SHIFT 24
#if SPLIT_CHUNK * MOST_SPLIT_BUCKETS > 1 << STAGED_BYTE_SHIFT
#error "an index and a bucket do not fit in a staged entry"
#endif

typedef struct {
    uint staged[SPLIT_CHUNK];
    uint buckets[SPLIT_BUCKETS_PER_ITEM * SPLIT_GROUP_SIZE]; // each step below says what it leaves here
    uint scratch[SCRATCH_WORDS(SPLIT_GROUP_SIZE)];
} ScatterLocal;

// Counts the chunk's entries in each bucket. Gives each held entry its bucket, plus MOST_SPLIT_BUCKETS times
// its rank in that bucket.
INLINE void rank_in_buckets(Split s, local ScatterLocal *shared, uint held, uint *ranked) {
    FOR_HELD(k, held, SCATTER_PER_ITEM,
             ranked[k] = s.bucket_ids[s.chunk.offset + k * SPLIT_GROUP_SIZE + item_id()]);
    UNROLL for (uint k = 0; k < SPLIT_BUCKETS_PER_ITEM; k++) {
        shared->buckets[k * SPLIT_GROUP_SIZE + item_id()] = 0;
    }
    group_sync();
    FOR_HELD(k, held, SCATTER_PER_ITEM,
             ranked[k] += atomic_inc(&shared->buckets[ranked[k]]) * MOST_SPLIT_BUCKETS);
    group_sync();
}

// Turns the counts into where each bucket starts in `staged`, and takes rows for the chunk in each bucket.
// For each of the work-item's buckets, it gives the distance from a place in `staged` to its row.
INLINE void take_bucket_rows(Split s, local ScatterLocal *shared, uint *distances) {
    uint first = item_id() * SPLIT_BUCKETS_PER_ITEM, counts[SPLIT_BUCKETS_PER_ITEM], own = 0;
    UNROLL for (uint k = 0; k < SPLIT_BUCKETS_PER_ITEM; k++) {
        counts[k] = shared->buckets[first + k];
        distances[k] = counts[k] > 0 ? atomic_add(&s.buckets[first + k].next, counts[k]) : 0;
        own += counts[k];
    }
    uint start = group_sum(shared->scratch, own, SPLIT_GROUP_SIZE).before;
    UNROLL for (uint k = 0; k < SPLIT_BUCKETS_PER_ITEM; k++) {
        shared->buckets[first + k] = start;
        distances[k] -= start;
        start += counts[k];
    }
    group_sync();
}

INLINE void stage_entry(Rotations r, Split s, local ScatterLocal *shared, uint index, uint ranked,
                        bool first_round) {
    uint bucket = ranked % MOST_SPLIT_BUCKETS, rank = ranked / MOST_SPLIT_BUCKETS;
    uint last_byte = first_round ? last_byte_of(s.text, r.length, s.chunk.offset + index) : 0;
    shared->staged[shared->buckets[bucket] + rank] =
        index + bucket * SPLIT_CHUNK + (last_byte << STAGED_BYTE_SHIFT);
}

// Writes a staged entry to its row, or only its last byte if its bucket is unmixed.
INLINE void write_staged(Rotations r, Split s, local const ScatterLocal *shared, uint place,
                         bool first_round) {
    uint staged = shared->staged[place], index = s.chunk.offset + staged % SPLIT_CHUNK;
    uint bucket = staged / SPLIT_CHUNK % MOST_SPLIT_BUCKETS;
    uint entry = first_round ? new_entry(index, staged >> STAGED_BYTE_SHIFT) : s.copies[index];
    uint row = place + shared->buckets[bucket], skip = s.buckets[bucket].skip;
    if (skip == UNMIXED_BUCKET)
        finish_entry(r, entry, row);
    else
        s.entries[row - s.chunk.row] = skip_bytes(r, entry, skip);
}

INLINE void scatter_chunk(Rotations r, Split s, local ScatterLocal *shared, bool first_round) {
    uint held = count_held(item_id(), SPLIT_GROUP_SIZE, chunk_size(s.chunk), SCATTER_PER_ITEM);
    uint ranked[SCATTER_PER_ITEM], distances[SPLIT_BUCKETS_PER_ITEM];
    rank_in_buckets(s, shared, held, ranked);
    take_bucket_rows(s, shared, distances);
    FOR_HELD(k, held, SCATTER_PER_ITEM,
             stage_entry(r, s, shared, k * SPLIT_GROUP_SIZE + item_id(), ranked[k], first_round));
    group_sync();

    UNROLL for (uint k = 0; k < SPLIT_BUCKETS_PER_ITEM; k++) {
        shared->buckets[item_id() * SPLIT_BUCKETS_PER_ITEM + k] = distances[k];
    }
    group_sync();
    FOR_HELD(k, held, SCATTER_PER_ITEM,
             write_staged(r, s, shared, k * SPLIT_GROUP_SIZE + item_id(), first_round));
    end_in_step();
}

// A work-group moves the entries of one chunk to their buckets. Their order within a bucket does not matter.
kernel GROUP_OF(SPLIT_GROUP_SIZE) void scatter_rotations(ROTATION_PARAMETERS, SPLIT_PARAMETERS) {
    local ScatterLocal shared;
    Rotations r = BLOCK_ROTATIONS(false);
    if (has_chunk(r))
        scatter_chunk(r, CHUNK_SPLIT(), &shared, false);
}

// The same for the first round.
kernel GROUP_OF(SPLIT_GROUP_SIZE) void scatter_text(ROTATION_PARAMETERS, SPLIT_PARAMETERS) {
    local ScatterLocal shared;
    Rotations r = BLOCK_ROTATIONS(false);
    if (has_chunk(r))
        scatter_chunk(r, CHUNK_SPLIT(), &shared, true);
}
