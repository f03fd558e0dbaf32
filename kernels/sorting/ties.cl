// Sorts the rows of a table by breaking ties. `order` has the row that is at each place of the output, and a
// tie is the rows at consecutive places whose keys are equal as far as they have been read.
//
// Long ties are broken in rounds. A round gives each of their rows a key: its tie's number, and below that
// the next bits of its column. A stable sort of those keys then sorts all ties at once. Short ties wait until
// the column has no long ones left, and ties_short.cl then breaks them in one launch.

#include "sorting/ties_keys.cl"
#include "sorting/ties_lists.cl"

// Makes all `count` rows one tie, in the order of the input. A work-item owns one place.
kernel void tie_all_rows(uint count, global uint *order, global Tie *ties, uint first_tie) {
    uint place = get_global_id(0);
    if (place < count)
        order[place] = place;
    if (place == 0)
        ties[first_tie] = (Tie){0, count, 0};
}

// A work-item makes the key of one row of the list. The pivot of a tie is its middle row.
kernel void make_round_keys(TIE_LIST_PARAMETERS, global const uint *order, global const ulong *column,
                            global const ulong *text, KeyLayout layout, global ulong *keys,
                            global uint *rows) {
    uint i = get_global_id(0);
    if (i >= list.rows)
        return;
    uint number = tie_of_row(starts, list.count, i);
    Tie tie = ties[list.first + number];
    uint row = order[tie.place + (i - starts[number])], pivot = order[tie.place + tie.length / 2];
    // A shift by all 64 bits would do nothing.
    keys[i] =
        (ulong)number << (layout.bits - 1) << 1 | key_of_row(column, text, layout, row, pivot, tie.depth);
    rows[i] = row;
}

INLINE uint tie_of_key(ulong key, KeyLayout layout) {
    return key >> (layout.bits - 1) >> 1;
}

// Sorts the keys and rows of a round whose ties are few and not very long. A work-item owns one row, and
// finds its place by counting the keys of its tie that go before its own.
kernel void sort_by_counting(TIE_LIST_PARAMETERS, KeyLayout layout, global const ulong *restrict keys,
                             global const uint *rows, global ulong *restrict sorted_keys,
                             global uint *sorted_rows) {
    uint i = get_global_id(0);
    if (i >= list.rows)
        return;
    ulong key = keys[i];
    uint number = tie_of_key(key, layout), start = starts[number], place = start;
    uint end = start + ties[list.first + number].length;
    UNROLL_BY_4 for (uint other = start; other < i; other++) place += keys[other] <= key;
    UNROLL_BY_4 for (uint other = i + 1; other < end; other++) place += keys[other] < key;
    sorted_keys[place] = key;
    sorted_rows[place] = rows[i];
}

// Returns how many of `count` sorted keys are equal to the first. It looks at the near ones first.
INLINE uint count_equal(global const ulong *keys, uint count) {
    uint known = 1, step = 1;
    for (; step <= count - known && keys[known + step - 1] == keys[0]; step *= 2)
        known += step;
    while (step > 1) {
        step /= 2;
        known += step <= count - known && keys[known + step - 1] == keys[0] ? step : 0;
    }
    return known;
}

// Takes the sorted keys and rows of a round. A work-item puts one row in its place, and lists the tie that
// starts there, if one does.
kernel void settle_rows(TIE_LIST_PARAMETERS, global uint *order, KeyLayout layout, global const ulong *keys,
                        global const uint *rows, TieOutput output, global NewTies *added) {
    local TieCounts counted[TIE_LISTS];
    uint i = get_global_id(0);
    Tie own = {0, 0, 0};
    bool goes_on = false;
    if (i < list.rows) {
        ulong key = keys[i];
        uint number = min(tie_of_key(key, layout), list.count - 1);
        own.place = ties[list.first + number].place + (i - starts[number]);
        order[own.place] = rows[i];
        goes_on = column_goes_on(key, layout);
        if ((i == 0 || keys[i - 1] != key) && (goes_on || !output.is_last_column)) {
            own.length = count_equal(keys + i, list.rows - i);
            own.depth = ties[list.first + number].depth + bytes_read(key, layout);
        }
    }
    list_tie(counted, own, goes_on, output, ties, added);
}
