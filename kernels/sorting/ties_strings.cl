// The keys of ties.cl's rounds for a column of strings. Row r has the bytes of `text` from offsets[r] up to
// offsets[r + 1], and depths[r] says how many of them it shares with the rest of its tie.
//
// A key has room for only a few bytes. So that long common prefixes take few rounds, each row is first
// compared with its tie's pivot, which is the middle row. Its match is how many bytes they share, up to the
// round's reach. The rows that are less than the pivot sort by rising match, and the greater ones by falling
// match. From the top down, a key holds:
//   the tie's number
//   the row's order by its match, from 0 to 2 * reach
//   `bytes` bytes of the string after the match, and zeros if it ends before
//   how many bytes the string has after the match, up to bytes + 1
//
// Needs: STRING_LENGTH_BITS

#include "common/warp.cl"

// Some bytes of a string.
typedef struct {
    global const uchar *bytes;
    uint length;
} StringPart;

// Returns at most `most` bytes of a row's string, from a depth on.
INLINE StringPart string_part(global const uchar *text, global const ulong *offsets, uint row, uint depth,
                              uint most) {
    ulong end = offsets[row + 1], start = min(offsets[row] + depth, end);
    StringPart part = {text + start, (uint)min(end - start, (ulong)most)};
    return part;
}

typedef struct {
    uint length, order;
} PivotMatch;

// Compares parts of at most `reach` bytes.
INLINE PivotMatch match_pivot(StringPart part, StringPart pivot, uint reach) {
    uint length = 0, most = min(part.length, pivot.length);
    while (length < most && part.bytes[length] == pivot.bytes[length])
        length++;
    PivotMatch match = {length, reach};
    if (length < most || part.length != pivot.length) {
        bool less = length < most ? part.bytes[length] < pivot.bytes[length] : part.length < pivot.length;
        match.order = less ? length : 2 * reach - length;
    }
    return match;
}

// A work-item makes the key of one of the `count` tied rows, and moves its depth past that key. The order by
// the match takes `match_bits`. With 0 of those it is a column's first round, which has no pivots and starts
// at depth 0. A descending order inverts the bits of `flip`.
kernel void keys_from_strings(global const uint *order, global const uint *places, global const uint *ties,
                              global const uint *tie_starts, uint count, global const uchar *text,
                              global const ulong *offsets, global uint *depths, uint match_bits, uint bytes,
                              ulong flip, global ulong *keys, global uint *rows) {
    uint i = get_global_id(0);
    if (i >= count)
        return;
    uint row = order[places[i]], tie = ties[i], depth = 0;
    ulong key = tie;
    if (match_bits > 0) {
        uint reach = (1u << (match_bits - 1)) - 1;
        uint pivot = order[places[hadd(tie_starts[tie], tie_starts[tie + 1])]];
        depth = depths[row];
        PivotMatch match = match_pivot(string_part(text, offsets, row, depth, reach),
                                       string_part(text, offsets, pivot, depth, reach), reach);
        key = key << match_bits | match.order;
        depth += match.length;
    }
    StringPart part = string_part(text, offsets, row, depth, bytes + 1);
    for (uint at = 0; at < bytes; at++)
        key = key << 8 | (at < part.length ? part.bytes[at] : 0);
    keys[i] = (key << STRING_LENGTH_BITS | part.length) ^ flip;
    rows[i] = row;
    depths[row] = depth + bytes;
}
