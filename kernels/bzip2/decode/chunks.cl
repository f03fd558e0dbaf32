// Where a block's symbols lie in memory. Its Repeats lie in the same way.
//
// In mtf.cl each work-item goes through a chunk of MTF_CHUNK symbols, a vector at a time. If the chunks lay
// end to end, every work-item would use 16 bytes of a different cache line, and memory would be the limit. So
// INTERLEAVED_CHUNKS neighbouring chunks are interleaved: first comes the first vector of each, then the
// second of each, and so on.

// Needs: MTF_CHUNK, INTERLEAVED_CHUNKS
#include "common/vector.cl"

// The distance, in symbols, from one vector of a chunk to the next.
#define CHUNK_VECTOR_STRIDE (INTERLEAVED_CHUNKS * VECTOR_USHORTS)

// The offset at which a block's n-th symbol is stored.
INLINE uint interleaved(uint n) {
    uint chunk = n / MTF_CHUNK, vector = n % MTF_CHUNK / VECTOR_USHORTS;
    return chunk / INTERLEAVED_CHUNKS * INTERLEAVED_CHUNKS * MTF_CHUNK + vector * CHUNK_VECTOR_STRIDE +
           chunk % INTERLEAVED_CHUNKS * VECTOR_USHORTS + n % VECTOR_USHORTS;
}
