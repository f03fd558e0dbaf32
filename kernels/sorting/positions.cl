// Kernels for sorts that put the elements' positions in order first, and then move each element once. In each
// kernel, the work-items of the whole launch take the `count` positions in turn.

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

// Writes to labels[i] the number of the segment that holds positions[i]. Segment s starts at offsets[s], so a
// binary search finds the last segment that starts at or before the position.
kernel void label_segments(global const uint *positions, uint count, global const uint *offsets,
                           uint segments, global uint *labels) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        uint position = positions[i], low = 0, high = segments;
        while (high - low > 1) {
            uint middle = low + (high - low) / 2;
            if (offsets[middle] <= position)
                low = middle;
            else
                high = middle;
        }
        labels[i] = low;
    }
}
