// Turns keys into the entries of entry.cl, which the bitonic sort, the quicksort and the bucket sort work on.
// In each kernel, the work-items of the whole launch take the `count` keys in turn.

#include "sorting/key.cl"

// Replaces each key with its code. When keys are sorted alone, their codes are the entries.
kernel void encode_keys(global Key *keys, ulong count, ulong flip) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0))
        keys[i] = encode_key(keys[i], flip);
}

// Replaces each code with its key.
kernel void decode_keys(global Key *keys, ulong count, ulong flip) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0))
        keys[i] = decode_key(keys[i], flip);
}

// Writes the entries of a stable sort. An entry has the key's position in its low half and the key's
// canonical code in its high half. It is a ulong, or a ulong2 for keys of 64 bits.
kernel void make_entries(global const Key *keys, ulong count, ulong flip, global ulong *entries) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        ulong code = canonical_code_of_key(keys[i], flip);
        if (KEY_BITS == 64)
            vstore2((ulong2)(i, code), i, entries);
        else
            entries[i] = code << 32 | i;
    }
}
