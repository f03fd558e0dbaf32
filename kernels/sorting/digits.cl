// The digits of the stable radix sort, and the kernels that count them before onesweep.cl moves the keys. A
// digit is one byte of a key's canonical code, and pass p sorts by byte p.
//
// Define SWEEP_LOOK_BACK too for the form of the sort in which work-groups wait for each other.
//
// Needs: SWEEP_GROUP_SIZE, SWEEP_PER_ITEM, DIGIT_COUNT_PER_ITEM, DIGIT_COUNT_TABLES

#include "common/tile.cl"
#include "sorting/key.cl"

#define SWEEP_RADIX 256 // how many values a digit has
#define SWEEP_PASSES ((uint)sizeof(Key))
#define SWEEP_TILE (SWEEP_GROUP_SIZE * SWEEP_PER_ITEM)

INLINE uint sweep_digit(Key code, Key flip, uint pass) {
    Key canonical = canonical_code(code, flip);
    return SWEEP_PASSES <= 4 ? byte_of(canonical, pass) : (uchar)(canonical >> 8 * pass);
}

// count_digits has room for DIGIT_COUNT_TABLES tables of SWEEP_RADIX counters in local memory, so it keeps
// several copies of each pass's table. Neighbouring lanes use different copies, and so seldom collide.
#define DIGIT_COUNT_COPIES (DIGIT_COUNT_TABLES / SWEEP_PASSES)

INLINE void count_digits_of_key(local uint *counters, Key key, Key flip) {
#pragma unroll
    for (uint pass = 0; pass < SWEEP_PASSES; pass++) {
        uint counter = pass * SWEEP_RADIX + sweep_digit(encode_key(key, flip), flip, pass);
        atomic_inc(&counters[counter * DIGIT_COUNT_COPIES + item_id() % DIGIT_COUNT_COPIES]);
    }
}

// Adds to totals[pass][digit] the number of keys that have that digit in that pass. The work-groups take
// tiles in turn and count in local memory. A work-item loads DIGIT_COUNT_PER_ITEM keys of each tile.
kernel void count_digits(global const Key *keys, uint count, ulong flip, global uint *totals) {
    local uint counters[SWEEP_PASSES * SWEEP_RADIX * DIGIT_COUNT_COPIES];
    for (uint i = item_id(); i < SWEEP_PASSES * SWEEP_RADIX * DIGIT_COUNT_COPIES; i += SWEEP_GROUP_SIZE)
        counters[i] = 0;
    group_sync();

    uint tiles = divide_up(count, SWEEP_GROUP_SIZE * DIGIT_COUNT_PER_ITEM);
    for (uint tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
        uint first = tile * SWEEP_GROUP_SIZE * DIGIT_COUNT_PER_ITEM + item_id();
        uint held_count = count_held(first, SWEEP_GROUP_SIZE, count, DIGIT_COUNT_PER_ITEM);
        Key held[DIGIT_COUNT_PER_ITEM];
        FOR_HELD(i, held_count, DIGIT_COUNT_PER_ITEM, held[i] = (keys + first)[i * SWEEP_GROUP_SIZE]);
        FOR_HELD(i, held_count, DIGIT_COUNT_PER_ITEM, count_digits_of_key(counters, held[i], flip));
    }
    group_sync();

    for (uint counter = item_id(); counter < SWEEP_PASSES * SWEEP_RADIX; counter += SWEEP_GROUP_SIZE) {
        uint total = 0;
        for (uint copy = 0; copy < DIGIT_COUNT_COPIES; copy++)
            total += counters[counter * DIGIT_COUNT_COPIES + (copy + item_id()) % DIGIT_COUNT_COPIES];
        if (total > 0)
            atomic_add(&totals[counter], total);
    }
}

#ifndef SWEEP_LOOK_BACK

// Work-group t owns tile t. It writes to counts[digit][t] how many of its keys have that digit in one pass.
kernel void count_tile_digits(global const Key *keys, uint count, ulong flip, uint pass,
                              global uint *counts) {
    local uint counters[SWEEP_RADIX];
    if (item_id() < SWEEP_RADIX)
        counters[item_id()] = 0;
    group_sync();

    uint tile = get_group_id(0), end = min(count, (tile + 1) * SWEEP_TILE);
    for (uint i = tile * SWEEP_TILE + item_id(); i < end; i += SWEEP_GROUP_SIZE)
        atomic_inc(&counters[sweep_digit(encode_key(keys[i], flip), flip, pass)]);
    group_sync();

    if (item_id() < SWEEP_RADIX)
        counts[item_id() * get_num_groups(0) + tile] = counters[item_id()];
}

#endif
