// Samples keys before they are sorted, and finishes the sort of keys that are already in order or in reverse.
//
// Needs: SURVEY_GROUP_SIZE

#include "common/scan.cl"
#include "common/tile.cl"
#include "sorting/key.cl"

#define SURVEY_PER_ITEM 8

// The keys are cut into one chunk of `chunk_length` keys, at least two, for each work-item. Work-item i picks
// two neighbouring keys of chunk i, and writes their canonical codes to sample[2 * i] and sample[2 * i + 1].
// A hash of i chooses the pair, since a fixed place in each chunk would misjudge periodic input.
kernel void sample_neighbours(global const Key *keys, ulong flip, uint chunk_length, global ulong *sample) {
    uint i = get_global_id(0);
    uint at = i * chunk_length + mul_hi(i * i * 0x9e3779b1u, chunk_length - 1);
    sample[2 * i] = canonical_code_of_key(keys[at], flip);
    sample[2 * i + 1] = canonical_code_of_key(keys[at + 1], flip);
}

// Reports whether pair[1] sorts before pair[0].
INLINE bool pair_descends(global const Key *pair, Key flip) {
    return canonical_code_of_key(pair[1], flip) < canonical_code_of_key(pair[0], flip);
}

// Sets *found to 1 if any two neighbouring keys are out of order. The work-groups take tiles in turn, and a
// work-item checks SURVEY_PER_ITEM pairs of each.
kernel GROUP_OF(SURVEY_GROUP_SIZE) void find_descent(global const Key *keys, uint count, ulong flip,
                                                     global uint *found) {
    local uint scratch[SURVEY_GROUP_SIZE];
    uint descents = 0;
    for (uint tile = get_group_id(0); tile < divide_up(count, SURVEY_GROUP_SIZE * SURVEY_PER_ITEM);
         tile += get_num_groups(0)) {
        uint first = tile * SURVEY_GROUP_SIZE * SURVEY_PER_ITEM + item_id();
        uint pairs = count_held(first, SURVEY_GROUP_SIZE, count - 1, SURVEY_PER_ITEM);
        FOR_HELD(i, pairs, SURVEY_PER_ITEM,
                 descents |= pair_descends(keys + first + i * SURVEY_GROUP_SIZE, flip));
    }
    if (group_sum(scratch, descents, SURVEY_GROUP_SIZE).total > 0 && item_id() == 0)
        atomic_or(found, 1);
}

// Reverses the keys in place. The work-items take the keys of the first half in turn, and swap each with the
// key that is as far from the end.
kernel void reverse_keys(global Key *keys, uint count) {
    for (uint i = get_global_id(0); i < count / 2; i += get_global_size(0)) {
        Key front = keys[i], back = keys[count - 1 - i];
        keys[i] = back;
        keys[count - 1 - i] = front;
    }
}
