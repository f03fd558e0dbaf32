// Breaks the short ties of ties.cl, as far as one column can. A work-group makes rounds of its own in local
// memory, in which each row counts the keys of its tie that go before its own.
//
// Needs: SHORT_TIE_GROUP_SIZE, MOST_TIE_ROUNDS

#include "sorting/ties_keys.cl"
#include "sorting/ties_lists.cl"

// A work-group's local memory. It has a slot for each place of its ties.
typedef struct {
    ulong keys[SHORT_TIE_GROUP_SIZE];
    uint rows[SHORT_TIE_GROUP_SIZE];
    uint rounds; // how many are known to be needed
    TieCounts counted[TIE_LISTS];
} ShortTieLocal;

// Where a work-item's row is among the slots, and where its tie is.
typedef struct {
    uint slot, start, end;
} TieSlots;

// Moves a row to its slot by the keys of this round, and narrows its tie to the rows that have the same key.
INLINE void narrow_tie(local const ulong *keys, TieSlots *own) {
    ulong key = keys[own->slot];
    uint less = 0, equal_before = 0, equal = 0;
    UNROLL_BY_4 for (uint other = own->start; other < own->end; other++) {
        less += keys[other] < key;
        equal += keys[other] == key;
        equal_before += (keys[other] == key) & (other < own->slot);
    }
    own->start += less;
    own->slot = own->start + equal_before;
    own->end = own->start + equal;
}

// Work-group g owns the ties that start among the `stride` rows of the list from g * stride on, and a
// work-item owns one of their rows. The work-items beyond `stride` are enough for the rest of the last tie.
kernel GROUP_OF(SHORT_TIE_GROUP_SIZE) void break_short_ties(TIE_LIST_PARAMETERS, uint stride,
                                                            global uint *order, global const ulong *column,
                                                            global const ulong *text, KeyLayout layout,
                                                            TieOutput output, global NewTies *added) {
    local ShortTieLocal shared;
    uint first = get_group_id(0) * stride, number = tie_of_row(starts, list.count, first + item_id());
    Tie tie = ties[list.first + number];
    TieSlots own = {item_id(), starts[number] - first, starts[number] - first + tie.length};
    bool has_row = own.start < stride && own.slot < own.end, goes_on = has_row;
    uint place_of_first_slot = tie.place - own.start, depth = tie.depth;
    uint row = has_row ? order[place_of_first_slot + own.slot] : 0;
    shared.rows[own.slot] = row;
    if (item_id() == 0)
        shared.rounds = 1;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    uint round = 0;
    do {
        if (goes_on) {
            uint pivot = shared.rows[(own.start + own.end) / 2];
            shared.keys[own.slot] = key_of_row(column, text, layout, row, pivot, depth);
        }
        group_sync();
        if (goes_on) {
            ulong key = shared.keys[own.slot];
            narrow_tie(shared.keys, &own);
            shared.rows[own.slot] = row;
            depth += bytes_read(key, layout);
            goes_on = own.end - own.start > 1 && column_goes_on(key, layout);
        }
        if (goes_on && own.slot == own.start)
            atomic_max(&shared.rounds, round + 2);
        group_sync();
    } while (++round < min(shared.rounds, (uint)MOST_TIE_ROUNDS));

    if (has_row)
        order[place_of_first_slot + own.slot] = row;
    Tie left = {place_of_first_slot + own.start, has_row && own.slot == own.start ? own.end - own.start : 0,
                0};
    if (goes_on)
        atomic_or(&added->too_deep, 1);
    list_tie(shared.counted, left, false, output, ties, added);
}
