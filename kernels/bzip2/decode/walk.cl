// Inverse BWT, second part: following the links.
//
// Following the links from the origin gives the text backward, but each load has to wait for the one before.
// To work in parallel, the splitters of splitters.cl cut the list of links into sublists. A work-item walks
// from one splitter to the next, and stores the bytes that it passes in a slot. It cannot know where in the
// text they belong: rank.cl works that out. This is the list ranking of Helman and JáJá, "Designing Practical
// Efficient Algorithms for Symmetric Multiprocessors", 1999.
//
// The sublists are short on purpose. The work-items that run at any one time then belong to only a few
// blocks, whose links fit in the cache.

// Needs: SLOT_BYTES, SLOT_COUNTER_STRIDE, WALK_GROUP_SIZE
#include "bzip2/decode/block.cl"
#include "bzip2/decode/links.cl"
#include "bzip2/decode/splitters.cl"
#include "common/vector.cl"

// A slot holds up to SLOT_BYTES bytes of the text, last byte first. A block's first slots are one for each
// splitter. A walk that fills its slot goes on in an overflow slot, and those are numbered after the others.
#define SLOT_VECTORS (SLOT_BYTES / VECTOR_BYTES)

// Each slot has a SlotLink:
//
//     bits 31 to 8   the next slot on the walk, whose bytes come just before this one's in the text
//     bits 7 to 0    how many bytes this slot holds
typedef uint SlotLink;

#define SLOT_UNRANKED 0xFFFFFFFFu // a slot's rank until rank.cl gives it one

// Where the n-th vector of a slot is, among all the vectors of a block's slots. The slots of one cluster are
// interleaved, so that a warp's writes are coalesced.
INLINE uint slot_vector_index(uint slot, uint n) {
    return (slot / CLUSTER_ROWS * SLOT_VECTORS + n) * CLUSTER_ROWS + slot % CLUSTER_ROWS;
}

// Loads a link. From Hopper on it also asks for the rest of its cache line, which other walks will soon need.
INLINE RowLink load_link(global const RowLink *from) {
#ifdef NVIDIA_HOPPER_PTX
    RowLink link;
    __asm__ volatile("ld.global.L2::128B.u32 %0, [%1];" : "=r"(link) : "l"(from));
    return link;
#else
    return *from;
#endif
}

// A work-item owns one sublist: it walks from its splitter to the next splitter that the links lead to. The
// work-items of a work-group share nothing.
//
// In: each block's links. Its counter in `overflow_counts` must be zero.
// Out: the bytes of each slot in use, its SlotLink, and SLOT_UNRANKED as its rank. The counter says how many
// overflow slots the block has used.
kernel GROUP_OF(WALK_GROUP_SIZE) void walk_links(global const BlockState *blocks, uint first_block,
                                                 global const RowLink *links, uint stride,
                                                 global uint4 *slots, global SlotLink *slot_links,
                                                 global uint *ranks, uint slot_stride,
                                                 global uint *overflow_counts) {
    global const BlockState *block = blocks + first_block + block_in_launch();
    uint slot = get_global_id(0);
    uint splitters = splitter_count(block);
    if (block->verdict != BLOCK_GOOD || slot >= splitters)
        return;
    links += block_in_launch() * stride;
    slots += block_in_launch() * slot_stride * SLOT_VECTORS;
    slot_links += block_in_launch() * slot_stride;
    ranks += block_in_launch() * slot_stride;

    // A splitter of the last region may lie past the last row. Its slot stays empty, and links to itself.
    uint first_row = splitter_of_slot(slot, splitter_salt(block));
    RowLink link = first_row << 8 | (first_row >= block->length ? LINK_TO_SPLITTER : 0);
    uint filled = 0; // bytes in the slot
    while (!(link & LINK_TO_SPLITTER)) {
        if (filled == SLOT_BYTES) {
            uint overflow = splitters + atomic_inc(overflow_counts + block_in_launch() * SLOT_COUNTER_STRIDE);
            if (overflow >= slot_stride)
                break; // the slots suffice for any permutation, so only a faulty device gets here
            slot_links[slot] = overflow << 8 | filled;
            ranks[slot] = SLOT_UNRANKED;
            slot = overflow;
            filled = 0;
        }
        // Take up to 16 steps, and store their bytes together.
        uint destination = slot_vector_index(slot, filled / VECTOR_BYTES);
        Vector bytes = {{0}};
#pragma unroll
        for (uint i = 0; i < VECTOR_BYTES; i++) {
            if (!(link & LINK_TO_SPLITTER)) {
                link = load_link(links + (link >> 8));
                set_vector_byte(&bytes, i, link & 0xFF);
                filled++;
            }
        }
        slots[destination] = vector_to_uint4(bytes);
    }
    slot_links[slot] = slot_of_splitter((link & ~LINK_TO_SPLITTER) >> 8) << 8 | filled;
    ranks[slot] = SLOT_UNRANKED;
}
