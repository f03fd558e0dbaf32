// Kernels for sorts that put the elements' positions in order first, and then move each element once. In each
// kernel, the work-items of the whole launch take the `count` positions in turn.

#include "sorting/segments.cl"

// Writes 0, 1, 2 and so on.
kernel void number(global uint *positions, uint count) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0))
        positions[i] = i;
}

// Copies element positions[i * stride] of `in` to element i of `out`. An element has `size` bytes.
kernel void gather(global const uchar *in, global uchar *out, uint count, uint size,
                   global const uint *positions, uint stride) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        global const uchar *from = in + (ulong)positions[i * stride] * size;
        global uchar *to = out + i * size;
        if (size % 4 == 0) {
            for (uint word = 0; word < size / 4; word++)
                ((global uint *)to)[word] = ((global const uint *)from)[word];
        } else {
            for (uint byte = 0; byte < size; byte++)
                to[byte] = from[byte];
        }
    }
}

// Labels each of `positions` so that a stable sort by labels takes it back to its segment. The label is the
// segment's number, which needs the fewest passes. If there are gaps it is the result of home_of.
kernel void label_segments(SEGMENT_PARAMETERS, global const uint *positions, global uint *labels) {
    Segments segments = GIVEN_SEGMENTS;
    for (ulong i = get_global_id(0); i < segments.keys; i += get_global_size(0)) {
        uint position = positions[i];
        labels[i] = segments.has_gaps ? home_of(segments, position) : segments_up_to(segments, position) - 1;
    }
}
