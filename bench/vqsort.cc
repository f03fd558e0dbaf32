// The peer of BenchmarkSets in internal/sort/host: Highway's VQSort on one thread, on the raw keys in a file. It prints the
// seconds of three runs after a warm-up, as JSON.
//
//     g++ -O2 -o vqsort vqsort.cc -lhwy_contrib -lhwy
//     ./vqsort TYPE FILE AVX2|AVX-512

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

constexpr int RUNS = 3;

template <typename Key> int measure(const char *path) {
    std::vector<Key> input(std::filesystem::file_size(path) / sizeof(Key)), keys;
    if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char *>(input.data()), input.size() * sizeof(Key))) {
        std::fprintf(stderr, "vqsort: cannot read %s\n", path);
        return 1;
    }
    hwy::Sorter sorter;
    for (int run = 0; run <= RUNS; run++) {
        keys = input;
        auto start = std::chrono::steady_clock::now();
        sorter(keys.data(), keys.size(), hwy::SortAscending());
        std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
        if (run > 0)
            std::printf("%s%.6f", run == 1 ? "[" : ", ", took.count());
    }
    std::puts("]");
    if (!std::is_sorted(keys.begin(), keys.end())) {
        std::fputs("vqsort: the result is wrong\n", stderr);
        return 1;
    }
    return 0;
}

int main(int argc, char **argv) {
    const std::map<std::string, int (*)(const char *)> types = {
        {"uint32", measure<uint32_t>}, {"uint64", measure<uint64_t>}, {"int32", measure<int32_t>},
        {"int64", measure<int64_t>},   {"float32", measure<float>},   {"float64", measure<double>},
    };
    std::string instructions = argc == 4 ? argv[3] : "";
    if ((instructions != "AVX2" && instructions != "AVX-512") || !types.count(argv[1])) {
        std::fputs("usage: vqsort TYPE FILE AVX2|AVX-512\n", stderr);
        return 2;
    }
    if (instructions == "AVX2")
        hwy::DisableTargets(HWY_AVX3 | HWY_AVX3_DL);
    return types.at(argv[1])(argv[2]);
}
