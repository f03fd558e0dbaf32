// The scan for candidates: every bit at which a block's 48-bit magic number starts.

#define MAGIC_BITS 48
#define MAGIC_HIGH 0x31415926u
#define MAGIC_LOW 0x5359u

// An item tries the 128 bits of one piece of the input. found[0] counts the matches, and the first `capacity`
// of them follow it, in no order.
kernel GROUP_OF(SCAN_ITEMS) void find_magic(global const uint *input, uint pieces, global uint *found,
                                            uint capacity) {
    uint piece = get_global_id(0);
    if (piece >= pieces)
        return;
    Piece p = load_piece(input + piece * 4);
    uint words[] = {p.words[0], p.words[1], p.words[2], p.words[3], input[piece * 4 + 4]};

    // Matches are rare, so first ask without a branch whether there may be one.
    bool likely = false;
#pragma unroll
    for (uint bit = 0; bit < PIECE * 8; bit++)
        likely |=
            bits_across(swap_bytes(words[bit / 32]), swap_bytes(words[bit / 32 + 1]), bit) == MAGIC_HIGH;
    if (!likely)
        return;

    for (uint bit = piece * PIECE * 8; bit < (piece + 1) * PIECE * 8; bit++) {
        if (bits_at(input, bit) != MAGIC_HIGH || bits_at(input, bit + 32) >> 16 != MAGIC_LOW)
            continue;
        uint place = atomic_inc(found);
        if (place < capacity)
            found[1 + place] = bit;
    }
}
