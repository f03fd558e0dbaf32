// Under a driver that is not trusted, each sort is checked. This file checks that it lost nothing: the hashes
// of the elements must have the same sum before the sort and after it. An element's hash covers its key, its
// value and its segment, so a value that has left its key changes the sum too.

#include "common/scan.cl"
#include "sorting/segments.cl"

#define CHECK_GROUP_SIZE 256

// The finalizer of SplitMix64, in which each bit of the input changes about half of the output.
INLINE ulong scramble(ulong x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9UL;
    x = (x ^ x >> 27) * 0x94D049BB133111EBUL;
    return x ^ x >> 31;
}

// Takes element i of an array into a hash. An element has `size` bytes.
INLINE ulong hash_element(ulong hash, global const uchar *elements, ulong i, uint size) {
    if (size % 4 == 0) {
        for (uint word = 0; word < size / 4; word++)
            hash = scramble(hash ^ ((global const uint *)elements)[i * (size / 4) + word]);
    } else {
        for (uint byte = 0; byte < size; byte++)
            hash = scramble(hash ^ elements[i * size + byte]);
    }
    return hash;
}

// The work-items of the whole launch take the `count` elements in turn, and add the two halves of their
// hashes to sums[first] and the word after it. If `numbered` is set, an element's position stands for its
// value.
kernel GROUP_OF(CHECK_GROUP_SIZE) void sum_hashes(SEGMENT_PARAMETERS, ulong count, global const uchar *keys,
                                                  uint key_size, global const uchar *values, uint value_size,
                                                  uint numbered, ulong seed, global uint *sums, uint first) {
    local uint scratch[CHECK_GROUP_SIZE];
    Segments segments = GIVEN_SEGMENTS;
    uint low = 0, high = 0;
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        ulong hash = hash_element(scramble(seed ^ home_of(segments, i)), keys, i, key_size);
        hash = numbered ? scramble(hash ^ i) : hash_element(hash, values, i, value_size);
        low += hash;
        high += hash >> 32;
    }
    low = group_sum(scratch, low, CHECK_GROUP_SIZE).total;
    high = group_sum(scratch, high, CHECK_GROUP_SIZE).total;
    if (item_id() == 0) {
        atomic_add(&sums[first], low);
        atomic_add(&sums[first + 1], high);
    }
    end_in_step();
}
