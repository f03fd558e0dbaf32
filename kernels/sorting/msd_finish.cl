// The last step of the radix sort for keys alone: a group sorts one bucket in local memory.
//
// It deals the keys into bins of about two by their next bits. Then each item sorts a run of PER_ITEM
// neighbours with a network in its registers, which leaves only the bins that lie across the seam of two runs
// to be mended.

#define CAPACITY (GROUP * PER_ITEM)

// The bucket is filled up with LAST_CODE. So that lanes do not collide, each has a last bin for that.
#define BINS (GROUP * BINS_PER_ITEM - WARP)

typedef struct {
    Key codes[CAPACITY];
    uint bins[BINS + WARP]; // counts, then starts, then ends
    uint scratch[GROUP];
} Shared;

// `settled` is how many of the code's top bits the whole bucket shares.
INLINE uint bin_of(Key code, uint settled) {
    return mul_hi((uint)(code << settled >> (KEY_BITS - 32)), (uint)BINS);
}

INLINE void scan_bins(local Shared *shared) {
    local uint *bins = shared->bins + item_id() * BINS_PER_ITEM;
    uint counts[BINS_PER_ITEM], sum = 0;
#pragma unroll
    for (uint i = 0; i < BINS_PER_ITEM; i++)
        sum += counts[i] = bins[i];
    uint start = group_sum(shared->scratch, sum, GROUP).before;
#pragma unroll
    for (uint i = 0; i < BINS_PER_ITEM; i++) {
        bins[i] = start;
        start += counts[i];
    }
}

// Batcher's odd-even merge sort, for runs of up to 32. PER_ITEM is odd, so runs start in different banks.
INLINE void sort_run(local Key *run) {
    Key held[PER_ITEM];
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++)
        held[i] = run[i];
#pragma unroll
    for (int phase = 0; phase < 5; phase++) {
#pragma unroll
        for (int step = 4; step >= 0; step--) {
#pragma unroll
            for (int low = 0; low < PER_ITEM; low++) {
                int high = low + (1 << step);
                bool starts_pair = (low >> step & 1) == (step < phase);
                if (step <= phase && starts_pair && high < PER_ITEM && (low ^ high) >> phase < 2) {
                    Key least = min(held[low], held[high]);
                    held[high] = max(held[low], held[high]);
                    held[low] = least;
                }
            }
        }
    }
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++)
        run[i] = held[i];
}

// Merges the two parts of the bin that lies across a seam, by insertion. A bin that is longer than a run may
// lie across another item's seam too, so it is left as it is, and the result is false.
INLINE bool mend_seam(local Shared *shared, uint seam, uint settled) {
    local Key *codes = shared->codes;
    if (codes[seam - 1] <= codes[seam])
        return true;
    uint bin = bin_of(codes[seam], settled);
    uint start = bin > 0 ? shared->bins[bin - 1] : 0, end = shared->bins[bin];
    if (end - start > PER_ITEM)
        return false;
    for (uint next = seam; next < end; next++) {
        Key code = codes[next];
        uint at = next;
        for (; at > start && codes[at - 1] > code; at--)
            codes[at] = codes[at - 1];
        codes[at] = code;
    }
    return true;
}

// The bin of the item's i-th key, of which the first `held` are real.
INLINE local uint *bin_for(local Shared *shared, const Key *codes, uint i, uint held, uint settled) {
    return &shared->bins[i < held ? bin_of(codes[i], settled) : BINS + lane_id()];
}

// Counting twice, and the second time from the bins' starts, takes no more trips to local memory than keeping
// each key's rank would, and half the registers.
INLINE void deal_into_bins(local Shared *shared, const Key *codes, uint held, uint settled) {
#pragma unroll
    for (uint i = 0; i < BINS_PER_ITEM; i++)
        shared->bins[i * GROUP + item_id()] = 0;
    group_sync();
    held = afresh(held);
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++)
        atomic_inc(bin_for(shared, codes, i, held, settled));
    group_sync();
    scan_bins(shared);
    group_sync();
    held = afresh(held);
    settled = afresh(settled);
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++)
        shared->codes[atomic_inc(bin_for(shared, codes, i, held, settled))] = codes[i];
    group_sync();
}

// Group b sorts bucket b from in to out, which may be the same.
kernel void finish_buckets(global const Key *in, global Key *out, ulong flip, uint settled,
                           global const uint *starts, global Verdict *verdict) {
    local Shared shared;
    if (verdict->uneven)
        return;
    uint first = starts[get_group_id(0)] + item_id();
    uint held = count_held(first, GROUP, starts[get_group_id(0) + 1], PER_ITEM);
    Key codes[PER_ITEM];
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++)
        codes[i] = i < held ? (in + first)[i * GROUP] : decode(LAST_CODE, flip);
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++)
        codes[i] = encode(codes[i], flip);

    deal_into_bins(&shared, codes, held, settled);
    sort_run(shared.codes + item_id() * PER_ITEM);
    group_sync();
    if (item_id() > 0 && !mend_seam(&shared, item_id() * PER_ITEM, settled))
        atomic_or(&verdict->crowded, 1);
    group_sync();

    held = afresh(held);
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++) {
        Key key = decode(shared.codes[i * GROUP + item_id()], flip);
        if (i < held)
            (out + first)[i * GROUP] = key;
    }
}
