// A work-group sorts up to LOCAL_SORT_CAPACITY words in local memory, however they are distributed.
//
//  1. A counting sort puts the words into bins, which cut the interval from the least possible word to the
//     greatest into equal parts. The bins are then in order, but the words within a bin are not.
//  2. Each work-item sorts LOCAL_SORT_PER_ITEM consecutive words in its registers, which makes them a run.
//  3. Only a bin that lies across the boundary of two runs can still be out of order. If it is no longer than
//     a run, one work-item mends it by insertion. Evenly spread words are sorted at this point.
//  4. Longer bins are called crowded. Their runs are merged in rounds, as in a merge sort.
//
// LOCAL_SORT_PER_ITEM is below 32. It is odd, so that the runs start in different banks of local memory.
//
// Needs: LOCAL_SORT_GROUP_SIZE, LOCAL_SORT_PER_ITEM, LOCAL_SORT_BINS_PER_ITEM

#include "common/tile.cl"
#include "sorting/bins.cl"

#define LOCAL_SORT_CAPACITY (LOCAL_SORT_GROUP_SIZE * LOCAL_SORT_PER_ITEM)

// The number of bins for real words. The last warp that has words is padded with GREATEST_WORD, which goes
// into WARP further bins: one for each lane, so that the lanes' atomics do not collide.
#define LOCAL_SORT_BINS (LOCAL_SORT_GROUP_SIZE * LOCAL_SORT_BINS_PER_ITEM - WARP)

typedef struct {
    Word words[LOCAL_SORT_CAPACITY];
    uint bins[LOCAL_SORT_BINS + WARP];       // each bin's count, then its start, and in the end its end
    ushort crossings[LOCAL_SORT_GROUP_SIZE]; // see merge_round
    uint scratch[SCRATCH_WORDS(LOCAL_SORT_GROUP_SIZE)];
    uint longest_crowded; // the length of the longest crowded bin that is out of order, or 0
} LocalSort;

// Before and after the sort, each warp holds consecutive elements, and each lane every 32nd of those. This is
// the position of the work-item's i-th element.
INLINE uint held_at(uint i) {
    return warp_striped(i, LOCAL_SORT_PER_ITEM);
}

// The work-item's i-th element of an array. In this form the compiler sees that the offset is a constant.
#define HELD(array, i) ((array) + held_at(0))[(i)*WARP]

// Runs `statement` for each element i that the work-item holds, out of `length` in the work-group.
#define FOR_SORTED(i, length, statement) FOR_WARP_STRIPED(i, length, LOCAL_SORT_PER_ITEM, statement)

// Maps words to bins.
typedef struct {
    Word least;
    uint shift;  // moves the highest bit in which distances from `least` can differ to the top of a word
    uint factor; // scales the top 32 bits to the number of bins
} BinScale;

INLINE uint top_of_word(Word word) {
    return word >> (WORD_BITS - 32);
}

INLINE BinScale bin_scale(Word least, Word greatest) {
    Word widest = (greatest - least) | 1;
    uint shift = clz(widest), top_16_bits = top_of_word(widest << shift) >> 16;
    return (BinScale){least, shift, (LOCAL_SORT_BINS << 16) / (top_16_bits + 1)};
}

INLINE uint bin_of_word(Word word, BinScale scale) {
    return mul_hi(top_of_word((word - scale.least) << scale.shift), scale.factor);
}

INLINE BinExtent bin_at(local LocalSort *shared, uint position, BinScale scale) {
    return bin_extent(shared->bins, bin_of_word(shared->words[position], scale));
}

INLINE local uint *counter_of_word(local LocalSort *shared, Word word, bool real, BinScale scale) {
    return &shared->bins[real ? bin_of_word(word, scale) : LOCAL_SORT_BINS + lane_id()];
}

// Step 1. Each word increments its bin's counter twice: to count, and after the scan to take its place. The
// bin is computed twice too, since there are no registers to keep it in.
INLINE void deal_into_bins(local LocalSort *shared, const Word *held, uint length, BinScale scale) {
#pragma unroll
    for (uint i = 0; i < LOCAL_SORT_BINS_PER_ITEM; i++)
        shared->bins[i * LOCAL_SORT_GROUP_SIZE + item_id()] = 0;
    if (item_id() == 0)
        shared->longest_crowded = 0;
    group_sync();
    FOR_PADDED_WARP(i, real, length, LOCAL_SORT_PER_ITEM,
                    atomic_inc(counter_of_word(shared, held[i], real, scale)));
    group_sync();
    scan_bins(shared->bins, LOCAL_SORT_BINS_PER_ITEM, shared->scratch, LOCAL_SORT_GROUP_SIZE);
    group_sync();
    scale.shift = hide_from_optimizer(scale.shift);
    scale.least = scale.least + hide_from_optimizer(0);
    FOR_PADDED_WARP(i, real, length, LOCAL_SORT_PER_ITEM, {
        uint place = atomic_inc(counter_of_word(shared, held[i], real, scale));
        shared->words[place] = real ? held[i] : GREATEST_WORD;
    });
}

INLINE bool descends_at(local LocalSort *shared, uint boundary, uint length) {
    return boundary > 0 && boundary < length && shared->words[boundary - 1] > shared->words[boundary];
}

// Step 3, for the bin that lies across the start of the run at `boundary`.
INLINE void mend_boundary(local LocalSort *shared, uint boundary, BinScale scale) {
    BinExtent bin = bin_at(shared, boundary, scale);
    if (bin.end - bin.start <= LOCAL_SORT_PER_ITEM)
        insert_across(shared->words, bin, boundary);
    else
        atomic_max(&shared->longest_crowded, bin.end - bin.start);
}

// Two neighbouring sorted ranges to merge, which consist of whole runs.
typedef struct {
    uint start, middle, end;
} RunMerge;

// Narrows a merge to the runs of the bin that lies across its middle, since all other words are in place.
// Reports whether the work-item's run is among them.
INLINE bool narrow_merge(local LocalSort *shared, RunMerge *merge, uint length, BinScale scale) {
    const uint run = LOCAL_SORT_PER_ITEM, own = item_id() * run;
    if (!descends_at(shared, merge->middle, length))
        return false;
    BinExtent bin = bin_at(shared, merge->middle, scale);
    merge->start = max(merge->start, bin.start / run * run);
    merge->end = min(merge->end, divide_up(bin.end, run) * run);
    return own >= merge->start && own < merge->end;
}

// Returns how far the first range has been used up when a merge comes to write position `at`. This is the
// search along a diagonal of Odeh and others' merge path.
INLINE uint merge_crossing(local const Word *words, RunMerge merge, uint at) {
    uint sum = at + merge.middle; // of the positions that the merge has reached in its two ranges
    uint low = max(merge.start, sub_sat(sum, merge.end)), high = min(at, merge.middle);
    while (low < high) {
        uint probe = (low + high) / 2;
        if (words[probe] <= words[sum - 1 - probe])
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

// Waits for the work-group, or only for the warp if that is enough and the device can.
INLINE void merge_sync(bool warp_is_enough) {
#ifdef NVIDIA_PTX
    if (warp_is_enough) {
        warp_sync();
        return;
    }
#endif
    group_sync();
}

// One round of step 4. The work-item takes part in the merge of the `reach` runs before run `middle` with the
// `reach` runs from it on. It finds the words of both ranges that belong in its own run. It loads those of
// the first in reverse, so that a bitonic network can sort them.
INLINE void merge_round(local LocalSort *shared, uint middle, uint reach, bool within_warp, uint length,
                        BinScale scale) {
    const uint run = LOCAL_SORT_PER_ITEM, own = item_id() * run;
    RunMerge merge = {sub_sat(middle, reach) * run, middle * run, (middle + reach) * run};
    merge_sync(within_warp);
    bool takes_part = narrow_merge(shared, &merge, length, scale);
    uint crossing = 0;
    Word held[LOCAL_SORT_PER_ITEM];
    if (takes_part)
        shared->crossings[item_id()] = crossing = merge_crossing(shared->words, merge, own);
    merge_sync(within_warp);

    if (takes_part) {
        uint next_crossing = own + run < merge.end ? shared->crossings[item_id() + 1] : merge.middle;
        int from_first = next_crossing - crossing;
        local const Word *falling = shared->words + next_crossing - 1;
        local const Word *rising = shared->words + (own + merge.middle - next_crossing);
#pragma unroll
        for (int i = 0; i < LOCAL_SORT_PER_ITEM; i++)
            held[i] = i < from_first ? falling[-i] : rising[i];
        sort_bitonic_run(held, LOCAL_SORT_PER_ITEM);
    }
    merge_sync(within_warp);
    if (takes_part) {
#pragma unroll
        for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++)
            (shared->words + own)[i] = held[i];
    }
}

// Step 4. Each round doubles the `width` of the sorted blocks, in runs. Once a block is twice as long as any
// crowded bin, no work-item is near two boundaries between blocks, and one last round mends them all.
INLINE void merge_crowded_bins(local LocalSort *shared, uint length, BinScale scale) {
    uint longest = shared->longest_crowded;
    bool more = !MAY_SKIP_BARRIERS || longest > 0;
#pragma unroll 1
    for (uint width = 1; more; width *= 2) {
        bool last = width * LOCAL_SORT_PER_ITEM >= 2 * longest;
        uint middle = last ? (item_id() + width / 2) & -width : (item_id() & -width) | width;
        merge_round(shared, middle, last ? width / 2 : width, !last && width < WARP, length, scale);
        more = !last && 2 * width * LOCAL_SORT_PER_ITEM < length;
    }
    group_sync();
}

// Sorts `length` words, none of which is outside the interval from `least` to `greatest`, and leaves them in
// shared->words. Until the call, the work-group may use that memory for something else.
INLINE void sort_locally(local LocalSort *shared, const Word *held, uint length, Word least, Word greatest) {
    BinScale scale = bin_scale(least, greatest);
    uint own = item_id() * LOCAL_SORT_PER_ITEM;
    group_sync();
    deal_into_bins(shared, held, length, scale);
    group_sync();
    if (own < length)
        sort_local_run(shared->words + own, LOCAL_SORT_PER_ITEM);
    group_sync();
    if (descends_at(shared, own, length))
        mend_boundary(shared, own, scale);
    group_sync();
    merge_crowded_bins(shared, length, scale);
}
