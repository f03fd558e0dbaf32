// The last step of the MSD radix sort: a work-group sorts one bucket in local memory, in three steps.
//
//  1. A counting sort by the keys' next bits puts them into bins of about two keys. The bins are then in
//     order, but the keys within a bin are not.
//  2. Each work-item sorts MSD_FINISH_PER_ITEM consecutive keys in its registers, which makes them a run.
//  3. Only a bin that lies across the boundary of two runs can still be out of order. One work-item merges
//     its two parts.
//
// MSD_FINISH_PER_ITEM is below 32. It is odd, so that the runs start in different banks of local memory.
//
// Needs: MSD_FINISH_GROUP_SIZE, MSD_FINISH_PER_ITEM, MSD_BINS_PER_ITEM

#include "sorting/msd.cl"

#define MSD_BUCKET_CAPACITY (MSD_FINISH_GROUP_SIZE * MSD_FINISH_PER_ITEM)

// The number of bins for real keys. A bucket is padded to its capacity with GREATEST_CODE, and the padding
// goes into WARP further bins: one for each lane, so that the lanes' atomics do not collide.
#define MSD_BINS (MSD_FINISH_GROUP_SIZE * MSD_BINS_PER_ITEM - WARP)

// A work-group's local memory.
typedef struct {
    Key codes[MSD_BUCKET_CAPACITY];
    uint bins[MSD_BINS + WARP]; // each bin's count, then its start, and in the end its end
    uint scratch[MSD_FINISH_GROUP_SIZE];
} FinishLocal;

// Returns a code's bin. All codes of the bucket have the same top `common_bits` bits.
INLINE uint bin_of(Key code, uint common_bits) {
    return mul_hi((uint)(code << common_bits >> (KEY_BITS - 32)), (uint)MSD_BINS);
}

// Returns the counter of the bin of the work-item's i-th code. Those from `held_count` on are padding.
INLINE local uint *bin_counter(local FinishLocal *shared, const Key *codes, uint i, uint held_count,
                               uint common_bits) {
    return &shared->bins[i < held_count ? bin_of(codes[i], common_bits) : MSD_BINS + lane_id()];
}

// Replaces the bins' counts with their starts. A work-item owns MSD_BINS_PER_ITEM consecutive bins.
INLINE void scan_bins(local FinishLocal *shared) {
    local uint *bins = shared->bins + item_id() * MSD_BINS_PER_ITEM;
    uint counts[MSD_BINS_PER_ITEM], sum = 0;
#pragma unroll
    for (uint i = 0; i < MSD_BINS_PER_ITEM; i++) {
        counts[i] = bins[i];
        sum += counts[i];
    }
    uint start = group_sum(shared->scratch, sum, MSD_FINISH_GROUP_SIZE).before;
#pragma unroll
    for (uint i = 0; i < MSD_BINS_PER_ITEM; i++) {
        bins[i] = start;
        start += counts[i];
    }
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
    scan_bins(shared);
    group_sync();
    held_count = hide_from_optimizer(held_count);
    common_bits = hide_from_optimizer(common_bits);
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++)
        shared->codes[atomic_inc(bin_counter(shared, codes, i, held_count, common_bits))] = codes[i];
    group_sync();
}

// Step 2, with the network of Batcher's odd-even merge sort for 32 keys, less the comparators past the run's
// end. Phase p merges sorted sequences of 2^p keys in pairs, by comparing keys that are 2^step apart. The
// loops unroll, so the compiler evaluates every condition and only the comparators remain.
INLINE void sort_run(local Key *run) {
    Key held[MSD_FINISH_PER_ITEM];
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++)
        held[i] = run[i];
#pragma unroll
    for (int phase = 0; phase < 5; phase++) {
#pragma unroll
        for (int step = 4; step >= 0; step--) {
#pragma unroll
            for (int low = 0; low < MSD_FINISH_PER_ITEM; low++) {
                // A phase's first step starts its pairs where bit `step` is clear, and the later steps where
                // it is set. Both keys must be among the same 2^(phase + 1) keys that are being merged.
                int high = low + (1 << step);
                bool starts_pair = (low >> step & 1) == (step < phase);
                if (step <= phase && starts_pair && high < MSD_FINISH_PER_ITEM && (low ^ high) >> phase < 2) {
                    Key least = min(held[low], held[high]);
                    held[high] = max(held[low], held[high]);
                    held[low] = least;
                }
            }
        }
    }
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++)
        run[i] = held[i];
}

// Step 3, by insertion, for the bin that lies across the start of the run at `boundary`. A bin that is longer
// than a run may lie across another work-item's boundary too. It is left as it is, and the result is false.
INLINE bool merge_across_boundary(local FinishLocal *shared, uint boundary, uint common_bits) {
    local Key *codes = shared->codes;
    if (codes[boundary - 1] <= codes[boundary])
        return true;
    uint bin = bin_of(codes[boundary], common_bits);
    uint start = bin > 0 ? shared->bins[bin - 1] : 0, end = shared->bins[bin];
    if (end - start > MSD_FINISH_PER_ITEM)
        return false;
    for (uint next = boundary; next < end; next++) {
        Key code = codes[next];
        uint at = next;
        for (; at > start && codes[at - 1] > code; at--)
            codes[at] = codes[at - 1];
        codes[at] = code;
    }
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

    sort_into_bins(&shared, codes, held_count, common_bits);
    sort_run(shared.codes + item_id() * MSD_FINISH_PER_ITEM);
    group_sync();
    if (item_id() > 0 && !merge_across_boundary(&shared, item_id() * MSD_FINISH_PER_ITEM, common_bits))
        atomic_or(&failure->crowded, 1);
    group_sync();

    held_count = hide_from_optimizer(held_count);
#pragma unroll
    for (uint i = 0; i < MSD_FINISH_PER_ITEM; i++) {
        Key key = decode_key(shared.codes[i * MSD_FINISH_GROUP_SIZE + item_id()], flip);
        if (i < held_count)
            (out + first)[i * MSD_FINISH_GROUP_SIZE] = key;
    }
}
