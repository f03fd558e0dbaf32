// The digits of the stable radix sort, and the kernels that count them ahead of onesweep.cl.

#define DIGITS 256
#define PASSES ((uint)sizeof(Key))
#define TILE (GROUP * PER_ITEM)

INLINE uint digit_of(Key code, Key flip, uint pass) {
    Key rank = rank_of(code, flip);
    return PASSES <= 4 ? byte_of(rank, pass) : (uchar)(rank >> 8 * pass);
}

// Neighbouring lanes count in different copies of a counter, so that they seldom collide.
#define COPIES (COUNTER_TABLES / PASSES)

INLINE void count_key(local uint *counters, Key key, Key flip) {
#pragma unroll
    for (uint pass = 0; pass < PASSES; pass++) {
        uint counter = pass * DIGITS + digit_of(encode(key, flip), flip, pass);
        atomic_inc(&counters[counter * COPIES + item_id() % COPIES]);
    }
}

// Adds to totals[pass][digit] the keys that have that digit in that pass. The groups take tiles in turn.
kernel void count_digits(global const Key *keys, uint count, ulong flip, global uint *totals) {
    local uint counters[PASSES * DIGITS * COPIES];
    for (uint i = item_id(); i < PASSES * DIGITS * COPIES; i += GROUP)
        counters[i] = 0;
    group_sync();

    uint tiles = divide_up(count, GROUP * COUNTED_PER_ITEM);
    for (uint tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
        uint first = tile * GROUP * COUNTED_PER_ITEM + item_id();
        uint held = count_held(first, GROUP, count, COUNTED_PER_ITEM);
        Key loaded[COUNTED_PER_ITEM];
        FOR_HELD(i, held, COUNTED_PER_ITEM, loaded[i] = (keys + first)[i * GROUP]);
        FOR_HELD(i, held, COUNTED_PER_ITEM, count_key(counters, loaded[i], flip));
    }
    group_sync();

    for (uint counter = item_id(); counter < PASSES * DIGITS; counter += GROUP) {
        uint total = 0;
        for (uint copy = 0; copy < COPIES; copy++)
            total += counters[counter * COPIES + (copy + item_id()) % COPIES];
        if (total > 0)
            atomic_add(&totals[counter], total);
    }
}

#ifndef LOOK_BACK

// A group writes to counts[digit][tile] how often each digit of one pass occurs in its tile.
kernel void count_tile_digits(global const Key *keys, uint count, ulong flip, uint pass,
                              global uint *counts) {
    local uint counters[DIGITS];
    if (item_id() < DIGITS)
        counters[item_id()] = 0;
    group_sync();

    uint tile = get_group_id(0), end = min(count, (tile + 1) * TILE);
    for (uint i = tile * TILE + item_id(); i < end; i += GROUP)
        atomic_inc(&counters[digit_of(encode(keys[i], flip), flip, pass)]);
    group_sync();

    if (item_id() < DIGITS)
        counts[item_id() * get_num_groups(0) + tile] = counters[item_id()];
}

#endif
