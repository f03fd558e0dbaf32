// An OpenCL layer that makes a device refuse memory beyond FREE_BYTES, as a card does that others are using. With
// AT_FIRST_USE it refuses a buffer not when that is made but when it is first used, as NVIDIA's driver does.
//
// It needs no OpenCL headers: a dispatch table is an array of functions, and none that it replaces has more than nine
// arguments, all of them integers or pointers.

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uintptr_t Word;
#define PARAMETERS Word a0, Word a1, Word a2, Word a3, Word a4, Word a5, Word a6, Word a7, Word a8
#define FORWARD(function) below[function](a0, a1, a2, a3, a4, a5, a6, a7, a8)
typedef Word (*Function)(PARAMETERS);

// Indexes in the dispatch table of CL/cl_icd.h.
enum { CREATE = 14, RELEASE = 18, SET_ARGUMENT = 38, READ = 48, WRITE = 49, COPY = 50, FILL = 102, FUNCTIONS };
enum { ALLOCATION_FAILURE = -4, IN_HOST_MEMORY = 1 << 4, MOST_BUFFERS = 4096 };

typedef struct {
    Word id, size;
    bool allocated;
} Buffer;

static Function below[FUNCTIONS], layer[FUNCTIONS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Buffer buffers[MOST_BUFFERS];
static Word allocated_bytes;

static Buffer *find(Word id) {
    for (Buffer *b = buffers; b < buffers + MOST_BUFFERS; b++)
        if (b->id == id)
            return b;
    return NULL;
}

// Gives a buffer its memory, if it has none yet. Returns false if too little is free.
static bool allocate(Word id) {
    pthread_mutex_lock(&lock);
    Buffer *b = id ? find(id) : NULL;
    if (b && !b->allocated && allocated_bytes + b->size <= FREE_BYTES) {
        b->allocated = true;
        allocated_bytes += b->size;
    }
    bool ok = !b || b->allocated;
    pthread_mutex_unlock(&lock);
    return ok;
}

static Word release(PARAMETERS) {
    pthread_mutex_lock(&lock);
    Buffer *b = find(a0);
    if (b) {
        allocated_bytes -= b->allocated ? b->size : 0;
        *b = (Buffer){0};
    }
    pthread_mutex_unlock(&lock);
    return FORWARD(RELEASE);
}

static Word create(PARAMETERS) {
    Word id = FORWARD(CREATE), flags = a1, size = a2;
    if (!id || flags & IN_HOST_MEMORY)
        return id;
    pthread_mutex_lock(&lock);
    *find(0) = (Buffer){id, size, false};
    pthread_mutex_unlock(&lock);
    if (AT_FIRST_USE || allocate(id))
        return id;
    release(id, 0, 0, 0, 0, 0, 0, 0, 0);
    *(int32_t *)a4 = ALLOCATION_FAILURE;
    return 0;
}

#define USING(condition, function) ((condition) ? FORWARD(function) : (Word)ALLOCATION_FAILURE)

static Word read_buffer(PARAMETERS) { return USING(allocate(a1), READ); }
static Word write_buffer(PARAMETERS) { return USING(allocate(a1), WRITE); }
static Word fill_buffer(PARAMETERS) { return USING(allocate(a1), FILL); }
static Word copy_buffer(PARAMETERS) { return USING(allocate(a1) && allocate(a2), COPY); }
static Word set_argument(PARAMETERS) { return USING(a2 != sizeof(Word) || !a3 || allocate(*(Word *)a3), SET_ARGUMENT); }

int32_t clGetLayerInfo(uint32_t name, size_t size, uint32_t *value, size_t *size_returned) {
    enum { API_VERSION = 0x4240, VERSION_1_0 = 100, INVALID_VALUE = -30 };
    if (name != API_VERSION || (value && size < sizeof *value))
        return INVALID_VALUE;
    if (value)
        *value = VERSION_1_0;
    if (size_returned)
        *size_returned = sizeof *value;
    return 0;
}

int32_t clInitLayer(uint32_t count, const Function *target, uint32_t *own_count, const Function **own) {
    memcpy(below, target, sizeof below);
    layer[CREATE] = create, layer[RELEASE] = release, layer[SET_ARGUMENT] = set_argument;
    layer[READ] = read_buffer, layer[WRITE] = write_buffer, layer[COPY] = copy_buffer, layer[FILL] = fill_buffer;
    *own_count = FUNCTIONS;
    *own = layer;
    return 0;
}
