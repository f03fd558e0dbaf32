// The peers of `blocksort bench sort calls`, on data that is on the device already. Each prints the seconds of three runs
// after a warm-up, as JSON. The files are those that --save writes.
//
//     nvcc -O3 -arch=native -o cub_calls bench/cub_calls.cu
//     ./cub_calls strings FILE   CUB's stable merge sort of positions, comparing bytes, as cuDF does
//     ./cub_calls uuids FILE     the same of keys of 16 bytes, with their positions as values
//     ./cub_calls read BYTES     one read of so many bytes, to find their least word

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/sequence.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

template <typename T> using OnDevice = thrust::device_vector<T>;

template <typename T> static T *pointer(OnDevice<T> &array) {
    return thrust::raw_pointer_cast(array.data());
}

[[noreturn]] static void fail(const std::string &message) {
    std::fprintf(stderr, "cub_calls: %s\n", message.c_str());
    std::exit(1);
}

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        fail(cudaGetErrorString(status));
}

static std::string read_file(const std::string &path) {
    std::ostringstream contents;
    if (!(contents << std::ifstream(path, std::ios::binary).rdbuf()))
        fail("cannot read " + path);
    return contents.str();
}

// Times one of CUB's algorithms, which takes its scratch memory and the size of that. `reset` precedes each run.
template <typename Reset, typename Algorithm> static std::vector<double> measure(Reset reset, Algorithm algorithm) {
    size_t scratch_size = 0;
    check(algorithm(nullptr, scratch_size));
    OnDevice<char> scratch(scratch_size);
    std::vector<double> seconds;
    for (int run = 0; run < 4; run++) {
        reset();
        check(cudaDeviceSynchronize());
        auto start = std::chrono::steady_clock::now();
        check(algorithm(pointer(scratch), scratch_size));
        check(cudaDeviceSynchronize());
        seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return seconds;
}

// Fails unless the positions are in the stable order of `less`.
template <typename Less> static void check_order(const thrust::host_vector<uint32_t> &order, Less less) {
    for (size_t i = 1; i < order.size(); i++) {
        uint32_t a = order[i - 1], b = order[i];
        if (a >= order.size() || b >= order.size() || less(b, a) || (a >= b && !less(a, b)))
            fail("the result is wrong");
    }
}

// Compares two lines of a text by their numbers. Line i has the bytes from starts[i] up to its newline.
struct LineLess {
    const unsigned char *text;
    const uint32_t *starts;
    __host__ __device__ bool operator()(uint32_t a, uint32_t b) const {
        uint32_t i = starts[a], j = starts[b], end_a = starts[a + 1] - 1, end_b = starts[b + 1] - 1;
        for (; i < end_a && j < end_b; i++, j++)
            if (text[i] != text[j])
                return text[i] < text[j];
        return j < end_b;
    }
};

static std::vector<double> sort_strings(const std::string &file) {
    if (file.size() > UINT32_MAX)
        fail("the strings must have under 4 GiB");
    std::vector<unsigned char> text(file.begin(), file.end());
    std::vector<uint32_t> starts = {0};
    for (size_t i = 0; i < text.size(); i++)
        if (text[i] == '\n')
            starts.push_back(i + 1);
    OnDevice<unsigned char> device_text = text;
    OnDevice<uint32_t> device_starts = starts, order(starts.size() - 1);
    LineLess less = {pointer(device_text), pointer(device_starts)};
    auto reset = [&] { thrust::sequence(order.begin(), order.end()); };
    auto seconds = measure(reset, [&](void *scratch, size_t &size) {
        return cub::DeviceMergeSort::StableSortKeys(scratch, size, pointer(order), uint32_t(order.size()), less);
    });
    check_order(order, LineLess{text.data(), starts.data()});
    return seconds;
}

struct alignas(16) Uuid {
    uint64_t high, low;
};

struct UuidLess {
    __host__ __device__ bool operator()(Uuid a, Uuid b) const {
        return a.high != b.high ? a.high < b.high : a.low < b.low;
    }
};

static std::vector<double> sort_uuids(const std::string &file) {
    std::vector<Uuid> ids(file.size() / sizeof(Uuid));
    for (size_t i = 0; i < ids.size() * sizeof(Uuid); i++) {
        uint64_t &half = i % 16 < 8 ? ids[i / 16].high : ids[i / 16].low;
        half = half << 8 | uint8_t(file[i]);
    }
    OnDevice<Uuid> input = ids, keys(ids.size());
    OnDevice<uint32_t> order(ids.size());
    auto reset = [&] {
        keys = input;
        thrust::sequence(order.begin(), order.end());
    };
    auto seconds = measure(reset, [&](void *scratch, size_t &size) {
        return cub::DeviceMergeSort::StableSortPairs(scratch, size, pointer(keys), pointer(order), uint32_t(ids.size()),
                                                     UuidLess());
    });
    check_order(order, [&](uint32_t a, uint32_t b) { return UuidLess()(ids[a], ids[b]); });
    return seconds;
}

static std::vector<double> read_once(size_t bytes) {
    const uint32_t first = 7;
    OnDevice<uint32_t> words(bytes / sizeof(uint32_t)), least(1);
    thrust::sequence(words.begin(), words.end(), first);
    auto seconds = measure([] {}, [&](void *scratch, size_t &size) {
        return cub::DeviceReduce::Min(scratch, size, pointer(words), pointer(least), words.size());
    });
    if (uint32_t(least[0]) != first)
        fail("the result is wrong");
    return seconds;
}

int main(int count, char **words) {
    std::string work = count == 3 ? words[1] : "";
    std::vector<double> seconds;
    if (work == "strings")
        seconds = sort_strings(read_file(words[2]));
    else if (work == "uuids")
        seconds = sort_uuids(read_file(words[2]));
    else if (work == "read")
        seconds = read_once(std::strtoull(words[2], nullptr, 10));
    else
        fail("usage: cub_calls strings FILE | uuids FILE | read BYTES");
    std::printf("[%.7f, %.7f, %.7f]\n", seconds[1], seconds[2], seconds[3]);
}
