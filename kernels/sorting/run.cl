// Sorting networks for a run: fewer than 32 words that one work-item holds in registers. A word is an
// unsigned integer of the type RUN_WORD. The loops unroll, so the compiler evaluates every condition and only
// the comparators remain.
//
// Needs: RUN_WORD

#include "common/warp.cl"

typedef RUN_WORD Word;

#define WORD_BITS (8 * (uint)sizeof(Word))
#define GREATEST_WORD ((Word)~0ul)
#define RUN_BITS 5

INLINE void order_words(Word *low, Word *high) {
#ifdef NVIDIA_PTX
    // For min and max of 64 bits, NVIDIA's compiler would compare twice and select four times. That keeps the
    // logic units busy, so the multipliers do half of the moving, by multiplying by get_local_size(1). That
    // is always 1, but the compiler does not know it.
    if (WORD_BITS == 64) {
        uint2 a = as_uint2((ulong)*low), b = as_uint2((ulong)*high);
        uint a0, a1, b0 = b.x, b1 = b.y;
        __asm__("{ .reg .pred p; setp.gt.u64 p, %4, %5; selp.b32 %0, %2, %6, p; selp.b32 %1, %3, %7, p;"
                "  @p mul.lo.u32 %2, %6, %8; @p mul.lo.u32 %3, %7, %8; }"
                : "=&r"(a0), "=&r"(a1), "+&r"(b0), "+&r"(b1)
                : "l"((ulong)*low), "l"((ulong)*high), "r"(a.x), "r"(a.y), "r"((uint)get_local_size(1)));
        *low = as_ulong((uint2)(a0, a1));
        *high = as_ulong((uint2)(b0, b1));
        return;
    }
#endif
    Word least = min(*low, *high);
    *high = max(*low, *high);
    *low = least;
}

// Sorts `length` words, a constant, with the network of Batcher's odd-even merge sort for 32 words, less the
// comparators past the end. Phase p merges sorted sequences of 2^p words in pairs, by comparing words that
// are 2^step apart.
INLINE void sort_run(Word *run, int length) {
#pragma unroll
    for (int phase = 0; phase < RUN_BITS; phase++) {
#pragma unroll
        for (int step = RUN_BITS - 1; step >= 0; step--) {
#pragma unroll
            for (int low = 0; low < 1 << RUN_BITS; low++) {
                // A phase's first step starts its pairs where bit `step` is clear, and the later steps where
                // it is set. Both words must be among the same 2^(phase + 1) that are being merged.
                int high = low + (1 << step);
                bool starts_pair = (low >> step & 1) == (step < phase);
                if (step <= phase && starts_pair && high < length && (low ^ high) >> phase < 2)
                    order_words(&run[low], &run[high]);
            }
        }
    }
}

// Sorts `length` words that first fall and then rise, with the last phase of the bitonic network.
INLINE void sort_bitonic_run(Word *run, int length) {
#pragma unroll
    for (int step = RUN_BITS - 1; step >= 0; step--) {
#pragma unroll
        for (int low = 0; low < 1 << RUN_BITS; low++) {
            if ((low >> step & 1) == 0 && low + (1 << step) < length)
                order_words(&run[low], &run[low + (1 << step)]);
        }
    }
}
