// Sorts a leaf of the sample sort whose keys may be clumped, so that bins of equal width would be crowded.
//
// The leaf's own part of the sorted sample shows where the clumps are. GUIDES of its keys, called guides, cut
// the leaf into intervals that have about equally many keys. Each interval gets the same number of bins: one
// for the words that equal its guide, and the others of equal width. Searching among the guides takes time,
// so they are used only if at least GUIDED_FROM of them would share an even bin with the next. If that is
// over GUIDES, they never are.
//
// GUIDES is a power of two from 2 to LOCAL_SORT_GROUP_SIZE, and at most half the bins. Guides and words are
// compared as the fractions of local_sort.cl.
//
// Needs: GUIDES, GUIDED_FROM

#include "sorting/local_sort.cl"
#include "sorting/search_tree.cl"

#define MAY_USE_GUIDES (GUIDED_FROM <= GUIDES)
#define BINS_PER_GUIDE (LOCAL_SORT_BINS / GUIDES)

// The interval from a guide up to the next. Work-item g holds that of guide g.
typedef struct {
    uint start, end;
} GuideInterval;

typedef struct {
    uint clumped; // how many guides share a bin with the next
    uint equal;   // how many equal the next
} GuideCounts;

// The guides use the local memory of the words, which are still in registers. They must not need more of it.
typedef union {
    LocalSort sort;
    struct {
        // Each interval's start, and the factor that turns a distance from it into a bin.
        uint2 scales[GUIDES];
        uint tree[GUIDES];                                // see search_tree.cl
        GuideCounts counts[LOCAL_SORT_GROUP_SIZE / WARP]; // of each warp's guides
    } guides;
} GuidedSort;

// Writes the guides to local memory. Equal guides are a sign of equal keys, which need no sorting. So they
// count as clumped only if equal keys get different words, as with stable_words.cl.
INLINE void lay_out_guides(local GuidedSort *shared, GuideInterval own, BinScale scale, bool words_differ) {
    uint guide = item_id();
    bool shares_bin = mul_hi(own.start, scale.factor) == mul_hi(own.end, scale.factor);
    bool clumped = guide < GUIDES && shares_bin && (words_differ || own.start != own.end);
    uint clumped_lanes = warp_ballot(shared->sort.scratch, clumped);
    uint equal_lanes = warp_ballot(shared->sort.scratch, guide < GUIDES && own.start == own.end);
    if (lane_id() == 0) {
        shared->guides.counts[warp_id()].clumped = popcount(clumped_lanes);
        shared->guides.counts[warp_id()].equal = popcount(equal_lanes);
    }
    if (guide < GUIDES) {
        const uint even = BINS_PER_GUIDE - 1;
        uint width = max(add_sat(own.end - own.start, 1u), even);
        shared->guides.scales[guide] = (uint2)(own.start, UINT_MAX / width * even);
        shared->guides.tree[tree_place(guide, GUIDES)] = own.start;
    }
}

// Adds up the warps' counts.
INLINE GuideCounts count_guides(local GuidedSort *shared) {
    GuideCounts total = {0, 0};
    UNROLL for (uint warp = 0; warp * WARP < GUIDES; warp++) {
        total.clumped += shared->guides.counts[warp].clumped;
        total.equal += shared->guides.counts[warp].equal;
    }
    return total;
}

// Returns the bins that the guides give the work-item's words.
INLINE HeldNumbers guided_bins(local GuidedSort *shared, const Word *held, BinScale scale) {
    const uint size = sizeof(uint);
    local const uchar *tree = (local const uchar *)shared->guides.tree;
    uint top = shared->guides.tree[1];
    HeldNumbers bins = {0};
    UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) {
        uint fraction = fraction_of_word(held[i], scale), at = fraction >= top ? 3 * size : 2 * size;
        UNROLL for (uint width = 2; width < GUIDES; width *= 2) {
            at = descend_tree(at, fraction >= *(local const uint *)(tree + at), size);
        }
        uint guide = at / size - GUIDES;
        uint2 interval = shared->guides.scales[guide];
        uint distance = fraction - interval.x;
        keep_bin(&bins, i, guide * BINS_PER_GUIDE + min(distance, 1u) + mul_hi(distance, interval.y));
    }
    return bins;
}

// Like sort_locally, for the words of a scale. The first interval must start at 0, and the last end at
// the fraction of the greatest word. Without `has_guides`, the intervals are ignored.
//
// With stable words, the warps may deal in turns. Equal keys then arrive in order, which saves merging. That
// pays only if a key is common enough to give equal guides. The result is the same either way.
INLINE void sort_with_guides(local GuidedSort *shared, Word *held, uint length, BinScale scale,
                             GuideInterval own, bool has_guides, bool stable) {
    group_sync();
    clear_bins(&shared->sort);
    if (MAY_USE_GUIDES)
        lay_out_guides(shared, own, scale, stable);
    group_sync();
    bool guided = MAY_USE_GUIDES && has_guides && !scale.exact && count_guides(shared).clumped >= GUIDED_FROM;
    bool in_turns = stable && guided && count_guides(shared).equal > 0;
    HeldNumbers bins = {0};
    if (warp_has_words(length)) {
        if (guided)
            bins = guided_bins(shared, held, scale);
        else
            bins = even_bins(held, scale);
    }
    deal_into_bins(&shared->sort, held, &bins, length, in_turns);
    sort_dealt_words(&shared->sort, length, scale, !guided);
}
