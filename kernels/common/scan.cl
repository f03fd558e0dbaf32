// Prefix sums over a warp and over a group. They follow the rules of warp.cl.

#include "common/warp.cl"

// The sum of the values of this lane and those before it.
INLINE uint warp_inclusive_sum(local uint *scratch, uint value) {
#pragma unroll
    for (uint distance = 1; distance < WARP; distance *= 2) {
        uint before = warp_shuffle(scratch, value, lane_id() - distance);
        value += lane_id() >= distance ? before : 0;
    }
    return value;
}

typedef struct {
    uint before; // over the items before this one
    uint total;  // over the whole group
} GroupSum;

// `items` is the size of the group, as a constant.
INLINE GroupSum group_sum(local uint *scratch, uint value, uint items) {
    uint inclusive = warp_inclusive_sum(scratch, value);
    if (lane_id() == WARP - 1)
        scratch[warp_id()] = inclusive;
    group_sync();

    GroupSum sum = {inclusive - value, 0};
    for (uint warp = 0; warp < items / WARP; warp++) {
        sum.before += warp < warp_id() ? scratch[warp] : 0;
        sum.total += scratch[warp];
    }
    group_sync();
    return sum;
}
