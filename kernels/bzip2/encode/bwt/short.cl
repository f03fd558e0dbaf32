// One round on short ranges: each entry is ranked by counting the smaller keys of its range.
//
// A work-group takes the ranges that start in SHORT_PER_GROUP consecutive entries of the list. It loads more
// than that, since the last of those ranges may go on.
//
// Needs: SHORT_GROUP_SIZE, SHORT_PER_ITEM

#include "bzip2/encode/bwt/ties.cl"

#define SHORT_LOADED (SHORT_GROUP_SIZE * SHORT_PER_ITEM)
#define SHORT_PER_GROUP (SHORT_LOADED - LONGEST_SHORT_RANGE)

typedef struct {
    ulong keys[SHORT_LOADED];
    uint tallies[SHORT_LOADED];
    ushort starts[SHORT_LOADED];
    uint listed;
} ShortLocal;

// Loads the work-item's entries, and stores their keys. An entry that belongs to another work-group, or is
// past the list's end, gets a place of 0. No real entry has that, since a range has at least two.
INLINE void load_short_entries(Rotations r, global const ShortEntry *list, uint length,
                               local ShortLocal *shared, ShortEntry *loaded) {
    UNROLL for (uint k = 0; k < SHORT_PER_ITEM; k++) {
        uint i = k * SHORT_GROUP_SIZE + item_id();
        loaded[k] = list[min(i, length - 1)];
        shared->tallies[i] = 0;
    }
    UNROLL for (uint k = 0; k < SHORT_PER_ITEM; k++) {
        uint i = k * SHORT_GROUP_SIZE + item_id();
        uint first = i - short_range_index(loaded[k]); // wraps round if the range is an earlier group's
        if (i < length && first < SHORT_PER_GROUP)
            shared->keys[i] = rotation_key(r, loaded[k].entry, short_entry_row(loaded[k]));
        else
            loaded[k].place = 0;
    }
    if (item_id() == 0)
        shared->listed = 0;
    group_sync();
}

INLINE void sort_short_ranges(Rotations r, uint stride, global const ShortEntry *lists,
                              global ShortEntry *next, local ShortLocal *shared) {
    uint start = get_group_id(0) * SHORT_PER_GROUP;
    if (start >= r.state->short_entries)
        return;
    ShortEntry loaded[SHORT_PER_ITEM];
    load_short_entries(r, lists + block_offset(stride, 1) + start, r.state->short_entries - start, shared,
                       loaded);

    TiedEntry held[SHORT_PER_ITEM];
    UNROLL for (uint k = 0; k < SHORT_PER_ITEM; k++) {
        uint i = k * SHORT_GROUP_SIZE + item_id();
        ShortEntry e = loaded[k];
        held[k].tie = NO_TIE;
        if (e.place != 0)
            held[k] = find_tie(r, shared->keys, i, e.entry, short_range_row(e), i - short_range_index(e),
                               short_range_size(e));
    }
    TieTables tables = {shared->tallies, shared->starts, &shared->listed};
    settle_ties(r, tables, held, SHORT_PER_ITEM, next + block_offset(stride, 1));
    end_in_step();
}

kernel GROUP_OF(SHORT_GROUP_SIZE) void
sort_short_by_bytes(ROTATION_PARAMETERS, global const ShortEntry *lists, global ShortEntry *next) {
    local ShortLocal shared;
    sort_short_ranges(BLOCK_ROTATIONS(false), stride, lists, next, &shared);
}

kernel GROUP_OF(SHORT_GROUP_SIZE) void
sort_short_by_pivots(ROTATION_PARAMETERS, global const ShortEntry *lists, global ShortEntry *next) {
    local ShortLocal shared;
    sort_short_ranges(BLOCK_ROTATIONS(true), stride, lists, next, &shared);
}
