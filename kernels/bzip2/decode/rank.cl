// Inverse Burrows-Wheeler, third part: where each slot belongs, and putting it there.
//
// The slots form a linked list, as the rows did, so the same trick serves again. One slot in 16 is a head, an
// item walks from each head to the next, and the heads are few enough to be ranked by pointer jumping in
// local memory.
//
// The links need not form one cycle: periodic data gives many. Only the origin's cycle is ranked. It spells
// the start of the text, and the rest repeats that.

// A slot's rank is its head above the bytes between the two.
#define RANK_OFFSET_BITS 20

// A hop is a number of bytes above the head that it leads to. In other cycles the number overflows,
// harmlessly.
#define HOP_HEAD_BITS 11
#define HOP_HEAD ((1u << HOP_HEAD_BITS) - 1)
#define BACK_AT_ORIGIN HOP_HEAD

// Ranks the slots from a head to the next, and returns the hop there.
INLINE uint rank_from(uint head, uint salt, uint splitters, uint origin_head, global const Node *nodes,
                      global uint *ranks) {
    uint slot = sampled(head, HEAD_SPACING, salt), bytes = 0;
    do {
        ranks[slot] = head << RANK_OFFSET_BITS | bytes;
        bytes += nodes[slot] & 0xFF;
        slot = nodes[slot] >> 8;
    } while ((slot >= splitters || !in_sample(slot, HEAD_SPACING, salt)) && bytes <= MAX_LENGTH);
    uint next = slot / HEAD_SPACING;
    return bytes << HOP_HEAD_BITS | (next == origin_head ? BACK_AT_ORIGIN : next);
}

// A group takes a block. Out go the slots' ranks, the cycle's length, and for each head the offset in the
// text just past its bytes, or 0 if it is in another cycle.
kernel GROUP_OF(RANK_ITEMS) void rank_slots(global Block *blocks, uint first, global const Node *nodes,
                                            global uint *ranks, uint slot_stride, global uint *head_ends) {
    local uint hops[2][BACK_AT_ORIGIN];
    global Block *block = blocks + first + block_row();
    if (block->verdict != GOOD)
        return;
    size_t base = block_row() * slot_stride;
    uint splitters = splitter_count(block), heads = splitters / HEAD_SPACING;
    uint origin_slot = slot_of_splitter(block->origin), origin_head = origin_slot / HEAD_SPACING;
    uint salt = salt_to_take(origin_slot, HEAD_SPACING), now = 0;

    for (uint head = item_id(); head < heads; head += RANK_ITEMS)
        hops[now][head] = rank_from(head, salt, splitters, origin_head, nodes + base, ranks + base);
    group_sync();

    for (uint reach = 1; reach < heads; reach *= 2, now ^= 1) {
        for (uint head = item_id(); head < heads; head += RANK_ITEMS) {
            uint hop = hops[now][head], next = hop & HOP_HEAD;
            hops[now ^ 1][head] = next == BACK_AT_ORIGIN ? hop : hop - next + hops[now][next];
        }
        group_sync();
    }

    // The walk runs backward, so the bytes still to come after a head are those before it in the text.
    for (uint head = item_id(); head < heads; head += RANK_ITEMS) {
        uint hop = hops[now][head];
        head_ends[base / HEAD_SPACING + head] = (hop & HOP_HEAD) == BACK_AT_ORIGIN ? hop >> HOP_HEAD_BITS : 0;
    }
    if (item_id() == 0)
        block->cycle = hops[now][origin_head] >> HOP_HEAD_BITS;
}

// An item finds where one slot ends in the text, and fetches it. Then its warp copies its 32 slots there, one
// after another and backward, so that both the reads and the writes are coalesced.
kernel GROUP_OF(PLACE_ITEMS) void place_slots(global const Block *blocks, uint first,
                                              global const uint4 *slots, global const Node *nodes,
                                              global const uint *ranks, uint slot_stride,
                                              global const uint *extras, global const uint *head_ends,
                                              global uchar *texts, uint stride) {
    local uint4 staged[PLACE_ITEMS][SLOT_PIECES];
    local uint places[PLACE_ITEMS]; // the end above the number of bytes
    global const Block *block = blocks + first + block_row();
    uint used = min(splitter_count(block) + extras[block_row() * COUNTER_WORDS], slot_stride);
    if (block->verdict != GOOD || get_group_id(0) * PLACE_ITEMS >= used)
        return;
    size_t base = block_row() * slot_stride;
    uint slot = get_global_id(0), rank = slot < used ? ranks[base + slot] : UNRANKED;
    uint bytes = slot < used ? nodes[base + slot] & 0xFF : 0;
#pragma unroll
    for (uint piece = 0; piece < SLOT_PIECES; piece++)
        if (piece * PIECE < bytes)
            staged[item_id()][piece] = slots[base * SLOT_PIECES + piece_of_slot(slot, piece)];
    uint head_end = rank == UNRANKED ? 0 : head_ends[base / HEAD_SPACING + (rank >> RANK_OFFSET_BITS)];
    places[item_id()] = head_end == 0 ? 0 : (head_end - rank % (1 << RANK_OFFSET_BITS)) << 8 | bytes;
    warp_sync();

    global uchar *text = texts + block_row() * stride;
#pragma unroll 4
    for (uint item = warp_id() * WARP; item < (warp_id() + 1) * WARP; item++) {
        local const uchar *from = (local const uchar *)staged[item] + lane_id();
        global uchar *to = text + (int)((places[item] >> 8) - 1 - lane_id());
        int left = (places[item] & 0xFF) - lane_id();
#pragma unroll
        for (int done = 0; done < SLOT_BYTES; done += WARP)
            if (done < left)
                to[-done] = from[done];
    }
}

// A row of groups repeats one turn of the cycle to the end of a block. Mostly the cycle is the whole block.
kernel GROUP_OF(PLACE_ITEMS) void repeat_cycle(global const Block *blocks, uint first, global uchar *texts,
                                               uint stride) {
    global const Block *block = blocks + first + block_row();
    if (block->verdict != GOOD)
        return;
    global uchar *text = texts + block_row() * stride;
    uint cycle = max(block->cycle, 1u), length = block->length;
    for (uint at = cycle + get_global_id(0); at < length; at += get_global_size(0))
        text[at] = text[at % cycle];
}
