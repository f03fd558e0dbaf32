// The start of the BWT.

#include "bzip2/encode/bwt/lists.cl"

// The 8 bytes from any position on, going round the text's end as often as it takes.
INLINE ulong wrapped_word(global const uchar *text, uint length, uint position) {
    while (position >= length)
        position -= length;
    ulong word = 0;
    for (uint i = 0; i < KEY_BYTES; i++) {
        word = word << 8 | text[position];
        position = wrap_position(position + 1, length);
    }
    return word;
}

INLINE ulong big_endian_word(global const uchar *text, uint length, uint position) {
    if (position + KEY_BYTES > length)
        return wrapped_word(text, length, position);
    return as_ulong(as_uchar8(*(global const ulong *)(text + position)).s76543210);
}

// A window is 16 bytes of text as two big-endian words. One starts at every eighth position, so a single load
// gives the 8 bytes at any position. A work-item makes one window. The kernel also lists the whole block as
// the long range of the first round.
kernel void make_windows(global const RotationState *states, uint stride, global const uchar *texts,
                         global ulong2 *windows, global SplitChunk *chunks) {
    uint length = states[get_group_id(1)].length, position = get_global_id(0) * KEY_BYTES;
    if (position >= length)
        return;
    global const uchar *text = texts + block_offset(stride, 1);
    windows[block_offset(stride, KEY_BYTES) + get_global_id(0)] =
        (ulong2)(big_endian_word(text, length, position),
                 big_endian_word(text, length, position + KEY_BYTES));
    if (position % SPLIT_CHUNK == 0)
        chunks[block_offset(stride, CHUNK_SPACING) + position / SPLIT_CHUNK] =
            (SplitChunk){0, length, position};
}
