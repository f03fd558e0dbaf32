// An exclusive prefix sum over a buffer of `count` words, in two launches, so that no work-group waits for
// another. Work-group g owns the chunk of `chunk_length` words from g * chunk_length on. There are at most as
// many work-groups as one of them has work-items.
//
// Needs: DEVICE_SCAN_GROUP_SIZE, DEVICE_SCAN_PER_ITEM

#include "common/scan.cl"

// Work-group g writes the sum of its chunk to sums[g].
kernel GROUP_OF(DEVICE_SCAN_GROUP_SIZE) void sum_word_chunks(global const uint *words, uint count,
                                                             uint chunk_length, global uint *sums) {
    local uint scratch[DEVICE_SCAN_GROUP_SIZE];
    uint first = get_group_id(0) * chunk_length, length = min(chunk_length, count - first), sum = 0;
    for (uint i = item_id(); i < length; i += DEVICE_SCAN_GROUP_SIZE)
        sum += words[first + i];
    sum = group_sum(scratch, sum, DEVICE_SCAN_GROUP_SIZE).total;
    if (item_id() == 0)
        sums[get_group_id(0)] = sum;
}

// A work-group replaces each word of its chunk with the sum of all the buffer's words before it. It starts
// from the sums of the earlier chunks. In each step, a work-item owns DEVICE_SCAN_PER_ITEM consecutive words.
kernel GROUP_OF(DEVICE_SCAN_GROUP_SIZE) void scan_word_chunks(global uint *words, uint count,
                                                              uint chunk_length, global const uint *sums) {
    local uint scratch[DEVICE_SCAN_GROUP_SIZE];
    uint first = get_group_id(0) * chunk_length, length = min(chunk_length, count - first);
    uint earlier_sum = item_id() < get_group_id(0) ? sums[item_id()] : 0;
    uint carry = group_sum(scratch, earlier_sum, DEVICE_SCAN_GROUP_SIZE).total;

    for (uint done = 0; done < chunk_length; done += DEVICE_SCAN_GROUP_SIZE * DEVICE_SCAN_PER_ITEM) {
        uint at = done + item_id() * DEVICE_SCAN_PER_ITEM, held[DEVICE_SCAN_PER_ITEM], sum = 0;
        for (uint i = 0; i < DEVICE_SCAN_PER_ITEM; i++) {
            held[i] = at + i < length ? words[first + at + i] : 0;
            sum += held[i];
        }
        GroupSum scanned = group_sum(scratch, sum, DEVICE_SCAN_GROUP_SIZE);
        sum = carry + scanned.before;
        for (uint i = 0; i < DEVICE_SCAN_PER_ITEM; i++) {
            if (at + i < length)
                words[first + at + i] = sum;
            sum += held[i];
        }
        carry += scanned.total;
    }
}
