// A work-group sorts up to LOCAL_SORT_CAPACITY words in local memory, however they are distributed.
//
//  1. A counting sort deals the words into bins. The bins are then in order, but the words within a bin are
//     not. Usually the bins cut the interval from the least possible word to the greatest into equal parts.
//     guides.cl has another way to choose them.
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

// What step 4 keeps for each run.
typedef struct {
    ushort2 bins[LOCAL_SORT_GROUP_SIZE];     // the start and the end of the bin that has its first word
    ushort crossings[LOCAL_SORT_GROUP_SIZE]; // see merge_round
    ushort listed[LOCAL_SORT_GROUP_SIZE];    // the runs that take part in this round
} MergeLocal;

typedef struct {
    Word words[LOCAL_SORT_CAPACITY];
    union {
        uint bins[LOCAL_SORT_BINS + WARP]; // each bin's count, then its start, and in the end its end
        MergeLocal merging;
    } phase;
    uint scratch[SCRATCH_WORDS(LOCAL_SORT_GROUP_SIZE)];
    uint longest_crowded; // the length of the longest crowded bin that is out of order, or 0
    uint listed_runs;     // in this round of step 4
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

// A number of 16 bits for each element that a work-item holds. They are 0 at first.
typedef struct {
    uint pairs[(LOCAL_SORT_PER_ITEM + 1) / 2]; // the earlier element's in the low half
} HeldNumbers;

INLINE void keep_number(HeldNumbers *numbers, uint i, uint number) {
    numbers->pairs[i / 2] += number << i % 2 * 16;
}

INLINE uint kept_number(const HeldNumbers *numbers, uint i) {
    return (ushort)(numbers->pairs[i / 2] >> i % 2 * 16);
}

// Maps the words of an interval to fractions of 2^32, and those to bins of equal width.
typedef struct {
    Word least;
    uint shift;  // moves the highest bit in which distances from `least` can differ to the top of a word
    uint factor; // scales a fraction to the number of bins
    bool exact;  // each word has a bin to itself, so that step 1 is the whole sort
} BinScale;

INLINE uint top_of_word(Word word) {
    return word >> (WORD_BITS - 32);
}

INLINE BinScale bin_scale(Word least, Word greatest) {
    Word widest = (greatest - least) | 1;
    uint shift = clz(widest), top_16_bits = top_of_word(widest << shift) >> 16;
    bool exact = widest < LOCAL_SORT_BINS - LOCAL_SORT_BINS / 8; // the margin allows for rounding the factor
    return (BinScale){least, shift, (LOCAL_SORT_BINS << 16) / (top_16_bits + 1), exact};
}

INLINE uint fraction_of_word(Word word, BinScale scale) {
    return top_of_word((word - scale.least) << scale.shift);
}

// Returns the number of a word's bin, among bins of equal width.
INLINE uint even_bin(Word word, BinScale scale) {
    return mul_hi(fraction_of_word(word, scale), scale.factor);
}

// Keeps the bin of the work-item's i-th word, as the offset of its counter in bytes.
INLINE void keep_bin(HeldNumbers *bins, uint i, uint bin) {
    keep_number(bins, i, bin * sizeof(uint));
}

INLINE local uint *counter_at(local LocalSort *shared, uint offset) {
    return (local uint *)((local uchar *)shared->phase.bins + offset);
}

// Returns the bins of equal width for the work-item's words.
INLINE HeldNumbers even_bins(const Word *held, BinScale scale) {
    HeldNumbers bins = {0};
    UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) {
        keep_bin(&bins, i, even_bin(held[i], scale));
    }
    return bins;
}

// Prepares step 1. A barrier must follow.
INLINE void clear_bins(local LocalSort *shared) {
    UNROLL for (uint i = 0; i < LOCAL_SORT_BINS_PER_ITEM; i++) {
        shared->phase.bins[i * LOCAL_SORT_GROUP_SIZE + item_id()] = 0;
    }
    if (item_id() == 0)
        shared->longest_crowded = shared->listed_runs = 0;
}

INLINE bool warp_has_words(uint length) {
    return warp_id() * LOCAL_SORT_PER_ITEM * WARP < length;
}

// Replaces the work-item's words that are past the end by padding. The bins that were kept for them may have
// had more than 16 bits. That can have spoilt only the bins of later words, which are padding too.
INLINE void pad_words(Word *held, HeldNumbers *bins, uint length) {
    if (held_at(LOCAL_SORT_PER_ITEM - 1) < length)
        return;
    int own_length = length - held_at(0);
    UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) {
        uint mask = 0xffffu << i % 2 * 16, padding = (LOCAL_SORT_BINS + lane_id()) * sizeof(uint) * 0x10001u;
        if ((int)(i * WARP) >= own_length) {
            held[i] = GREATEST_WORD;
            bins->pairs[i / 2] = (bins->pairs[i / 2] & ~mask) | (padding & mask);
        }
    }
}

// If the warps take turns, a work-item's atomics run this many words ahead of its stores. A
// warp that runs alone has no others to hide its waits.
#define ATOMICS_AHEAD 5

// Stores the work-item's words in their bins. `ahead` is a constant, 0 or ATOMICS_AHEAD.
INLINE void place_words(local LocalSort *shared, const Word *held, const HeldNumbers *bins, uint ahead) {
    uint places[LOCAL_SORT_PER_ITEM];
    UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM + ATOMICS_AHEAD; i++) {
        if (i < LOCAL_SORT_PER_ITEM)
            places[i] = atomic_inc(counter_at(shared, half_of(bins->pairs[i / 2], i % 2)));
        if (i >= ahead && i - ahead < LOCAL_SORT_PER_ITEM)
            shared->words[places[i - ahead]] = held[i - ahead];
    }
}

// Step 1. Each word increments its bin's counter twice: to count, and after the scan to take its place. If
// the warps take turns at that, the words of a bin tend to keep their order, which can save step 4.
INLINE void deal_into_bins(local LocalSort *shared, Word *held, HeldNumbers *bins, uint length,
                           bool in_turns) {
    if (warp_has_words(length)) {
        pad_words(held, bins, length);
        UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) {
            atomic_inc(counter_at(shared, kept_number(bins, i)));
        }
    }
    group_sync();
    scan_bins(shared->phase.bins, LOCAL_SORT_BINS_PER_ITEM, shared->scratch, LOCAL_SORT_GROUP_SIZE);
    group_sync();
    uint turn = 0;
    KEEP_ROLLED
    do {
        if (warp_has_words(length) && !in_turns)
            place_words(shared, held, bins, 0);
        if (warp_has_words(length) && in_turns && warp_id() == turn)
            place_words(shared, held, bins, ATOMICS_AHEAD);
        group_sync();
    } while (in_turns && ++turn * LOCAL_SORT_PER_ITEM * WARP < length);
}

// Returns the bin in which a position lies, once the words are dealt.
INLINE BinExtent bin_at(local const uint *ends, uint position) {
    uint bin = 0, count = LOCAL_SORT_BINS;
#pragma unroll
    for (uint step = 32 - clz(count - 1); step > 0; step--) {
        bin += ends[bin + count / 2 - 1] <= position ? count / 2 : 0;
        count -= count / 2;
    }
    return bin_extent(ends, bin);
}

INLINE bool descends_at(local LocalSort *shared, uint boundary, uint length) {
    return boundary > 0 && boundary < length && shared->words[boundary - 1] > shared->words[boundary];
}

// Step 3, for the bin that lies across the start of the run at `boundary`.
INLINE void mend_boundary(local LocalSort *shared, BinExtent bin, uint boundary) {
    if (bin.end - bin.start <= LOCAL_SORT_PER_ITEM)
        insert_across(shared->words, bin, boundary);
    else
        atomic_max(&shared->longest_crowded, bin.end - bin.start);
}

// One round of step 4. The runs are in sorted blocks of `width`. A usual round merges pairs of those blocks.
// The last one merges the two half blocks at each boundary.
typedef struct {
    uint width;
    bool is_last;
} MergeRound;

// Two neighbouring sorted ranges to merge, which consist of whole runs.
typedef struct {
    uint start, middle, end;
} RunMerge;

// Returns the merge that a run is nearest to. It has only the runs of the bin that lies across its middle,
// since all other words are in place.
INLINE RunMerge merge_near(local LocalSort *shared, uint run, MergeRound round) {
    uint reach = round.is_last ? round.width / 2 : round.width;
    uint middle = round.is_last ? (run + reach) & -round.width : (run & -round.width) | round.width;
    ushort2 bin = shared->phase.merging.bins[min(middle, LOCAL_SORT_GROUP_SIZE - 1u)];
    return (RunMerge){max(sub_sat(middle, reach) * LOCAL_SORT_PER_ITEM, (uint)bin.x),
                      middle * LOCAL_SORT_PER_ITEM, min((middle + reach) * LOCAL_SORT_PER_ITEM, (uint)bin.y)};
}

// Lists the runs that a round changes. They are often few and far apart, and so are handed out anew to fill
// whole warps.
INLINE void list_merging_runs(local LocalSort *shared, MergeRound round, uint length) {
    uint own = item_id() * LOCAL_SORT_PER_ITEM, first = 0;
    RunMerge merge = merge_near(shared, item_id(), round);
    bool takes_part = own >= merge.start && own < merge.end && descends_at(shared, merge.middle, length);
    uint lanes = warp_ballot(shared->scratch, takes_part);
    if (lane_id() == 0 && lanes != 0)
        first = atomic_add(&shared->listed_runs, popcount(lanes));
    first = warp_shuffle(shared->scratch, first, 0);
    if (takes_part)
        shared->phase.merging.listed[first + popcount(lanes & lanes_below())] = item_id();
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

// A work-item takes one of the listed runs, and finds the words of both ranges that belong in it. It loads
// those of the first in reverse, so that a bitonic network can sort them.
INLINE void merge_round(local LocalSort *shared, MergeRound round, uint length) {
    local MergeLocal *merging = &shared->phase.merging;
    list_merging_runs(shared, round, length);
    group_sync();

    bool has_run = item_id() < shared->listed_runs;
    uint run = 0, crossing = 0;
    RunMerge merge = {0};
    if (has_run) {
        run = merging->listed[item_id()];
        merge = merge_near(shared, run, round);
        merging->crossings[run] = crossing = merge_crossing(shared->words, merge, run * LOCAL_SORT_PER_ITEM);
    }
    group_sync();

    uint start = run * LOCAL_SORT_PER_ITEM;
    Word held[LOCAL_SORT_PER_ITEM];
    if (item_id() == 0)
        shared->listed_runs = 0;
    if (has_run) {
        uint next_crossing =
            start + LOCAL_SORT_PER_ITEM < merge.end ? merging->crossings[run + 1] : merge.middle;
        int from_first = next_crossing - crossing;
        local const Word *falling = shared->words + next_crossing - 1;
        local const Word *rising = shared->words + (start + merge.middle - next_crossing);
#pragma unroll
        for (int i = 0; i < LOCAL_SORT_PER_ITEM; i++)
            held[i] = i < from_first ? falling[-i] : rising[i];
        sort_bitonic_run(held, LOCAL_SORT_PER_ITEM);
    }
    group_sync();
    if (has_run) {
#pragma unroll
        for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++)
            (shared->words + start)[i] = held[i];
    }
    group_sync();
}

// Step 4. Each round doubles the width. Once a block is twice as long as any crowded bin, no run is near two
// boundaries between blocks, and one last round mends them all. `own` is the bin at the work-item's boundary.
INLINE void merge_crowded_bins(local LocalSort *shared, BinExtent own, uint length) {
    const uint run = LOCAL_SORT_PER_ITEM;
    uint longest = shared->longest_crowded;
    if (MAY_SKIP_BARRIERS && longest == 0)
        return;
    shared->phase.merging.bins[item_id()] = (ushort2)(own.start / run * run, divide_up(own.end, run) * run);
    group_sync();
    MergeRound round = {1, false};
    KEEP_ROLLED
    do {
        round.is_last = round.width * run >= 2 * longest;
        merge_round(shared, round, length);
        round.width *= 2;
    } while (!round.is_last && round.width * run < length);
}

// Steps 2 to 4, which leave the words sorted in shared->words. If the bins have equal width, a word tells its
// own bin, which saves a search.
INLINE void sort_dealt_words(local LocalSort *shared, uint length, BinScale scale, bool bins_are_even) {
    if (MAY_SKIP_BARRIERS && scale.exact)
        return;
    length = scale.exact ? 0 : length;
    uint own = item_id() * LOCAL_SORT_PER_ITEM;
    BinExtent bin = {0, 0};
    if (own < length) {
        sort_local_run(shared->words + own, LOCAL_SORT_PER_ITEM);
        bin = bins_are_even ? bin_extent(shared->phase.bins, even_bin(shared->words[own], scale))
                            : bin_at(shared->phase.bins, own);
    }
    group_sync();
    if (descends_at(shared, own, length))
        mend_boundary(shared, bin, own);
    group_sync();
    merge_crowded_bins(shared, bin, length);
}

// Sorts `length` words, none of which is outside the interval from `least` to `greatest`, and leaves them in
// shared->words. Until the call, the work-group may use that memory for something else.
INLINE void sort_locally(local LocalSort *shared, Word *held, uint length, Word least, Word greatest) {
    group_sync();
    clear_bins(shared);
    group_sync();
    BinScale scale = bin_scale(least, greatest);
    HeldNumbers bins = even_bins(held, scale);
    deal_into_bins(shared, held, &bins, length, false);
    sort_dealt_words(shared, length, scale, true);
}
