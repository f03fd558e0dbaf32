// Under a driver that is not trusted, these kernels check the order of entries. In each, the work-items of
// the whole launch take the `count` entries in turn, and set `wrong` to 1 if they find a mistake.

#include "sorting/entry.cl"

// Checks each entry against the one before it. Entries that hold positions show whether the sort was stable.
kernel void check_sorted_entries(global const Entry *entries, uint count, global uint *wrong) {
    for (ulong i = get_global_id(0) + 1; i < count; i += get_global_size(0))
        if (before(entries[i], entries[i - 1]))
            atomic_or(wrong, 1);
}

#ifdef ITEM_SIZE

// Checks the structs alone. If `labelled` is set, it compares only neighbours that have the same label. It
// asks less() both ways, since many a caller writes <= for <.
kernel void check_sorted_structs(global const Entry *entries, uint count, uint labelled,
                                 global const uint *labels, global uint *wrong) {
    for (ulong i = get_global_id(0) + 1; i < count; i += get_global_size(0)) {
        Item low = item_of(entries[i - !DESCENDING]), high = item_of(entries[i - DESCENDING]);
        if ((!labelled || labels[i - 1] == labels[i]) && less(high, low) && !less(low, high))
            atomic_or(wrong, 1);
    }
}

#endif
