// The first step of the sample sort: drawing a sample of each root, and choosing splitters from it once it is
// sorted. Each root has the same number of leaves, and `per_leaf` keys of the sample for each of them.

#include "sorting/strips.cl"

// The finalizer of MurmurHash3.
INLINE uint murmur_mix(uint x) {
    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return x ^ x >> 16;
}

// Each root is cut into equal chunks, and a hash picks `run` neighbouring keys of each. Work-item i writes
// the canonical code of one of those to sample[i]. `run` divides `per_root`, and is no longer than any root.
kernel void draw_sample(global const Key *keys, ulong flip, global const Strip *roots, uint per_root,
                        uint run, uint count, global Key *sample) {
    uint i = get_global_id(0);
    if (i >= count)
        return;
    global const Strip *root = roots + i / per_root;
    uint fraction = upsample(i % per_root / run, murmur_mix(i / run)) / (per_root / run);
    uint at = mul_hi(fraction, (root[1].start - root->start) / run) * run + i % run;
    sample[i] = canonical_code_of_key(keys[root->source + at], flip);
}

// Reports whether the sorted sample has more copies of *code before it than after it. It looks at fewer than
// `reach` codes each way.
INLINE bool mostly_before(global const Key *code, int reach) {
    for (int distance = 1; distance < reach && code[-distance] == *code; distance++) {
        if (code[distance] != *code)
            return true;
    }
    return false;
}

// Work-item j writes the least code of leaf j. That is 0 for a root's first leaf, and otherwise the first of
// the leaf's own part of the sample, with two exceptions, in which it is one more than that code:
//   - The leaf before starts with the same code. So a common code gets a leaf to itself, which needs no
//     sorting however long it is.
//   - Most copies of the code are in the sample of the leaf before, and so they all go there.
kernel void pick_splitters(global const Key *sample, uint per_leaf, uint leaves_per_root, uint leaves,
                           global Key *splitters) {
    uint leaf = get_global_id(0), number = leaf % leaves_per_root;
    if (leaf >= leaves)
        return;
    Key splitter = 0;
    if (number > 0) {
        global const Key *code = sample + leaf * per_leaf;
        Key before = number > 1 ? *(code - per_leaf) : 0;
        bool exclude = *code == before || mostly_before(code, per_leaf);
        splitter = *code + (exclude && *code != GREATEST_CODE);
    }
    splitters[leaf] = splitter;
}

// The most close pairs that one code of the sample counts, which bounds the work.
#define MOST_CLOSE_PAIRS 64

// The other way to choose the splitters, for one root: equally far apart, from the least of the `count` codes
// of the sorted sample to the greatest. Work-item i writes splitter i, if there is one. It also adds to
// *close_pairs how many later codes are within a leaf's width of sample[i]. The less even the keys, the more.
kernel void space_splitters(global const Key *sample, uint count, uint leaves, global Key *splitters,
                            global uint *close_pairs) {
    uint i = get_global_id(0);
    if (i >= count)
        return;
    ulong range = sample[count - 1] - sample[0], share = ULONG_MAX / leaves;
    if (i < leaves)
        splitters[i] = i > 0 ? sample[0] + mul_hi(range, i * share) : 0;

    uint end = min(i + 1 + MOST_CLOSE_PAIRS, count), next = i + 1;
    while (next < end && sample[next] - sample[i] <= mul_hi(range, share))
        next++;
    atomic_add(close_pairs, next - i - 1);
}
