// A block's rotations, and the keys by which they are sorted. The Go package bwt explains the algorithm.
//
// Each kernel of the BWT is launched with a row of work-groups for each block.

#include "common/warp.cl"

// What the host and the kernels tell each other about a block, once a round. It matches blockState in Go.
typedef struct {
    uint length;
    uint reach; // how far this round compares rotations with their pivot, or 0 for plain keys
    uint origin;

    // The lengths of the lists that this round reads.
    uint chunks, medium_ranges, short_entries;

    // What this round adds up, starting from 0.
    uint tiles;
    uint next_chunks, next_medium_ranges, next_short_entries;
    uint next_long_entries, next_medium_entries; // how many entries those chunks and ranges hold
    uint long_matches, words_compared;           // see matches.cl

    uint padding[2];
} RotationState;

typedef struct {
    global RotationState *state;
    global const ulong2 *windows; // see make_windows
    global uchar *column;
    global uint *matches; // for each row; see full_match
    uint length, reach;
} Rotations;

#define KEY_BYTES 8

// Returns where the work-group's block starts in an array that has an element for every `spacing` rows.
INLINE uint block_offset(uint stride, uint spacing) {
    return get_group_id(1) * (stride / spacing);
}

// The parameters that every round's kernels start with, and the Rotations of the work-group's block. A kernel
// that passes a constant false for `pivots` has no code for them, and so needs fewer registers.
#define ROTATION_PARAMETERS                                                                                  \
    global RotationState *states, uint stride, global const ulong2 *windows, global uchar *columns,          \
        global uint *matches
#define BLOCK_ROTATIONS(pivots) block_rotations(states, stride, windows, columns, matches, pivots)

INLINE Rotations block_rotations(ROTATION_PARAMETERS, bool pivots) {
    global RotationState *state = states + get_group_id(1);
    uint rows = block_offset(stride, 1);
    Rotations rotations = {state,          windows + block_offset(stride, KEY_BYTES),
                           columns + rows, matches + rows,
                           state->length,  pivots ? state->reach : 0};
    return rotations;
}

// An entry stands for one rotation. Its low 20 bits are the position in the text of the first byte that is
// still to be compared. Above them is its label: the rotation's last byte, plus ORIGIN_LABEL for the rotation
// that starts at position 0. No other rotation has that label, so that one is sorted until its row is known.
#define POSITION_BITS 20
#define ORIGIN_LABEL 256

INLINE uint entry_position(uint entry) {
    return entry & ((1 << POSITION_BITS) - 1);
}

INLINE uint entry_label(uint entry) {
    return entry >> POSITION_BITS;
}

// The byte that ends the rotation that starts at `position`.
INLINE uint last_byte_of(global const uchar *text, uint length, uint position) {
    return text[(position > 0 ? position : length) - 1];
}

// The entry of a rotation of which nothing has been compared yet.
INLINE uint new_entry(uint position, uint last_byte) {
    return position | (last_byte + (position == 0 ? ORIGIN_LABEL : 0)) << POSITION_BITS;
}

// Brings a position that is below twice the length back into the text.
INLINE uint wrap_position(uint position, uint length) {
    return min(position, position - length);
}

// Moves an entry past bytes that all rotations of its range share.
INLINE uint skip_bytes(Rotations r, uint entry, uint bytes) {
    uint position = entry_position(entry);
    return entry - position + wrap_position(position + min(bytes, r.length), r.length);
}

// Notes the origin, if the entry is the one that has it.
INLINE void note_origin(Rotations r, uint entry, uint row) {
    if (entry_label(entry) >= ORIGIN_LABEL)
        r.state->origin = row;
}

// Gives a row to an entry of an unmixed range.
INLINE void finish_entry(Rotations r, uint entry, uint row) {
    r.column[row] = (uchar)entry_label(entry);
    note_origin(r, entry, row);
}

// The 8 bytes from a position on, with the first in the highest bits.
INLINE ulong text_word(Rotations r, uint position) {
    ulong2 window = r.windows[position / KEY_BYTES];
    uint shift = position % KEY_BYTES * 8;
    return window.x << shift | window.y >> 1 >> (63 - shift);
}

// A match says how a rotation compares with its pivot: it is twice the number of bytes that agree, plus 1 if
// the rotation's next byte is greater. This is the match of a rotation that agrees as far as the reach.
INLINE uint full_match(Rotations r) {
    return 2 * r.reach;
}

// A plain key is the rotation's next 8 bytes. A pivot key gets past a long repeat in one round. It comes from
// comparing the rotation with the pivot, which is the first entry of its range. Rotations below the pivot are
// in the order of how far they match it, and those above in the opposite order. So the key's high bits count
// from 0 up to the reach for the first kind, and on to twice the reach for the second. Its low bits are the
// bytes that follow the match.
#define PIVOT_KEY_BYTES 5
#define PIVOT_ORDER_SHIFT 42 // with 40, LLVM would make a funnel shift, which Oclgrind lacks

INLINE ulong pivot_key(Rotations r, uint position, uint match) {
    uint length = match / 2, order = match % 2 == 1 ? 2 * r.reach - length : length;
    ulong next = text_word(r, wrap_position(position + length, r.length));
    return (ulong)order << PIVOT_ORDER_SHIFT | next >> 8 * (KEY_BYTES - PIVOT_KEY_BYTES);
}

// The key of an entry in this round. `row` is where the entry is at the round's start.
INLINE ulong rotation_key(Rotations r, uint entry, uint row) {
    if (r.reach == 0)
        return text_word(r, entry_position(entry));
    return pivot_key(r, entry_position(entry), r.matches[row]);
}

// How far the rotations with a pivot key match the pivot.
INLINE uint pivot_match(Rotations r, ulong key) {
    uint order = key >> PIVOT_ORDER_SHIFT;
    return min(order, 2 * r.reach - order);
}

// How many bytes are the same in all rotations that have this key.
INLINE uint bytes_shared_at(Rotations r, ulong key) {
    return r.reach == 0 ? KEY_BYTES : pivot_match(r, key) + PIVOT_KEY_BYTES;
}

// How many bytes are the same in all rotations whose keys lie between these two.
INLINE uint bytes_shared_between(Rotations r, ulong low, ulong high) {
    return r.reach == 0 ? (uint)clz(low ^ high) / 8 : min(pivot_match(r, low), pivot_match(r, high));
}
