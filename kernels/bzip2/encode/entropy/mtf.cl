// Move-to-front, in parallel.
//
// A byte's index is the number of other values that have occurred since its own value last did. So the list
// at any point follows from the order of the values' last occurrences, with no need to move anything:
//
// 1. start_lists goes through a block's chunks, and works out from their recencies which list each starts
//    from.
// 2. Then all chunks are independent. A warp takes the runs of one, with a run for each lane in each step.
//    warp_move_to_front finds the step's indices at a cost that does not depend on how large they are.
//
// The lists here hold all byte values. Those outside the alphabet stay at the back, and so change no index.

// Needs: MAX_BLOCK_LENGTH, COLUMN_CHUNK
#include "bzip2/encode/entropy/alphabet.cl"
#include "bzip2/encode/entropy/block.cl"
#include "common/scan.cl"

#define MAX_COLUMN_CHUNKS ((MAX_BLOCK_LENGTH + COLUMN_CHUNK - 1) / COLUMN_CHUNK)

// The words of a set that has a bit for each place in a list.
#define PLACE_SET_WORDS (BYTE_VALUES / 32)

// How many members of a set of places are behind `place`, which is no member.
INLINE uint count_places_behind(local const uint *set, uint place) {
    uint count = popcount(set[place / 32] >> place % 32);
    for (uint word = 1; word < PLACE_SET_WORDS; word++)
        count += word > place / 32 ? popcount(set[word]) : 0;
    return count;
}

// A work-group owns one block, and goes through its chunks in order. A work-item follows one byte value. If
// the value occurs in a chunk, its recency is its next place. If not, it moves back by one place for each
// value behind it that does.
//
// In: the alphabet, and each chunk's recencies.
// Out: each chunk's places.
kernel GROUP_OF(BYTE_VALUES) void start_lists(global const BlockExtent *extents, uint stride,
                                              global const CodedBlock *blocks, global ColumnChunk *chunks) {
    local uint moved[MAX_COLUMN_CHUNKS * PLACE_SET_WORDS]; // for each chunk, the places of the values in it
    local uint scratch[BYTE_VALUES];
    uint chunk_count = divide_up(extents[block_in_launch()].length, COLUMN_CHUNK), value = item_id();
    chunks += block_chunks_at(stride);
    for (uint i = item_id(); i < chunk_count * PLACE_SET_WORDS; i += BYTE_VALUES)
        moved[i] = 0;

    bool used = is_in_alphabet(blocks + block_in_launch(), value);
    GroupSum alphabet = group_sum(scratch, used, BYTE_VALUES);
    uint place = used ? alphabet.before : alphabet.total + value - alphabet.before;

    uint next_recency = chunks[0].recency[value]; // loaded early, to hide the wait for memory
    for (uint chunk = 0; chunk < chunk_count; chunk++) {
        uint recency = next_recency;
        next_recency = chunks[min(chunk + 1, chunk_count - 1)].recency[value];
        chunks[chunk].places[value] = place;
        local uint *set = moved + chunk * PLACE_SET_WORDS;
        if (recency != NOT_IN_CHUNK)
            atomic_or(&set[place / 32], 1u << place % 32);
        group_sync();
        place = recency != NOT_IN_CHUNK ? recency : place + count_places_behind(set, place);
    }
}

// A StampedList is a warp's move-to-front list. Each value has a stamp, which is larger the later the value
// last occurred, so its place is the number of larger stamps in use. Each step gives out the next WARP
// stamps, one for each lane. When they run out, after STAMP_STEPS steps, the values are numbered afresh.
typedef struct {
    ushort stamps[BYTE_VALUES];
    uint in_use[WARP]; // a bit for each stamp
} StampedList;

#define STAMP_STEPS (WARP - PLACE_SET_WORDS)

// A lane sets the stamps of this many values.
#define VALUES_PER_LANE (BYTE_VALUES / WARP)

// Marks the lowest stamps as in use, once the lanes have given them to the values.
INLINE void use_lowest_stamps(local StampedList *list) {
    warp_sync();
    list->in_use[lane_id()] = lane_id() < PLACE_SET_WORDS ? ~0u : 0;
    warp_sync();
}

INLINE void start_stamped_list(local StampedList *list, global const uchar *places) {
    for (uint value = lane_id(); value < BYTE_VALUES; value += WARP)
        list->stamps[value] = BYTE_VALUES - 1 - places[value];
    use_lowest_stamps(list);
}

// Returns to lane n how many stamps are in use in the words after word n.
INLINE uint count_later_stamps(local const StampedList *list, local uint *scratch) {
    return BYTE_VALUES - warp_inclusive_sum(scratch, popcount(list->in_use[lane_id()]));
}

// The place of the value that has this stamp. `later_stamps` is from count_later_stamps.
INLINE uint place_of_stamp(local const StampedList *list, local uint *scratch, uint later_stamps,
                           uint stamp) {
    uint in_own_word = popcount(list->in_use[stamp / WARP] & ~1u << stamp % WARP);
    return in_own_word + warp_shuffle(scratch, later_stamps, stamp / WARP);
}

// Gives the values the lowest stamps, in the same order.
INLINE void renumber_stamps(local StampedList *list, local uint *scratch) {
    uint later_stamps = count_later_stamps(list, scratch);
    for (uint i = 0; i < VALUES_PER_LANE; i++) {
        local ushort *stamp = &list->stamps[i * WARP + lane_id()];
        *stamp = BYTE_VALUES - 1 - place_of_stamp(list, scratch, later_stamps, *stamp);
    }
    use_lowest_stamps(list);
}

// Masks of the lanes whose places are the same as this lane's, and further back.
typedef struct {
    uint same, behind;
} PlaceOrder;

#define NIBBLE_BITS 4

// Takes the lowest NIBBLE_BITS bits of each lane's `bits` into the comparison. They outweigh all bits that it
// has taken before.
INLINE void compare_nibbles(PlaceOrder *order, local uint *scratch, uint bits) {
#pragma unroll
    for (uint bit = 0; bit < NIBBLE_BITS; bit++) {
        uint own = as_uint(as_int(bits << (31 - bit)) >> 31); // all ones if the bit is set
        uint ones = warp_ballot(scratch, own != 0);
        order->same &= ~(ones ^ own);
        order->behind = bitselect(order->behind | ones, order->behind & ones, own);
    }
}

// The work-group must be one warp, since different warps would take different branches here.
INLINE PlaceOrder compare_places(local uint *scratch, uint place) {
    PlaceOrder order = {~0u, 0};
    compare_nibbles(&order, scratch, place);
    if (warp_ballot(scratch, place >> NIBBLE_BITS != 0)) // often all places are small
        compare_nibbles(&order, scratch, place >> NIBBLE_BITS);
    return order;
}

// Moves the lanes' values to the front, as if lane 0 went first, and returns the index at which this lane
// finds its value. `step` counts the calls since the list was started or renumbered.
INLINE uint warp_move_to_front(local StampedList *list, local uint *scratch, uint step, uint value) {
    uint stamp = list->stamps[value];
    uint place = place_of_stamp(list, scratch, count_later_stamps(list, scratch), stamp);
    PlaceOrder order = compare_places(scratch, place);
    uint earlier = order.same & lanes_below();
    bool is_first = earlier == 0, is_last = (order.same & lanes_above()) == 0;

    // The first lane with a value finds it moved back by each value that was behind it and has come since.
    uint firsts = warp_ballot(scratch, is_first);
    uint first_index = place + popcount(firsts & order.behind & lanes_below());

    // Any other lane counts the lanes since its value's previous one, except those whose value came again.
    uint previous = highest_bit(earlier | 1);
    uint repeated = warp_inclusive_sum(scratch, is_first ? 0 : 1u << previous);
    uint repeat_index = popcount((lanes_below() & ~repeated) >> previous);

    uint lasts = warp_ballot(scratch, is_last), new_word = PLACE_SET_WORDS + step;
    warp_sync();
    if (is_last) {
        atomic_xor(&list->in_use[stamp / WARP], 1u << stamp % WARP);
        list->stamps[value] = new_word * WARP + lane_id();
    }
    if (lane_id() == 0)
        list->in_use[new_word] = lasts;
    warp_sync();
    return is_first ? first_index : repeat_index;
}

// Move-to-front on its own, which gives every byte an index. The encoder uses encode_runs instead. A
// work-group is one warp, and owns one chunk. In each step a lane owns one byte.
//
// In: each block's bytes, and each chunk's places.
// Out: each block's indices.
kernel GROUP_OF(WARP) void index_bytes(global const BlockExtent *extents, uint stride,
                                       global const uchar *restrict bytes, global const ColumnChunk *chunks,
                                       global uchar *restrict indices) {
    local StampedList list;
    local uint scratch[WARP];
    uint length = extents[block_in_launch()].length, begin = get_group_id(0) * COLUMN_CHUNK;
    if (begin >= length)
        return;
    uint count = min(length - begin, (uint)COLUMN_CHUNK);
    bytes += block_column_at(stride) + begin;
    indices += block_column_at(stride) + begin;

    start_stamped_list(&list, chunks[block_chunks_at(stride) + get_group_id(0)].places);
    for (uint first = 0; first < count; first += STAMP_STEPS * WARP) {
        uint steps = min(divide_up(count - first, WARP), (uint)STAMP_STEPS);
        for (uint step = 0; step < steps; step++) {
            uint at = first + step * WARP + lane_id();
            uint index = warp_move_to_front(&list, scratch, step, at < count ? bytes[at] : 0);
            if (at < count)
                indices[at] = index;
        }
        renumber_stamps(&list, scratch);
    }
    end_in_step();
}
