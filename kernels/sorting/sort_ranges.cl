// Sorts ranges of up to LOCAL_SORT_CAPACITY keys in place, one for each work-group. Nothing need be known
// about the keys beforehand.
//
// Keys of 8 bytes that have values may be too far apart for the words of stable_words.cl. They are first
// sorted by their high bits alone, which nearly always suffices. If it does not, two more launches sort them
// by their low bits and then by their high bits again.

#include "sorting/permute.cl"
#include "sorting/pieces.cl"
#include "sorting/value.cl"

enum { FIRST_RANGE_PASS, LOW_BITS_PASS, HIGH_BITS_PASS };

// How many work-items gather the others' extremes in load_range.
#define RANGE_GATHERERS 8

typedef struct {
    Word least, greatest;
} WordExtremes;

// A work-group's local memory.
typedef struct {
    union {
        WordExtremes extremes[LOCAL_SORT_GROUP_SIZE];
        LocalSort sort;
        Key keys[LOCAL_SORT_CAPACITY];
        Value values[LOCAL_SORT_CAPACITY];
    } phase;
    uint unsorted; // not 0 if the high bits were not enough
} RangeLocal;

// Returns the extremes of all[first], all[first + step] and so on, up to `end`.
INLINE WordExtremes combine_extremes(local const WordExtremes *all, uint first, uint step, uint end) {
    Word least = GREATEST_WORD, greatest = 0;
    for (uint i = first; i < end; i += step) {
        least = min(least, all[i].least);
        greatest = max(greatest, all[i].greatest);
    }
    return (WordExtremes){least, greatest};
}

// Loads the work-item's canonical codes, and returns the extremes of the whole range.
INLINE WordExtremes load_range(local WordExtremes *all, Word *held, global const Key *keys, uint length,
                               Key flip) {
    WordExtremes own = {GREATEST_WORD, 0};
    UNROLL for (uint i = 0; i < LOCAL_SORT_PER_ITEM; i++) held[i] = 0;
    FOR_SORTED(i, length, held[i] = HELD(keys, i));
    FOR_SORTED(i, length, {
        held[i] = canonical_code_of_key(held[i], flip);
        own.least = min(own.least, held[i]);
        own.greatest = max(own.greatest, held[i]);
    });
    all[item_id()] = own;
    group_sync();
    if (item_id() < RANGE_GATHERERS)
        all[item_id()] = combine_extremes(all, item_id(), RANGE_GATHERERS, LOCAL_SORT_GROUP_SIZE);
    group_sync();
    return combine_extremes(all, 0, 1, RANGE_GATHERERS);
}

#ifdef VALUE_WORD

// Sets shared->unsorted if two neighbours among the sorted words tie, and their keys are in the wrong order.
INLINE void check_ties(local RangeLocal *shared, global const Key *keys, uint length, Key flip) {
    for (uint at = item_id() + 1; at < length; at += LOCAL_SORT_GROUP_SIZE) {
        Word left = shared->phase.sort.words[at - 1], right = shared->phase.sort.words[at];
        if ((left ^ right) <= STABLE_POSITION_MASK &&
            canonical_code_of_key(keys[left & STABLE_POSITION_MASK], flip) >
                canonical_code_of_key(keys[right & STABLE_POSITION_MASK], flip))
            atomic_or(&shared->unsorted, 1);
    }
}

// Makes one pass, and reports whether the range is then sorted.
INLINE bool sort_range(local RangeLocal *shared, global Key *keys, global Value *values, uint length,
                       Key flip, uint pass) {
    if (item_id() == 0)
        shared->unsorted = pass == LOW_BITS_PASS;
    Word held[LOCAL_SORT_PER_ITEM];
    WordExtremes range = load_range(shared->phase.extremes, held, keys, length, flip);
    Word widest = range.greatest - range.least;
    uint low_bits = KEY_BITS < 64 ? 0 : sub_sat((uint)STABLE_POSITION_BITS, (uint)clz(widest));
    uint shift = pass == LOW_BITS_PASS ? 0 : low_bits;
    Word mask = KEY_BITS == 64 && pass == LOW_BITS_PASS ? (1 << low_bits) - 1 : GREATEST_WORD;
    FOR_SORTED(i, length, held[i] = stable_word((held[i] - range.least) >> shift & mask, held_at(i)));
    sort_locally(&shared->phase.sort, held, length, 0,
                 stable_word(min(widest >> shift, mask), STABLE_POSITION_MASK));
    check_ties(shared, keys, low_bits > 0 && pass == FIRST_RANGE_PASS ? length : 0, flip);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    HeldNumbers positions = {0};
    FOR_SORTED(i, length, keep_position(&positions, i, HELD(shared->phase.sort.words, i)));
    PERMUTE_SORTED(Key, keys, shared->phase.keys, &positions, length);
    PERMUTE_SORTED(Value, values, shared->phase.values, &positions, length);
    return !shared->unsorted;
}

#else

INLINE bool sort_range(local RangeLocal *shared, global Key *keys, global Value *values, uint length,
                       Key flip, uint pass) {
    Word held[LOCAL_SORT_PER_ITEM];
    WordExtremes range = load_range(shared->phase.extremes, held, keys, length, flip);
    sort_locally(&shared->phase.sort, held, length, range.least, range.greatest);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    FOR_SORTED(i, length, HELD(keys, i) = decode_key(HELD(shared->phase.sort.words, i), flip));
    return true;
}

#endif

// Work-group r makes one pass over ranges[first + r]. Once a range is sorted, its length in the list is 0.
kernel void sort_ranges(global Key *keys, global Value *values, ulong flip, global KeyRange *ranges,
                        uint first, uint pass) {
    local RangeLocal shared;
    KeyRange range = ranges[first + get_group_id(0)];
    if (MAY_SKIP_BARRIERS && range.length == 0)
        return;
    bool sorted = sort_range(&shared, keys + range.start, values + range.start, range.length, flip, pass);
    if (sorted && item_id() == 0)
        ranges[first + get_group_id(0)].length = 0;
}
