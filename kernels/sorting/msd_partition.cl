// The second step of the MSD radix sort, which runs once or twice. It splits each parent range of keys into
// child ranges, one for each value of a digit. The first parent is the whole array, and the last children are
// the buckets. The order within a child does not matter, so atomics can both rank keys and reserve their
// room.
//
// Such a scatter is slowed most by writes that cover only part of a 32-byte sector of memory, so this one
// writes whole sectors. A work-group works through a stripe of consecutive tiles. It groups each tile's keys
// by digit in local memory, writes each digit's whole sectors, and carries the remaining keys over to the
// next tile. Work-item d does the bookkeeping for digit d.
//
// Whole sectors fill a child upward from its first sector boundary. The keys that remain at the end of a
// stripe, called loose keys, are written one by one. They first fill the gap before that boundary, and then
// the child downward from its end, until they meet the sectors.
//
// Needs: MSD_DIGIT_BITS, MSD_PARTITION_GROUP_SIZE, MSD_PARTITION_PER_ITEM

#include "sorting/msd_stored.cl"

#define MSD_RADIX (1 << MSD_DIGIT_BITS)
#define MSD_PARTITION_TILE (MSD_PARTITION_GROUP_SIZE * MSD_PARTITION_PER_ITEM)
#define SECTOR_KEYS (32 / (uint)sizeof(Stored))
#define NO_DESTINATION UINT_MAX

// In local memory each digit has its carried keys, then its keys of this tile, then padding to a whole
// sector. The carried keys and the padding are each less than a sector.
#define LOCAL_SECTORS ((MSD_PARTITION_TILE + MSD_RADIX * 2 * (SECTOR_KEYS - 1)) / SECTOR_KEYS + 1)

// A work-group's local memory.
typedef struct {
    union {
        Stored keys[LOCAL_SECTORS * SECTOR_KEYS];
        uint4 half_sectors[LOCAL_SECTORS * 2];
    } grouped;
    uint destinations[LOCAL_SECTORS]; // for each sector of `grouped`, its sector of the output
    uint counts[MSD_RADIX];           // of each digit in this tile
    uint first_slots[MSD_RADIX];      // where in `grouped` each digit's keys of this tile start
    uint scratch[SCRATCH_WORDS(MSD_PARTITION_GROUP_SIZE)];
} PartitionLocal;

// What work-item d knows about the child of digit d.
typedef struct {
    uint start, end;                          // in the output, whose elements are of the type Stored
    global uint *sectors_taken, *loose_taken; // the room that all work-groups have reserved in it
    uint carried;                             // how many keys are left over from the last tile
    uint carry_sector;                        // the sector of `grouped` that holds them
} ChildRange;

// One digit's sectors of `grouped`, for one tile.
typedef struct {
    uint first, whole; // its first sector, and how many whole ones it has
    uint reserved_at;  // how many sectors of the child were reserved before these
    uint all_digits;   // how many sectors all digits fill together
} DigitSectors;

INLINE uint partition_digit(Key key, Key flip, uint shift, uint radix) {
    return (uint)(encode_key(key, flip) >> shift) & (radix - 1);
}

// Loads the work-item's keys of the tile that starts at `from`, and returns how many it holds.
INLINE uint load_partition_keys(Key *keys, global const Key *in, uint from, uint end) {
    uint held_count = count_held(from + item_id(), MSD_PARTITION_GROUP_SIZE, end, MSD_PARTITION_PER_ITEM);
#pragma unroll
    for (uint i = 0; i < MSD_PARTITION_PER_ITEM; i++)
        keys[i] = i < held_count ? (in + from + item_id())[i * MSD_PARTITION_GROUP_SIZE] : 0;
    return held_count;
}

// Waits for the tile's counts, and lays the digits out in local memory. Work-item d reserves room in its
// child for its digit's whole sectors, and moves the carried keys to the start of the first.
INLINE DigitSectors lay_out_digits(local PartitionLocal *shared, ChildRange *child, bool has_digit) {
    uint4 carry[2] = {0, 0};
    if (child->carried > 0) {
        carry[0] = shared->grouped.half_sectors[2 * child->carry_sector];
        carry[1] = shared->grouped.half_sectors[2 * child->carry_sector + 1];
    }
    group_sync();

    uint length = has_digit ? child->carried + shared->counts[item_id()] : 0, whole = length / SECTOR_KEYS;
    uint reserved_at = whole > 0 ? atomic_add(child->sectors_taken, whole) : 0;
    GroupSum sectors = group_sum(shared->scratch, divide_up(length, SECTOR_KEYS), MSD_PARTITION_GROUP_SIZE);
    if (has_digit) {
        shared->counts[item_id()] = 0;
        shared->first_slots[item_id()] = sectors.before * SECTOR_KEYS + child->carried;
    }
    if (child->carried > 0) {
        shared->grouped.half_sectors[2 * sectors.before] = carry[0];
        shared->grouped.half_sectors[2 * sectors.before + 1] = carry[1];
    }
    group_sync();

    child->carried = length % SECTOR_KEYS;
    child->carry_sector = sectors.before + whole;
    DigitSectors own = {sectors.before, whole, reserved_at, sectors.total};
    return own;
}

// Gives each of a digit's sectors its destination. The sector that is carried over has none. Nor has a sector
// that would reach past the child's end, as the child's last can because of the gap at its start.
INLINE void route_sectors(local PartitionLocal *shared, ChildRange child, DigitSectors own) {
    uint first = divide_up(child.start, SECTOR_KEYS) + own.reserved_at;
#pragma unroll 1
    for (uint i = 0; i < own.whole; i++)
        shared->destinations[own.first + i] =
            first + i < child.end / SECTOR_KEYS ? first + i : NO_DESTINATION;
    if (child.carried > 0)
        shared->destinations[child.carry_sector] = NO_DESTINATION;
}

// Writes the first `count` keys of a sector of local memory to the child, as loose keys. `gap` is how many
// places the child has before its first sector boundary.
INLINE void write_loose_keys(global Stored *out, local PartitionLocal *shared, ChildRange child, uint sector,
                             uint count) {
    uint gap = -child.start % SECTOR_KEYS, taken = atomic_add(child.loose_taken, count);
#pragma unroll 1
    for (uint i = 0; i < count; i++, taken++) {
        uint place = taken < gap ? child.start + taken : child.end - 1 - (taken - gap);
        out[place] = shared->grouped.keys[sector * SECTOR_KEYS + i];
    }
}

// The work-group writes all sectors that have a destination, with two work-items for each. If a digit's last
// whole sector has none, its keys are written as loose keys.
INLINE void write_sectors(global Stored *out, local PartitionLocal *shared, ChildRange child,
                          DigitSectors own) {
    for (uint i = item_id(); i < 2 * own.all_digits; i += MSD_PARTITION_GROUP_SIZE) {
        uint destination = shared->destinations[i / 2];
        uint4 half_sector = shared->grouped.half_sectors[i];
        if (destination != NO_DESTINATION)
            ((global uint4 *)out)[2 * destination + i % 2] = half_sector;
    }
    if (own.whole > 0 && shared->destinations[child.carry_sector - 1] == NO_DESTINATION)
        write_loose_keys(out, shared, child, child.carry_sector - 1, SECTOR_KEYS);
}

// Moves keys from their parents in `in` to their children in `out`. Row p of the grid owns parent p, and each
// work-group of the row a stripe of `tiles` tiles. The digit is `bits` bits of the code, from bit `shift` up.
// Child c starts at starts[c * spacing], since `starts` has a word for each bucket and a child is `spacing`
// buckets. `taken` is zeroed, and has every child's sectors_taken followed by every child's loose_taken.
kernel void partition(global const Key *restrict in, global Stored *restrict out, ulong flip, uint shift,
                      uint bits, global const uint *starts, uint spacing, global uint *taken, uint tiles,
                      global const MsdFailure *failure) {
    local PartitionLocal shared;
    if (failure->uneven)
        return;
    uint radix = 1 << bits, first_child = get_group_id(1) * radix, children = get_num_groups(1) * radix;
    uint from = starts[first_child * spacing] + get_group_id(0) * tiles * MSD_PARTITION_TILE;
    uint end = min(from + tiles * MSD_PARTITION_TILE, starts[(first_child + radix) * spacing]);

    bool has_digit = item_id() < radix;
    uint own = first_child + item_id() % radix;
    uint start = starts[own * spacing], length = starts[(own + 1) * spacing] - start;
    ChildRange child = {start * STORED_PER_KEY, start * STORED_PER_KEY + length, taken + own,
                        taken + children + own};
    if (has_digit)
        shared.counts[item_id()] = 0;
    Key keys[MSD_PARTITION_PER_ITEM];
    uint held_count = load_partition_keys(keys, in, from, end);
    group_sync();

    while (from < end) {
        // Count the tile's digits. The count that a key finds is its rank among the keys of its digit.
        uint slots[MSD_PARTITION_PER_ITEM];
        FOR_HELD(i, held_count, MSD_PARTITION_PER_ITEM,
                 slots[i] = atomic_inc(&shared.counts[partition_digit(keys[i], flip, shift, radix)]));
        DigitSectors sectors = lay_out_digits(&shared, &child, has_digit);
        from += MSD_PARTITION_TILE;
        group_prefetch(in + from, min(sub_sat(end, from), (uint)MSD_PARTITION_TILE) * sizeof(Key),
                       MSD_PARTITION_GROUP_SIZE);

        // Group the keys by digit in local memory.
        uint same_shift = hide_from_optimizer(shift);
        FOR_HELD(i, held_count, MSD_PARTITION_PER_ITEM,
                 slots[i] += shared.first_slots[partition_digit(keys[i], flip, same_shift, radix)]);
        FOR_HELD(i, held_count, MSD_PARTITION_PER_ITEM,
                 shared.grouped.keys[slots[i]] = stored_form(keys[i], flip));
        route_sectors(&shared, child, sectors);

        // Start to load the next tile, and write this one meanwhile.
        held_count = load_partition_keys(keys, in, from, end);
        group_sync();
        write_sectors(out, &shared, child, sectors);
    }
    if (child.carried > 0)
        write_loose_keys(out, &shared, child, child.carry_sector, child.carried);
}
