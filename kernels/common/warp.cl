// Primitives of a warp: 32 neighbouring items of a one-dimensional group whose size is a multiple of 32.
//
// Where NVIDIA_PTX is defined each is one instruction. Elsewhere the items meet in local memory, so on every
// device all items of the GROUP must make the same calls in the same order. `scratch` has a word for each
// item of the group, and is free again on return.

#define WARP 32

#define INLINE static inline __attribute__((always_inline))
#define GROUP_OF(items) __attribute__((reqd_work_group_size(items, 1, 1)))

INLINE uint item_id(void) {
    return get_local_id(0);
}

INLINE uint lane_id(void) {
    return item_id() % WARP;
}

INLINE uint warp_id(void) {
    return item_id() / WARP;
}

// A mask of the lanes before this one.
INLINE uint lanes_below(void) {
    return (1u << lane_id()) - 1;
}

// A mask of the lanes after this one.
INLINE uint lanes_above(void) {
    return ~1u << lane_id();
}

INLINE void group_sync(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE uint divide_up(uint n, uint divisor) {
    return (n + divisor - 1) / divisor;
}

#ifdef NVIDIA_PTX

INLINE void warp_sync(void) {
    __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

INLINE uint warp_shuffle(local uint *scratch, uint value, uint lane) {
    uint result;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(result) : "r"(value), "r"(lane));
    return result;
}

INLINE uint warp_match(local uint *scratch, uint value) {
    uint result;
    __asm__ volatile("match.any.sync.b32 %0, %1, 0xffffffff;" : "=r"(result) : "r"(value));
    return result;
}

#else

// Orders the warp's accesses to local memory.
INLINE void warp_sync(void) {
    group_sync();
}

// The value of lane `lane`, counted modulo 32.
INLINE uint warp_shuffle(local uint *scratch, uint value, uint lane) {
    scratch[item_id()] = value;
    group_sync();
    uint result = scratch[warp_id() * WARP + lane % WARP];
    group_sync();
    return result;
}

// A mask of the lanes that hold the same value as this one.
INLINE uint warp_match(local uint *scratch, uint value) {
    scratch[item_id()] = value;
    group_sync();
    uint lanes = 0;
    for (uint lane = 0; lane < WARP; lane++)
        lanes |= (uint)(scratch[warp_id() * WARP + lane] == value) << lane;
    group_sync();
    return lanes;
}

#endif
