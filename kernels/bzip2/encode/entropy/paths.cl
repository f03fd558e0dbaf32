// Choosing the selectors of a path: the PATH_GROUPS symbol groups whose tables are chosen together, so that
// they take the fewest bits when each change of table costs SWITCH_COST. The result is that of Viterbi's
// algorithm, with ties broken as cheapestPath in internal/bz/reference breaks them.
//
// That algorithm takes one group after another. But a group is decisive if one table beats all others on it
// by more than two switches. It then gets that table whatever its neighbours get, and what came before it no
// longer matters. So decisive groups cut a path into stretches, and a work-item solves each.

// Needs: MAX_HUFFMAN_TABLES, SWITCH_COST
#include "common/warp.cl"

// A Standing says how far each table's cost is above the least. It is a row of sets with a bit for each
// table. Set n, counted from the lowest bits, has the tables that are at most n above. So set 0 has the
// cheapest.
typedef uint Standing;

#define STANDING_SETS (2 * SWITCH_COST + 1)
#define EVERY_TABLE ((1u << MAX_HUFFMAN_TABLES) - 1)

// Multiplying a set by this gives a Standing whose sets are all that one.
#define IN_EVERY_SET (((1u << STANDING_SETS * MAX_HUFFMAN_TABLES) - 1) / EVERY_TABLE)

INLINE uint tables_within(Standing standing, uint margin) {
    return standing >> margin * MAX_HUFFMAN_TABLES & EVERY_TABLE;
}

// The Standing after every cost has grown by `extra`, while the least is still taken to be what it was.
INLINE Standing dearer_by(Standing standing, uint extra) {
    return standing << extra * MAX_HUFFMAN_TABLES;
}

// The lowest of the cheapest tables.
INLINE uint cheapest_table(Standing standing) {
    return popcount((standing - 1) & ~standing);
}

INLINE bool is_decisive(Standing group) {
    return popcount(tables_within(group, 2 * SWITCH_COST)) == 1;
}

// The Standing of the first `tables` costs.
INLINE Standing standing_of(const uint costs[MAX_HUFFMAN_TABLES], uint tables) {
    uint least = costs[0];
#pragma unroll
    for (uint table = 1; table < MAX_HUFFMAN_TABLES; table++)
        least = table < tables ? min(least, costs[table]) : least;
    Standing standing = 0;
#pragma unroll
    for (uint table = 0; table < MAX_HUFFMAN_TABLES; table++)
        if (table < tables && costs[table] - least < STANDING_SETS)
            standing |= dearer_by(IN_EVERY_SET << table, costs[table] - least);
    return standing;
}

// Takes the Standing of the cheapest paths that end in each table, and that of the next group, and returns
// the paths' Standing after that group. Of a path's Standing, only the sets up to SWITCH_COST mean anything.
INLINE Standing extend_paths(Standing paths, Standing group) {
    Standing extended = dearer_by(group, SWITCH_COST); // any table can be reached by a switch
#pragma unroll
    for (uint margin = 0; margin < SWITCH_COST; margin++)
        extended |= tables_within(paths, margin) * IN_EVERY_SET & dearer_by(group, margin);
        // The least cost has grown by as much as there are empty sets.
#pragma unroll
    for (uint margin = 0; margin < SWITCH_COST; margin++)
        extended = tables_within(extended, 0) == 0 ? extended >> MAX_HUFFMAN_TABLES : extended;
    return extended;
}

// Chooses the tables of the stretch that starts with the group `first`, if one does. `groups` has the
// Standing of each of the path's `count` groups, and `paths` is room for as many more.
INLINE void choose_stretch(local const Standing *groups, uint count, uint first, local Standing *paths,
                           local uchar *chosen) {
    if (first >= count || (first > 0 && !is_decisive(groups[first - 1])))
        return;
    Standing standing = first > 0 ? groups[first - 1] : EVERY_TABLE * IN_EVERY_SET;
    uint end = first;
    do {
        standing = extend_paths(standing, groups[end]);
        paths[end++] = standing;
    } while (end < count && !is_decisive(groups[end - 1]));

    // Going back, stay with a table unless the cheapest path and a switch cost less.
    uint table = cheapest_table(standing);
    for (uint group = end; group-- > first;) {
        if ((tables_within(paths[group], SWITCH_COST) & 1u << table) == 0)
            table = cheapest_table(paths[group]);
        chosen[group] = table;
    }
}
