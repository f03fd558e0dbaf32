// The first step of the MSD radix sort: counting the keys of each bucket. A key's bucket is `bits` bits of
// its code, from bit `shift` up. `bits` is at most 2 * MSD_DIGIT_BITS.
//
// Needs: MSD_DIGIT_BITS, MSD_COUNT_GROUP_SIZE, MSD_COUNT_PER_ITEM

#include "sorting/msd.cl"

// Local memory has room for only 4 bits a bucket when there are the most buckets, so counters are packed into
// words. With fewer buckets they are wider, up to 16 bits.
#define MSD_COUNTER_WORDS (1 << (2 * MSD_DIGIT_BITS - 3))

typedef struct {
    uint shift, mask; // select a code's bucket
    uint width;       // of a packed counter, in bits
} BucketLayout;

INLINE uint bucket_of(Key code, BucketLayout layout) {
    return (uint)(code >> layout.shift) & layout.mask;
}

// Adds one to a bucket's packed counter. Returns the word as it was, shifted so that the counter is lowest.
INLINE uint increment_packed(local uint *words, uint bucket, uint width) {
    uint bit = bucket * width;
    return atomic_add(&words[bit / 32], 1u << bit % 32) >> bit % 32;
}

// Corrects the global counts if an increment overflowed its packed counter. `word` is what increment_packed
// returned. The counter has wrapped to zero, so its bucket is owed the lost count. The carry has gone into
// the next counter of the same word, so that bucket's count is lowered by one. The carry may have overflowed
// that counter too, and so on.
INLINE void correct_overflows(global uint *counts, uint bucket, uint word, uint width) {
    uint full = (1 << width) - 1;
    for (; (word & full) == full; word >>= width) {
        atomic_add(&counts[bucket], full + 1);
        bucket++;
        if (bucket * width % 32 != 0)
            atomic_dec(&counts[bucket]);
    }
}

// Adds to counts[bucket] the number of keys in that bucket. It reports a failure unless all codes are the
// same above the bucket's bits. The work-groups take tiles in turn, and a work-item loads MSD_COUNT_PER_ITEM
// keys of each.
kernel void count_buckets(global const Key *restrict keys, uint count, ulong flip, uint shift, uint bits,
                          global uint *counts, global MsdFailure *failure) {
    local uint words[MSD_COUNTER_WORDS];
    for (uint i = item_id(); i < MSD_COUNTER_WORDS; i += MSD_COUNT_GROUP_SIZE)
        words[i] = 0;
    group_sync();

    BucketLayout layout = {shift, (1 << bits) - 1, min(32u * MSD_COUNTER_WORDS >> bits, 16u)};
    Key first_code = encode_key(keys[0], flip), differing_bits = 0;
    uint tiles = divide_up(count, MSD_COUNT_GROUP_SIZE * MSD_COUNT_PER_ITEM);
    for (uint tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
        uint first = tile * MSD_COUNT_GROUP_SIZE * MSD_COUNT_PER_ITEM + item_id();
        uint held_count = count_held(first, MSD_COUNT_GROUP_SIZE, count, MSD_COUNT_PER_ITEM);
        uint old_words[MSD_COUNT_PER_ITEM];
        Key codes[MSD_COUNT_PER_ITEM];
        FOR_HELD(i, held_count, MSD_COUNT_PER_ITEM,
                 codes[i] = encode_key((keys + first)[i * MSD_COUNT_GROUP_SIZE], flip));
        FOR_HELD(i, held_count, MSD_COUNT_PER_ITEM, {
            differing_bits |= codes[i] ^ first_code;
            old_words[i] = increment_packed(words, bucket_of(codes[i], layout), layout.width);
        });
        FOR_HELD(i, held_count, MSD_COUNT_PER_ITEM,
                 correct_overflows(counts, bucket_of(codes[i], layout), old_words[i], layout.width));
    }
    if (differing_bits >> shift > layout.mask)
        atomic_or(&failure->uneven, 1);
    group_sync();

    for (uint bucket = item_id(); bucket <= layout.mask; bucket += MSD_COUNT_GROUP_SIZE) {
        uint bit = bucket * layout.width;
        atomic_add(&counts[bucket], words[bit / 32] >> bit % 32 & ((1 << layout.width) - 1));
    }
}

// Work-item b reports a failure if bucket b has more than `capacity` keys.
kernel void check_buckets(global const uint *counts, uint buckets, uint capacity,
                          global MsdFailure *failure) {
    if (get_global_id(0) < buckets && counts[get_global_id(0)] > capacity)
        atomic_or(&failure->uneven, 1);
}
