// Sorts segments of up to TINY_LENGTH keys that have no values, each in the registers of one work-item.
//
// Needs: TINY_GROUP_SIZE, TINY_LENGTH

#include "common/tile.cl"
#include "sorting/bins.cl"
#include "sorting/key.cl"
#include "sorting/segments.cl"

// Work-item s owns segment s. The segments go through local memory, in rows that are padded with the greatest
// code, so that neighbouring work-items load and store neighbouring keys.
kernel GROUP_OF(TINY_GROUP_SIZE) void sort_tiny_segments(SEGMENT_PARAMETERS, global Key *keys, ulong flip) {
    local KeyRange ranges[TINY_GROUP_SIZE];
    local Word rows[TINY_GROUP_SIZE][TINY_LENGTH + 1]; // one more, against bank conflicts
    Segments segments = GIVEN_SEGMENTS;
    ranges[item_id()] = own_segment(segments, 1, TINY_LENGTH);
    group_sync();

    // The work-item moves the key in one column of every `step`-th row.
    const uint step = TINY_GROUP_SIZE / TINY_LENGTH;
    uint first_row = item_id() / TINY_LENGTH, column = item_id() % TINY_LENGTH;
    Key held[TINY_LENGTH];
    UNROLL for (uint i = 0; i < TINY_LENGTH; i++) {
        KeyRange range = ranges[first_row + i * step];
        held[i] = column < range.length ? keys[range.start + column] : decode_key(GREATEST_CODE, flip);
    }
    UNROLL for (uint i = 0; i < TINY_LENGTH; i++) rows[first_row + i * step][column] =
        encode_key(held[i], flip);
    group_sync();
    sort_local_run(rows[item_id()], TINY_LENGTH);
    group_sync();
    UNROLL for (uint i = 0; i < TINY_LENGTH; i++) {
        KeyRange range = ranges[first_row + i * step];
        if (column < range.length)
            keys[range.start + column] = decode_key(rows[first_row + i * step][column], flip);
    }
}
