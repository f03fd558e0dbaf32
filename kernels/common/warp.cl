// Operations on a warp: 32 consecutive work-items of a one-dimensional work-group whose size is a multiple of
// 32. A lane is one work-item of a warp.
//
// Where NVIDIA_PTX is defined, they are the hardware's warp instructions. Elsewhere the work-items exchange
// values through local memory, with barriers. So on every device, all work-items of the whole work-group must
// make the same calls in the same order. `scratch` has a word for each work-item of the work-group, and may
// be used for something else once a call has returned.

#define WARP 32

#define INLINE static inline __attribute__((always_inline))

// Declares the work-group size that a kernel must be launched with.
#define GROUP_OF(items) __attribute__((reqd_work_group_size(items, 1, 1)))

// The work-item's number within its work-group.
INLINE uint item_id(void) {
    return get_local_id(0);
}

// The work-item's number within its warp.
INLINE uint lane_id(void) {
    return item_id() % WARP;
}

// The warp's number within its work-group.
INLINE uint warp_id(void) {
    return item_id() / WARP;
}

// A mask with a bit for each lane before this one.
INLINE uint lanes_below(void) {
    return (1u << lane_id()) - 1;
}

// A mask with a bit for each lane after this one.
INLINE uint lanes_above(void) {
    return ~1u << lane_id();
}

// Waits for the whole work-group, and makes its writes to local memory visible.
INLINE void group_sync(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Ends a kernel that has barriers, and that some work-groups leave at its start. Without a last barrier, PoCL
// 3.1 can make all work-items take the first one's branches from the barrier before to the kernel's end.
INLINE void end_in_step(void) {
#ifndef NVIDIA_PTX
    group_sync();
#endif
}

INLINE uint divide_up(uint n, uint divisor) {
    return (n + divisor - 1) / divisor;
}

#ifndef NVIDIA_PTX

// Waits for the warp, and makes its writes to local memory visible to its lanes.
INLINE void warp_sync(void) {
    group_sync();
}

// Returns the value that lane `lane` passed. The lane's number is taken modulo 32.
INLINE uint warp_shuffle(local uint *scratch, uint value, uint lane) {
    scratch[item_id()] = value;
    group_sync();
    uint result = scratch[warp_id() * WARP + lane % WARP];
    group_sync();
    return result;
}

// Each lane writes one byte to local memory, and gets back the eight words that hold the warp's 32 bytes.
// Lane n's is byte n / 8 of word n % 8. That order makes a mask of lanes cheap to build: for byte b of word w
// the caller sets bit 8 * b + w, which is the number of the lane that wrote that byte.
#define SHARED_BYTE_WORDS (WARP / 4)
INLINE local const uint *warp_share_bytes(local uint *scratch, uint byte) {
    local uint *words = scratch + warp_id() * WARP;
    ((local uchar *)words)[lane_id() % SHARED_BYTE_WORDS * 4 + lane_id() / SHARED_BYTE_WORDS] = byte;
    group_sync();
    return words;
}

// Returns a mask of the lanes that passed true.
INLINE uint warp_ballot(local uint *scratch, bool vote) {
    local const uint *words = warp_share_bytes(scratch, (uint)vote << lane_id() % SHARED_BYTE_WORDS);
    uint lanes = 0;
    for (uint i = 0; i < SHARED_BYTE_WORDS; i++)
        lanes |= words[i];
    group_sync();
    return lanes;
}

// Returns a mask of the lanes that passed the same byte as this one. It compares four bytes at a time.
INLINE uint warp_match_byte(local uint *scratch, uint byte) {
    const uint each_byte = 0x01010101, low_bits = 0x7F * each_byte;
    local const uint *words = warp_share_bytes(scratch, byte);
    uint others = 0;
    for (uint i = 0; i < SHARED_BYTE_WORDS; i++) {
        uint difference = words[i] ^ byte * each_byte;
        uint top_bit_if_differs = (((difference & low_bits) + low_bits) | difference) & ~low_bits;
        others |= top_bit_if_differs >> (7 - i);
    }
    group_sync();
    return ~others;
}

// Like warp_match_byte. On NVIDIA's cards it is the faster one if the lanes have few different bytes.
INLINE uint warp_match_common_byte(local uint *scratch, uint byte) {
    return warp_match_byte(scratch, byte);
}

#else // the same operations in PTX

INLINE void warp_sync(void) {
    __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

INLINE uint warp_shuffle(local uint *scratch, uint value, uint lane) {
    uint result;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(result) : "r"(value), "r"(lane));
    return result;
}

INLINE uint warp_ballot(local uint *scratch, bool vote) {
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                     : "=r"(lanes)
                     : "r"((uint)vote));
    return lanes;
}

INLINE uint warp_match_common_byte(local uint *scratch, uint byte) {
    uint result;
    __asm__ volatile("match.any.sync.b32 %0, %1, 0xffffffff;" : "=r"(result) : "r"(byte));
    return result;
}

// Returns a mask of the lanes that agree with this one on whether `bits` is zero. A ballot gives the mask x
// of the lanes whose `bits` is not zero, and a lane whose own `bits` is zero wants ~x. In a sort the logic
// units are the bottleneck and the multipliers have time to spare, so ~x is computed as x * -1 + -1.
INLINE uint warp_agreeing(uint bits) {
    uint minus_one = -get_local_size(1); // with a constant, the compiler would go back to a logic instruction
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff;"
                     "  @!p mad.lo.s32 %0, %0, %2, %2; }"
                     : "=r"(lanes)
                     : "r"(bits), "r"(minus_one));
    return lanes;
}

// Eight ballots, one for each bit, take half the time of one match instruction.
INLINE uint warp_match_byte(local uint *scratch, uint value) {
    uint lanes = ~0u;
#pragma unroll
    for (uint bit = 1; bit < 256; bit *= 4) {
        uint low = warp_agreeing(value & bit), high = warp_agreeing(value & 2 * bit);
        __asm__("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(lanes) : "r"(low), "r"(high)); // lanes &= low & high
    }
    return lanes;
}

#endif

// Ranks a byte of each lane stably. Lanes that pass the same byte take its next ranks, from next_ranks[byte]
// on, in the order of the lanes. The last of them advances that counter, which belongs to the warp.
INLINE uint warp_rank_byte(local uint *scratch, local uint *next_ranks, uint byte) {
    uint peers = warp_match_byte(scratch, byte);
    uint rank = next_ranks[byte] + popcount(peers & lanes_below());
    warp_sync();
    if ((peers & lanes_above()) == 0)
        next_ranks[byte] = rank + 1;
    warp_sync();
    return rank;
}
