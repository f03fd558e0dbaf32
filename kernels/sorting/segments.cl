// The ranges of the keys that the caller wants sorted on their own. internal/sort/segment has the same in Go.

#include "sorting/pieces.cl"

// The parameters of a kernel that say where the segments are, and the Segments that they make.
#define SEGMENT_PARAMETERS                                                                                   \
    global const uint *bounds, uint segment_count, uint has_gaps, uint width, uint key_count
#define GIVEN_SEGMENTS                                                                                       \
    { bounds, segment_count, has_gaps, width, key_count }

typedef struct {
    // Each segment's start and end. Without gaps, the end of one is the start of the next, and is stored
    // once.
    global const uint *bounds;
    uint count, has_gaps;
    uint width; // if this is not 0, it is the length of all segments but the last, and `bounds` is not used
    uint keys;
} Segments;

// Returns a segment's start in x, and its end in y.
INLINE uint2 segment_bounds(Segments segments, uint number) {
    if (segments.width > 0) {
        uint start = number * segments.width;
        return (uint2)(start, start + min(segments.width, segments.keys - start));
    }
    global const uint *bounds = segments.bounds + ((ulong)number << segments.has_gaps);
    return (uint2)(bounds[0], bounds[1]);
}

// Returns segment s for work-item s, if that has more than `above` keys and at most `longest`. Otherwise the
// range is empty.
INLINE KeyRange own_segment(Segments segments, uint above, uint longest) {
    uint2 bounds = get_global_id(0) < segments.count ? segment_bounds(segments, get_global_id(0)) : 0;
    uint length = bounds.y <= segments.keys ? sub_sat(bounds.y, bounds.x) : 0;
    return (KeyRange){bounds.x, length > above && length <= longest ? length : 0};
}

// Returns how many segments start at or before a position.
INLINE uint segments_up_to(Segments segments, uint position) {
    uint low = 0, high = segments.count;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        if (segment_bounds(segments, middle).x <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Returns a position's home: the start of its segment, or the position itself if it is in a gap. A sort never
// changes the home of an element. With no segments and no gaps, every home is 0.
INLINE uint home_of(Segments segments, uint position) {
    uint earlier = segments_up_to(segments, position);
    uint2 last = earlier > 0 ? segment_bounds(segments, earlier - 1) : 0;
    return position < last.y || !segments.has_gaps ? last.x : position;
}
