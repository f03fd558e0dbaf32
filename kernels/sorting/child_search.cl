// The search among a node's splitters for the child of each key, in one level of the sample sort.
//
// There are two forms, since lanes that load from the same bank of local memory wait for each other. Usually
// the splitters are a tree, in which that happens only on the deepest levels. With LEVEL_BANK_PER_LANE, each
// lane has all the splitters in a bank of its own. That takes far more local memory, and is only for keys
// of up to 4 bytes.
//
// Needs: LEVEL_PER_ITEM, LEVEL_MOST_WAYS

#include "common/tile.cl"
#include "sorting/key.cl"
#include "sorting/search_tree.cl"

// How many keys a work-item searches for at once, so that their loads overlap. It is a multiple of 4.
#define SEARCHES_AT_ONCE 8

// Runs the next statement for each key i of those that are searched for together with key `first`.
#define FOR_SEARCHES(i, first)                                                                               \
    UNROLL for (uint i = 0; i < SEARCHES_AT_ONCE && first + i < LEVEL_PER_ITEM; i++)

// Returns the least code of the child that has the work-item's number. The children's least canonical codes
// are every `spacing`-th of `splitters`. Past the node's last child they are GREATEST_CODE, so the search for
// a key with that canonical code may end there.
INLINE Key own_splitter(global const Key *splitters, uint spacing, uint ways, Key flip) {
    return least_code_reaching(item_id() < ways ? splitters[item_id() * spacing] : GREATEST_CODE, flip);
}

// Stores the child of the work-item's i-th key in a byte. The calls must come in the order of the keys.
INLINE void keep_child(uint *children, uint i, uint child) {
    children[i / 4] = i % 4 == 0 ? child : children[i / 4] | child << i % 4 * 8;
}

#ifdef LEVEL_BANK_PER_LANE

// The splitters are in their order, each with a word for every lane.
typedef union {
    uint of_lane[LEVEL_MOST_WAYS][WARP];
    uint4 quads[LEVEL_MOST_WAYS][WARP / 4];
} NodeSplitters;

// Each work-item stores its own_splitter. Neighbouring lanes start at different banks.
INLINE void store_splitter(local NodeSplitters *splitters, uint splitter, uint ways) {
    if (item_id() < LEVEL_MOST_WAYS) {
        UNROLL for (uint i = 0; i < WARP / 4; i++) {
            splitters->quads[item_id()][(item_id() + i) % (WARP / 4)] =
                (uint4)(splitter, splitter, splitter, splitter);
        }
    }
}

// Finds the child of each of the work-item's codes: the last whose least code is not above it. A search keeps
// its place in bytes, and its first two steps use registers.
INLINE void find_children(uint *children, const Key *held, local const NodeSplitters *splitters, uint ways) {
    const uint size = WARP * sizeof(uint), quarter = LEVEL_MOST_WAYS / 4;
    uint left = splitters->of_lane[quarter][0], middle = splitters->of_lane[2 * quarter][0],
         right = splitters->of_lane[3 * quarter][0], start = lane_id() * sizeof(uint);
    UNROLL for (uint first = 0; first < LEVEL_PER_ITEM; first += SEARCHES_AT_ONCE) {
        const Key *codes = held + first;
        uint at[SEARCHES_AT_ONCE];
        FOR_SEARCHES(i, first) {
            bool above = codes[i] >= middle;
            at[i] = add_if(above ? start + 2 * quarter * size : start, codes[i] >= (above ? right : left),
                           quarter * size);
        }
        UNROLL for (uint step = quarter / 2 * size; step >= size; step /= 2) {
            FOR_SEARCHES(i, first) {
                uint splitter = *(local const uint *)((local const uchar *)splitters + step + at[i]);
                at[i] = add_if(at[i], codes[i] >= splitter, step);
            }
        }
        FOR_SEARCHES(i, first) keep_child(children, first + i, at[i] / size);
    }
}

#else

// The tree is that of search_tree.cl. Most steps of a search among codes of 8 bytes need only the high
// halves, and loading just those takes half the time.
typedef struct {
    uint high[LEVEL_MOST_WAYS], low[LEVEL_MOST_WAYS];
} NodeSplitters;

// Returns the depth of the tree. find_children needs at least two levels.
INLINE uint tree_depth(uint ways) {
    return max(32 - clz(ways - 1), 2u);
}

INLINE void store_splitter(local NodeSplitters *tree, ulong splitter, uint ways) {
    uint child = item_id(), width = 1 << tree_depth(ways);
    if (child > 0 && child < width) {
        tree->low[tree_place(child, width)] = splitter;
        if (KEY_BITS == 64)
            tree->high[tree_place(child, width)] = splitter >> 32;
    }
}

INLINE Key splitter_at(local const NodeSplitters *tree, uint place) {
    return KEY_BITS == 64 ? upsample(tree->high[place], tree->low[place]) : tree->low[place];
}

// Reports whether a code is not below the splitter that is `at` bytes into each half of the tree.
INLINE bool reaches_splitter(local const NodeSplitters *tree, uint at, Key code) {
    local const NodeSplitters *moved = (local const NodeSplitters *)((local const uchar *)tree + at);
    if (KEY_BITS < 64)
        return code >= moved->low[0];
    uint high = moved->high[0], low = high;
    if (high == (uint)((ulong)code >> 32))
        low = moved->low[0];
    return code >= upsample(high, low);
}

INLINE void find_children(uint *children, const Key *held, local const NodeSplitters *tree, uint ways) {
    const uint size = sizeof(uint), depth = tree_depth(ways);
    Key top = splitter_at(tree, 1), left = splitter_at(tree, 2), right = splitter_at(tree, 3);
    UNROLL for (uint first = 0; first < LEVEL_PER_ITEM; first += SEARCHES_AT_ONCE) {
        const Key *codes = held + first;
        uint at[SEARCHES_AT_ONCE];
        FOR_SEARCHES(i, first) {
            bool above = codes[i] >= top;
            at[i] = (above ? 6 * size : 4 * size) + (codes[i] >= (above ? right : left) ? size : 0);
        }
#pragma unroll 1
        for (uint level = 2; level < depth; level++) {
            FOR_SEARCHES(i, first) at[i] = descend_tree(at[i], reaches_splitter(tree, at[i], codes[i]), size);
        }
        FOR_SEARCHES(i, first) keep_child(children, first + i, at[i] / size - (1 << depth));
    }
}

#endif
