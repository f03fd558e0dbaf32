// Move-to-front coding of the selectors. As in mtf.cl, a table's index is the number of tables that were
// selected more recently than it.

// Needs: MAX_HUFFMAN_TABLES, HEADER_GROUP_SIZE
#include "bzip2/encode/entropy/block.cl"

// A Share is the consecutive elements, from `begin` up to `end`, that one work-item owns.
typedef struct {
    uint begin, end;
} Share;

// Divides `count` elements among HEADER_GROUP_SIZE work-items.
INLINE Share own_share(uint count) {
    uint each = divide_up(count, HEADER_GROUP_SIZE);
    return (Share){min(item_id() * each, count), min((item_id() + 1) * each, count)};
}

#define SELECTOR_OF(sections, group) (sections)[(group) / SECTION_GROUPS].selectors[(group) % SECTION_GROUPS]

// A work-group owns one block, and a work-item a share of its selectors.
//
// In: each selector's table.
// Out: its index.
kernel GROUP_OF(HEADER_GROUP_SIZE) void index_selectors(global const CodedBlock *blocks, uint stride,
                                                        global Section *sections) {
    local int latest[MAX_HUFFMAN_TABLES][HEADER_GROUP_SIZE]; // the last group that selects each table
    Share share = own_share(blocks[block_in_launch()].groups);
    sections += block_sections_at(stride);

    // First each work-item finds the last groups within its share.
    for (uint table = 0; table < MAX_HUFFMAN_TABLES; table++)
        latest[table][item_id()] = INT_MIN;
    for (uint group = share.begin; group < share.end; group++)
        latest[SELECTOR_OF(sections, group).table][item_id()] = group;
    group_sync();

    // A work-item for each table replaces those with the last groups before each share. The list starts with
    // the tables in order, as if they had been selected before group 0.
    if (item_id() < MAX_HUFFMAN_TABLES) {
        int before = -1 - (int)item_id();
        for (uint item = 0; item < HEADER_GROUP_SIZE; item++) {
            int within = latest[item_id()][item];
            latest[item_id()][item] = before;
            before = max(before, within);
        }
    }
    group_sync();

    for (uint group = share.begin; group < share.end; group++) {
        global Selector *selector = &SELECTOR_OF(sections, group);
        uint table = selector->table, index = 0;
        for (uint other = 0; other < MAX_HUFFMAN_TABLES; other++)
            index += latest[other][item_id()] > latest[table][item_id()];
        selector->index = index;
        latest[table][item_id()] = group;
    }
}
