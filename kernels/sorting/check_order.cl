// Under a driver that is not trusted, these kernels check the order of keys. In each, the work-items of the
// whole launch take the keys in turn, and set `wrong` to 1 if they find a mistake. For floats, define STABLE.

#include "sorting/key.cl"
#include "sorting/segments.cl"

// Whether a code at a position comes before another in a stable sort.
INLINE bool comes_first(Key code, uint position, Key other_code, uint other_position) {
    return code < other_code || (code == other_code && position < other_position);
}

// Checks each key against the one before it in its segment. If `numbered` is set, `positions` says where each
// came from, and equal keys must have kept their order.
kernel void check_keys(SEGMENT_PARAMETERS, ulong count, global const Key *keys, ulong flip, uint numbered,
                       global const uint *positions, global uint *wrong) {
    Segments segments = GIVEN_SEGMENTS;
    for (ulong i = get_global_id(0) + 1; i < count; i += get_global_size(0)) {
        Key earlier = canonical_code_of_key(keys[i - 1], flip), later = canonical_code_of_key(keys[i], flip);
        bool in_order =
            numbered ? comes_first(earlier, positions[i - 1], later, positions[i]) : earlier <= later;
        if (!in_order && home_of(segments, i - 1) == home_of(segments, i))
            atomic_or(wrong, 1);
    }
}

// Checks that `top` has the positions of the first k keys of a stable sort. That is so if they are in order,
// and exactly k - 1 keys come before the last of them. The host checks that number, which goes to wrong[1].
kernel void check_top(global const Key *keys, uint count, ulong flip, global const uint *top, uint k,
                      global uint *wrong) {
    uint last = min(top[k - 1], count - 1), before_last = 0;
    Key last_code = canonical_code_of_key(keys[last], flip);
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        before_last += comes_first(canonical_code_of_key(keys[i], flip), i, last_code, last);
        if (i + 1 < k) {
            uint a = min(top[i], count - 1), b = min(top[i + 1], count - 1);
            if (!comes_first(canonical_code_of_key(keys[a], flip), a, canonical_code_of_key(keys[b], flip),
                             b))
                atomic_or(wrong, 1);
        }
    }
    if (before_last > 0)
        atomic_add(&wrong[1], before_last);
}
