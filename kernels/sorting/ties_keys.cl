// The keys of ties.cl's rounds. A column of numbers has a code for each row, and a key is some of its bits.
//
// A column of strings has offsets instead: the bytes of row r start at offsets[r] in `text`, and end where
// those of the next row start. A key has room for only a few bytes. So that long common prefixes take few
// rounds, each row is first compared with its tie's pivot. Its match is how many bytes they share, up to a
// limit that is called the round's reach. The rows that are less than the pivot sort by rising match, and the
// greater ones by falling match. From the top down, a key holds:
//   the row's order by its match, from 0 to 2 * reach
//   `bytes` bytes of the string after the match, and zeros if it ends before
//   how many bytes the string has after the match, up to bytes + 1
//
// Needs: STRING_LENGTH_BITS

#include "common/vector.cl"

// How a round makes its keys.
typedef struct {
    uint bits; // of a key, without the number of its tie
    uint is_text;
    uint shift;      // for codes: how many of their bits are left for later rounds
    uint match_bits; // for strings: of the order by the match, or 0 in a round that has no pivots
    uint bytes;
    uint descending;
} KeyLayout;

// Returns a mask of the lowest bits, of which there are from 1 to 64.
INLINE ulong lowest_bits(uint count) {
    return ~0ul >> (64 - count);
}

INLINE uint reach_of(KeyLayout layout) {
    return sub_sat((1u << layout.match_bits) / 2, 1u);
}

// Inverts a string's key if the order is descending. Applying it twice gives back the key.
INLINE ulong in_direction(ulong key, KeyLayout layout) {
    return (layout.descending ? ~key : key) & lowest_bits(layout.bits);
}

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

// Returns `count` bytes of the text, from 1 to 8, with the first in the top byte and zeros after the last.
// The text's buffer consists of whole words.
INLINE ulong load_text(global const ulong *text, ulong start, uint count) {
    uint skipped = start % 8;
    ulong bytes = text[start / 8] >> 8 * skipped;
    if (skipped + count > 8)
        bytes |= text[start / 8 + 1] << (64 - 8 * skipped);
    bytes &= lowest_bits(8 * count);
    return upsample(swap_bytes(bytes), swap_bytes(bytes >> 32));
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

INLINE ulong key_of_string(global const ulong *offsets, global const ulong *text, KeyLayout layout, uint row,
                           uint pivot, uint depth) {
    PivotMatch match = {0, 0};
    if (layout.match_bits > 0) {
        uint reach = reach_of(layout);
        match = match_pivot(text, string_part(offsets, row, depth, reach),
                            string_part(offsets, pivot, depth, reach), reach);
    }
    StringPart part = string_part(offsets, row, depth + match.length, layout.bytes + 1);
    ulong key = (ulong)match.order << 8 * layout.bytes;
    if (part.length > 0)
        key |= load_text(text, part.start, min(part.length, layout.bytes)) >> (64 - 8 * layout.bytes);
    return in_direction(key << STRING_LENGTH_BITS | part.length, layout);
}

// Returns the key of a row whose tie has this pivot and depth.
INLINE ulong key_of_row(global const ulong *column, global const ulong *text, KeyLayout layout, uint row,
                        uint pivot, uint depth) {
    return layout.is_text ? key_of_string(column, text, layout, row, pivot, depth)
                          : column[row] >> layout.shift & lowest_bits(layout.bits);
}

// Reports whether rows that have this key may still differ in the rest of the column.
INLINE bool column_goes_on(ulong key, KeyLayout layout) {
    uint length = in_direction(key, layout) & lowest_bits(STRING_LENGTH_BITS);
    return layout.is_text ? length > layout.bytes : layout.shift > 0;
}

// Returns how many more bytes the strings that have this key share, if they go on.
INLINE uint bytes_read(ulong key, KeyLayout layout) {
    uint order = in_direction(key, layout) >> STRING_LENGTH_BITS >> 8 * layout.bytes;
    return min(order, 2 * reach_of(layout) - order) + layout.bytes;
}
