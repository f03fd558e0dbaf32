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
