// Sorts the rows of a table by breaking ties, in rounds. A tie is the rows at consecutive places whose keys
// are equal as far as they have been read. A round gives each tied row a key: its tie's number, and below
// that the next bits of its column. A stable sort of those keys then sorts all ties at once.
//
// These arrays have an element for each place of the output:
//   order   the row that is there
//   heads   1 where a tie, or a row that ties with none, starts; one more element at the end is 1 too
//
// These have an element for each of the `count` tied rows, in the order of their places. In every kernel a
// work-item owns one such row, unless it says otherwise.
//   places  the row's place
//   ties    the number of its tie
//   marks   two such arrays and one more word: first 1 for each row that stays tied, and then 1 for each that
//           starts a tie. After a scan they number those rows and ties.

#include "common/tile.cl"

// Makes the keys of a round from `bits` bits of each row's code, from bit `shift` up.
kernel void keys_from_codes(global const uint *order, global const uint *places, global const uint *ties,
                            uint count, global const ulong *codes, uint shift, uint bits, global ulong *keys,
                            global uint *rows) {
    uint i = get_global_id(0);
    if (i >= count)
        return;
    uint row = order[places[i]];
    ulong tie = (ulong)ties[i] << (bits - 1) << 1; // a shift by all 64 bits would do nothing
    keys[i] = tie | (codes[row] >> shift & ~0ul >> (64 - bits));
    rows[i] = row;
}

// Takes the sorted keys and rows of a round. It puts the rows in their places, and marks those that tie with
// a neighbour. Of those, a row stays tied for the next round if (key & more_mask) == more.
kernel void settle_rows(global const ulong *keys, global const uint *rows, global const uint *places,
                        uint count, ulong more_mask, ulong more, global uint *order, global uchar *heads,
                        global uint *marks) {
    uint i = get_global_id(0);
    if (i >= count)
        return;
    ulong key = keys[i];
    bool first = i == 0 || keys[i - 1] != key, last = i + 1 == count || keys[i + 1] != key;
    bool stays = !(first && last) && (key & more_mask) == more;
    order[places[i]] = rows[i];
    heads[places[i]] = first;
    marks[i] = stays;
    marks[count + i] = stays && first;
}

// Makes the marks for all `count` places from their heads, and lists those places. So the ties of rows whose
// strings have ended are taken up again for the next column.
kernel void mark_all_ties(global const uchar *heads, uint count, global uint *places, global uint *marks) {
    uint place = get_global_id(0);
    if (place >= count)
        return;
    bool tied = !(heads[place] && heads[place + 1]);
    places[place] = place;
    marks[place] = tied;
    marks[count + place] = tied && heads[place];
}

// Makes all `count` rows one tie, in the order of the input.
kernel void tie_all_rows(uint count, global uint *order, global uchar *heads, global uint *places,
                         global uint *ties) {
    uint place = get_global_id(0);
    if (place >= count)
        return;
    order[place] = places[place] = place;
    ties[place] = 0;
    heads[place + 1] = place + 1 == count;
    if (place == 0)
        heads[0] = 1;
}

// Lists the rows that stay tied, from the scanned marks. `tie_starts` gets the index in that list at which
// each tie starts, and then its length. `totals` gets how many rows and ties there are.
kernel void keep_tied_rows(global const uint *marks, global const uint *places, uint count,
                           global uint *next_places, global uint *ties, global uint *tie_starts,
                           global uint *totals) {
    uint i = get_global_id(0);
    if (i >= count)
        return;
    uint kept = marks[count], at = marks[i];
    if (marks[i + 1] != at) {
        uint tie = marks[count + i + 1] - kept - 1;
        next_places[at] = places[i];
        ties[at] = tie;
        if (marks[count + i] - kept == tie)
            tie_starts[tie] = at;
    }
    if (i == 0) {
        uint tie_count = marks[2 * count] - kept;
        totals[0] = tie_starts[tie_count] = kept;
        totals[1] = tie_count;
        totals[2] = totals[3] = 0; // for measure_ties
    }
}

// Work-item t looks at tie t, if there is one and it is longer than `short_length`. To the two totals of
// keep_tied_rows it adds two: the length of the longest tie, and the sum of the squares of
// their lengths, in units of short_length^2. That sum may wrap round if a tie is very long.
kernel void measure_ties(global const uint *tie_starts, uint short_length, global uint *totals) {
    uint tie = get_global_id(0);
    uint length = tie < totals[1] ? tie_starts[tie + 1] - tie_starts[tie] : 0;
    if (length > short_length) {
        uint units = divide_up(length, short_length);
        atomic_max(&totals[2], length);
        atomic_add(&totals[3], units * units);
    }
}

// Sorts the keys and rows of a round whose ties are short. A row's place is found by counting the keys of its
// tie that go before its own.
kernel void sort_short_ties(global const ulong *restrict keys, global const uint *rows,
                            global const uint *ties, global const uint *tie_starts, uint count,
                            global ulong *restrict sorted_keys, global uint *sorted_rows) {
    uint i = get_global_id(0);
    if (i >= count)
        return;
    uint start = tie_starts[ties[i]], end = tie_starts[ties[i] + 1], place = start;
    ulong key = keys[i];
    UNROLL_BY_4 for (uint other = start; other < i; other++) place += keys[other] <= key;
    UNROLL_BY_4 for (uint other = i + 1; other < end; other++) place += keys[other] < key;
    sorted_keys[place] = key;
    sorted_rows[place] = rows[i];
}
