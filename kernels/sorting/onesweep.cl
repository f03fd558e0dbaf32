// One pass of the stable radix sort, after Adinets and Merrill's Onesweep (arXiv:2206.01784).
//
// A work-group owns a tile of the input, each warp a consecutive part of the tile, and each lane every 32nd
// key of that part. The keys stay in registers while they are ranked: a key's rank is its index in the tile
// once that is stably sorted by the pass's digit. Then they go through local memory in the order of their
// ranks, so that neighbouring work-items write to neighbouring addresses of the output.
//
// The larger a tile is, the more of its keys have the same digit and are written together. So a tile may be
// larger than local memory, and goes through it in SWEEP_PARTS parts.
//
// The last tile is padded with GREATEST_CODE. The sort is stable, so the padding ranks behind every real key,
// and is never written.
//
// SWEEP_TILES_AHEAD is the distance to the tile that a work-group prefetches, or 0 for no prefetching.
//
// Needs: SWEEP_PARTS, SWEEP_TILES_AHEAD

#include "sorting/tile_places.cl"
#include "sorting/value.cl"

#define SWEEP_WARPS (SWEEP_GROUP_SIZE / WARP)
#define SWEEP_PART (SWEEP_TILE / SWEEP_PARTS)

// A work-group's local memory.
typedef struct {
    union {
        // While ranking: each warp's count of each digit, and later the next rank that it gives that digit.
        uint counts[SWEEP_WARPS][SWEEP_RADIX];
        // While writing: one part of the sorted tile.
        struct {
            Key codes[SWEEP_PART];
            WITH_VALUES(Value values[SWEEP_PART];)
        } part;
    } phase;
    uint rank_to_place[SWEEP_RADIX]; // for each digit, what to add to a rank to get the place in the output
    uint scratch[SWEEP_GROUP_SIZE];
    uint tile;
} SweepLocal;

// A work-item's registers.
typedef struct {
    Key codes[SWEEP_PER_ITEM];
    WITH_VALUES(Value values[SWEEP_PER_ITEM];)
    uint ranks[(SWEEP_PER_ITEM + 1) / 2]; // 16 bits each, the earlier key's in the low half
} SweepHeld;

// Work-item d publishes the tile's count of digit d, and replaces each warp's count of it with the rank of
// that warp's first such key. In the result, x is the rank of the tile's first key of digit d, and y is the
// tile's count of that digit.
INLINE uint2 scan_warp_counts(local SweepLocal *shared, global uint *counters, uint passes_done, uint tile) {
    uint digit = item_id(), count = 0;
    if (digit < SWEEP_RADIX) {
        for (uint warp = 0; warp < SWEEP_WARPS; warp++)
            count += shared->phase.counts[warp][digit];
        publish_count(counters, passes_done, tile, count);
    }
    uint first_rank = group_sum(shared->scratch, count, SWEEP_GROUP_SIZE).before;
    if (digit < SWEEP_RADIX) {
        for (uint warp = 0, rank = first_rank; warp < SWEEP_WARPS; warp++) {
            uint warp_count = shared->phase.counts[warp][digit];
            shared->phase.counts[warp][digit] = rank;
            rank += warp_count;
        }
    }
    return (uint2)(first_rank, count);
}

// Ranks the warp's keys, 32 at a time.
INLINE void rank_held_keys(local SweepLocal *shared, SweepHeld *held, Key flip, uint pass) {
    local uint *next_rank = shared->phase.counts[warp_id()];
#pragma unroll
    for (uint i = 0; i < SWEEP_PER_ITEM; i++) {
        uint rank = warp_rank_byte(shared->scratch, next_rank, sweep_digit(held->codes[i], flip, pass));
        held->ranks[i / 2] = i % 2 == 0 ? rank : held->ranks[i / 2] | rank << 16;
    }
}

// Puts into local memory those of the work-item's keys and values that belong to the part from `first_rank`
// on.
INLINE void fill_sweep_part(local SweepLocal *shared, const SweepHeld *held, uint first_rank) {
#pragma unroll
    for (uint i = 0; i < SWEEP_PER_ITEM; i++) {
        uint at = (ushort)(held->ranks[i / 2] >> i % 2 * 16) - first_rank;
        if (SWEEP_PARTS == 1 || at < SWEEP_PART) {
            shared->phase.part.codes[at] = held->codes[i];
            WITH_VALUES(shared->phase.part.values[at] = held->values[i]);
        }
    }
}

// Writes key `at` of the part in local memory, and its value, to their place in the output.
INLINE void write_from_sweep_part(local SweepLocal *shared, uint first_rank, uint at, Key flip, uint pass,
                                  global Key *keys, global Value *values) {
    Key code = shared->phase.part.codes[at];
    uint place = shared->rank_to_place[sweep_digit(code, flip, pass)] + first_rank + at;
    keys[place] = decode_key(code, flip);
    WITH_VALUES(values[place] = shared->phase.part.values[at]);
}

// Moves `count` keys and values from in to out, stably sorted by digit `pass`. `passes_done` is less than
// `pass` if the host has skipped passes. tile_places.cl says what `counters` holds.
kernel void sweep(global const Key *restrict keys_in, global const Value *restrict values_in,
                  global Key *restrict keys_out, global Value *restrict values_out, uint count, ulong flip,
                  uint pass, uint passes_done, global uint *counters) {
    local SweepLocal shared;
    local uint *warp_counts = shared.phase.counts[warp_id()];
    for (uint digit = lane_id(); digit < SWEEP_RADIX; digit += WARP)
        warp_counts[digit] = 0;
    warp_sync();

    // Load the keys and count their digits. Counting is a step of its own, ahead of ranking, so that later
    // tiles learn this one's counts early.
    uint tile = take_tile(counters, pass, &shared.tile);
    uint length = min(count - tile * SWEEP_TILE, (uint)SWEEP_TILE);
    uint first = tile * SWEEP_TILE + warp_id() * WARP * SWEEP_PER_ITEM + lane_id();
    uint held_count = count_held(first, WARP, count, SWEEP_PER_ITEM);
    SweepHeld held; // its `codes` are keys until the second loop below encodes them
#pragma unroll
    for (uint i = 0; i < SWEEP_PER_ITEM; i++)
        held.codes[i] = decode_key(GREATEST_CODE, flip);
    FOR_HELD(i, held_count, SWEEP_PER_ITEM, held.codes[i] = (keys_in + first)[i * WARP]);
#pragma unroll
    for (uint i = 0; i < SWEEP_PER_ITEM; i++) {
        held.codes[i] = encode_key(held.codes[i], flip);
        atomic_inc(&warp_counts[sweep_digit(held.codes[i], flip, pass)]);
    }
    WITH_VALUES(group_prefetch(values_in + tile * SWEEP_TILE, length * sizeof(Value), SWEEP_GROUP_SIZE));
    group_sync();

    // Rank the keys, load their values, and find where each digit's keys go.
    uint2 rank_and_count = scan_warp_counts(&shared, counters, passes_done, tile);
    group_sync();
    rank_held_keys(&shared, &held, flip, hide_from_optimizer(pass));
    if (SWEEP_TILES_AHEAD > 0 && tile + SWEEP_TILES_AHEAD + 1 < get_num_groups(0))
        group_prefetch(keys_in + (tile + SWEEP_TILES_AHEAD) * SWEEP_TILE, SWEEP_TILE * sizeof(Key),
                       SWEEP_GROUP_SIZE);
    WITH_VALUES(FOR_HELD(i, held_count, SWEEP_PER_ITEM, held.values[i] = (values_in + first)[i * WARP]));
    uint place = find_place(counters, pass, passes_done, tile, rank_and_count.y, shared.scratch);
    if (item_id() < SWEEP_RADIX)
        shared.rank_to_place[item_id()] = place - rank_and_count.x;

        // Write the tile, one part at a time.
#pragma unroll
    for (uint first_rank = 0; first_rank < SWEEP_TILE; first_rank += SWEEP_PART) {
        group_sync();
        fill_sweep_part(&shared, &held, first_rank);
        group_sync();
        uint writes =
            count_held(first_rank + item_id(), SWEEP_GROUP_SIZE, length, SWEEP_PART / SWEEP_GROUP_SIZE);
        FOR_HELD(i, writes, SWEEP_PART / SWEEP_GROUP_SIZE,
                 write_from_sweep_part(&shared, first_rank, i * SWEEP_GROUP_SIZE + item_id(), flip, pass,
                                       keys_out, values_out));
    }
}
