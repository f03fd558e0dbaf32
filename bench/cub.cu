// The peer of `blocksort bench sort`: CUB's radix sort on the same keys, timed the same way, with a line of JSON for
// each case.
//
//     nvcc -O3 -arch=native -o cub bench/cub.cu
//     ./cub TYPE[,TYPE...] LOG2_LENGTH[,...] INPUT[,...]|all [pairs] [slices] [pinned] [segments=WIDTH[,...]]
//
// An input is a distribution, or a file that `blocksort bench sort --save` wrote. Segments get CUB's segmented sort.
// With `pairs` each key has a uint32 value. With `slices` the time includes cudaMemcpy from ordinary memory and back.
// With `pinned` too, that memory is pinned beforehand.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/thread/thread_search.cuh>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

[[noreturn]] static void fail(const std::string &message) {
    std::fprintf(stderr, "cub: %s\n", message.c_str());
    std::exit(1);
}

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        fail(cudaGetErrorString(status));
}

template <typename T> struct DeviceArray {
    T *data = nullptr;
    explicit DeviceArray(size_t length) {
        check(cudaMalloc(&data, length * sizeof(T)));
    }
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() {
        cudaFree(data);
    }
};

// The distributions of internal/sort/input, in the same order. The keys are those that it makes for the seed 0.
static const std::vector<std::string> distributions = {
    "uniform",  "gaussian",  "zero", "sorted",       "reversed", "nearly-sorted",
    "bucketed", "staggered", "zipf", "few-distinct", "narrow",   "low-entropy"};
enum { UNIFORM, GAUSSIAN, ZERO, SORTED, REVERSED, NEARLY, BUCKETED, STAGGERED, ZIPF, FEW, NARROW };

__host__ __device__ uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

// Where key i of n lies in the range of keys, from 0 to 2^64.
__device__ uint64_t fraction(int distribution, uint64_t i, uint64_t n) {
    uint64_t state = scramble(i), step = UINT64_MAX / n, block = i * 128 / n;
    auto next = [&] { return scramble(state += 0x9e3779b97f4a7c15); };
    auto rising = [&] { return i * step + next() % step; };
    switch (distribution) {
    case UNIFORM:
    case NARROW:
        return next();
    case GAUSSIAN:
        return next() / 4 + next() / 4 + next() / 4 + next() / 4;
    case ZERO:
        return 0;
    case SORTED:
        return rising();
    case REVERSED:
        return ~rising();
    case NEARLY:
        return next() % 100 == 0 ? next() : rising();
    case BUCKETED:
        return (i * 128 * 128 / n % 128) << 57 | next() >> 7;
    case STAGGERED:
        return (block < 64 ? 2 * block + 1 : 2 * block - 128) << 57 | next() >> 7;
    case ZIPF: {
        uint64_t octave = 1ull << next() % 24;
        return scramble(octave + next() % octave);
    }
    case FEW:
        return scramble(next() % 16);
    }
    return next() & next() & next();
}

template <typename Key> __device__ Key key_at(int distribution, size_t i, size_t n) {
    uint64_t f = fraction(distribution, i, n);
    if (distribution == NARROW)
        return Key(f >> 40);
    if constexpr (std::is_floating_point_v<Key>)
        return Key(double(int64_t(f ^ 1ull << 63)) / 0x1p63);
    else
        return Key(f >> (64 - 8 * sizeof(Key)));
}

template <typename Key> __global__ void make_input(int distribution, Key *keys, size_t n) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n)
        keys[i] = key_at<Key>(distribution, i, n);
}

__global__ void number(uint32_t *values, size_t n) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n)
        values[i] = i;
}

static unsigned blocks_for(size_t n) {
    return (n + 255) / 256;
}

// Fills keys from a distribution, or else from the file of that name.
template <typename Key> static void load_input(const std::string &name, Key *keys, size_t n) {
    auto found = std::find(distributions.begin(), distributions.end(), name);
    if (found != distributions.end()) {
        make_input<<<blocks_for(n), 256>>>(found - distributions.begin(), keys, n);
        return;
    }
    size_t size = n * sizeof(Key);
    int file = open(name.c_str(), O_RDONLY);
    if (file < 0 || lseek(file, 0, SEEK_END) != off_t(size))
        fail(name + " is neither a distribution nor a file of " + std::to_string(size) + " bytes");
    void *contents = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
    if (contents == MAP_FAILED)
        fail(name + " cannot be mapped");
    check(cudaMemcpy(keys, contents, size, cudaMemcpyHostToDevice));
    munmap(contents, size);
    close(file);
}

// The offsets of internal/sort/input's Offsets, for a width or "power-law". For "" there is one segment.
static std::vector<int> offsets_for(const std::string &segments, int n) {
    int width = segments.empty() ? n : std::atoi(segments.c_str());
    if (width < 1 && segments != "power-law")
        fail("want segments of a width or power-law, not " + segments);
    std::vector<int> offsets = {0};
    while (offsets.back() < n) {
        int length = width > 0 ? width : (1 << 20) / ((scramble(offsets.size()) >> 44) + 1);
        offsets.push_back(offsets.back() + std::min(length, n - offsets.back()));
    }
    return offsets;
}

// Both stay 0 if the result is right.
struct Verdict {
    unsigned long long faults;  // keys out of order and, for pairs, values that are not their key's position
    unsigned long long hash_difference; // the sum of the result's hashes, minus the sum of the input's
};

template <typename Key> __device__ uint64_t hash_of(Key key) {
    uint64_t bits = 0;
    memcpy(&bits, &key, sizeof key);
    return scramble(bits);
}

// Checks the sorted keys in a grid-stride loop. Each thread adds what it finds to the verdict.
template <typename Key>
__global__ void check_result(const Key *input, const Key *keys, const uint32_t *values, size_t n, const int *offsets,
                             int segments, Verdict *verdict) {
    uint64_t faults = 0, hash_difference = 0;
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += size_t(gridDim.x) * blockDim.x) {
        int segment = cub::UpperBound(offsets, segments, int(i)) - 1;
        faults += (i > offsets[segment] && keys[i] < keys[i - 1]) || (values && keys[i] != input[values[i]]);
        hash_difference += (hash_of(keys[i]) - hash_of(input[i])) * (2 * segment + 1);
    }
    atomicAdd(&verdict->faults, faults);
    atomicAdd(&verdict->hash_difference, hash_difference);
}

struct Case {
    std::string input, segments;
    int length;
    bool pairs, slices, pinned;
};

// Each type makes the segmented sort take far longer to compile, so only one has it.
template <typename Key, typename... Segments>
static cudaError_t sort_segments(void *scratch, size_t &scratch_size, cub::DoubleBuffer<Key> &keys,
                                 cub::DoubleBuffer<uint32_t> *values, Segments... segments) {
    if constexpr (std::is_same_v<Key, uint32_t>)
        return values ? cub::DeviceSegmentedSort::StableSortPairs(scratch, scratch_size, keys, *values, segments...)
                      : cub::DeviceSegmentedSort::SortKeys(scratch, scratch_size, keys, segments...);
    else
        fail("segments need the type uint32");
}

// The median of three runs after one to warm up, by the wall clock. Scratch memory is allocated beforehand.
template <typename Key> static double seconds_for(const Case &c) {
    size_t n = c.length, scratch_size = 0;
    DeviceArray<Key> input(n), keys_a(n), keys_b(n);
    DeviceArray<uint32_t> values_a(n), values_b(n);
    load_input(c.input, input.data, n);
    std::vector<int> host_offsets = offsets_for(c.segments, c.length);
    int segments = host_offsets.size() - 1;
    DeviceArray<int> offsets(segments + 1);
    check(cudaMemcpy(offsets.data, host_offsets.data(), (segments + 1) * sizeof(int), cudaMemcpyHostToDevice));

    cub::DoubleBuffer<Key> keys(keys_a.data, keys_b.data);
    cub::DoubleBuffer<uint32_t> values(values_a.data, values_b.data);
    auto sort = [&](void *scratch) {
        if (!c.segments.empty())
            check(sort_segments(scratch, scratch_size, keys, c.pairs ? &values : nullptr, c.length, segments,
                                offsets.data, offsets.data + 1));
        else if (c.pairs)
            check(cub::DeviceRadixSort::SortPairs(scratch, scratch_size, keys, values, c.length));
        else
            check(cub::DeviceRadixSort::SortKeys(scratch, scratch_size, keys, c.length));
    };
    sort(nullptr);
    DeviceArray<char> scratch(scratch_size);

    std::vector<Key> host_keys(c.slices ? n : 0);
    std::vector<uint32_t> host_values(c.slices && c.pairs ? n : 0);
    auto set_pinned = [&](auto &host, bool pinned) {
        if (c.pinned && !host.empty())
            check(pinned ? cudaHostRegister(host.data(), host.size() * sizeof host[0], cudaHostRegisterDefault)
                         : cudaHostUnregister(host.data()));
    };
    set_pinned(host_keys, true);
    set_pinned(host_values, true);
    auto move = [](auto &host, void *device, cudaMemcpyKind kind) {
        bool up = kind == cudaMemcpyHostToDevice;
        if (!host.empty())
            check(cudaMemcpy(up ? device : host.data(), up ? host.data() : device, host.size() * sizeof host[0], kind));
    };
    auto transfer = [&](cudaMemcpyKind kind) {
        move(host_keys, keys.Current(), kind);
        move(host_values, values.Current(), kind);
        check(cudaDeviceSynchronize());
    };

    std::vector<double> times;
    for (int run = 0; run < 4; run++) {
        check(cudaMemcpy(keys.Current(), input.data, n * sizeof(Key), cudaMemcpyDeviceToDevice));
        number<<<blocks_for(n), 256>>>(values.Current(), n);
        transfer(cudaMemcpyDeviceToHost);
        auto start = std::chrono::steady_clock::now();
        if (c.slices)
            transfer(cudaMemcpyHostToDevice);
        sort(scratch.data);
        transfer(cudaMemcpyDeviceToHost);
        times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    set_pinned(host_keys, false);
    set_pinned(host_values, false);

    Verdict verdict;
    DeviceArray<Verdict> on_device(1);
    check(cudaMemset(on_device.data, 0, sizeof verdict));
    check_result<<<1024, 256>>>(input.data, keys.Current(), c.pairs ? values.Current() : nullptr, n, offsets.data,
                                segments, on_device.data);
    check(cudaGetLastError());
    check(cudaMemcpy(&verdict, on_device.data, sizeof verdict, cudaMemcpyDeviceToHost));
    if (verdict.faults != 0 || verdict.hash_difference != 0)
        fail("the result is wrong");
    std::sort(times.begin() + 1, times.end());
    return times[2];
}

static double seconds_for(const std::string &type, const Case &c) {
    if (type == "uint32")
        return seconds_for<uint32_t>(c);
    if (type == "uint64")
        return seconds_for<uint64_t>(c);
    if (type == "float32")
        return seconds_for<float>(c);
    if (type == "float64")
        return seconds_for<double>(c);
    fail("the types are uint32, uint64, float32 and float64, not " + type);
}

static std::vector<std::string> split(const std::string &list) {
    std::vector<std::string> words;
    std::istringstream stream(list);
    for (std::string word; std::getline(stream, word, ',');)
        words.push_back(word);
    return words;
}

static void report(const char *device, const std::string &type, const Case &c) {
    double seconds = seconds_for(type, c);
    std::printf("{\"device\":\"%s\",\"algorithm\":\"cub-%d.%d\",\"type\":\"%s\",\"pairs\":%s,\"slices\":%s,"
                "\"distribution\":\"%s\",\"segments\":\"%s\",\"length\":%d,\"median_seconds\":%.7f,"
                "\"gkeys_per_s\":%.3f}\n",
                device, CUB_MAJOR_VERSION, CUB_MINOR_VERSION, type.c_str(), c.pairs ? "true" : "false",
                c.slices ? "true" : "false", std::filesystem::path(c.input).stem().c_str(), c.segments.c_str(), c.length,
                seconds, c.length / seconds / 1e9);
}

int main(int count, char **words) {
    const char *usage =
        "usage: cub TYPE[,...] LOG2_LENGTH[,...] INPUT[,...]|all [pairs] [slices] [pinned] [segments=WIDTH[,...]]";
    std::vector<std::string> args(words + 1, words + count), widths = {""};
    bool pairs = false, slices = false, pinned = false;
    if (args.size() < 3)
        fail(usage);
    for (auto word = args.begin() + 3; word != args.end(); word++) {
        if (*word == "pairs")
            pairs = true;
        else if (*word == "slices")
            slices = true;
        else if (*word == "pinned")
            pinned = true;
        else if (word->rfind("segments=", 0) == 0)
            widths = split(word->substr(word->find('=') + 1));
        else
            fail(usage);
    }
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));

    for (const auto &type : split(args[0])) {
        for (const auto &power : split(args[1])) {
            int log2 = std::atoi(power.c_str());
            if (log2 < 1 || log2 > 30)
                fail("want a power from 1 to 30, not " + power);
            for (const auto &input : args[2] == "all" ? distributions : split(args[2])) {
                for (const auto &width : widths)
                    report(device.name, type, {input, width, 1 << log2, pairs, slices, pinned});
            }
        }
    }
}
