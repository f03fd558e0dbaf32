// Sorts short segments by counting, in one pass over the data.
//
// PACKED_GROUP_SIZE is at most 256, and a short segment has at most PACKED_TILE keys.
//
// Needs: PACKED_GROUP_SIZE, PACKED_PER_ITEM

#include "common/scan.cl"
#include "common/tile.cl"
#include "sorting/key.cl"
#include "sorting/segments.cl"
#include "sorting/value.cl"

#define PACKED_TILE (PACKED_GROUP_SIZE * PACKED_PER_ITEM)

// A short segment that has been packed into a tile.
typedef struct __attribute__((aligned(8))) {
    uint start;           // in the buffer
    ushort first, length; // in the tile
} PackedSegment;

// A work-group's local memory.
typedef struct {
    Key codes[PACKED_TILE];    // canonical
    uchar owners[PACKED_TILE]; // for each key, the work-item that owns its segment
    PackedSegment segments[PACKED_GROUP_SIZE];
    uint scratch[SCRATCH_WORDS(PACKED_GROUP_SIZE)];
    uint tile_length;
    uint taken[HAS_VALUES ? 1 : PACKED_TILE]; // for each place, how many equal keys have claimed it
} PackedLocal;

// Packs as many segments into the tile as fit, and returns how many keys they have. The work-item's own
// segment follows `before` keys of others that are still unsorted, of `left` in all. For a segment that has
// been sorted, `before` is negative.
INLINE uint pack_short_segments(local PackedLocal *shared, KeyRange own, int before, uint left) {
    uint room = min(left, (uint)PACKED_TILE), end = before + own.length;
    if (own.length > 0 && before >= 0 && before < room) {
        if (end <= room) {
            shared->segments[item_id()] = (PackedSegment){own.start, before, own.length};
            for (uint at = before; at < end; at++)
                shared->owners[at] = item_id();
        }
        if (end >= room)
            shared->tile_length = end == room ? end : before;
    }
    group_sync();
    return room > 0 ? shared->tile_length : 0;
}

// Returns the place within its segment of the tile's key `at`. It follows the keys that are less. Equal keys
// keep their order if they have values, and otherwise take their places as they come, which is faster.
INLINE uint rank_in_segment(local PackedLocal *shared, PackedSegment segment, uint at) {
    local const Key *codes = shared->codes + segment.first;
    uint number = at - segment.first, rank = 0;
    Key own = codes[number];
    UNROLL_BY_4 for (uint other = 0; other < segment.length; other++) {
        if (!HAS_VALUES)
            rank += codes[other] < own;
        else if (KEY_BITS <= 32)
            rank += upsample((uint)codes[other], other) < upsample((uint)own, number);
        else
            rank += (codes[other] < own) | ((codes[other] == own) & (other < number));
    }
    return HAS_VALUES ? rank : rank + atomic_inc(&shared->taken[segment.first + rank]);
}

// Sorts the segments in the tile. The work-items take its keys in turn, and each finds its key's rank by
// comparing it with the whole segment.
INLINE void sort_packed_segments(local PackedLocal *shared, uint length, global Key *keys,
                                 global Value *values, Key flip) {
    uint held_count = count_held(item_id(), PACKED_GROUP_SIZE, length, PACKED_PER_ITEM);
    Key held[PACKED_PER_ITEM];
    WITH_VALUES(Value held_values[PACKED_PER_ITEM]);
    FOR_HELD(i, held_count, PACKED_PER_ITEM, {
        uint at = i * PACKED_GROUP_SIZE + item_id();
        PackedSegment segment = shared->segments[shared->owners[at]];
        held[i] = keys[segment.start + (at - segment.first)];
        WITH_VALUES(held_values[i] = values[segment.start + (at - segment.first)]);
    });
    FOR_HELD(i, held_count, PACKED_PER_ITEM,
             shared->codes[i * PACKED_GROUP_SIZE + item_id()] = canonical_code_of_key(held[i], flip));
    UNROLL for (uint i = 0; !HAS_VALUES && i < PACKED_PER_ITEM; i++) {
        shared->taken[i * PACKED_GROUP_SIZE + item_id()] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < PACKED_PER_ITEM; i++) {
        uint at = i * PACKED_GROUP_SIZE + item_id();
        if (i < held_count) {
            PackedSegment segment = shared->segments[shared->owners[at]];
            uint place = segment.start + rank_in_segment(shared, segment, at);
            keys[place] = held[i];
            WITH_VALUES(values[place] = held_values[i]);
        }
    }
    group_sync();
}

// Work-item s owns segment s. The work-group packs those of its segments that have more than `above` keys and
// at most `longest` into tiles, and sorts one tile after another.
kernel void sort_short_segments(SEGMENT_PARAMETERS, uint above, uint longest, global Key *keys,
                                global Value *values, ulong flip) {
    local PackedLocal shared;
    Segments segments = GIVEN_SEGMENTS;
    KeyRange own = own_segment(segments, above, longest);
    GroupSum packed = group_sum(shared.scratch, own.length, PACKED_GROUP_SIZE);
    uint done = 0;
    do {
        uint length = pack_short_segments(&shared, own, packed.before - done, packed.total - done);
        sort_packed_segments(&shared, length, keys, values, flip);
        done += length;
    } while (done < packed.total);
}
