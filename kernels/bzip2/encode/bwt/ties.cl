// Ranking a few keys by counting, and dealing with the ties that are left. A tie is all the entries of one
// range that have the same key, even if that is only one. The kernels for medium and for short ranges both
// end with these steps.

#include "bzip2/encode/bwt/lists.cl"
#include "common/tile.cl"

// A tally is a word that counts up to 2,048 entries and finds out whether they are mixed, mostly with one
// atomic operation for each. Its low bits count them, and the bits above add up their labels. The first entry
// whose label differs from those before it finds that the sum is not the count times its own label.
#define TALLY_COUNT_BITS 12
#define MOST_TALLIED 2048
#define MIXED_TALLY (1u << 31)

INLINE uint tally_count(uint tally) {
    return tally % (1 << TALLY_COUNT_BITS);
}

// Adds an entry to a tally, and returns how many were added before it.
INLINE uint tally_entry(local uint *tally, uint entry) {
    uint own = 1 + (entry_label(entry) << TALLY_COUNT_BITS);
    uint before = atomic_add(tally, own);
    if (before < MIXED_TALLY && before != tally_count(before) * own)
        atomic_or(tally, MIXED_TALLY);
    return tally_count(before);
}

// Returns how many of the keys are less than `key`.
INLINE uint count_less(local const ulong *keys, uint count, ulong key) {
    uint less = 0;
#pragma unroll 4
    for (uint i = 0; i < count; i++)
        less += keys[i] < key;
    return less;
}

typedef struct {
    uint entry;  // moved past the bytes that its tie shares
    uint row;    // the tie's first
    ushort tie;  // the number of the tie's tally, or NO_TIE if the work-item holds no entry here
    ushort rank; // in the tie
} TiedEntry;

#define NO_TIE 0xFFFF

// Finds the tie of the entry whose key is keys[own]. Its range starts at `row` and at keys[first]. `rivals`
// is the size of that range, or 0 if its keys are known to be equal.
INLINE TiedEntry find_tie(Rotations r, local const ulong *keys, uint own, uint entry, uint row, uint first,
                          uint rivals) {
    ulong key = keys[own];
    uint less = count_less(keys + first, rivals, key);
    return (TiedEntry){skip_bytes(r, entry, bytes_shared_at(r, key)), row + less, first + less, 0};
}

// The local memory that settle_ties needs. Both arrays have an element for each key.
typedef struct {
    local uint *tallies;  // all 0 at the start
    local ushort *starts; // of each short tie, among the entries that the work-group lists
    local uint *listed;   // 0 at the start. It counts those entries, and then says where they go in the list.
} TieTables;

INLINE bool is_short_and_mixed(uint tally) {
    return tally >= MIXED_TALLY && tally_count(tally) <= LONGEST_SHORT_RANGE;
}

// Finishes the entries of unmixed ties, and lists short mixed ties for the next round. Longer ones are left
// to the caller. Each work-item passes the same constant `count`.
INLINE void settle_ties(Rotations r, TieTables tables, TiedEntry *held, uint count, global ShortEntry *next) {
    UNROLL for (uint k = 0; k < count; k++) {
        if (held[k].tie != NO_TIE)
            held[k].rank = tally_entry(&tables.tallies[held[k].tie], held[k].entry);
    }
    group_sync();

    UNROLL for (uint k = 0; k < count; k++) {
        if (held[k].tie == NO_TIE)
            continue;
        uint tally = tables.tallies[held[k].tie];
        if (tally < MIXED_TALLY) {
            finish_entry(r, held[k].entry, held[k].row + held[k].rank);
            held[k].tie = NO_TIE;
        } else if (held[k].rank == 0 && is_short_and_mixed(tally)) {
            tables.starts[held[k].tie] = atomic_add(tables.listed, tally_count(tally));
        }
    }
    group_sync();

    if (item_id() == 0 && *tables.listed > 0)
        *tables.listed = atomic_add(&r.state->next_short_entries, *tables.listed);
    group_sync();

    UNROLL for (uint k = 0; k < count; k++) {
        if (held[k].tie == NO_TIE || !is_short_and_mixed(tables.tallies[held[k].tie]))
            continue;
        next[*tables.listed + tables.starts[held[k].tie] + held[k].rank] =
            short_entry(held[k].entry, held[k].row, held[k].rank, tally_count(tables.tallies[held[k].tie]));
        held[k].tie = NO_TIE;
    }
}
