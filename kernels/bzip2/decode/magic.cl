// The search for candidates.
//
// Nothing in a bzip2 file says where its blocks are, but each starts with a 48-bit magic number, at any bit.
// This kernel tries every bit of the input. The same 48 bits can occur inside a block by chance, so a match
// is only a candidate: all candidates are decoded, and the host works out afterwards which are real.

// Needs: MAGIC_GROUP_SIZE
#include "bzip2/decode/bits.cl"
#include "common/vector.cl"

#define BLOCK_MAGIC_FIRST_32 0x31415926u
#define BLOCK_MAGIC_LAST_16 0x5359u

// A work-item owns one vector of the input, and tries the 128 bits in it at which a magic number could start.
// The work-items of a work-group share nothing.
//
// In: the input, of which the first `vectors` vectors are searched. found[0] must be zero.
// Out: found[0] counts the matches. The bit positions of up to `capacity` of them follow it, in no order.
kernel GROUP_OF(MAGIC_GROUP_SIZE) void find_magic(global const uint *input, uint vectors, global uint *found,
                                                  uint capacity) {
    uint own = get_global_id(0);
    if (own >= vectors)
        return;
    Vector v = load_vector(input + own * VECTOR_WORDS);
    uint words[] = {v.words[0], v.words[1], v.words[2], v.words[3], input[own * VECTOR_WORDS + VECTOR_WORDS]};

    // Matches are rare. So first compare only 32 bits at each position, in registers and without a branch.
    bool may_match = false;
#pragma unroll
    for (uint bit = 0; bit < VECTOR_BYTES * 8; bit++) {
        uint bits = bits_across(swap_bytes(words[bit / 32]), swap_bytes(words[bit / 32 + 1]), bit);
        may_match |= bits == BLOCK_MAGIC_FIRST_32;
    }
    if (!may_match)
        return;

    for (uint bit = own * VECTOR_BYTES * 8; bit < (own + 1) * VECTOR_BYTES * 8; bit++) {
        if (bits_at(input, bit) != BLOCK_MAGIC_FIRST_32 ||
            bits_at(input, bit + 32) >> 16 != BLOCK_MAGIC_LAST_16)
            continue;
        uint index = atomic_inc(found);
        if (index < capacity)
            found[1 + index] = bit;
    }
}
