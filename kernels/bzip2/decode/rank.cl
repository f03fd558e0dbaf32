// Inverse BWT, third part: finding where in the text each slot belongs, and copying it there.
//
// walk.cl has left a linked list of slots, which is about 32 times shorter than the list of rows. The same
// method shortens it again. One in HEAD_SPACING of the splitters' slots is made a head, and a work-item walks
// from each head to the next, adding up bytes. A block has at most 1,758 heads. That is few enough to rank
// them in local memory by pointer jumping, as in Wyllie, "The Complexity of Parallel Computations", 1979.
//
// The links need not form a single cycle: those of periodic data form many. bzip2 then goes round the
// origin's cycle again and again until the text has its full length. So only the slots of that cycle are
// copied. They give the start of the text, and repeat_cycle fills in the rest.

// Needs: MAX_BLOCK_LENGTH, SLOT_BYTES, SLOT_COUNTER_STRIDE, HEAD_SPACING, RANK_GROUP_SIZE, PLACE_GROUP_SIZE
#include "bzip2/decode/block.cl"
#include "bzip2/decode/sample.cl"
#include "bzip2/decode/walk.cl"
#include "common/vector.cl"
#include "common/warp.cl"

// A slot's rank says where it is relative to a head:
//
//     bits 31 to 20   the number of the head whose walk passes it; a head's walk starts with its own slot
//     bits 19 to 0    how many bytes the walk passes from the start of that head to the start of this slot
#define RANK_OFFSET_BITS 20

// A Hop leads from one head to a later one:
//
//     bits 31 to 11   how many bytes the walk passes on the way
//     bits 10 to 0    the head that it leads to, or HOP_TO_ORIGIN if that is the origin's head
//
// A hop to the origin is final, which cuts the origin's cycle into a list. The hops of other cycles never
// become final. Their byte counts may overflow, but are never used.
typedef uint Hop;
#define HOP_HEAD_BITS 11
#define HOP_HEAD_MASK ((1u << HOP_HEAD_BITS) - 1)
#define HOP_TO_ORIGIN HOP_HEAD_MASK
#define MAX_HEADS HOP_TO_ORIGIN

// Walks the slots from a head to the next head, gives each its rank, and returns the hop to that next head.
INLINE Hop rank_from_head(uint head, uint salt, uint splitters, uint origin_head,
                          global const SlotLink *slot_links, global uint *ranks) {
    uint slot = sample_member(head, HEAD_SPACING, salt);
    uint bytes = 0;
    // An overflow slot is never a head. Only a faulty device can reach the bound on the bytes.
    do {
        ranks[slot] = head << RANK_OFFSET_BITS | bytes;
        bytes += slot_links[slot] & 0xFF;
        slot = slot_links[slot] >> 8;
    } while ((slot >= splitters || !sample_contains(slot, HEAD_SPACING, salt)) && bytes <= MAX_BLOCK_LENGTH);
    uint next_head = slot / HEAD_SPACING;
    return bytes << HOP_HEAD_BITS | (next_head == origin_head ? HOP_TO_ORIGIN : next_head);
}

// A work-group owns one block, and a work-item every RANK_GROUP_SIZE-th head of it.
//
// In: the SlotLinks from walk_links.
// Out: a rank for each slot that can be reached from a head. In `head_ends`, for each head, the offset in the
// text just past its bytes, or 0 if it is not in the origin's cycle. In the BlockState, that cycle's length.
kernel GROUP_OF(RANK_GROUP_SIZE) void rank_slots(global BlockState *blocks, uint first_block,
                                                 global const SlotLink *slot_links, global uint *ranks,
                                                 uint slot_stride, global uint *head_ends) {
    local Hop hops[2][MAX_HEADS]; // each round of pointer jumping reads one half and writes the other
    global BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict != BLOCK_GOOD)
        return;
    size_t base = block_in_launch() * slot_stride;
    uint splitters = splitter_count(block);
    uint heads = splitters / HEAD_SPACING;
    uint origin_slot = slot_of_splitter(block->origin);
    uint origin_head = origin_slot / HEAD_SPACING;
    uint salt = sample_salt_for(origin_slot, HEAD_SPACING); // so that the origin's slot is a head
    uint now = 0;                                           // the half of `hops` that is up to date

    for (uint head = item_id(); head < heads; head += RANK_GROUP_SIZE)
        hops[now][head] = rank_from_head(head, salt, splitters, origin_head, slot_links + base, ranks + base);
    group_sync();

    // Each round joins every hop with the hop from its target, and so doubles how many heads it can pass.
    // Subtracting the target leaves the first hop's byte count, and adding the second sums the counts and
    // sets its target.
    for (uint reach = 1; reach < heads; reach *= 2, now ^= 1) {
        for (uint head = item_id(); head < heads; head += RANK_GROUP_SIZE) {
            Hop hop = hops[now][head];
            uint target = hop & HOP_HEAD_MASK;
            hops[now ^ 1][head] = target == HOP_TO_ORIGIN ? hop : hop - target + hops[now][target];
        }
        group_sync();
    }

    // The walk runs backward through the text, and is back at the origin when it reaches the text's start. So
    // the bytes that it passes from a head to the origin are exactly the text up to the end of that head.
    for (uint head = item_id(); head < heads; head += RANK_GROUP_SIZE) {
        Hop hop = hops[now][head];
        head_ends[base / HEAD_SPACING + head] =
            (hop & HOP_HEAD_MASK) == HOP_TO_ORIGIN ? hop >> HOP_HEAD_BITS : 0;
    }
    if (item_id() == 0)
        block->cycle = hops[now][origin_head] >> HOP_HEAD_BITS;
}

// A SlotPlace says where a slot's bytes go. It is 0 for a slot that is not copied.
//
//     bits 31 to 8   the offset in the text just past them
//     bits 7 to 0    how many they are
typedef uint SlotPlace;

// The warp copies its lanes' slots to the text, one slot after another, with one byte for each lane at a
// time. A slot holds its last byte first, so the offsets in the text count down.
INLINE void copy_warp_slots(global uchar *text, local uint4 staged[][SLOT_VECTORS],
                            local const SlotPlace *places) {
    staged += warp_id() * WARP;
    places += warp_id() * WARP;
    text -= 1 + lane_id();
#pragma unroll
    for (uint slot = 0; slot < WARP; slot++) {
        local const uchar *from = (local const uchar *)staged[slot] + lane_id();
        global uchar *to = text + (places[slot] >> 8);
        int left = (places[slot] & 0xFF) - lane_id();
        // Two steps are enough for seven slots in eight, and are quicker without the loop.
        if (left > 0)
            to[0] = from[0];
        if (left > WARP)
            to[-WARP] = from[WARP];
#pragma unroll 1
        for (int done = 2 * WARP; done < left; done += WARP)
            to[-done] = from[done];
    }
}

// A work-item owns one slot: it loads the slot into local memory, and works out its place in the text. Then
// each warp of the work-group writes its 32 slots together. That way both the reads and the writes coalesce.
//
// In: the slots, their SlotLinks and the overflow counts from walk_links, and the results of rank_slots.
// Out: the first `cycle` bytes of each block's text.
kernel GROUP_OF(PLACE_GROUP_SIZE) void
place_slots(global const BlockState *blocks, uint first_block, global const uint4 *slots,
            global const SlotLink *slot_links, global const uint *ranks, uint slot_stride,
            global const uint *overflow_counts, global const uint *head_ends, global uchar *texts,
            uint stride) {
    local uint4 staged[PLACE_GROUP_SIZE][SLOT_VECTORS];
    local SlotPlace places[PLACE_GROUP_SIZE];
    global const BlockState *block = blocks + first_block + block_in_launch();
    uint slots_used =
        min(splitter_count(block) + overflow_counts[block_in_launch() * SLOT_COUNTER_STRIDE], slot_stride);
    if (block->verdict != BLOCK_GOOD || get_group_id(0) * PLACE_GROUP_SIZE >= slots_used)
        return;
    size_t base = block_in_launch() * slot_stride;
    uint slot = get_global_id(0);
    uint rank = slot < slots_used ? ranks[base + slot] : SLOT_UNRANKED;
    uint bytes = slot < slots_used ? slot_links[base + slot] & 0xFF : 0;
#pragma unroll
    for (uint n = 0; n < SLOT_VECTORS; n++)
        if (n * VECTOR_BYTES < bytes)
            staged[item_id()][n] = slots[base * SLOT_VECTORS + slot_vector_index(slot, n)];

    // A slot that has no rank, or whose head has no end, is not in the origin's cycle.
    uint head_end = rank == SLOT_UNRANKED ? 0 : head_ends[base / HEAD_SPACING + (rank >> RANK_OFFSET_BITS)];
    places[item_id()] = head_end == 0 ? 0 : (head_end - rank % (1 << RANK_OFFSET_BITS)) << 8 | bytes;
    warp_sync();

    copy_warp_slots(texts + block_in_launch() * stride, staged, places);
}

// A work-item owns every n-th byte after the block's first `cycle` bytes, where n is the number of work-items
// in all of the block's work-groups. For most blocks the cycle is the whole text, so there are none.
//
// In: the first `cycle` bytes of each block's text.
// Out: the rest of the text, which repeats them.
kernel GROUP_OF(PLACE_GROUP_SIZE) void repeat_cycle(global const BlockState *blocks, uint first_block,
                                                    global uchar *texts, uint stride) {
    global const BlockState *block = blocks + first_block + block_in_launch();
    if (block->verdict != BLOCK_GOOD)
        return;
    global uchar *text = texts + block_in_launch() * stride;
    uint cycle = max(block->cycle, 1u); // never divide by zero, even on a faulty device
    uint length = block->length;
    for (uint at = cycle + get_global_id(0); at < length; at += get_global_size(0))
        text[at] = text[at % cycle];
}
