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
    ulong start; // in the text
    uint length;
} StringPart;

// Returns at most `most` bytes of a row's string, from a depth on.
INLINE StringPart string_part(global const ulong *offsets, uint row, uint depth, uint most) {
    ulong end = offsets[row + 1], start = min(offsets[row] + depth, end);
    StringPart part = {start, (uint)min(end - start, (ulong)most)};
    return part;
}

INLINE uint reverse_bytes(uint word) {
    return rotate(word & 0x00ff00ffu, 24u) | rotate(word & 0xff00ff00u, 8u);
}

// Returns `count` bytes of the text, from 1 to 8, with the first in the top byte and zeros after the last.
// The text's buffer consists of whole words.
INLINE ulong load_text(global const ulong *text, ulong start, uint count) {
    uint skipped = start % 8;
    ulong bytes = text[start / 8] >> 8 * skipped;
    if (skipped + count > 8)
        bytes |= text[start / 8 + 1] << (64 - 8 * skipped);
    bytes &= ~0ul >> (64 - 8 * count);
    return upsample(reverse_bytes(bytes), reverse_bytes(bytes >> 32));
}

typedef struct {
    uint length, order;
} PivotMatch;

// Compares parts of at most `reach` bytes.
INLINE PivotMatch match_pivot(global const ulong *text, StringPart part, StringPart pivot, uint reach) {
    uint length = 0, most = min(part.length, pivot.length);
    ulong own = 0, other = 0;
    while (length < most && own == other) {
        uint count = min(most - length, 8u);
        own = load_text(text, part.start + length, count);
        other = load_text(text, pivot.start + length, count);
        length += min(count, (uint)clz(own ^ other) / 8);
    }
    PivotMatch match = {length, reach};
    if (length < most || part.length != pivot.length) {
        bool less = length < most ? own < other : part.length < pivot.length;
        match.order = less ? length : 2 * reach - length;
    }
    return match;
}

// A work-item makes the key of one of the `count` tied rows, and moves its depth past that key. The order by
// the match takes `match_bits`. With 0 of those it is a column's first round, which has no pivots and starts
// at depth 0. A descending order inverts the bits of `flip`.
kernel void keys_from_strings(global const uint *order, global const uint *places, global const uint *ties,
                              global const uint *tie_starts, uint count, global const ulong *text,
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
        PivotMatch match = match_pivot(text, string_part(offsets, row, depth, reach),
                                       string_part(offsets, pivot, depth, reach), reach);
        key = key << match_bits | match.order;
        depth += match.length;
    }
    StringPart part = string_part(offsets, row, depth, bytes + 1);
    key <<= 8 * bytes;
    if (part.length > 0)
        key |= load_text(text, part.start, min(part.length, bytes)) >> (64 - 8 * bytes);
    keys[i] = (key << STRING_LENGTH_BITS | part.length) ^ flip;
    rows[i] = row;
    depths[row] = depth + bytes;
}
