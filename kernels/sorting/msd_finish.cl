// The last step of the MSD radix sort: a work-group sorts one bucket in local memory, in three steps.
//
//  1. A counting sort by the keys' next bits puts them into bins of about two keys. The bins are then in
//     order, but the keys within a bin are not.
//  2. Each work-item sorts MSD_FINISH_PER_ITEM consecutive keys in its registers, which makes them a run.
//  3. Only a bin that lies across the boundary of two runs can still be out of order. One work-item merges
//     its two parts.
//
// A word has the size of what the last partition stored: a whole code, or its low half.
//
// MSD_FINISH_PER_ITEM is below 32. It is odd, so that the runs start in different banks of local memory.
// MSD_BUCKETS_AHEAD is the distance to the bucket that a work-group prefetches, or 0.
//
// Needs: MSD_FINISH_GROUP_SIZE, MSD_FINISH_PER_ITEM, MSD_BINS_PER_ITEM, MSD_BUCKETS_AHEAD

#include "sorting/bins.cl"
#include "sorting/msd_stored.cl"

#define MSD_BUCKET_CAPACITY (MSD_FINISH_GROUP_SIZE * MSD_FINISH_PER_ITEM)

// The number of bins for real keys. A bucket is padded to its capacity with GREATEST_CODE, and the padding
// goes into WARP further bins: one for each lane, so that the lanes' atomics do not collide.
#define MSD_BINS (MSD_FINISH_GROUP_SIZE * MSD_BINS_PER_ITEM - WARP)

// A work-group's local memory.
typedef struct {
    Word codes[MSD_BUCKET_CAPACITY];
    uint bins[MSD_BINS + WARP]; // each bin's count, then its start, and in the end its end
    uint scratch[SCRATCH_WORDS(MSD_FINISH_GROUP_SIZE)];
} FinishLocal;

// Returns a code's bin. All words of the bucket have the same top `common_bits` bits.
INLINE uint bin_of(Key code, uint common_bits) {
    return mul_hi((uint)(code << (common_bits + KEY_BITS - WORD_BITS) >> (KEY_BITS - 32)), (uint)MSD_BINS);
}

// Returns the counter of the bin of the work-item's i-th code. Those from `held_count` on are padding.
INLINE local uint *bin_counter(local FinishLocal *shared, const Key *codes, uint i, uint held_count,
                               uint common_bits) {
    return &shared->bins[i < held_count ? bin_of(codes[i], common_bits) : MSD_BINS + lane_id()];
}

// Step 1. Each code increments its bin's counter twice: to count, and after the scan to take its place.
// Remembering its rank from the first time would save no access to local memory, and double the registers.
INLINE void sort_into_bins(local FinishLocal *shared, const Key *codes, uint held_count, uint common_bits) {
#pragma unroll
    for (uint i = 0; i < MSD_BINS_PER_ITEM; i++)
        shared->bins[i * MSD_FINISH_GROUP_SIZE + item_id()] = 0;
    group_sync();
    held_count = hide_from_optimizer(held_count);
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++)
        atomic_inc(bin_counter(shared, codes, i, held_count, common_bits));
    group_sync();
    scan_bins(shared->bins, MSD_BINS_PER_ITEM, shared->scratch, MSD_FINISH_GROUP_SIZE);
    group_sync();
    held_count = hide_from_optimizer(held_count);
    common_bits = hide_from_optimizer(common_bits);
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++)
        shared->codes[atomic_inc(bin_counter(shared, codes, i, held_count, common_bits))] = codes[i];
    group_sync();
}

// Step 3, by insertion, for the bin that lies across the start of the run at `boundary`. A bin that is longer
// than a run may lie across another work-item's boundary too. It is left as it is, and the result is false.
INLINE bool merge_across_boundary(local FinishLocal *shared, uint boundary, uint common_bits) {
    local Word *codes = shared->codes;
    if (codes[boundary - 1] <= codes[boundary])
        return true;
    BinExtent bin = bin_extent(shared->bins, bin_of(codes[boundary], common_bits));
    if (bin.end - bin.start > MSD_FINISH_PER_ITEM)
        return false;
    insert_across(codes, bin, boundary);
    return true;
}

// Loads the work-item's codes of a bucket of whole keys, and returns how many are not padding.
INLINE uint load_whole_keys(Key *codes, global const Key *bucket, uint length, Key flip) {
    uint held_count = count_held(item_id(), MSD_FINISH_GROUP_SIZE, length, MSD_FINISH_PER_ITEM);
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++)
        codes[i] = i < held_count ? (bucket + item_id())[i * MSD_FINISH_GROUP_SIZE]
                                  : decode_key(GREATEST_CODE, flip);
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++)
        codes[i] = encode_key(codes[i], flip);
    return held_count;
}

// The same for a bucket of halves. All but the work-item's last are loaded in pairs. What is left in the high
// half of each of `codes` does not matter.
INLINE uint load_halves(Key *codes, global const Key *bucket, uint length) {
    const uint pairs = MSD_FINISH_PER_ITEM / 2, last = 2 * pairs * MSD_FINISH_GROUP_SIZE + item_id();
    uint held_pairs = count_held(2 * item_id(), 2 * MSD_FINISH_GROUP_SIZE, length, pairs);
    uint held_count = held_pairs + count_held(2 * item_id() + 1, 2 * MSD_FINISH_GROUP_SIZE, length, pairs) +
                      (last < length);
#pragma unroll
    for (uint i = 0; i < pairs; i++)
        codes[2 * i] = i < held_pairs ? (bucket + item_id())[i * MSD_FINISH_GROUP_SIZE] : GREATEST_CODE;
    codes[2 * pairs] = last < length ? ((global const Stored *)bucket)[last] : GREATEST_CODE;
#pragma unroll
    for (uint i = 0; i < pairs; i++)
        codes[2 * i + 1] = 2 * i + 1 < held_count ? codes[2 * i] >> KEY_BITS / 2 : GREATEST_CODE;
    return held_count;
}

INLINE void prefetch_bucket(global const Key *in, global const uint *starts) {
    uint bucket = get_group_id(0) + MSD_BUCKETS_AHEAD;
    if (MSD_BUCKETS_AHEAD > 0 && bucket < get_num_groups(0))
        group_prefetch(in + starts[bucket], (starts[bucket + 1] - starts[bucket]) * sizeof(Stored),
                       MSD_FINISH_GROUP_SIZE);
}

// Work-group b sorts bucket b, the keys from starts[b] up to starts[b + 1]. It reads them from `in` and
// writes them to `out`, which may be the same buffer. The bucket's least possible code is `least` plus b
// times 2^shift.
kernel void finish_buckets(global const Key *in, global Key *out, ulong flip, ulong least, uint shift,
                           global const uint *starts, global MsdFailure *failure) {
    local FinishLocal shared;
    if (failure->uneven)
        return;
    uint start = starts[get_group_id(0)], length = starts[get_group_id(0) + 1] - start;
    Key codes[MSD_FINISH_PER_ITEM];
    uint held_count = STORES_HALVES ? load_halves(codes, in + start, length)
                                    : load_whole_keys(codes, in + start, length, flip);
    prefetch_bucket(in, starts);

    uint common_bits = WORD_BITS - shift;
    sort_into_bins(&shared, codes, held_count, common_bits);
    sort_local_run(shared.codes + item_id() * MSD_FINISH_PER_ITEM, MSD_FINISH_PER_ITEM);
    group_sync();
    if (item_id() > 0 && !merge_across_boundary(&shared, item_id() * MSD_FINISH_PER_ITEM, common_bits))
        atomic_or(&failure->crowded, 1);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // all of the bucket is read before any is written

    Key high_bits = ((Key)least + ((Key)get_group_id(0) << shift)) & ~(Key)GREATEST_WORD;
    held_count =
        count_held(item_id(), MSD_FINISH_GROUP_SIZE, hide_from_optimizer(length), MSD_FINISH_PER_ITEM);
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++) {
        Key key = decode_key(high_bits | shared.codes[i * MSD_FINISH_GROUP_SIZE + item_id()], flip);
        if (i < held_count)
            (out + start + item_id())[i * MSD_FINISH_GROUP_SIZE] = key;
    }
}
