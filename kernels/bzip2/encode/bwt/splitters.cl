// The first step of splitting long ranges. See split.cl.
//
// Needs: SAMPLES_PER_SPLITTER

#include "bzip2/encode/bwt/split.cl"

#define MOST_SPLIT_SAMPLES (MOST_SPLITTERS * SAMPLES_PER_SPLITTER)

// Cuts a range into 2^levels * SAMPLES_PER_SPLITTER equal parts, and returns an index in part `part`. Where
// in the part follows the multiples of the golden ratio, so that records of a fixed size are sampled evenly.
INLINE uint sampled_index(Split s, uint part) {
    const uint golden_ratio = 0x9E3779B9; // times 2^32
    ulong fixed_point = upsample(part, part * golden_ratio);
    return (fixed_point * s.chunk.size / SAMPLES_PER_SPLITTER) >> (32 + s.levels);
}

// Batcher's bitonic sort of a power of two of keys with their labels.
INLINE void sort_sample(local ulong *keys, local ushort *labels, uint count) {
    for (uint run = 2; run <= count; run *= 2) {
        for (uint distance = run / 2; distance > 0; distance /= 2) {
            for (uint pair = item_id(); pair < count / 2; pair += SPLIT_GROUP_SIZE) {
                uint low = 2 * pair - (pair & (distance - 1)), high = low + distance;
                ulong low_key = keys[low], high_key = keys[high];
                bool ascending = (low & run) == 0;
                if ((low_key > high_key) == ascending) {
                    ushort low_label = labels[low];
                    keys[low] = high_key;
                    keys[high] = low_key;
                    labels[low] = labels[high];
                    labels[high] = low_label;
                }
            }
            group_sync();
        }
    }
}

// A work-group chooses the splitters of one range, and clears the counts of its buckets.
kernel GROUP_OF(SPLIT_GROUP_SIZE) void choose_splitters(ROTATION_PARAMETERS, SPLIT_PARAMETERS,
                                                        uint first_round) {
    local ulong keys[MOST_SPLIT_SAMPLES];
    local ushort labels[MOST_SPLIT_SAMPLES];
    Rotations r = BLOCK_ROTATIONS(true);
    if (!has_chunk(r))
        return;
    Split s = CHUNK_SPLIT();
    if (s.chunk.offset > 0)
        return;

    uint count = 1 << s.levels, samples = count * SAMPLES_PER_SPLITTER;
    for (uint i = item_id(); i < samples; i += SPLIT_GROUP_SIZE) {
        uint index = sampled_index(s, i), entry = range_entry(r, s, index, first_round);
        keys[i] = rotation_key(r, entry, s.chunk.row + index);
        labels[i] = entry_label(entry);
    }
    group_sync();
    sort_sample(keys, labels, samples);

    for (uint i = item_id(); i < count; i += SPLIT_GROUP_SIZE) {
        uint sample = (i + 1) * SAMPLES_PER_SPLITTER - 1;
        s.splitters[i] = (Splitter){keys[sample], labels[sample], 0};
        s.buckets[2 * i].count = 0;
        s.buckets[2 * i + 1].count = 0;
    }
    end_in_step();
}
