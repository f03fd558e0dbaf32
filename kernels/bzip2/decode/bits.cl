// Reading the input, whose bits run from the top of each byte. The host pads it, so a reader may look a
// little past a block's limit. What it finds there never decides anything.

// The 32 bits that start `offset` bits, modulo 32, into `high`.
INLINE uint bits_across(uint high, uint low, uint offset) {
#ifdef NVIDIA_PTX
    __asm__("shf.l.wrap.b32 %0, %1, %0, %2;" : "+r"(high) : "r"(low), "r"(offset));
    return high;
#else
    return upsample(high, low) << offset % 32 >> 32;
#endif
}

INLINE uint bits_at(global const uint *input, uint bit) {
    return bits_across(swap_bytes(input[bit / 32]), swap_bytes(input[bit / 32 + 1]), bit);
}

// One item's place in the input. It loads a word before it needs it, to hide the wait for memory.
typedef struct {
    global const uint *input;
    uint bit;
    uint high, low, ahead;
} BitReader;

INLINE BitReader read_from(global const uint *input, uint bit) {
    global const uint *words = input + bit / 32;
    return (BitReader){input, bit, swap_bytes(words[0]), swap_bytes(words[1]), words[2]};
}

INLINE uint peek_bits(const BitReader *r) {
    return bits_across(r->high, r->low, r->bit);
}

// `count` is at most 32.
INLINE void skip_bits(BitReader *r, uint count) {
    bool next_word = r->bit % 32 + count >= 32;
    r->bit += count;
    if (next_word) {
        r->high = r->low;
        r->low = swap_bytes(r->ahead);
        r->ahead = r->input[r->bit / 32 + 2];
    }
}

// `count` is from 1 to 32.
INLINE uint take_bits(BitReader *r, uint count) {
    uint value = peek_bits(r) >> (32 - count);
    skip_bits(r, count);
    return value;
}
