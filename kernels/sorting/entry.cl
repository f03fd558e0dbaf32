// Entries are what the bitonic sort, the quicksort and the bucket sort put in order. Those sorts are not
// stable, but two entries compare equal only if they are the same bit for bit. Where stability matters, an
// entry holds the position of its key in its first 32 bits, and that breaks ties.
//
// An entry has SORT_ENTRY_BYTES bytes, and one of three forms. Each form defines:
//   - the type Entry;
//   - before(a, b), which reports whether a sorts before b;
//   - past_end(), an entry that no other sorts after. It pads tiles in registers and local memory, stays
//     behind the real entries, and is never stored in a buffer.
//
// The two forms that are numbers also define, for a range of entries from `least` to `greatest`:
//   - distance_in(least, greatest, entry), how far an entry of the range is above `least`;
//   - midpoint(least, greatest), which is not before `least`, and is before `greatest` if the two differ.
//
// For the caller's structs, define ITEM_SIZE and DESCENDING too, and put the caller's source, which defines
// Item and less(), ahead of this file.
//
// Needs: SORT_ENTRY_BYTES

#include "common/warp.cl"

#if defined(ITEM_SIZE) // The first form: a position and one of the caller's structs.

#define ITEM_WORDS ((ITEM_SIZE + 3) / 4)

typedef struct {
    uint position;
    uint words[ITEM_WORDS];
} Entry;

typedef union {
    Item item;
    uint words[ITEM_WORDS];
    uchar bytes[4 * ITEM_WORDS];
} ItemBits;

INLINE Item item_of(Entry entry) {
    ItemBits bits;
    for (uint i = 0; i < ITEM_WORDS; i++)
        bits.words[i] = entry.words[i];
    return bits.item;
}

INLINE Entry past_end(void) {
    Entry entry = {UINT_MAX, {0}};
    return entry;
}

// The entry with the lower position comes first, unless the other one's struct is less, or in a descending
// sort greater. So one call of less() decides, with its arguments swapped as needed. Padding, and an entry
// compared with itself, are decided by position and never reach less().
INLINE bool before(Entry a, Entry b) {
    if (a.position == b.position || max(a.position, b.position) == UINT_MAX)
        return a.position < b.position;
    bool a_is_earlier = a.position < b.position, swap = a_is_earlier != DESCENDING;
    return a_is_earlier != (bool)less(item_of(swap ? b : a), item_of(swap ? a : b));
}

// Makes an entry of each of `count` structs, which the work-items of the whole launch take in turn. A struct
// is copied byte by byte, since it need not be aligned to a word.
kernel void make_struct_entries(global const uchar *items, uint count, global Entry *entries) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        ItemBits bits;
        for (uint byte = 0; byte < 4 * ITEM_WORDS; byte++)
            bits.bytes[byte] = byte < ITEM_SIZE ? items[i * ITEM_SIZE + byte] : 0;
        entries[i].position = i;
        for (uint word = 0; word < ITEM_WORDS; word++)
            entries[i].words[word] = bits.words[word];
    }
}

#elif SORT_ENTRY_BYTES == 16 // The second form: a position in x, and a canonical code of 64 bits in y.

typedef ulong2 Entry;

INLINE Entry past_end(void) {
    return (Entry)(ULONG_MAX);
}

INLINE bool before(Entry a, Entry b) {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

// This and midpoint look at the codes, or at the positions if all the range's codes are the same.
INLINE ulong distance_in(Entry least, Entry greatest, Entry entry) {
    return least.y != greatest.y ? entry.y - least.y : entry.x - least.x;
}

// If the codes differ, the midpoint has the greatest position, so no entry with its code sorts after it.
INLINE Entry midpoint(Entry least, Entry greatest) {
    return (Entry)(least.y != greatest.y ? ULONG_MAX : hadd(least.x, greatest.x), hadd(least.y, greatest.y));
}

#else // The third form: an unsigned integer, which is a code, or a canonical code above a position.

#if SORT_ENTRY_BYTES == 1
typedef uchar Entry;
#elif SORT_ENTRY_BYTES == 2
typedef ushort Entry;
#elif SORT_ENTRY_BYTES == 4
typedef uint Entry;
#else
typedef ulong Entry;
#endif

INLINE Entry past_end(void) {
    return (Entry)ULONG_MAX;
}

INLINE bool before(Entry a, Entry b) {
    return a < b;
}

INLINE ulong distance_in(Entry least, Entry greatest, Entry entry) {
    return entry - least;
}

INLINE Entry midpoint(Entry least, Entry greatest) {
    return hadd(least, greatest);
}

#endif

// Swaps two entries if they are out of order. One comparison decides both results, so no entry is lost even
// if the caller's less() contradicts itself.
INLINE void put_in_order(Entry *low, Entry *high) {
    Entry a = *low, b = *high;
    bool swap = before(b, a);
    *low = swap ? b : a;
    *high = swap ? a : b;
}
