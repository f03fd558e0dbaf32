// What the steps of the MSD radix sort share. That sort starts from the most significant digits, and is for
// keys without values. msd_count.cl counts the keys into buckets by their top bits, msd_partition.cl moves
// them there, and msd_finish.cl sorts each bucket in local memory.
//
// The sort works only for keys that are spread evenly. The host launches all steps without waiting, and then
// reads whether any of them failed. After a failure the buffer still holds all the keys, in some order.

#include "common/scan.cl"
#include "common/tile.cl"
#include "sorting/key.cl"

// The host sets both flags to 0.
typedef struct {
    uint uneven;  // a bucket is too large, or a key belongs to none. The later steps then do nothing.
    uint crowded; // msd_finish.cl left a bucket unsorted, because too many of its keys were close together
} MsdFailure;
