// What msd_finish.cl and local_sort.cl share. Both put a work-group's words into bins in local memory by a
// counting sort, have each work-item sort a run of them, and then mend the bins that lie across two runs.

#include "common/scan.cl"
#include "sorting/run.cl"

// Replaces the bins' counts with their starts. Each of `items` work-items owns `per_item` consecutive bins,
// which is a constant below 32.
INLINE void scan_bins(local uint *all_bins, uint per_item, local uint *scratch, uint items) {
    local uint *bins = all_bins + item_id() * per_item;
    uint counts[1 << RUN_BITS], sum = 0;
#pragma unroll
    for (uint i = 0; i < per_item; i++) {
        counts[i] = bins[i];
        sum += counts[i];
    }
    uint start = group_sum(scratch, sum, items).before;
#pragma unroll
    for (uint i = 0; i < per_item; i++) {
        bins[i] = start;
        start += counts[i];
    }
}

// Sorts the `length` words from `words` on in the work-item's registers.
INLINE void sort_local_run(local Word *words, uint length) {
    Word run[1 << RUN_BITS];
#pragma unroll
    for (uint i = 0; i < length; i++)
        run[i] = words[i];
    sort_run(run, length);
#pragma unroll
    for (uint i = 0; i < length; i++)
        words[i] = run[i];
}

typedef struct {
    uint start, end;
} BinExtent;

// Returns where a bin lies, once the counting sort has left each bin's end in `ends`.
INLINE BinExtent bin_extent(local const uint *ends, uint bin) {
    return (BinExtent){bin > 0 ? ends[bin - 1] : 0, ends[bin]};
}

// Sorts a bin whose words before `boundary` are in order, by inserting the others.
INLINE void insert_across(local Word *words, BinExtent bin, uint boundary) {
    for (uint next = boundary; next < bin.end; next++) {
        Word word = words[next];
        uint at = next;
        for (; at > bin.start && words[at - 1] > word; at--)
            words[at] = words[at - 1];
        words[at] = word;
    }
}
