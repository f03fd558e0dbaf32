// Helpers for kernels in which a work-group works on a tile of an array, and each work-item holds several of
// the tile's elements in registers.

#include "common/warp.cl"

// Unrolls a loop, so that the arrays that it indexes stay in a GPU's registers. A CPU gains nothing by that,
// and PoCL 3.1 can lose stores in an unrolled loop whose test differs between work-items.
#if defined(__x86_64__) || defined(__aarch64__)
#define UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

// Returns `value` in a way that the optimizer cannot see through. Use it where a kernel computes the same
// things from `value` a second time. NVIDIA's compiler would otherwise keep the first results until then, at
// the cost of a register each.
INLINE uint hide_from_optimizer(uint value) {
#ifdef NVIDIA_PTX
    // The multiprocessor's number is far below 2^16, so this adds zero. The compiler must read it anew each
    // time, because a thread may move to another multiprocessor.
    uint multiprocessor;
    __asm__ volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    value += multiprocessor >> 16;
#endif
    return value;
}

// Runs `statement` for each i below `count`, the number of elements that the work-item holds. `most` is the
// constant length of their array. An array stays in registers only if the loops over it are unrolled. A full
// array gets a loop with no test of i, since such tests keep the loads from overlapping.
#define FOR_HELD(i, count, most, statement)                                                                  \
    do {                                                                                                     \
        if ((count) == (most)) {                                                                             \
            UNROLL for (uint i = 0; i < (most); i++) statement;                                              \
        } else {                                                                                             \
            uint partial_count = hide_from_optimizer(count);                                                 \
            UNROLL for (uint i = 0; i < (most); i++) if (i < partial_count) statement;                       \
        }                                                                                                    \
    } while (0)

// Returns how many elements a work-item holds, if it takes up to `most` at the positions first, first + step,
// first + 2 * step and so on, and the array ends at `end`.
INLINE uint count_held(uint first, uint step, uint end, uint most) {
    return first < end ? min(divide_up(end - first, step), most) : 0;
}

// A work-group of `items` work-items asks for `size` bytes to be brought into the L2 cache, and does not wait
// for them. This does nothing on other devices than NVIDIA's.
INLINE void group_prefetch(global const void *from, uint size, uint items) {
#ifdef NVIDIA_PTX
    const uint cache_line = 128;
    for (uint at = item_id() * cache_line; at < size; at += items * cache_line)
        __asm__ volatile("prefetch.global.L2 [%0];" ::"l"((global const uchar *)from + at));
#endif
}

// Returns byte `index` of a word, counted from the lowest.
INLINE uint byte_of(uint word, uint index) {
#ifdef NVIDIA_PTX
    // Each nibble of prmt's selector picks one byte of the result: 0 to 3 pick from `word`, and 4 a zero.
    const uint zeros_above = 0x4440;
    uint byte;
    __asm__("prmt.b32 %0, %1, 0, %2;" : "=r"(byte) : "r"(word), "r"(zeros_above + index));
    return byte;
#else
    return (uchar)(word >> 8 * index);
#endif
}
