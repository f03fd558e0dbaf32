// Helpers for kernels in which a work-group works on a tile of an array, and each work-item holds several of
// the tile's elements in registers.

#include "common/warp.cl"

// Unrolls a loop, so that the arrays that it indexes stay in a GPU's registers. A CPU gains nothing by that,
// and PoCL 3.1 can lose stores in an unrolled loop whose test differs between work-items.
#if defined(__x86_64__) || defined(__aarch64__)
#define UNROLL
#define UNROLL_BY_4
#else
#define UNROLL _Pragma("unroll")
#define UNROLL_BY_4 _Pragma("unroll 4")
#endif

// Keeps NVIDIA's compiler from unrolling a do-while loop. Mesa 25.0 can abort on a pragma before such a loop.
#ifdef NVIDIA_PTX
#define KEEP_ROLLED _Pragma("unroll 1")
#else
#define KEEP_ROLLED
#endif

// Whether a work-group that has nothing to do should branch around barriers. Ahead of a barrier that can be
// skipped, PoCL 3.1 can make all work-items take the first one's branch. So on a CPU the work-group goes
// through the same steps as the others, with no elements.
#if defined(__x86_64__) || defined(__aarch64__)
#define MAY_SKIP_BARRIERS false
#else
#define MAY_SKIP_BARRIERS true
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

// In a warp-striped tile, each warp holds consecutive elements, and each lane every 32nd of those. Returns
// the position in the tile of the work-item's i-th element, out of `per_item`.
INLINE uint warp_striped(uint i, uint per_item) {
    return (warp_id() * per_item + i) * WARP + lane_id();
}

// FOR_HELD for the work-item's elements of a warp-striped tile of `length` elements.
#define FOR_WARP_STRIPED(i, length, per_item, statement)                                                     \
    do {                                                                                                     \
        uint striped_count = count_held(warp_striped(0, per_item), WARP, length, per_item);                  \
        if (striped_count > 0)                                                                               \
            FOR_HELD(i, striped_count, per_item, statement);                                                 \
    } while (0)

// Ends a branch that must keep its own copy of the instructions before. The optimizer would otherwise share
// the last loads of two branches, and hold all their addresses in registers meanwhile.
INLINE void keep_branch_apart(void) {
#ifdef NVIDIA_PTX
    __asm__ volatile("// end of a branch");
#endif
}

// Like FOR_WARP_STRIPED, but a warp that has any elements runs `statement` for all that it could hold, with
// `real` set to whether element i exists. Loads and atomics then need no branches, and so can overlap.
#define FOR_PADDED_WARP(i, real, length, per_item, statement)                                                \
    do {                                                                                                     \
        uint warp_length = sub_sat((uint)(length), warp_id() * (per_item)*WARP);                             \
        if (warp_length >= (per_item)*WARP) {                                                                \
            const bool real = true;                                                                          \
            UNROLL for (uint i = 0; i < (per_item); i++) statement;                                          \
            keep_branch_apart();                                                                             \
        } else if (warp_length > 0) {                                                                        \
            int lane_length = hide_from_optimizer(warp_length - lane_id());                                  \
            UNROLL for (uint i = 0; i < (per_item); i++) {                                                   \
                bool real = (int)(i * WARP) < lane_length;                                                   \
                statement;                                                                                   \
            }                                                                                                \
            keep_branch_apart();                                                                             \
        }                                                                                                    \
    } while (0)

#define CACHE_LINE_BYTES 128

// Asks for the cache line at an address to be brought into the L2 cache, and does not wait for it. This does
// nothing on other devices than NVIDIA's.
INLINE void prefetch_line(global const uchar *address) {
#ifdef NVIDIA_PTX
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// A work-group of `items` work-items prefetches `size` bytes.
INLINE void group_prefetch(global const void *from, uint size, uint items) {
    for (uint at = item_id() * CACHE_LINE_BYTES; at < size; at += items * CACHE_LINE_BYTES)
        prefetch_line((global const uchar *)from + at);
}

// One work-item prefetches `size` bytes, except perhaps for the last cache line that they reach into.
INLINE void item_prefetch(global const void *from, uint size) {
#pragma unroll 1
    for (uint at = 0; at < size; at += CACHE_LINE_BYTES)
        prefetch_line((global const uchar *)from + at);
}

// Returns half `index` of a word, counted from the lower. NVIDIA's compiler does this anew at each call, and
// so does not spend a register on keeping the result.
INLINE uint half_of(uint word, uint index) {
#ifdef NVIDIA_PTX
    const uint selector = 0x4410 + index * 0x22; // see byte_of
    uint result;
    __asm__ volatile("prmt.b32 %0, %1, 0, %2;" : "=r"(result) : "r"(word), "r"(selector));
    return result;
#else
    return (ushort)(word >> 16 * index);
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
