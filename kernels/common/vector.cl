// Moving 16 aligned bytes at once, which is the most that a work-item can load or store in one instruction.

#include "common/warp.cl"

#define BYTE_VALUES 256

#define VECTOR_BYTES 16
#define VECTOR_WORDS (VECTOR_BYTES / 4)
#define VECTOR_USHORTS (VECTOR_BYTES / 2)

// A Vector is a uint4 whose words can be indexed. It stays in registers only while every index is a
// constant, which is why loops over its bytes are unrolled.
typedef struct {
    uint words[VECTOR_WORDS];
} Vector;

INLINE Vector vector_from_uint4(uint4 v) {
    return (Vector){{v.x, v.y, v.z, v.w}};
}

INLINE uint4 vector_to_uint4(Vector v) {
    return (uint4)(v.words[0], v.words[1], v.words[2], v.words[3]);
}

// `from` must be aligned to VECTOR_BYTES.
INLINE Vector load_vector(global const void *from) {
    return vector_from_uint4(*(global const uint4 *)from);
}

// Byte i, in the order of memory.
INLINE uint vector_byte(Vector v, uint i) {
    return (v.words[i / 4] >> (i % 4 * 8)) & 0xFF;
}

// The i-th 16-bit element, in the order of memory.
INLINE uint vector_ushort(Vector v, uint i) {
    return (v.words[i / 2] >> (i % 2 * 16)) & 0xFFFF;
}

// Reverses the order of a word's four bytes.
INLINE uint swap_bytes(uint word) {
#ifdef NVIDIA_PTX
    __asm__("prmt.b32 %0, %0, 0, 0x0123;" : "+r"(word));
    return word;
#else
    return as_uint(as_uchar4(word).wzyx);
#endif
}

// Sets byte i, which must still be zero.
INLINE void set_vector_byte(Vector *v, uint i, uint value) {
    v->words[i / 4] |= value << (i % 4 * 8);
}

// Stores a vector at the aligned offset `at`, but only those of its bytes whose offsets are at least `begin`
// and below `end`. The bytes outside that range belong to another work-group.
INLINE void store_vector_within(global uchar *out, uint at, Vector v, uint begin, uint end) {
    global uchar *to = out + at;
    if (at >= begin && at + VECTOR_BYTES <= end) {
        *(global uint4 *)to = vector_to_uint4(v);
        return;
    }
    uint first = clamp((int)(begin - at), 0, VECTOR_BYTES);
    uint past_last = clamp((int)(end - at), 0, VECTOR_BYTES);
    uint within = (~0u << first) & ~(~0u << past_last); // a bit for each byte
#pragma unroll
    for (uint i = 0; i < VECTOR_BYTES; i++)
        if ((within >> i) & 1)
            to[i] = vector_byte(v, i);
}
