// One pass of the stable radix sort, after Adinets and Merrill's Onesweep.
//
// A group owns a tile, a warp a stretch of it, and a lane every 32nd key of that. The keys stay in registers
// while they are ranked, and leave through local memory, so that neighbouring items write to neighbouring
// addresses. A large tile makes those runs long, so it may be larger than local memory, and leave in ROUNDS
// parts.
//
// The last tile is filled up with LAST_CODE. The sort is stable, so the filling stays behind every real key.

#define WARPS (GROUP / WARP)
#define STAGE (TILE / ROUNDS)

#ifdef VALUE_WORD
typedef struct {
    VALUE_WORD words[VALUE_WORDS];
} Value;
#define WITH_VALUES(statement) statement
#else
typedef uchar Value;
#define WITH_VALUES(statement)
#endif

typedef struct {
    union {
        uint counts[WARPS][DIGITS]; // then each warp's next slot in the sorted tile
        struct {
            Key codes[STAGE];
            WITH_VALUES(Value values[STAGE];)
        } stage;
    } phase;
    uint slot_to_place[DIGITS]; // added to a slot in the sorted tile, it gives the place in the output
    uint scratch[GROUP];
    uint mailbox;
} Shared;

typedef struct {
    Key codes[PER_ITEM];
    WITH_VALUES(Value values[PER_ITEM];)
    uint slots[(PER_ITEM + 1) / 2]; // in the sorted tile, two to a register
} Held;

// Item d turns the warps' counts of digit d into their first slots. It returns the digit's slot and count.
INLINE uint2 scan_counts(local Shared *shared, global uint *ledger, uint turn, uint tile) {
    uint digit = item_id(), count = 0;
    if (digit < DIGITS) {
        for (uint warp = 0; warp < WARPS; warp++)
            count += shared->phase.counts[warp][digit];
        announce_count(ledger, turn, tile, count);
    }
    uint first = group_sum(shared->scratch, count, GROUP).before;
    if (digit < DIGITS) {
        for (uint warp = 0, slot = first; warp < WARPS; warp++) {
            uint of_warp = shared->phase.counts[warp][digit];
            shared->phase.counts[warp][digit] = slot;
            slot += of_warp;
        }
    }
    return (uint2)(first, count);
}

// Lanes with the same digit take that digit's next slots in the order of the lanes.
INLINE void take_slots(local Shared *shared, Held *held, Key flip, uint pass) {
    local uint *next = shared->phase.counts[warp_id()];
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++) {
        uint digit = digit_of(held->codes[i], flip, pass);
        uint peers = warp_match_byte(shared->scratch, digit);
        uint slot = next[digit] + popcount(peers & lanes_below());
        warp_sync();
        if ((peers & lanes_above()) == 0)
            next[digit] = slot + 1;
        warp_sync();
        held->slots[i / 2] = i % 2 == 0 ? slot : held->slots[i / 2] | slot << 16;
    }
}

INLINE void fill_stage(local Shared *shared, const Held *held, uint first_slot) {
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++) {
        uint at = (ushort)(held->slots[i / 2] >> i % 2 * 16) - first_slot;
        if (ROUNDS == 1 || at < STAGE) {
            shared->phase.stage.codes[at] = held->codes[i];
            WITH_VALUES(shared->phase.stage.values[at] = held->values[i]);
        }
    }
}

INLINE void write_staged(local Shared *shared, uint first_slot, uint at, Key flip, uint pass,
                         global Key *keys, global Value *values) {
    Key code = shared->phase.stage.codes[at];
    uint place = shared->slot_to_place[digit_of(code, flip, pass)] + first_slot + at;
    keys[place] = decode(code, flip);
    WITH_VALUES(values[place] = shared->phase.stage.values[at]);
}

// Moves keys and values from in to out, in the order of digit `pass`. `turn` counts the passes that ran
// before.
kernel void sweep(global const Key *restrict keys_in, global const Value *restrict values_in,
                  global Key *restrict keys_out, global Value *restrict values_out, uint count, ulong flip,
                  uint pass, uint turn, global uint *ledger) {
    local Shared shared;
    local uint *counts = shared.phase.counts[warp_id()];
    for (uint digit = lane_id(); digit < DIGITS; digit += WARP)
        counts[digit] = 0;
    warp_sync();

    uint tile = take_tile(ledger, pass, &shared.mailbox);
    uint length = min(count - tile * TILE, (uint)TILE);
    uint first = tile * TILE + warp_id() * WARP * PER_ITEM + lane_id();
    uint real = count_held(first, WARP, count, PER_ITEM);
    Held held;
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++)
        held.codes[i] = decode(LAST_CODE, flip);
    FOR_HELD(i, real, PER_ITEM, held.codes[i] = (keys_in + first)[i * WARP]);
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++) {
        held.codes[i] = encode(held.codes[i], flip);
        atomic_inc(&counts[digit_of(held.codes[i], flip, pass)]);
    }
    WITH_VALUES(group_prefetch(values_in + tile * TILE, length * sizeof(Value), GROUP));
    group_sync();

    // Counting comes before ranking so that later tiles learn this one's counts early.
    uint2 run = scan_counts(&shared, ledger, turn, tile);
    group_sync();
    take_slots(&shared, &held, flip, afresh(pass));
    if (TILES_AHEAD > 0 && tile + TILES_AHEAD + 1 < get_num_groups(0))
        group_prefetch(keys_in + (tile + TILES_AHEAD) * TILE, TILE * sizeof(Key), GROUP);
    WITH_VALUES(FOR_HELD(i, real, PER_ITEM, held.values[i] = (values_in + first)[i * WARP]));
    uint place = find_place(ledger, pass, turn, tile, run.y, shared.scratch);
    if (item_id() < DIGITS)
        shared.slot_to_place[item_id()] = place - run.x;

#pragma unroll
    for (uint first_slot = 0; first_slot < TILE; first_slot += STAGE) {
        group_sync();
        fill_stage(&shared, &held, first_slot);
        group_sync();
        uint staged = count_held(first_slot + item_id(), GROUP, length, STAGE / GROUP);
        FOR_HELD(i, staged, STAGE / GROUP,
                 write_staged(&shared, first_slot, i * GROUP + item_id(), flip, pass, keys_out, values_out));
    }
}
