// How the MSD radix sort's last partition leaves the keys for msd_finish.cl.
//
// Usually it stores them whole. But if the codes of a bucket differ only in their low halves, it can store
// just those, which saves a seventh of the bytes that the sort reads and writes. They then fill the first
// half of the bucket's place. MSD_STORED is the type of what is stored.
//
// Needs: MSD_STORED

#include "sorting/msd.cl"

typedef MSD_STORED Stored;

#define STORED_PER_KEY ((uint)(sizeof(Key) / sizeof(Stored)))
#define STORES_HALVES (STORED_PER_KEY == 2)

INLINE Stored stored_form(Key key, Key flip) {
    return STORES_HALVES ? encode_key(key, flip) : key;
}
