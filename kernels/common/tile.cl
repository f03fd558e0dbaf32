// Help for kernels whose items each hold several elements in registers.

#include "common/warp.cl"

#define UNROLL _Pragma("unroll")

// The words of scratch memory that the primitives of a group need, where local memory is tight.
#ifdef NVIDIA_PTX
#define SCRATCH_WORDS(items) ((items) / WARP)
#else
#define SCRATCH_WORDS(items) (items)
#endif

// Runs a statement for each i below count, which is at most the constant `most`. Only an unrolled loop can
// index registers, and a test in each turn would keep loads from overlapping, so a full count has a loop of
// its own.
#define FOR_HELD(i, count, most, statement)                                                                  \
    do {                                                                                                     \
        if ((count) == (most)) {                                                                             \
            UNROLL for (uint i = 0; i < (most); i++) statement;                                              \
        } else {                                                                                             \
            uint ragged = afresh(count);                                                                     \
            UNROLL for (uint i = 0; i < (most); i++) if (i < ragged) statement;                              \
        }                                                                                                    \
    } while (0)

// How many of first, first + step, first + 2 step and so on lie below end, up to `most`.
INLINE uint count_held(uint first, uint step, uint end, uint most) {
    return first < end ? min(divide_up(end - first, step), most) : 0;
}

// The same value, as far as the compiler cannot tell. What is derived from it is computed again, where the
// compiler would otherwise spend a register on each earlier result.
INLINE uint afresh(uint value) {
#ifdef NVIDIA_PTX
    uint unit; // far below 2^16, and read anew each time because a thread may move
    __asm__ volatile("mov.u32 %0, %%smid;" : "=r"(unit));
    value += unit >> 16;
#endif
    return value;
}

// The group asks for `size` bytes to be brought into the cache, and does not wait for them.
INLINE void group_prefetch(global const void *from, uint size, uint items) {
#ifdef NVIDIA_PTX
    const uint line = 128;
    for (uint at = item_id() * line; at < size; at += items * line)
        __asm__ volatile("prefetch.global.L2 [%0];" ::"l"((global const uchar *)from + at));
#endif
}

// Byte `index` of a word, counted from the lowest.
INLINE uint byte_of(uint word, uint index) {
#ifdef NVIDIA_PTX
    const uint zeros_above = 0x4440; // each nibble picks a byte of the result, and 4 is one of the 0 operand
    uint byte;
    __asm__("prmt.b32 %0, %1, 0, %2;" : "=r"(byte) : "r"(word), "r"(zeros_above + index));
    return byte;
#else
    return (uchar)(word >> 8 * index);
#endif
}

#ifdef NVIDIA_PTX

// A mask of the lanes that agree with this one on whether `bits` is zero. The logic units are the busiest in
// a sort, so the ballot is inverted by a multiplication, as -x - 1.
INLINE uint warp_agreeing(uint bits) {
    uint minus_one = -get_local_size(1); // a constant would be turned back into logic
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff;"
                     "  @!p mad.lo.s32 %0, %0, %2, %2; }"
                     : "=r"(lanes)
                     : "r"(bits), "r"(minus_one));
    return lanes;
}

// Like warp_match for values below 256. On NVIDIA's cards eight ballots take half the time of one match.
INLINE uint warp_match_byte(local uint *scratch, uint value) {
    uint lanes = ~0u;
#pragma unroll
    for (uint bit = 1; bit < 256; bit *= 4) {
        uint low = warp_agreeing(value & bit), high = warp_agreeing(value & 2 * bit);
        __asm__("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(lanes) : "r"(low), "r"(high)); // one AND of all three
    }
    return lanes;
}

#else

INLINE uint warp_match_byte(local uint *scratch, uint value) {
    return warp_match(scratch, value);
}

#endif
