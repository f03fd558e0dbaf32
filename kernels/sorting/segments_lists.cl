// The first step of sorting segments checks them, and divides them into classes by their length.
//
// Needs: SEGMENT_CLASSES

#include "common/tile.cl"
#include "sorting/segments.cl"

// Class c has the segments that have more than above[c] keys and belong to no later class. The classes' lists
// are in one buffer, where that of class c has the room from starts[c] up to ends[c]. A class that has
// no room is only counted.
typedef struct {
    uint above[SEGMENT_CLASSES], starts[SEGMENT_CLASSES], ends[SEGMENT_CLASSES];
} SegmentListLayout;

// The host sets this to zero, and reads it afterwards.
typedef struct {
    uint invalid; // not 0 if any segment breaks the rules
    uint sizes[SEGMENT_CLASSES];
} SegmentClassCounts;

// Segments come in order, do not overlap, and lie within the keys. Unless there may be gaps, they cover them.
INLINE bool segment_is_valid(Segments segments, uint number, uint2 own) {
    bool is_last = number + 1 == segments.count;
    if (own.x > own.y || own.y > segments.keys)
        return false;
    if (segments.has_gaps)
        return is_last || own.y <= segment_bounds(segments, number + 1).x;
    return (number > 0 || own.x == 0) && (!is_last || own.y == segments.keys);
}

// Work-item s checks segment s, and adds it to its class. A work-group counts in local memory first, so that
// few atomics go to the same address.
kernel void list_segments(SEGMENT_PARAMETERS, SegmentListLayout layout, global KeyRange *lists,
                          global SegmentClassCounts *counts) {
    local uint taken[SEGMENT_CLASSES];
    Segments segments = GIVEN_SEGMENTS;
    uint number = get_global_id(0);
    if (number < segments.count && !segment_is_valid(segments, number, segment_bounds(segments, number)))
        atomic_or(&counts->invalid, 1);
    KeyRange own = own_segment(segments, 0, UINT_MAX);
    if (item_id() < SEGMENT_CLASSES)
        taken[item_id()] = 0;
    group_sync();

    uint own_class = SEGMENT_CLASSES, at = 0, end = 0;
    UNROLL for (uint c = 0; c < SEGMENT_CLASSES; c++) {
        if (own.length > layout.above[c]) {
            own_class = c;
            at = layout.starts[c];
            end = layout.ends[c];
        }
    }
    if (at < end)
        at += atomic_inc(&taken[own_class]);
    else if (own_class < SEGMENT_CLASSES)
        atomic_inc(&taken[own_class]); // which is faster if its result is not used
    group_sync();
    if (item_id() < SEGMENT_CLASSES && taken[item_id()] > 0)
        taken[item_id()] = atomic_add(&counts->sizes[item_id()], taken[item_id()]);
    group_sync();
    // Only segments that overlap can make a list outgrow its room.
    if (at < end && taken[own_class] < end - at)
        lists[at + taken[own_class]] = own;
}
