// The in-place bitonic sort of Peters, Schulz-Hildebrandt and Luttenberger (doi:10.1002/cpe.1686): the steps
// of network.cl that compare entries of different tiles. bitonic_tiles.cl has the steps within a tile.

#include "common/tile.cl"
#include "sorting/network.cl"

// Returns how many positions of the half window that starts at `first` lie below `count`.
INLINE uint held_of_half(ulong first, uint low_bit, ulong count) {
    return first < count ? min(((count - first - 1) >> low_bit) + 1, (ulong)BITONIC_HALF_WINDOW) : 0;
}

// Returns the address of a window's i-th entry.
INLINE global Entry *global_window_entry(global Entry *entries, BitonicWindow window, uint i) {
    return entries + (i < BITONIC_HALF_WINDOW ? window.lower : window.upper) +
           ((ulong)(i % BITONIC_HALF_WINDOW) << window.low_bit);
}

// Makes the BITONIC_DEGREE steps that end with bit `low_bit`, in place, on the `count` entries from
// entries[first] on. Work-item w of the launch owns window w.
kernel void merge_across_tiles(global Entry *entries, ulong first, ulong count, uint low_bit, uint mirrored) {
    BitonicWindow window = bitonic_window(get_global_id(0), low_bit, mirrored);
    uint held_count = held_of_half(window.lower, low_bit, count) + held_of_half(window.upper, low_bit, count);
    Entry held[BITONIC_WINDOW];
#pragma unroll
    for (uint i = 0; i < BITONIC_WINDOW; i++)
        held[i] = past_end();
    FOR_HELD(i, held_count, BITONIC_WINDOW, held[i] = *global_window_entry(entries + first, window, i));
    merge_window(held, BITONIC_DEGREE, mirrored);
    window.low_bit = hide_from_optimizer(low_bit);
    FOR_HELD(i, held_count, BITONIC_WINDOW, *global_window_entry(entries + first, window, i) = held[i]);
}
