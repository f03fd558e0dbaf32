// An exclusive prefix sum over a buffer, in which no group waits for another. Group g owns `share` words from
// g * share on, and there are at most GROUP groups.
//
// Needs: GROUP

#include "common/scan.cl"

#define PER_ITEM 4

// Writes the sum of each group's words.
kernel GROUP_OF(GROUP) void sum_shares(global const uint *words, uint count, uint share, global uint *sums) {
    local uint scratch[GROUP];
    uint first = get_group_id(0) * share, length = min(share, count - first), sum = 0;
    for (uint i = item_id(); i < length; i += GROUP)
        sum += words[first + i];
    sum = group_sum(scratch, sum, GROUP).total;
    if (item_id() == 0)
        sums[get_group_id(0)] = sum;
}

// Replaces each word with the sum of all words before it.
kernel GROUP_OF(GROUP) void scan_shares(global uint *words, uint count, uint share, global const uint *sums) {
    local uint scratch[GROUP];
    uint first = get_group_id(0) * share, length = min(share, count - first);
    uint carry = group_sum(scratch, item_id() < get_group_id(0) ? sums[item_id()] : 0, GROUP).total;

    for (uint done = 0; done < share; done += GROUP * PER_ITEM) {
        uint at = done + item_id() * PER_ITEM, held[PER_ITEM], sum = 0;
        for (uint i = 0; i < PER_ITEM; i++) {
            held[i] = at + i < length ? words[first + at + i] : 0;
            sum += held[i];
        }
        GroupSum scanned = group_sum(scratch, sum, GROUP);
        sum = carry + scanned.before;
        for (uint i = 0; i < PER_ITEM; i++) {
            if (at + i < length)
                words[first + at + i] = sum;
            sum += held[i];
        }
        carry += scanned.total;
    }
}
