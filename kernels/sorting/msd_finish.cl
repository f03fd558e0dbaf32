// The last step of the MSD radix sort: a work-group sorts one bucket in local memory, in three steps.
//
//  1. A counting sort by the keys' next bits puts them into bins of about two keys. The bins are then in
//     order, but the keys within a bin are not.
//  2. Each work-item sorts MSD_FINISH_PER_ITEM consecutive keys in its registers, which makes them a run.
//  3. Only a bin that lies across the boundary of two runs can still be out of order. One work-item merges
//     its two parts.
//
// A word may be narrower than a key. It then has the code's low bits, and all codes of a bucket agree in the
// others.
//
// MSD_FINISH_PER_ITEM is below 32. It is odd, so that the runs start in different banks of local memory.
//
// Needs: MSD_FINISH_GROUP_SIZE, MSD_FINISH_PER_ITEM, MSD_BINS_PER_ITEM

#include "sorting/bins.cl"
#include "sorting/msd.cl"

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

// Work-group b sorts bucket b, the keys from starts[b] up to starts[b + 1]. It reads them from `in` and
// writes them to `out`, which may be the same buffer.
kernel void finish_buckets(global const Key *in, global Key *out, ulong flip, uint common_bits,
                           global const uint *starts, global MsdFailure *failure) {
    local FinishLocal shared;
    if (failure->uneven)
        return;
    uint first = starts[get_group_id(0)] + item_id();
    uint held_count =
        count_held(first, MSD_FINISH_GROUP_SIZE, starts[get_group_id(0) + 1], MSD_FINISH_PER_ITEM);
    Key codes[MSD_FINISH_PER_ITEM];
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++)
        codes[i] = i < held_count ? (in + first)[i * MSD_FINISH_GROUP_SIZE] : decode_key(GREATEST_CODE, flip);
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++)
        codes[i] = encode_key(codes[i], flip);

    Key high_bits = codes[0] & ~(Key)GREATEST_WORD; // a work-item that has no code writes none

    sort_into_bins(&shared, codes, held_count, common_bits);
    sort_local_run(shared.codes + item_id() * MSD_FINISH_PER_ITEM, MSD_FINISH_PER_ITEM);
    group_sync();
    if (item_id() > 0 && !merge_across_boundary(&shared, item_id() * MSD_FINISH_PER_ITEM, common_bits))
        atomic_or(&failure->crowded, 1);
    group_sync();

    held_count = hide_from_optimizer(held_count);
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++) {
        Key key = decode_key(high_bits | shared.codes[i * MSD_FINISH_GROUP_SIZE + item_id()], flip);
        if (i < held_count)
            (out + first)[i * MSD_FINISH_GROUP_SIZE] = key;
    }
}
