// Inverse Burrows-Wheeler, second part: following the links.
//
// From the origin the links spell the text backward, one load after another. To do that in parallel, one row
// in 32 is a splitter, and an item walks from each splitter to the next, keeping the bytes in a slot. rank.cl
// then finds where each slot belongs. Short walks are the point: the items that are running at any time
// belong to few blocks, whose links stay in the cache.
//
// Splitters come in stretches of 32 neighbouring rows, which tend to stay neighbours for some steps. A
// stretch's place in its segment is hashed, because periodic data steps over any regular choice for thousands
// of rows.

#define STRETCH 32
#define STRETCHES (SEGMENT / STRETCH) // in a segment

// A node describes a slot: the slot that comes next on the walk, above the number of its bytes.
typedef uint Node;
#define UNRANKED 0xFFFFFFFFu

#define SLOT_PIECES (SLOT_BYTES / PIECE)

INLINE uint scramble(uint x) {
    x *= 0x9E3779B1u;
    return (x ^ x >> 15) * 0x85EBCA6Bu >> 24;
}

// A sample takes one of every `spacing` numbers, which is a power of two. This is the salt of the one that
// takes `member`.
INLINE uint salt_to_take(uint member, uint spacing) {
    return scramble(member / spacing) ^ member;
}

// The n-th number of a sample.
INLINE uint sampled(uint n, uint spacing, uint salt) {
    return n * spacing + (scramble(n) ^ salt) % spacing;
}

INLINE bool in_sample(uint x, uint spacing, uint salt) {
    return (scramble(x / spacing) ^ salt ^ x) % spacing == 0;
}

INLINE uint slot_of_splitter(uint row) {
    return row / SEGMENT * STRETCH + row % STRETCH;
}

// The first slots are the splitters'. Walks that outgrow a slot take further ones after these.
INLINE uint splitter_count(global const Block *block) {
    return divide_up(block->length, SEGMENT) * STRETCH;
}

// The slots of a stretch are interleaved, so that its items write side by side.
INLINE uint piece_of_slot(uint slot, uint piece) {
    return (slot / STRETCH * SLOT_PIECES + piece) * STRETCH + slot % STRETCH;
}

// An item walks from one splitter to the next. A block counts its further slots in `extras`.
kernel GROUP_OF(WALK_ITEMS) void walk_links(global const Block *blocks, uint first, global const uint *links,
                                            uint stride, global uint4 *slots, global Node *nodes,
                                            global uint *ranks, uint slot_stride, global uint *extras) {
    global const Block *block = blocks + first + block_row();
    uint slot = get_global_id(0), splitters = splitter_count(block);
    if (block->verdict != GOOD || slot >= splitters)
        return;
    links += block_row() * stride;
    slots += block_row() * slot_stride * SLOT_PIECES;
    nodes += block_row() * slot_stride;
    ranks += block_row() * slot_stride;

    uint salt = salt_to_take(block->origin / STRETCH, STRETCHES);
    uint row = sampled(slot / STRETCH, STRETCHES, salt) * STRETCH + slot % STRETCH, filled = 0;
    bool arrived = row >= block->length; // the last segment may be short: then this slot is an empty loop
    while (!arrived) {
        if (filled == SLOT_BYTES) {
            uint further = splitters + atomic_inc(extras + block_row() * COUNTER_WORDS);
            if (further >= slot_stride)
                break; // only if the links are no permutation, which takes faulty hardware
            nodes[slot] = further << 8 | filled;
            ranks[slot] = UNRANKED;
            slot = further;
            filled = 0;
        }
        uint piece = piece_of_slot(slot, filled / PIECE);
        Piece p = {{0}};
#pragma unroll
        for (uint i = 0; i < PIECE; i++) {
            if (!arrived) {
                uint link = links[row];
                put_byte(&p, i, link & 0xFF);
                filled++;
                row = link >> 8;
                arrived = in_sample(row / STRETCH, STRETCHES, salt);
            }
        }
        slots[piece] = as_vector(p);
    }
    nodes[slot] = slot_of_splitter(row) << 8 | filled;
    ranks[slot] = UNRANKED;
}
