// Reading bits from the input.
//
// bzip2 takes the bits of each byte from the highest down. So the input is loaded in 32-bit words whose bytes
// are then swapped, which puts the earliest bit at the top of the word.
//
// The host leaves spare bytes after the input, so a reader may load a little past a block's limit. A block
// that uses any bit from there is left to the host, so those bytes never decide a result.

#include "bzip2/block.cl"
#include "common/vector.cl"

// Of the 64 bits high:low, skips the top `offset` % 32 and returns the next 32. This is a funnel shift.
INLINE uint bits_across(uint high, uint low, uint offset) {
#ifdef NVIDIA_PTX
    __asm__("shf.l.wrap.b32 %0, %1, %0, %2;" : "+r"(high) : "r"(low), "r"(offset));
    return high;
#else
    return (upsample(high, low) << (offset % 32)) >> 32;
#endif
}

// The 32 bits of the input that start at `bit`.
INLINE uint bits_at(global const uint *input, uint bit) {
    return bits_across(swap_bytes(input[bit / 32]), swap_bytes(input[bit / 32 + 1]), bit);
}

// A BitReader lets one work-item read the input in order.
typedef struct {
    global const uint *input;
    uint bit;       // the next bit to read
    uint high, low; // the word that holds that bit, and the word after it, with their bytes swapped
    uint ahead;     // the third word, loaded early to hide the wait for memory, and not yet swapped
} BitReader;

INLINE BitReader bit_reader_at(global const uint *input, uint bit) {
    global const uint *words = input + bit / 32;
    return (BitReader){input, bit, swap_bytes(words[0]), swap_bytes(words[1]), words[2]};
}

// Returns the next 32 bits, without moving past them.
INLINE uint peek_bits(const BitReader *r) {
    return bits_across(r->high, r->low, r->bit);
}

// Moves past `count` bits, at most 32.
INLINE void skip_bits(BitReader *r, uint count) {
    bool next_word = r->bit % 32 + count >= 32;
    r->bit += count;
    if (next_word) {
        r->high = r->low;
        r->low = swap_bytes(r->ahead);
        r->ahead = r->input[r->bit / 32 + 2];
    }
}

// Reads a number of `count` bits, from 1 to 32.
INLINE uint take_bits(BitReader *r, uint count) {
    uint value = peek_bits(r) >> (32 - count);
    skip_bits(r, count);
    return value;
}
