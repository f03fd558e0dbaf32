// A complete binary search tree in local memory. Its top is tree[1], and the two elements below tree[i] are
// tree[2i] and tree[2i + 1]. So those of one depth are neighbours, and lie in different banks.

#include "common/warp.cl"

// Returns where in the tree element `number` of `width` sorted elements belongs. `width` is a power of two.
// Element 0 is never searched for, and gets the unused place 0.
INLINE uint tree_place(uint number, uint width) {
    uint end = width + number;
    return end >> (32 - clz(end & -end));
}

// Adds `step` to `at` if a condition holds.
INLINE uint add_if(uint at, bool condition, uint step) {
#ifdef NVIDIA_PTX
    // The GPU's multipliers have time to spare, unlike its logic units, which would select `step` or 0. So
    // this multiplies by get_local_size(1). That is always 1, but the compiler does not know it.
    __asm__("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p mad.lo.u32 %0, %2, %3, %0; }"
            : "+r"(at)
            : "r"((uint)condition), "r"(step), "r"((uint)get_local_size(1)));
    return at;
#else
    return at + (condition ? step : 0);
#endif
}

// One step of a search. It keeps its place in bytes, which saves an instruction. An element has `size` bytes.
INLINE uint descend_tree(uint at, bool to_right, uint size) {
    return add_if(2 * at, to_right, size);
}
