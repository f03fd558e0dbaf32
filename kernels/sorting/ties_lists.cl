// The lists of ties that are still to be broken. They are all in one buffer, and a list is in no order.

#include "common/tile.cl"

typedef struct {
    uint place, length;
    uint depth; // in a column of strings, how many bytes its rows are known to share
} Tie;

typedef struct {
    uint first, count; // where its ties are in the buffer
    uint rows;         // that they have together
} TieList;

// The parameters of a kernel that works on the rows of a list. Those are numbered tie by tie, and `starts`
// has the number of each tie's first row.
#define TIE_LIST_PARAMETERS global Tie *ties, TieList list, global const uint *starts

// Work-item t writes the length of tie t. A scan then makes them the list's `starts`.
kernel void measure_ties(global const Tie *ties, TieList list, global uint *lengths) {
    if (get_global_id(0) < list.count)
        lengths[get_global_id(0)] = ties[list.first + get_global_id(0)].length;
}

// Returns the number of the tie that has a row of the list.
INLINE uint tie_of_row(global const uint *starts, uint count, uint row) {
    uint found = 0;
    while (count > 1) {
        uint half_count = count / 2;
        found += starts[found + half_count] <= row ? half_count : 0;
        count -= half_count;
    }
    return found;
}

// The lists that a launch adds to. The last two are for the next column.
enum { SHORT_TIES, LONG_TIES, LATER_SHORT_TIES, LATER_LONG_TIES, TIE_LISTS };

typedef struct {
    uint ends[TIE_LISTS]; // of each list in the buffer, before the launch
    uint short_length;    // of the longest short tie
    uint is_last_column;  // if so, rows that are equal in this column need no list
} TieOutput;

typedef struct {
    uint ties, rows;
} TieCounts;

// What a launch has added to the lists. The host sets this to zero, and reads it afterwards.
typedef struct {
    TieCounts counts[TIE_LISTS];
    // These are only for the two lists of long ties. `squares` sums the squares of their lengths, in units of
    // short_length^2, and may wrap round if a tie is very long. `longest` is the greatest length.
    uint squares[TIE_LISTS], longest[TIE_LISTS];
    uint too_deep; // not 0 if a short tie needs more rounds than it may have
} NewTies;

// Every work-item of the work-group calls this with a tie, which is listed if it has several rows. Unless
// `goes_on` is set, the rows are equal in this column, and the tie is listed for the next. The work-items
// count in local memory first, so that few atomics go to the same address.
INLINE void list_tie(local TieCounts *counted, Tie tie, bool goes_on, TieOutput output, global Tie *ties,
                     global NewTies *added) {
    bool is_listed = tie.length > 1 && (goes_on || !output.is_last_column);
    bool is_long = tie.length > output.short_length;
    uint list = (goes_on ? SHORT_TIES : LATER_SHORT_TIES) + is_long, at = 0;
    if (item_id() < TIE_LISTS)
        counted[item_id()] = (TieCounts){0, 0};
    group_sync();
    if (is_listed) {
        at = atomic_inc(&counted[list].ties);
        atomic_add(&counted[list].rows, tie.length);
    }
    if (is_listed && is_long) {
        uint units = divide_up(tie.length, output.short_length);
        atomic_add(&added->squares[list], units * units);
        atomic_max(&added->longest[list], tie.length);
    }
    group_sync();
    UNROLL for (uint i = 0; i < TIE_LISTS; i++) {
        if (item_id() == i && counted[i].ties > 0) {
            counted[i].ties = output.ends[i] + atomic_add(&added->counts[i].ties, counted[i].ties);
            atomic_add(&added->counts[i].rows, counted[i].rows);
        }
    }
    group_sync();
    if (is_listed)
        ties[counted[list].ties + at] = (Tie){tie.place, tie.length, goes_on ? tie.depth : 0};
}
