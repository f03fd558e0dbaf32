// Prefix sums over a warp and over a work-group. As in warp.cl, every work-item of the work-group must make
// each call, and `scratch` has a word for each of them.

#include "common/warp.cl"

// Returns the sum of the values of this lane and the lanes before it.
INLINE uint warp_inclusive_sum(local uint *scratch, uint value) {
#pragma unroll
    for (uint distance = 1; distance < WARP; distance *= 2) {
        uint before = warp_shuffle(scratch, value, lane_id() - distance);
        value += lane_id() >= distance ? before : 0;
    }
    return value;
}

typedef struct {
    uint before; // the sum of the values of the work-items before this one
    uint total;  // the sum of the values of the whole work-group
} GroupSum;

// Adds up one value of each work-item. `items` is the size of the work-group, and should be a constant.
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

typedef struct {
    uint before; // the greatest value of the work-items before this one, or 0 if there are none
    uint total;  // the greatest value of the whole work-group
} GroupMax;

// Like group_sum, for the greatest value.
INLINE GroupMax group_max(local uint *scratch, uint value, uint items) {
#pragma unroll
    for (uint distance = 1; distance < WARP; distance *= 2) {
        uint before = warp_shuffle(scratch, value, lane_id() - distance);
        value = max(value, lane_id() >= distance ? before : 0);
    }
    uint before = warp_shuffle(scratch, value, lane_id() - 1);
    if (lane_id() == WARP - 1)
        scratch[warp_id()] = value;
    group_sync();

    GroupMax greatest = {lane_id() > 0 ? before : 0, 0};
    for (uint warp = 0; warp < items / WARP; warp++) {
        greatest.before = max(greatest.before, warp < warp_id() ? scratch[warp] : 0);
        greatest.total = max(greatest.total, scratch[warp]);
    }
    group_sync();
    return greatest;
}

// The fewest words of `scratch` that will do, for kernels that are short of local memory. Warp instructions
// need none, which leaves only group_sum's word for each warp.
#ifdef NVIDIA_PTX
#define SCRATCH_WORDS(items) ((items) / WARP)
#else
#define SCRATCH_WORDS(items) (items)
#endif
