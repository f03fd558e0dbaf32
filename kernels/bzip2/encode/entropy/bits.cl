// Writing bits to the output.
//
// A work-group first assembles its bits in words of local memory, which start as zeros, and then stores whole
// words. The earliest bit of such a word is its highest. The words are aligned like those of the output, so
// the work-group's first bit is somewhere within the first word.

#include "common/vector.cl"

// How many words it takes to assemble up to so many bits.
#define ASSEMBLY_WORDS(bits) ((bits) / 32 + 2)

// A BitWriter lets one work-item write consecutive bits. Its first and last word may hold those of others
// too.
typedef struct {
    local uint *word; // the next to be written
    ulong pending;    // its lowest `count` bits are yet to be written
    uint count;
} BitWriter;

INLINE BitWriter bit_writer_at(local uint *words, uint bit) {
    return (BitWriter){words + bit / 32, 0, bit % 32};
}

// Writes a number of `count` bits, at most 32.
INLINE void put_bits(BitWriter *w, uint value, uint count) {
    w->pending = w->pending << count | value;
    w->count += count;
    if (w->count >= 32) {
        w->count -= 32;
        atomic_or(w->word++, (uint)(w->pending >> w->count));
    }
}

// Writes the bits that are pending. It must be the writer's last use.
INLINE void flush_bits(BitWriter *w) {
    if (w->count > 0)
        atomic_or(w->word, (uint)w->pending << (32 - w->count));
}

// A work-group of `items` work-items sets `count` words to zero. A barrier must follow.
INLINE void clear_assembly(local uint *words, uint count, uint items) {
    for (uint i = item_id(); i < count; i += items)
        words[i] = 0;
}

// A work-group of `items` work-items stores the `bits` bits that it has assembled, from the bit `start` of
// the output on, and leaves its words zero again. The first and the last word may hold the bits of other
// work-groups too, so the output must have been cleared.
INLINE void store_assembly(global uint *output, ulong start, local uint *words, uint bits, uint items) {
    uint count = divide_up((uint)start % 32 + bits, 32);
    output += start / 32;
    group_sync();
    for (uint i = item_id(); i < count; i += items) {
        if (i == 0 || i == count - 1)
            atomic_or(&output[i], swap_bytes(words[i]));
        else
            output[i] = swap_bytes(words[i]);
        words[i] = 0;
    }
    group_sync();
}
